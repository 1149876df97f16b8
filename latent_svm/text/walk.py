"""Copy the names and values of dict features into arrays, and hash the names.

The kernel reads Python objects through CPython's C API, by their addresses, and so keeps the GIL.
It knows only the usual types. A token that holds any other is first rewritten by `flatten`, as is
every token on the plain way, which needs no kernel. Stored models depend on the hash, so it must
never change.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from latent_svm.kernels.arrays import Array, Floats, Ints, offsets_of
from latent_svm.kernels.jit import kernel, leaf
from latent_svm.text.dict_features import FlatToken, flatten

_ADDRESS = types.intp
_dict_next = types.ExternalFunction("PyDict_Next", types.intc(*[_ADDRESS] * 4))
_list_size = types.ExternalFunction("PyList_Size", types.intp(_ADDRESS))
_list_item = types.ExternalFunction("PyList_GetItem", _ADDRESS(_ADDRESS, types.intp))
_as_float = types.ExternalFunction("PyFloat_AsDouble", types.float64(_ADDRESS))
_as_utf8 = types.ExternalFunction("PyUnicode_AsUTF8AndSize", _ADDRESS(_ADDRESS, _ADDRESS))
_int_as_float = types.ExternalFunction("PyLong_AsDouble", types.float64(_ADDRESS))
_error = types.ExternalFunction("PyErr_Occurred", _ADDRESS())
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())

_TYPE_FIELD = object.__basicsize__ - np.dtype(np.intp).itemsize  # the last of an object's header
_KNOWN = np.array(
    [id(known) for known in (str, float, int, list, dict, FlatToken, True, False)], dtype=np.intp
)
_STR, _FLOAT, _INT, _LIST, _DICT, _FLAT, _TRUE, _FALSE = range(len(_KNOWN))
_DONE, _FULL, _UNUSUAL = range(3)
_COLON = ord(":")
_MOST_ENTRIES = 2**15  # of a batch, which then stays in the cache
_SEED = np.uint64(0x9E3779B97F4A7C15)
_PADDING = [bytes(-size % 8) for size in range(8)]


class Batch(NamedTuple):
    """Entry e has the name `words[first_word[e] : first_word[e + 1]]`: UTF-8, padded with zeros."""

    words: Array  # uint64
    first_word: Ints
    values: Floats
    hashes: Array  # uint64, and never 0


class UnreadableToken(ValueError):
    """The arguments are the token's position and the reason."""


