"""What the question-answering tasks share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from qa_data import InputError
from qa_data.files import is_archive
from qa_lab.evaluation import published
from qa_lab.models import QuestionSettings, check_names
from qa_lab.models.choice import ChoiceSettings
from qa_lab.models.networks.settings import StorySettings, TossupSettings
from qa_lab.tasks.base import Task

S = TypeVar("S", bound=QuestionSettings)

# Each of these tasks accepts the others' settings: one study or one TOML file may serve several,
# and a program may read any of them from any model.
_SETTINGS_TYPES = (ChoiceSettings, StorySettings, TossupSettings)


def question_defaults() -> dict[str, Any]:
    """Every setting of the question-answering tasks, with its default as files spell it."""
    defaults: dict[str, Any] = {}
    for kind in reversed(_SETTINGS_TYPES):  # so that `model` is that of multiple choice
        defaults |= kind.of({}).model_dump()
    return defaults


class QuestionTask(Task[S]):
    noun = "questions"
    has_usual_data = True

    @classmethod
    def settings_from(cls, given: Mapping[str, Any]) -> Any:
        """The other tasks' settings are checked by their owners, and carried unread."""
        own = cls.settings_type.model_fields
        check_names(given, question_defaults() | own)
        others: dict[str, Any] = {}
        for kind in _SETTINGS_TYPES:
            names = kind.model_fields.keys() - own.keys()
            checked = kind.of({name: given[name] for name in given if name in names})
            others |= checked.model_dump(include=names)
        return cls.settings_type.of({**given, **others})

    def selected(self, examples: list[Any]) -> list[Any]:
        if not self.settings.category or not examples:
            return examples
        categories = [(getattr(question, "category", None) or "").lower() for question in examples]
        present, given = set(categories) - {""}, self.settings.category
        # One category's own name may hold a comma.
        wanted = [given] if given.lower() in present else [n.strip() for n in given.split(",")]
        if absent := [name for name in wanted if name.lower() not in present]:
            known = ", ".join(sorted(present)) or "none"
            raise InputError(f"No question is in the category {absent[0]!r}; there are {known}.")
        kept = {name.lower() for name in wanted}
        return [q for q, category in zip(examples, categories, strict=True) if category in kept]

    def is_one_file(self, path: Path) -> bool:
        return path.is_file() and not is_archive(path)

    def content(self, example: Any) -> object:
        return vars(example) | {"cells": None, "place": None}

    def usual_settings(self) -> Mapping[str, Any]:
        return {**super().usual_settings(), **question_defaults()}

    def published(self) -> Mapping[str, tuple[float, float]]:
        return {} if self.settings.category else published(self.name)
