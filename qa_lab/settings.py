"""The settings of the question tasks. For a network, None stands for its usual value."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, field_serializer, model_validator

import latent_svm
from alignment.features import GROUPS
from alignment.search import SEARCHES
from alignment.text import TIERS
from qa_data.language import DEFAULT_PARSER
from qa_data.pretrained import (
    DEFAULT_CROSS_ENCODER,
    DEFAULT_READER,
    DEFAULT_RERANKER,
    DEFAULT_VECTORS,
)
from qa_data.questions import ANSWER_FORMATS
from qa_lab.tasks.settings import (
    LISTED,
    NONE_IS_ZERO,
    ZERO_IS_NONE,
    ColumnSettings,
    Count,
    Name,
    NotNegative,
    OptionalCount,
    Positive,
    Settings,
    SettingsGroup,
    one_of,
)
from retrieval.lucene import UNITS

SOLVERS = ("dual", "cvxpy")  # named here, so that opening a model imports no solver
HitCount = Annotated[
    int | None,
    Field(ge=0, le=200, description="a whole number up to 200, or 0 for the usual"),
    ZERO_IS_NONE,
    NONE_IS_ZERO,
]


def _some_groups(names: tuple[str, ...]) -> tuple[str, ...]:
    if not set(names) < set(GROUPS):
        raise ValueError(f"some of {', '.join(GROUPS)}")
    return names


class SolverSettings(Settings):
    """The parameters of the latent SVM that trains a model."""

    C: Positive = 0.1
    tol: Positive = 1e-3
    max_iter: Count = 1000
    max_rounds: Count = 200
    solver: Annotated[str, one_of(SOLVERS)] = "dual"

    def estimator(self, structure: Any, **options: Any) -> "latent_svm.LatentSSVM":
        return latent_svm.LatentSSVM(
            structure,
            self.C,
            tol=self.tol,
            max_iter=self.max_iter,
            max_rounds=self.max_rounds,
            solver=self.solver,
            n_jobs=self.n_jobs,
            random_state=self.seed,
            **options,
        )


class QuestionSettings(Settings):
    """The settings of any question task. Those of the other such tasks are carried unread."""

    model_config = ConfigDict(extra="allow")

    category: str = ""
    abstain_below: float = Field(0.0, ge=0, le=1, description="a number from 0 to 1")


class QuestionFileSettings(ColumnSettings):
    """How a file of multiple-choice questions is read."""

    answer_format: Annotated[str, one_of(ANSWER_FORMATS)] = "auto"
    sheet: str = ""


class AlignmentSettings(SettingsGroup):
    """The alignment model: its features, their resources and its search."""

    features: Annotated[str, one_of(("auto", *TIERS))] = "auto"
    without: Annotated[tuple[str, ...], LISTED, AfterValidator(_some_groups)] = ()
    parser: Name = DEFAULT_PARSER
    vectors: Name = DEFAULT_VECTORS
    cross_encoder: Name = DEFAULT_CROSS_ENCODER
    sentence_vectors: Name = DEFAULT_VECTORS
    reader: Name = DEFAULT_READER
    reranker: Name = DEFAULT_RERANKER
    sure_lead: NotNegative = 2.2  # from which the reader is not asked; 0 asks it always
    snippet_size: int = Field(3, ge=1, le=6, description="a whole number from 1 to 6")
    search: Annotated[str, one_of(SEARCHES)] = "exact"
    start: Annotated[str, one_of(("prior", "random"))] = "prior"
    beam_width: int = Field(5, ge=1, le=1000, description="a whole number from 1 to 1000")
    type_scale: NotNegative = 0.3


class RetrievalSettings(SettingsGroup):
    """What an index gives each hypothesis."""

    retrieve: Annotated[str, one_of((*UNITS, "snippets"))] = "sentences"
    hits: HitCount = None
    pooled: HitCount = None


class ChoiceSettings(
    QuestionFileSettings, AlignmentSettings, RetrievalSettings, SolverSettings, QuestionSettings
):
    model: Name = "alignment"
    distance_weight: NotNegative = 11.0  # for the sliding window

    @model_validator(mode="before")
    @classmethod
    def _usual_c(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The reader's few features say most, so the many others are held closer to 0."""
        return {"C": 0.01} | given if given.get("features") == "reader" else given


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
    model: Name = "memnn-adaptive"
    memory: OptionalCount = None
    restarts: OptionalCount = None
    babi_task: Annotated[
        int | None,
        Field(ge=0, description="a task's number, or 0 for all"),
        ZERO_IS_NONE,
        NONE_IS_ZERO,
    ] = None


class TossupSettings(NetworkSettings):
    model: Name = "qanta+ir"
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