def _mixed(h: Any) -> Any:
    """Mix the bits of a number, or of each in an array, as SplitMix64 does."""
    h = (h ^ (h >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    h = (h ^ (h >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return h ^ (h >> np.uint64(31))


_mixed_in_kernel = leaf(_mixed)


def hashes_of(words: Array, first_word: Ints) -> Array:
    """Hash the names of a batch, by mixing in one word after another."""
    hashes, lengths = np.full(len(first_word) - 1, _SEED), np.diff(first_word)
    for start in range(0, len(hashes), _MOST_ENTRIES):
        going, k = start + np.flatnonzero(lengths[start : start + _MOST_ENTRIES]), 0
        while len(going):
            hashes[going] = _mixed(hashes[going] ^ words[first_word[going] + k])
            k += 1
            going = going[lengths[going] > k]
    return np.maximum(hashes, np.uint64(1))


def batch_of(names: Sequence[str]) -> Batch:
    """Make a batch of these names, each with the value 1."""
    texts = [name.encode("utf-8", "backslashreplace") for name in names]
    first_word = offsets_of((np.fromiter(map(len, texts), np.int64, len(texts)) + 7) // 8)
    words = np.frombuffer(b"".join([text + _PADDING[len(text) & 7] for text in texts]), np.uint64)
    return Batch(words, first_word, np.ones(len(texts)), hashes_of(words, first_word))


def plain_batches(tokens: list[Any], first_entry: Ints) -> Iterator[Batch]:
    """Do what `batches` does, with no kernel and in one batch."""
    entries: list[Any] = []
    for t in range(len(tokens)):
        entries += _flattened(tokens, t)
        first_entry[t + 1] = len(entries) // 2
    yield batch_of(entries[::2])._replace(values=np.array(entries[1::2], dtype=np.float64))


def batches(tokens: list[Any], first_entry: Ints) -> Iterator[Batch]:
    """Yield these tokens' non-zero entries in order.

    `first_entry[t + 1]` is set to the number of entries up to the end of token t. Unusual tokens
    are replaced in the list.
    """
    room, at = min(_MOST_ENTRIES, 64 * len(tokens) + 64), 0
    out = np.zeros(7, np.intp)  # for the C API's results: a size, and two (position, key, value)
    while at < len(tokens):
        words, first_word = np.empty(4 * room, np.uint64), np.zeros(room + 1, np.int64)
        values, hashes, entries = np.empty(room), np.empty(room, np.uint64), 0
        buffers = (out, words.view(np.uint8), words, first_word, values, hashes, first_entry)
        while True:
            at, entries, state = _walk(id(tokens), at, entries, _KNOWN, *buffers)
            if state != _UNUSUAL:
                break
            tokens[at] = _flattened(tokens, at)
        if entries:
            yield Batch(words, first_word[: entries + 1], values[:entries], hashes[:entries])
        if state == _FULL and entries < 1024:  # tokens with very many features, or very long ones
            room *= 2


def _flattened(tokens: list[Any], t: int) -> FlatToken:
    try:
        return flatten(tokens[t])
    except (ValueError, OverflowError) as error:
        raise UnreadableToken(t, str(error)) from None


def _reader(kind: Any, bits: int) -> Any:
    """Make a function for kernels that gives the whole number at an address."""

    def typed(_: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(builder.inttoptr(arguments[0], ir.IntType(bits).as_pointer()))

        return kind(_ADDRESS), emit

    return intrinsic(typed)


_byte_at, _address_at = _reader(types.uint8, 8), _reader(_ADDRESS, _ADDRESS.bitwidth)


def _walk_tokens(
    tokens: int,
    start: int,
    entries: int,
    known: Array,
    out: Array,
    text: Array,
    words: Array,
    first_word: Ints,
    values: Floats,
    hashes: Array,
    first_entry: Ints,
) -> tuple[int, int, int]:
    """Returns the first token not copied, the entries in the buffers, and why it stopped.

    `text` is the bytes of `words`.
    """
    t, count, state, unhashed = start, _list_size(tokens), _DONE, entries
    while t < count:
        end = _add_token(_list_item(tokens, t), known, out, text, first_word, values, entries)
        if end < 0:
            state = -end
            break
        first_entry[t + 1] = first_entry[t] + end - entries
        t, entries = t + 1, end
    for e in range(unhashed, entries):
        h = _SEED
        for k in range(np.uint64(first_word[e]), np.uint64(first_word[e + 1])):
            h = _mixed_in_kernel(h ^ words[k])
        hashes[e] = h if h else np.uint64(1)
    return t, entries, state


_walk = kernel(_walk_tokens, nogil=False, _nrt=False)


@leaf
def _add_token(
    token: int, known: Array, out: Array, text: Array, first_word: Ints, values: Floats, e: int
) -> int:
    """Like `_add`, returns the next free entry, or minus `_FULL` or `_UNUSUAL`."""
    kind = _address_at(token + _TYPE_FIELD)
    if kind != known[_DICT] and kind != known[_LIST] and kind != known[_FLAT]:
        return -_UNUSUAL
    out[1] = 0
    while e >= 0 and _next_item(token, known, out, 1):
        key, value = out[2], out[3]
        kind = _address_at(value + _TYPE_FIELD)
        is_nested = kind == known[_DICT] or kind == known[_LIST]
        out[4], out[5], out[6] = 0, key, value
        while not is_nested or _next_item(value, known, out, 4):
            prefix = key if is_nested else 0
            e = _add(prefix, out[5], out[6], known, out, text, first_word, values, e)
            if e < 0 or not is_nested:
                break
    return e


@leaf
def _next_item(items: int, known: Array, out: Array, at: int) -> bool:
    """Advance the position `out[at]`, and put the key and the value behind it. A list has keys."""
    kind = _address_at(items + _TYPE_FIELD)
    if kind == known[_DICT]:
        position, step = np.intp(out.ctypes.data) + at * out.itemsize, out.itemsize
        return bool(_dict_next(items, position, position + step, position + 2 * step))
    if out[at] == _list_size(items):
        return False
    is_flat = kind == known[_FLAT]
    out[at + 1] = _list_item(items, out[at])
    out[at + 2] = _list_item(items, out[at] + 1) if is_flat else known[_TRUE]
    out[at] += 2 if is_flat else 1
    return True


@leaf
def _add(
    prefix: int,
    key: int,
    value: int,
    known: Array,
    out: Array,
    text: Array,
    first_word: Ints,
    values: Floats,
    e: int,
) -> int:
    """Write entry e, named by the prefix, the key and a value that is a string. 0 is no prefix."""
    kind, suffix, number = _address_at(value + _TYPE_FIELD), 0, 1.0
    if kind == known[_STR]:
        suffix = value
    elif value == known[_FALSE]:
        return e
    elif kind == known[_FLOAT]:
        number = _as_float(value)
    elif kind == known[_INT]:
        number = _int_as_float(value)
        if number == -1 and _error():
            _clear_error()
            return -_UNUSUAL
    elif value != known[_TRUE]:
        return -_UNUSUAL
    if number == 0:
        return e
    if not -np.inf < number < np.inf:
        return -_UNUSUAL
    if e == len(values):
        return -_FULL
    at = 8 * first_word[e]
    for piece in (prefix, key, suffix):
        if piece == 0:
            continue
        if _address_at(piece + _TYPE_FIELD) != known[_STR]:
            return -_UNUSUAL
        utf8 = _as_utf8(piece, np.intp(out.ctypes.data))
        if utf8 == 0:
            _clear_error()
            return -_UNUSUAL
        if at + out[0] + 16 > len(text):
            return -_FULL
        size = out[0]
        for k in range(size):
            text[np.uint64(at + k)] = _byte_at(utf8 + k)
        text[np.uint64(at + size)] = _COLON
        at += size + 1
    for k in range(8):  # over the last colon
        text[np.uint64(at - 1 + k)] = 0
    first_word[e + 1], values[e] = (at + 6) // 8, number
    return e + 1
