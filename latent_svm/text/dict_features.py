"""What a token's features mean, as in sklearn-crfsuite: a number for each name.

| Given                         | Names and values                    |
|-------------------------------|-------------------------------------|
| `["a", "b"]`                  | `a` and `b` are 1                   |
| `{"k": 0.5}`, `{"k": True}`   | `k` is 0.5, or 1                    |
| `{"k": "v"}`, `{"k": ["v"]}`  | `k:v` is 1                          |
| `{"k": {"j": "v"}}`           | `k:j:v` is 1, to any depth          |
| `{"k": [0.5, 2]}`, or an array | `k[0]` is 0.5 and `k[1]` is 2      |

A name that occurs twice adds up.
"""

from collections.abc import Iterator, Mapping, Set
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

_DEEPEST = 50  # a dict that holds itself ends here


def holds_dict_features(X: Any) -> bool:
    """Tell whether these sequences are of dicts or lists of strings, and not matrices."""
    for sentence in () if sparse.issparse(X) else X:
        if isinstance(sentence, Mapping | str):
            return True  # a slip that `flatten` explains better than a matrix reader would
        if not isinstance(sentence, list | tuple):
            shape = getattr(sentence, "shape", ())
            if shape[:1] == (0,):
                continue
            if len(shape) != 1:
                return False
        for token in sentence:
            if isinstance(token, Mapping | str):
                return True
            if not isinstance(token, list | tuple | Set):
                return False
            if token:
                return isinstance(next(iter(token)), str | bytes)
    return False


class FlatToken(list[Any]):
    """A token's features that are not zero, in order: a name, its number, the next name, ..."""


def flatten(token: Any) -> FlatToken:
    """Give a token's features as plain names and numbers. A name may occur twice."""
    if not isinstance(token, Mapping | list | tuple | Set):
        raise ValueError(
            f"it is a {type(token).__name__}, where a dict or a list of strings is expected. "
            "latent_svm.text.token_features makes these from words"
        )
    items = token.items() if isinstance(token, Mapping) else ((name, 1) for name in _ordered(token))
    flat = FlatToken()
    for key, value in items:
        for name, number in _entries(_text(key), value, 0):
            if not isfinite(number):
                raise ValueError(f"the feature {name!r} is {number}")
            if number:
                flat += name, number
    return flat


def _entries(name: str, value: Any, depth: int) -> Iterator[tuple[str, float]]:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str | bytes):
        yield f"{name}:{_text(value)}", 1.0
    elif isinstance(value, Real):
        yield name, float(value)
    elif depth == _DEEPEST:
        raise ValueError(f"its features are nested more than {_DEEPEST} deep")
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _entries(f"{name}:{_text(key)}", inner, depth + 1)
    elif isinstance(value, list | tuple | Set):
        for place, item in enumerate(_ordered(value)):
            if type(item) is float:  # the usual vector, without the slower tests
                yield f"{name}[{place}]", item
            else:
                inner = name if isinstance(item, str | bytes) else f"{name}[{place}]"
                yield from _entries(inner, item, depth + 1)
    else:
        raise ValueError(
            f"the feature {name!r} is {value!r:.40}, which is no number, string, list or dict"
        )


def _ordered(items: Any) -> Any:
    """A set's order differs between processes, and would change the numbering of features."""
    return sorted(items, key=_text) if isinstance(items, Set) else items


def _text(name: Any) -> str:
    if type(name) is str and name.isascii():
        return name
    if isinstance(name, bytes):
        return name.decode(errors="backslashreplace")
    if not isinstance(name, str):
        raise ValueError(f"{name!r:.40} stands where the name of a feature, a string, is expected")
    return name.encode(errors="backslashreplace").decode()  # a lone surrogate has no UTF-8
