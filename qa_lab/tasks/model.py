"""A trained model: what its user calls, and what the commands need of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

from latent_svm.io import State, write_model
from qa_data import InputError
from qa_lab.reports import Explanation, evaluation_lines, training_lines
from qa_lab.tasks.settings import Settings
from qa_lab.tasks.task import PathName, Task, as_input_error


class Model(ABC):
    """A trained model. Get one from :func:`train` or :func:`load`.

    Parameters
    ----------
    settings : object
        The settings that it was trained with, each an attribute, such as ``settings.seed``.
    task : object
        The task that it was trained on, which knows how to read that task's files.
    report : dict
        How training went: the accuracy on each split, the seconds taken and more. It is kept
        as the attribute ``report``.

    Examples
    --------
    >>> import qa_lab
    >>> question = qa_lab.Question(
    ...     id="1", passage="Ida bought a kite.", question="What did Ida buy?",
    ...     options=("a boat", "a kite"),
    ... )
    >>> qa_lab.load("default", features="lexical").predict([question])[0].answer
    'a kite'
    """

    example_type: ClassVar[type]

    def __init__(self, settings: Settings, task: Task[Any, Any], report: Any) -> None:
        self.settings: Any = settings  # each task has its own kind of settings and of report
        self.task = task
        self.report = report

    def read_questions(
        self, path: PathName, *, answers: bool = True, encoding: str | None = None
    ) -> list[Any]:
        """Read a file of questions of this model's kind.

        Parameters
        ----------
        path : str or path
            The file. The column names given in training are used where the file has them.
        answers : bool, default True
            Whether to read the known answers too.
        encoding : str, optional
            The file's encoding, such as ``"cp1252"``. By default it is UTF-8.

        Returns
        -------
        list
            The questions, in the order of the file.
        """
        return self.task.for_other_files({}).read_in(encoding, Path(path), answers)

    def predict(self, questions: Sequence[Any]) -> list[Any]:
        """Answer each question. Known answers are not looked at.

        Parameters
        ----------
        questions : sequence
            Questions of this model's kind.

        Returns
        -------
        list
            A record for each question, in order, with its ``id``, ``answer``, ``confidence``,
            ``abstained`` and ``evidence``. For multiple choice it also has ``choice``,
            ``label`` and ``scores``.
        """
        self.check_types(questions)
        return self.answer(questions) if len(questions) else []

    def verify(self, questions: Sequence[Any]) -> list[Any]:
        """Answer each question, and judge each of its options. Only the reader tier can.

        It takes nearly twice as long as `predict`. Known answers are not looked at.

        Parameters
        ----------
        questions : sequence of Question
            Multiple-choice questions.

        Returns
        -------
        list
            What `predict` returns. In each record, ``verdicts`` says of every option whether it is
            "supported", "contradicted" or "not in the text", and ``flag`` is "no right option",
            "two right options" or None.
        """
        raise InputError(
            "This model cannot judge options one by one; use the reader tier with its default "
            "reader, as in default --features reader."
        )

    def evaluate(self, questions: Sequence[Any]) -> Any:
        """Compare the model's answers with the known ones.

        Parameters
        ----------
        questions : sequence
            At least one question of this model's kind. Each must have its answer.

        Returns
        -------
        dict
            The ``accuracy`` as a fraction, its 95% ``interval`` and the number of
            ``questions``, and the same for each category under ``by_category``.
        """
        if not len(questions):
            raise InputError("There are no questions to evaluate; give at least one.")
        self.check_types(questions)
        return self.score(questions)

    def explain(self, question: Any, key: int | None = None, verify: bool = False) -> Explanation:
        """Answer one question and give the reasons. Only an alignment model can.

        Parameters
        ----------
        question : Question
            A multiple-choice question.
        key : int, optional
            The place of the known answer, from 0. If the model chooses another option, its lead
            is explained over this one, and not over the runner-up.
        verify : bool, default False
            Whether to judge each option too, as `verify` does.

        Returns
        -------
        Explanation
            The answer, the runner-up and any disputed key, each with its sentences and aligned
            words. ``shares`` divides the answer's lead among the features, and ``reasons`` among
            their groups, which it names in words.
        """
        raise InputError("Only an alignment model explains its answers; use predict.")

    def save(self, folder: PathName) -> None:
        """Write the model, for :func:`load` to open.

        Parameters
        ----------
        folder : str or path
            Where to write it. An earlier model of the same task is replaced. A folder that holds
            anything else is refused.
        """
        entries, arrays = self.state(Path(folder))
        head = {
            "source": self.task.record(),
            "settings": self.settings.model_dump(),
            "report": self.report,
        }
        with as_input_error():
            write_model(Path(folder), head | entries, arrays, self.write_beside)

    # The methods below are for subclasses and the commands, and are not promised to users.

    @abstractmethod
    def answer(self, examples: Sequence[Any]) -> list[Any]:
        """Make a prediction for each of one or more examples."""

    @abstractmethod
    def score(self, examples: Sequence[Any]) -> Mapping[str, Any]:
        """Measure the model on one or more examples, as `lsvm eval --json` prints it."""

    @abstractmethod
    def state(self, folder: Path) -> State:
        """Give what the task's `load` needs, if the model is saved in `folder`."""

    def write_beside(self, folder: Path) -> None:
        """Add the files that are for people to a model's folder. Most models have none."""
        return

    def check_output(self, option: str, path: Path) -> None:
        """Refuse the path given for `--out`, `--scores` or `--html`, before any work is done."""
        raise InputError(f"This kind of model writes no --{option} file; leave it out.")

    def write_output(
        self, option: str, path: Path, name: str, examples: list[Any], predictions: list[Any]
    ) -> None:
        """Write a file that `check_output` has accepted. `name` is that of the split or file."""
        raise NotImplementedError

    def json_lines(self, predictions: Sequence[Any]) -> list[dict[str, Any]]:
        """Give what `lsvm predict` prints. The default suits predictions that are dataclasses."""
        return [asdict(prediction) for prediction in predictions]

    def describe_training(self) -> Iterable[str]:
        """Word the report for `lsvm train`."""
        return training_lines(self.report)

    def describe_scores(self, name: str, scores: Any) -> Iterable[str]:
        """Word the result of `score` for `lsvm eval`."""
        return evaluation_lines(name, scores)

    def check_types(self, examples: Sequence[Any]) -> None:
        """Refuse the examples of another task."""
        for example in examples:
            if not isinstance(example, self.example_type):
                raise InputError(
                    f"This model answers a {self.example_type.__name__}, not a "
                    f"{type(example).__name__}; read the file with its read_questions."
                )
