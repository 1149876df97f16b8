"""The dense vectors among dict features: finding them, checking them, and taking them out whole.

They must be the same in prediction as in training. An unknown or absent name is normal for a sparse
feature. For an embedding it means that the features were made in another way, and the weights would
then give poor tags with no error.
"""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from latent_svm.kernels.arrays import Array

Place = tuple[Any, ...]  # the keys that lead to a vector, through nested dicts
Vectors = dict[Place, tuple[int, float]]  # its length, and the share of tokens that have it

_LOOKED_AT = 1000  # tokens, spread over the data, in which to look for vectors
_FEWEST_KEYS = 8  # that hold a float in every token, to count as a vector
_LONG = 16  # entries, from which a vector is quicker to take whole
_UNLIKELY = 1e-9  # the chance below which an absence is no accident


def vectors_in(X: Any) -> Vectors:
    """Find the vectors that have one length wherever they occur in these sentences."""
    tokens = [token for sentence in X if isinstance(sentence, Iterable) for token in sentence]
    some = tokens[:: 1 + len(tokens) // _LOOKED_AT]
    vectors = Vectors()
    places = dict.fromkeys(place for token in some for place in _places(token))
    for place in [*places, *_spread_over_keys(some)]:
        lengths = [length for token in tokens if (length := _length_at(token, place))]
        if len(set(lengths)) == 1:
            vectors[place] = (lengths[0], len(lengths) / len(tokens))
    return vectors


def check_vectors(X: Any, vectors: Vectors) -> None:
    """Refuse sentences whose vectors are missing, or of another length than in training."""
    for place, (length, share) in vectors.items():
        name, given = ":".join(map(str, place)), list[int]()
        for i, sentence in enumerate(X):
            for t, token in enumerate(sentence):
                given.append(size := _length_at(token, place))
                if size != length and (size or share == 1):
                    raise ValueError(
                        f"X[{i}][{t}] has {size or 'no'} numbers under {name!r}, but the model was "
                        f"fitted with {length} there."
                    )
        if not any(given) and (1 - share) ** len(given) < _UNLIKELY:
            raise ValueError(
                f"No token of X has the vector {name!r}, which {share:.0%} had in training."
            )


def long_vectors(vectors: Vectors) -> dict[str, int]:
    """Give the lengths, by key, of the long vectors that most tokens have at their top level."""
    return {
        key: length
        for (key, *inner), (length, share) in vectors.items()
        if isinstance(key, str) and not inner and length >= _LONG and share > 0.3
    }


def entry_names(lengths: Mapping[str, int]) -> list[str]:
    """Name the entries of these vectors as `flatten` does."""
    return [f"{key}[{j}]" for key, length in lengths.items() for j in range(length)]


def without_vectors(X: Any, lengths: Mapping[str, int]) -> list[Any]:
    """Copy the sentences without these vectors. Whatever else has their keys is kept."""

    def rest(token: Any) -> Any:
        if not isinstance(token, Mapping):
            return token
        token = dict(token)
        for key in lengths:
            if _is_flat(token.get(key)):
                del token[key]
        return token

    return [list(map(rest, tokens)) if isinstance(tokens, list | tuple) else tokens for tokens in X]


def stacked_vectors(X: Any, lengths: Mapping[str, int]) -> Array | None:
    """Give a row for each token of what `without_vectors` took, or None if it is not numbers."""
    sentences = [s if isinstance(s, list | tuple) else [None] * len(s) for s in X]
    stacked, at = np.zeros((sum(map(len, sentences)), sum(lengths.values())), np.float32), 0
    for key, length in lengths.items():
        rows, at = stacked[:, at : at + length], at + length
        for t, token in enumerate(token for sentence in sentences for token in sentence):
            if isinstance(token, Mapping) and _is_flat(vector := token.get(key)):
                if (numbers := np.asarray(vector)).dtype.kind not in "biuf":
                    return None
                with np.errstate(over="ignore"):
                    rows[t] = numbers
    return stacked


def _is_flat(value: Any) -> bool:
    return bool(_length(value)) and getattr(value, "ndim", 1) == 1


def _spread_over_keys(tokens: list[Any]) -> list[Place]:
    """Find the first and the last key of a vector that is written as emb0, emb1 and so on."""
    keys = list(tokens[0]) if tokens and isinstance(tokens[0], Mapping) else []
    for token in tokens:
        given = token if isinstance(token, Mapping) else {}
        keys = [key for key in keys if isinstance(given.get(key), float | np.floating)]
    return [(keys[0],), (keys[-1],)] if len(keys) >= _FEWEST_KEYS else []


def _places(token: Any, depth: int = 3) -> Iterator[Place]:
    for key, value in token.items() if depth and isinstance(token, Mapping) else ():
        if _length(value):
            yield (key,)
        else:
            yield from ((key, *place) for place in _places(value, depth - 1))


def _length_at(token: Any, place: Iterable[Any]) -> int:
    for key in place:
        token = token.get(key) if isinstance(token, Mapping) else None
    return 1 if isinstance(token, Real) else _length(token)


def _length(value: Any) -> int:
    """Count the entries of a vector, or give 0 for any other value."""
    if isinstance(value, np.ndarray):
        return value.size if value.ndim and value.dtype.kind in "biuf" else 0
    is_vector = isinstance(value, list | tuple) and value and isinstance(value[0], Real)
    return len(value) if is_vector else 0
