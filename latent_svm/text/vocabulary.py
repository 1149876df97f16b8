"""The numbering of dict features: by a table of the names seen in training, or by hashing.

A name is known by a 64-bit hash of its bytes. Among a million names, the chance that any two share
one is 3 in 100 million. Kernels read and number the dicts, but only once there are enough of them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from latent_svm.kernels.arrays import Array, Floats, Ints, Mask, offsets_of, select_groups
from latent_svm.kernels.jit import leaf, prefetch
from latent_svm.kernels.warm_up import is_worth_calling
from latent_svm.text.walk import (
    Batch,
    UnreadableToken,
    batch_of,
    batches,
    hashes_of,
    plain_batches,
)

UNSEEN = np.uint32(2**32 - 1)
_USUAL_ENTRIES, _SECONDS_AN_ENTRY = 40, 1.5e-6  # of a token, and to read one without kernels


class Encoded(NamedTuple):
    """A CSR row for each token, and the tokens' offsets by sentence."""

    indptr: Ints
    indices: Array  # uint32
    values: Floats
    offsets: Ints


class Vocabulary:
    """Names numbered in the order in which they were first seen, or hashed into `hash_size`."""

    def __init__(self, words: Array, first_word: Ints, hash_size: int | None) -> None:
        """Name k is `words[first_word[k] : first_word[k + 1]]`, as in a `Batch`."""
        self.words, self.first_word, self.hash_size = words, first_word, hash_size

    @classmethod
    def restored(cls, words: Array, first_word: Ints, hash_size: int | None) -> "Vocabulary":
        """Make one from stored parts, which are checked before any kernel sees them."""
        sound = (
            words.dtype == np.uint64
            and first_word.dtype == np.int64
            and words.ndim == first_word.ndim == 1
            and (first_word[0], first_word[-1]) == (0, len(words))
            and (np.diff(first_word) >= 0).all()
            and (hash_size is None or (type(hash_size) is int and 1 <= hash_size < 2**31))
        )
        if not sound:
            raise ValueError("the parts of a vocabulary do not belong together")
        return cls(words, first_word, hash_size)

    @classmethod
    def hashing(cls, size: int) -> "Vocabulary":
        """Make a vocabulary that stores no names."""
        return cls(np.empty(0, dtype=np.uint64), np.zeros(1, dtype=np.int64), size)

    @classmethod
    def of(cls, names: Sequence[str]) -> tuple["Vocabulary", Array]:
        """Make a vocabulary of these names, and give the number of each."""
        return _distinct(batch_of(names))

    @classmethod
    def learn(cls, X: Any) -> tuple["Vocabulary", Encoded]:
        """Number every feature that is not zero somewhere in these sentences, and encode them."""
        sentences, names = _Sentences(X), _GrowingNames()
        for batch in sentences.batches():
            if not sentences.use_kernels:  # there is then only one batch
                vocabulary, numbers = _distinct(batch)
                return vocabulary, Encoded(
                    sentences.indptr, numbers, batch.values, sentences.offsets
                )
            sentences.append(names.add(batch), batch.values)
        return names.vocabulary(), sentences.encoded()

    def start_with(self, prefix: bytes) -> Mask:
        """Tell which names begin with this prefix, which may have up to eight bytes."""
        starts = self.words[self.first_word[:-1]].view(np.uint8).reshape(-1, 8)
        return np.asarray((starts[:, : len(prefix)] == list(prefix)).all(axis=1))

    def selected(self, features: Ints) -> "Vocabulary":
        """Keep only these features, numbered in this order."""
        first_word, places = select_groups(self.first_word, features)
        return Vocabulary(self.words[places], first_word, None)

    def __len__(self) -> int:
        return self.hash_size or len(self.first_word) - 1

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.words, self.first_word, self.hash_size)

    def name(self, feature: int) -> str:
        """Give the name of a feature. A hashed one has only its number."""
        if self.hash_size:
            return f"#{feature}"
        words = self.words[self.first_word[feature] : self.first_word[feature + 1]]
        return words.tobytes().rstrip(b"\0").decode()

    def numbers(self, names: Sequence[str]) -> Array:
        """Look these names up in the table, which gives `UNSEEN` for any that it lacks."""
        return self._search(batch_of(names).hashes)

    def encode(self, X: Any) -> Encoded:
        """Make the rows of these sentences. Names that were not seen in training are left out."""
        sentences = _Sentences(X)
        for _, _, given, hashes in sentences.batches():
            if self.hash_size:  # the top bit signs the value, so that collisions cancel on average
                values = np.where(hashes.view(np.int64) < 0, -given, given)
                sentences.append(hashes % np.uint64(self.hash_size), values)
            elif sentences.use_kernels:
                numbers = np.empty(len(hashes), np.uint32)
                _number(self._slots, -1, hashes, numbers)
                sentences.append(numbers, given)
            else:
                sentences.append(self._search(hashes), given)
        return sentences.encoded()

    @cached_property
    def _slots(self) -> Array:
        return _table_of(hashes_of(self.words, self.first_word), len(self))

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        """The hashes in rising order and their features, with a last entry above them all."""
        hashes = hashes_of(self.words, self.first_word)
        order = np.argsort(hashes).astype(np.uint32)
        return np.append(hashes[order], ~np.uint64(0)), np.append(order, UNSEEN)

    def _search(self, hashes: Array) -> Array:
        known, features = self._sorted
        order, at = np.argsort(hashes), np.empty(len(hashes), np.int64)
        at[order] = np.searchsorted(known, hashes[order])  # in order, it stays in the cache
        return np.where(known[at] == hashes, features[at], UNSEEN)


