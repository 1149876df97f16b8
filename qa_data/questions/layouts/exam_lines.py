"""The lines of a typed exam, grouped around each run of lettered options."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from qa_data.errors import InputError
from qa_data.questions.options import split_options
from qa_data.questions.records import label

Numbered = tuple[int, str]
NUMBER = re.compile(
    r"(?i)\A\s*(?:_+\s*|\(\s+\)\s*)?"
    r"(?:q(?:uestion)?\s*(\d{1,4})\b[.):]?|\(?(\d{1,3})[.):](?!\d))\s*"
)
ANSWER = re.compile(
    r"(?i)[\s*_]*(?:(?:the )?(?:correct |right )?(?:answer|option)|ans|correct|key)[*_]*"
    r"(?:\s*[:.=\u2013-]|\s+is\b:?(?=\s*\(?[a-j]\b(?! \w)))[\s*_]*(\S.*?)(?:\s+PTS:.*|\*\*\s*)?$"
)
REMARK = re.compile(
    r"(?i)[\s*(\[]*(?:(?:explanation|rationale|feedback|hint|points?|marks?|topic|ref|dif|pts)\**:"
    r"|(?:page \d+(?: of \d+)?|\d+ (?:points?|marks?|pts))[)\]\s]*$)"
)
_OPTION = re.compile(r"\s*(\*?) ?\(?([A-Za-z])(?:\)|[.:](?=\s|$)|\.(?=\w\w))(.*)")
_NEXT_COLUMN = re.compile(r"(?:\t|(?<=\s) )(?=\*?\(?[B-Hb-h][.)]\s)")
_UNFINISHED = re.compile(r"(?:\S (?:the|of|and|to|by|in|for|with|an)|,)$")
TITLE = re.compile(r"(?i)\s*(?:part|section|passage|read|questions?|directions)\b")
_FULL_LINE = 60  # characters
_FURTHEST = 3  # letters ahead that an option may be, as in two columns


@dataclass
class OptionGroup:
    """A run of options. `lead` is all that stands between it and the question before."""

    lead: list[Numbered]
    line: int = 0  # of the first option
    options: list[list[str]] = field(default_factory=list)  # each is a letter and a text
    starred: list[str] = field(default_factory=list)
    answer: str = ""

    def add(self, line: str) -> None:
        star, letter, text = _OPTION.findall(line)[0]
        self.options.append([letter.upper(), text.strip()])
        if star:
            self.starred.append(letter.upper())

    def may_take(self, letter: str) -> bool:
        first = self.options[0][0]
        return first < letter <= chr(ord(first) + len(self.options) + _FURTHEST)

    def continue_option(self, lines: Sequence[Numbered]) -> None:
        last = self.options[-1]
        last[1] = " ".join([last[1], *(text.strip() for _, text in lines)]).strip()


def letter_of(line: str) -> str:
    """Return the mark with which a line begins, in capitals, or ""."""
    return found[2].upper() if (found := _OPTION.match(line)) else ""


def groups_of(lines: Sequence[Numbered]) -> list[OptionGroup]:
    """Group the lines. The last group has no options, and holds what follows the exam."""
    groups: list[OptionGroup] = []
    waiting: list[Numbered] = []
    is_open, opening = False, (0, "")  # whether the last group may go on, and its first option
    for number, line in _an_option_a_line(_without_remarks(lines)):
        letter, answer = letter_of(line), ANSWER.match(line)
        is_numbered = letter == "F" and any(NUMBER.match(text) for _, text in waiting[-5:])
        if letter == "A" or (is_numbered and not is_open):  # the ACT also begins at F
            if is_open and len(groups[-1].options) == 1:  # it was a stem: "A. Lincoln was..."
                waiting = [*groups.pop().lead, opening, *waiting]
            elif is_open:
                waiting = _close(groups[-1], waiting)
            groups.append(OptionGroup(waiting, number))
            groups[-1].add(line)
            waiting, is_open, opening = [], True, (number, line)
        elif is_open and (answer or groups[-1].may_take(letter)):
            groups[-1].continue_option(waiting)
            waiting = []
            if answer:
                groups[-1].answer, is_open = answer[1].strip(), False
            else:
                groups[-1].add(line)
        else:
            if is_open and NUMBER.match(line):
                waiting, is_open = _close(groups[-1], waiting), False
            waiting.append((number, line))
    return [*groups, OptionGroup(_close(groups[-1], waiting) if is_open else waiting)]


def _close(group: OptionGroup, waiting: list[Numbered]) -> list[Numbered]:
    """Let the last option run on over wrapped, indented or lower-case lines. Return the rest."""
    above, continued = group.options[-1][1], list[Numbered]()
    for number, line in waiting:
        is_wrapped = len(above) >= _FULL_LINE and above[-1].isalnum() and not TITLE.match(line)
        goes_on = is_wrapped or _UNFINISHED.search(above) or re.match(r"\s|[a-z]", line)
        if not line.strip() or not goes_on:
            break
        above = line.strip()
        continued.append((number, line))
    group.continue_option(continued)
    return waiting[len(continued) :]


def _without_remarks(lines: Sequence[Numbered]) -> list[Numbered]:
    """Drop explanations, points and page numbers. A long remark ends at a blank line."""
    kept, in_remark = [], False
    for k, (number, line) in enumerate(lines):
        is_stem = k + 1 < len(lines) and letter_of(lines[k + 1][1]) == "A"
        is_marked = letter_of(line) or ANSWER.match(line) or NUMBER.match(line)
        ends = is_stem or is_marked or not line.strip()
        remark = REMARK.match(line)
        if not (remark or (in_remark and not ends)):
            kept.append((number, re.sub(r"^\*\*(.+)\*\*\s*$", r"\1", line)))  # bold, in Markdown
        in_remark = remark[0].endswith(":") if remark else in_remark and not ends
    return kept


def _an_option_a_line(lines: Sequence[Numbered]) -> Iterator[Numbered]:
    """Split options that stand side by side, or follow their question on its line."""
    letters = [letter_of(line) for _, line in lines if line.strip()]
    following, in_pairs = iter([*letters[1:], ""]), False
    for number, line in lines:
        pieces = [line]
        if line.strip():
            letter, below = letter_of(line), next(following)
            pieces = _NEXT_COLUMN.split(line.strip()) if letter else pieces
            if len(pieces) == 1 and not below and (letter == "A" or NUMBER.match(line)):
                pieces = _cut_at_marks(line)
            elif len(pieces) == 1 and letter:  # perhaps two to a line, with one space between them
                after = chr(ord(letter) + 1)
                if below > after or (in_pairs and below != after):
                    pieces = re.split(rf"(?i) (?=\(?{after}[.)] \S)", line, maxsplit=1)
            in_pairs = len(pieces) == 2
        yield from ((number, piece) for piece in pieces)


def _cut_at_marks(line: str) -> list[str]:
    start = found.end() if (found := NUMBER.match(line)) else 0
    with suppress(InputError):
        stem, options = split_options(f"? {line[start:]}")
        if re.search(r"(?i)(?<!\w)a[.):]", line):  # letters, and not a list numbered in the stem
            marked = [f"{label(k)}) {option}" for k, option in enumerate(options)]
            return [line[:start] + stem[2:], *marked]
    return [line]
