"""The part-of-speech tags that a parser gives to words that have none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from latent_svm.io.model_folders import SavedModel, State, need
from latent_svm.parser.trees import UNNAMED
from latent_svm.tagger import Tagger, check_tagger, pack_tagger, unpack_tagger
from latent_svm.tuning import Hooks

_C = 0.1
_MOST_TAGS = 1000  # that a tagger takes; rarer ones are not learned
_SHARED = ("max_iter", "n_jobs", "random_state")  # parameters of the parser
_PREFIX = "tagger."


@dataclass(frozen=True)
class OwnTags:
    """A `Tagger` of the treebank's tags. There is none if all its words have the `commonest`."""

    tagger: Tagger | None
    commonest: str

    @classmethod
    def trained(cls, parser: Any, sentences: Sequence[Any], hooks: Hooks) -> Self:
        counts = Counter(tag for s in sentences for tag in s.tags if tag not in UNNAMED)
        kept, tagger = dict(counts.most_common(_MOST_TAGS)), None
        if len(kept) > 1:
            shared = {name: getattr(parser, name) for name in _SHARED}
            y = [[tag if tag in kept else None for tag in s.tags] for s in sentences]
            tagger = Tagger(_C, scheme="none", missing=None, **shared)
            tagger.fit([list(s.words) for s in sentences], y, hooks=Hooks(hooks.track))
        return cls(tagger, next(iter(kept)))

    def tag(self, sentences: Sequence[list[str]]) -> list[list[str]]:
        if self.tagger is None or not sentences:
            return [[self.commonest] * len(words) for words in sentences]
        return self.tagger.predict(sentences)

    def packed(self) -> State:
        """Give the entry `own_tags`, which holds a tagger's own entries, and its arrays."""
        entry, arrays = ({}, {}) if self.tagger is None else pack_tagger(self.tagger)
        entries = {"own_tags": {"tagger": entry or None, "commonest": self.commonest}}
        return entries, {_PREFIX + name: array for name, array in arrays.items()}

    @classmethod
    def unpacked(cls, saved: SavedModel) -> Self:
        inner = _stored_tagger(saved)
        return cls(inner and unpack_tagger(inner), saved.entries["own_tags"]["commonest"])


def check_own_tags(saved: SavedModel) -> None:
    """Raise ValueError if the entries of a parser's tagger do not fit its arrays."""
    inner = _stored_tagger(saved) if "own_tags" in saved.entries else None
    need(bool(inner) == ("tagger" in saved.prefixes), "its tagger does not match its arrays")
    if inner:
        check_tagger(inner)


def _stored_tagger(saved: SavedModel) -> SavedModel | None:
    if (entries := saved.entries["own_tags"]["tagger"]) is None:
        return None
    own = (name for name in saved.arrays if name.startswith(_PREFIX))
    arrays = {name.removeprefix(_PREFIX): saved.arrays[name] for name in own}
    entries = {"settings": {}, "report": {}} | entries
    return replace(saved, task="tagging", entries=entries, arrays=arrays)