def _distinct(batch: Batch) -> tuple[Vocabulary, Array]:
    _, first, inverse = np.unique(batch.hashes, return_index=True, return_inverse=True)
    is_first = np.zeros(len(inverse), bool)
    is_first[first] = True
    numbers = (np.cumsum(is_first) - 1)[first][inverse].astype(np.uint32)
    every = Vocabulary(batch.words, batch.first_word, None)
    return every.selected(np.flatnonzero(is_first)), numbers


class _Sentences:
    """Sentences of dicts, and their rows while those are being made."""

    def __init__(self, X: Any) -> None:
        self.tokens, self.offsets = _tokens(X)
        self.indptr = np.zeros(len(self.tokens) + 1, dtype=np.int64)
        self.indices, self.values = np.empty(0, dtype=np.uint32), np.empty(0)
        keys = len(self.tokens[0]) if self.tokens and isinstance(self.tokens[0], Sized) else 0
        entries = len(self.tokens) * max(keys, _USUAL_ENTRIES)
        self.use_kernels = is_worth_calling(_number, entries * _SECONDS_AN_ENTRY)

    def batches(self) -> Iterator[Batch]:
        try:
            yield from (batches if self.use_kernels else plain_batches)(self.tokens, self.indptr)
        except UnreadableToken as error:
            token, reason = error.args
            i = np.searchsorted(self.offsets, token, side="right") - 1
            place = f"X[{i}][{token - self.offsets[i]}]"
            raise ValueError(f"{place} cannot be read: {reason}.") from None

    def append(self, numbers: Array, values: Floats) -> None:
        used = len(self.values)
        self.indices.resize(used + len(values), refcheck=False)  # joining would need two copies
        self.values.resize(used + len(values), refcheck=False)
        self.indices[used:], self.values[used:] = numbers, values

    def encoded(self) -> Encoded:
        indptr, indices, values = self.indptr, self.indices, self.values
        if len(unseen := (indices == UNSEEN).nonzero()[0]):
            seen = indices != UNSEEN
            indptr, indices, values = (
                indptr - unseen.searchsorted(indptr),
                indices[seen],
                values[seen],
            )
        return Encoded(indptr, indices, values, self.offsets)


class _GrowingNames:
    """The names of a vocabulary while it is being learned."""

    def __init__(self) -> None:
        self.slots, self.count = np.zeros(2, dtype=np.uint64), 0
        self.words, self.hashes = [np.empty(0, dtype=np.uint64)], [np.empty(0, dtype=np.uint64)]
        self.lengths = [np.empty(0, dtype=np.int64)]

    def add(self, batch: Batch) -> Array:
        """Give the number of each entry's name."""
        if len(self.slots) < 3 * (most := self.count + len(batch.values)):
            self.slots = _table_of(np.concatenate(self.hashes), most)
        numbers = np.empty(len(batch.values), np.uint32)
        _number(self.slots, self.count, batch.hashes, numbers)
        late = np.flatnonzero(numbers >= self.count)
        new = late[np.unique(numbers[late], return_index=True)[1]]
        first_word, places = select_groups(batch.first_word, new)
        self.words.append(batch.words[places])
        self.lengths.append(np.diff(first_word))
        self.hashes.append(batch.hashes[new])
        self.count += len(new)
        return numbers

    def vocabulary(self) -> Vocabulary:
        first_word = offsets_of(np.concatenate(self.lengths))
        return Vocabulary(np.concatenate(self.words), first_word, None)


def _tokens(X: Any) -> tuple[list[Any], Ints]:
    tokens: list[Any] = []
    offsets = [0]
    for i, sentence in enumerate(X):
        if type(sentence) is not list and (
            isinstance(sentence, Mapping | str) or not isinstance(sentence, Iterable)
        ):
            raise ValueError(
                f"X[{i}] is a {type(sentence).__name__}, where a sentence is expected: a list with "
                "the features of each token. Put a single sentence in a list of its own."
            )
        tokens.extend(sentence)
        offsets.append(len(tokens))
    return tokens, np.array(offsets)


def _table_of(hashes: Array, room: int) -> Array:
    """Make a table of these hashes, of which `room` names leave at least a third free.

    A slot is two numbers, a hash and its feature, and there are a power of two of them.
    """
    slots = np.zeros(2 ** (3 * room + 2).bit_length(), np.uint64)
    _number(slots, 0, hashes, np.empty(len(hashes), np.uint32))
    return slots


@leaf
def _number(slots: Array, count: int, hashes: Array, numbers: Array) -> None:
    """Write each hash's feature. New ones are numbered from `count` on, unless that is -1."""
    mask, one, two = np.uint64(len(slots) - 2), np.uint64(1), np.uint64(2)
    for e in range(len(hashes)):
        if e + 16 < len(hashes):
            prefetch(slots, np.int64(hashes[e + 16] & mask))
        h = hashes[e]
        at = h & mask
        while slots[at] != h and slots[at] != 0:
            at = (at + two) & mask
        if slots[at] == 0 and count >= 0:
            slots[at], slots[at + one] = h, count
            count += 1
        numbers[e] = slots[at + one] if slots[at] else UNSEEN
