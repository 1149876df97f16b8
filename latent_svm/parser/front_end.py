"""What a parser does to raw text before it parses: it cuts it into words, and tags them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from latent_svm.io.model_folders import SavedModel, State, need
from latent_svm.kernels.arrays import Array
from latent_svm.parser.trees import UNNAMED
from latent_svm.segmenter import Segmenter, pack_segmenter, unpack_segmenter
from latent_svm.tagger import ScaledVectors, Tagger, check_tagger, pack_tagger, unpack_tagger
from latent_svm.tuning import Hooks

_C = 0.1
_MOST_TAGS = 1000  # that a tagger takes; rarer ones are not learned
_SHARED = ("encoder", "layer", "device", "max_iter", "n_jobs", "random_state")  # with the parser
_PREFIX = "tagger."


@dataclass(frozen=True)
class FrontEnd:
    """A treebank's segmenter and tagger. There is no tagger if every word has the `commonest`."""

    segmenter: Segmenter
    tagger: Tagger | None
    commonest: str

    @classmethod
    def trained(cls, parser: Any, sentences: Sequence[Any], hooks: Hooks) -> Self:
        counts = Counter(tag for s in sentences for tag in s.tags if tag not in UNNAMED)
        kept, X = dict(counts.most_common(_MOST_TAGS)), [s.words for s in sentences]
        if len(kept) == 1 and parser.encoder is None:
            return cls(Segmenter.learned(X), None, *kept)
        y = [[tag if tag in kept else None for tag in s.tags] for s in sentences]
        shared = {name: getattr(parser, name) for name in _SHARED}
        tagger = Tagger(_C, scheme="none", missing=None, **shared)
        tagger.fit(X, y, hooks=Hooks(hooks.track))
        return cls(tagger.segmenter_, tagger, next(iter(kept)))

    @property
    def encoder(self) -> ScaledVectors | None:
        return None if self.tagger is None else self.tagger.chains_[0].vectors

    def tag(self, sentences: list[list[str]], vectors: Sequence[Array] | None) -> list[list[str]]:
        """Tag these sentences. `vectors` are the encoder's for them, if there is one."""
        if self.tagger is None:
            return [[self.commonest] * len(words) for words in sentences]
        chain = self.tagger.chains_[0]
        if (own := chain.vectors) and vectors is not None:
            ready = dict(zip(map(tuple, sentences), vectors, strict=True))
            chain = replace(chain, vectors=_Ready(own.record, own.centre, own.scale, ready=ready))
        return chain.tag([[words] for words in sentences], None)

    def packed(self) -> State:
        """Give the entry `front_end`, which holds a tagger's own entries, and the arrays."""
        tagger = self.tagger
        entries, arrays = pack_segmenter(self.segmenter) if tagger is None else pack_tagger(tagger)
        entry = entries | {"commonest": self.commonest}
        return {"front_end": entry}, {_PREFIX + name: array for name, array in arrays.items()}

    @classmethod
    def unpacked(cls, saved: SavedModel) -> Self:
        inner = _as_a_tagger(saved)
        tagger = unpack_tagger(inner) if "taggers" in inner.entries else None
        segmenter = unpack_segmenter(inner) if tagger is None else tagger.segmenter_
        return cls(segmenter, tagger, inner.entries["commonest"])


@dataclass
class _Ready(ScaledVectors):
    """Vectors that were computed for the heads, so that the encoder need not run again."""

    ready: Mapping[tuple[str, ...], Array] = field(default_factory=dict)

    def of(self, sentences: Sequence[Sequence[str]], cached: bool) -> list[Array]:
        return [self.ready[tuple(words)] for words in sentences]


def check_front_end(saved: SavedModel) -> None:
    """Raise ValueError if the entries of a parser's tagger do not fit its arrays."""
    if "taggers" in saved.entries.get("front_end", ()):
        check_tagger(_as_a_tagger(saved))
    else:
        has_weights = any(name.startswith(f"{_PREFIX}tagger") for name in saved.arrays)
        need(not has_weights, "its tagger does not match its arrays")


def _as_a_tagger(saved: SavedModel) -> SavedModel:
    own = (name for name in saved.arrays if name.startswith(_PREFIX))
    arrays = {name.removeprefix(_PREFIX): saved.arrays[name] for name in own}
    entries = {"settings": {}, "report": {}} | saved.entries["front_end"]
    return replace(saved, task="tagging", entries=entries, arrays=arrays)
