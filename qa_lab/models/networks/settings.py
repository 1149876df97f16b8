"""The settings of the networks. None stands for the network's own usual value."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, field_serializer

from qa_data.language import DEFAULT_PARSER
from qa_lab.models.settings import (
    NONE_IS_ZERO,
    ZERO_IS_NONE,
    Count,
    Name,
    OptionalCount,
    QuestionSettings,
)


class NetworkSettings(QuestionSettings):
    protocol_steps: ClassVar[Mapping[str, int]] = {"quick": 20, "paper": 1000}

    epochs: OptionalCount = None
    batch_size: OptionalCount = None
    rate: Annotated[
        float | None,
        Field(ge=0, description="a number above 0, or 0 for the usual"),
        ZERO_IS_NONE,
    ] = None
    dimensions: OptionalCount = None
    form: Annotated[
        Literal["usual", "published", "improved"],
        Field(description="usual, published or improved"),
    ] = "usual"

    def for_training(self) -> Self:
        """In training the usual form is the improved one. In a study it is the published one."""
        return self.changed(form="improved") if self.form == "usual" else self

    def for_study_key(self) -> Self:
        return self.changed(form="usual") if self.form == "published" else self

    @property
    def improved(self) -> bool:
        return self.form == "improved"

    @field_serializer("rate")
    def _usual_rate_is_zero(self, rate: float | None) -> float:
        return rate or 0.0


class StorySettings(NetworkSettings):
    model: Name = "memnn"
    memory: OptionalCount = None
    restarts: OptionalCount = None
    babi_task: Annotated[
        int | None,
        Field(ge=0, description="a task's number, or 0 for all"),
        ZERO_IS_NONE,
        NONE_IS_ZERO,
    ] = None


class TossupSettings(NetworkSettings):
    model: Name = "qanta"
    parser: Name = DEFAULT_PARSER
    wiki_sentences: Count = 15

    def for_training(self) -> Self:
        return super().for_training().with_sizes()

    def with_sizes(self) -> Self:
        """The improved QANTA is wider, and needs less training."""
        sizes = {"dimensions": 300, "epochs": 4, "rate": 0.003}
        if not self.improved or "qanta" not in self.model:
            return self
        return self.changed(**{key: getattr(self, key) or size for key, size in sizes.items()})

    @property
    def reads_pages(self) -> bool:
        return self.model in ("qanta+wiki", "qanta+ir")
