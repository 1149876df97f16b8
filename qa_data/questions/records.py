"""The record of a question, its limits, and the warning about questions of other types."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from qa_data.errors import InputError

SPLITS = ("train", "dev", "test")
LONGEST_PASSAGE = 2_000_000  # characters
LONGEST_TEXT = 20_000  # of a question or an option
MOST_OPTIONS = 200


_SHOWN = 10


@dataclass(frozen=True, kw_only=True)
class Question:
    """A multiple-choice question. It cannot be changed, and its fields are given by name.

    Parameters
    ----------
    id : str
        The name of the question in results and messages.
    question : str
        The text of the question.
    options : tuple of str
        Two or more options.
    passage : str, optional
        The text to answer from. A question without one is answered from an index.
    answer : int, optional
        The index of the right option, counted from 0.
    group : str, optional
        Questions of one group always fall in the same split or fold.
    source : str, optional
        The name of the passage, which is shown with the evidence.
    category : str, optional
        A heading to report accuracy under. No model reads it.
    difficulty : float, optional
        The order of the curriculum ``fixed``. Lower is easier.
    split : {"train", "dev", "test"}, optional
        The split that the question belongs to.
    place : str
        The file and line that the question came from, for messages. The readers fill it in.
    cells : tuple of (str, str)
        The names and values in the question's row of a table. The readers fill it in.

    Raises
    ------
    InputError
        If a text is empty or too long, or the answer is not the index of an option.

    Examples
    --------
    >>> from qa_data import Question
    >>> question = Question(id="1", question="Bees make?", options=("silk", "honey"), answer=1)
    >>> question.options[question.answer]
    'honey'
    """

    id: str
    question: str
    options: tuple[str, ...]
    passage: str | None = None
    answer: int | None = None
    group: str | None = None
    source: str | None = None
    category: str | None = None
    difficulty: float | None = None
    split: str | None = None
    place: str = field(default="", repr=False, compare=False)
    cells: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        if isinstance(self.options, str) or len(self.options) < 2:
            raise InputError(f"question {self.id} needs a list of at least two options.")
        object.__setattr__(self, "options", tuple(self.options))
        if not all(isinstance(t, str) for t in (self.question, self.passage or "", *self.options)):
            raise InputError(f"the passage, question and options of {self.id} must be text.")
        for what, size, limit in (
            ("options", len(self.options), MOST_OPTIONS),
            ("characters in its text", len(self.question), LONGEST_TEXT),
            ("characters in an option", max(map(len, self.options)), LONGEST_TEXT),
            ("characters in its passage", len(self.passage or ""), LONGEST_PASSAGE),
        ):
            if size > limit:
                cure = "index it with lsvm index" if "passage" in what else "shorten it"
                raise InputError(
                    f"question {self.id} has {size:,} {what}, over the limit of {limit:,}; {cure}."
                )
        if not self.question.strip():
            raise InputError(f"question {self.id} has no text; write the question.")
        for index, option in enumerate(self.options):
            if not option.strip():
                raise InputError(
                    f"option {label(index)} of question {self.id} is empty; fill or remove it."
                )
        if self.answer is not None and self.answer not in range(len(self.options)):
            raise InputError(
                f"the answer of question {self.id} is {self.answer!r}, but an index must lie in "
                f"0 to {len(self.options) - 1}."
            )

    @property
    def has_passage(self) -> bool:
        """Whether there is a passage that is not blank."""
        return bool(self.passage and self.passage.strip())

    def in_grade(self, grade: str | None) -> "Question":
        """Return a copy with a school grade as its category and difficulty, where it has none."""
        if not grade:
            return self
        grade = grade.removesuffix(".0")
        number = float(grade) if grade.isdecimal() else None
        difficulty = number if self.difficulty is None else self.difficulty
        return replace(self, category=self.category or f"grade {grade}", difficulty=difficulty)


def label(index: int) -> str:
    """Return an option's letter: A, B, ... Z, AA, AB, ..."""
    rest, last = divmod(index, 26)
    return (label(rest - 1) if rest else "") + chr(ord("A") + last)


class NotMultipleChoice(Exception):
    """The row is a sound question of another type, or one that is asked in pictures."""


def warn_of_left_out(file: object, lines: Sequence[int]) -> None:
    if lines:
        shown = ", ".join(map(str, lines[:_SHOWN])) + (", ..." if lines[_SHOWN:] else "")
        warnings.warn(
            f"{file} has questions that are not a choice of one option in words, and these are "
            f"left out: {'lines' if lines[1:] else 'line'} {shown}.",
            stacklevel=2,
        )
