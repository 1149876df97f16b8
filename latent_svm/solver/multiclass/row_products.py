"""The two things that a step does with a training row: score it, and add it to w.

Nearly all of a fit's time is spent here, so each operation is written twice. Its Python says what
it does, and runs when numba is turned off. In a kernel, a method of `_Row` writes vector
instructions in its place, for dense or for sparse rows alone. They take little time to compile, and
are quick on short rows too.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from latent_svm.kernels.arrays import Array, Floats, Ints
from latent_svm.kernels.jit import F
from latent_svm.solver.multiclass.samples import LINE, TrainingRows

FEW = 4  # classes, whose weights for a sparse feature fit one short vector
_DOUBLE, _WORD, _INDEX = ir.DoubleType(), ir.IntType(32), ir.IntType(64)
_PREFETCHED = 1024  # entries of a row; the processor foresees the rest


class _Row:
    """Writes LLVM code for row i. Arrays are given as pointers, and tuples as lists."""

    def __init__(self, code: Any, fields: Sequence[Any], i: Any) -> None:
        self.code, self.rows = code, TrainingRows(*fields)
        self.start = code.load(code.gep(self.rows.indptr, [i]))
        stop = code.load(code.gep(self.rows.indptr, [code.add(i, _INDEX(1))]))
        self.length = code.sub(stop, self.start)
        self.values = code.gep(self.rows.values, [self.start])

    def scores(self, w: Any, labels: Sequence[Any]) -> list[Any]:
        code, columns = self.code, [self._column(w, label) for label in labels]
        totals = [cgutils.alloca_once(code, _DOUBLE) for _ in labels]
        for total, column in zip(totals, columns, strict=True):
            code.store(code.load(self._place(column, self.rows.width)), total)
        if self.rows.indices is not None:
            for feature, value in self._entries():
                for total, column in zip(totals, columns, strict=True):
                    self._add_to(total, value, code.load(self._place(column, feature)))
            return [code.load(total) for total in totals]
        lanes = 4 * LINE // len(labels)  # four sums at once hide the delay of each addition
        sums = [{n: self._variable(_vector(n)(None)) for n in (lanes, LINE)} for _ in labels]
        for at, values in self._stretches(lanes):
            n = values.type.count
            for partial, column in zip(sums, columns, strict=True):
                self._add_to(partial[n], values, self._load(code.gep(column, [at]), n))
        return [
            code.fadd(code.load(total), self._sum([code.load(part) for part in partial.values()]))
            for total, partial in zip(totals, sums, strict=True)
        ]

    def score_all(self, w: Any, out: Any) -> None:
        code, classes = self.code, self.rows.classes
        if self.rows.indices is None:
            last = code.sub(classes, _INDEX(1))
            for first in self._range(_INDEX(0), classes, 4):
                places = [code.add(first, _INDEX(k)) for k in range(4)]
                scores = self.scores(w, [self._least(place, last) for place in places])
                for place, score in zip(places, scores, strict=True):
                    code.store(score, code.gep(out, [place]))
            return
        with code.if_else(code.icmp_signed("<=", classes, _INDEX(FEW))) as branches:
            for branch, lanes in zip(branches, (FEW, LINE), strict=True):
                with branch:
                    self._score_side_by_side(w, out, lanes)

    def _score_side_by_side(self, w: Any, out: Any, lanes: int) -> None:
        for first in self._range(_INDEX(0), self.rows.classes, lanes):
            column = self._column(w, first)
            totals = self._variable(self._load(self._place(column, self.rows.width), lanes))
            for feature, value in self._entries():
                weights = self._load(self._place(column, feature), lanes)
                self._add_to(totals, self._spread(value, lanes), weights)
            self._store(self.code.load(totals), self.code.gep(out, [first]))

    def add(self, w: Any, label: Any, by: Any) -> None:
        column = self._column(w, label)
        if self.rows.indices is None:
            for at, values in self._stretches(2 * LINE):
                factor = self._spread(by, values.type.count)
                self._add_to(self.code.gep(column, [at]), values, factor)
        else:
            for feature, value in self._entries():
                self._add_to(self._place(column, feature), value, by)
        self._add_to(self._place(column, self.rows.width), self.rows.intercept, by)

    def add_side_by_side(self, w: Any, amounts: Any) -> None:
        if self.rows.indices is not None:
            by, last = self._load(amounts, FEW), self._place(w, self.rows.width)
            for feature, value in self._entries():
                self._add_to(self._place(w, feature), self._spread(value, FEW), by)
            self._add_to(last, self._spread(self.rows.intercept, FEW), by)

    def prefetch(self) -> None:
        line = LINE if self.values.type.pointee == _DOUBLE else 2 * LINE
        for at in self._range(_INDEX(0), self._least(self.length, _INDEX(_PREFETCHED)), line):
            self._ask_for(self.code.gep(self.values, [at]))
            if self.rows.indices is not None:
                self._ask_for(self.code.gep(self.rows.indices, [self.code.add(self.start, at)]))

    def prefetch_weights(self, w: Any, label: Any) -> None:
        if self.rows.indices is not None:
            for feature, _ in self._entries():
                self._ask_for(self._place(self._column(w, label), feature))

    def _entries(self) -> Iterator[tuple[Any, Any]]:
        """Write a loop over a sparse row, and yield the feature and the value of its body."""
        code = self.code
        for at in self._range(_INDEX(0), self.length, 1):
            feature = code.load(code.gep(self.rows.indices, [code.add(self.start, at)]))
            value = code.load(code.gep(self.values, [at]))
            yield code.zext(feature, _INDEX), code.fpext(value, _DOUBLE)

    def _stretches(self, lanes: int) -> Iterator[tuple[Any, Any]]:
        """Write two loops over a dense row, and yield the position and the values of each body.

        The first takes `lanes` values at a time. The second takes the rest, filled up with zeros.
        """
        code, whole = self.code, self.code.and_(self.length, _INDEX(-lanes))
        for at in self._range(_INDEX(0), whole, lanes):
            yield at, code.fpext(self._load(code.gep(self.values, [at]), lanes), _vector(lanes))
        for at in self._range(whole, self.length, LINE):
            left = self._spread(code.trunc(code.sub(self.length, at), _WORD), LINE)
            inside = code.icmp_signed("<", _numbers(range(LINE)), left)
            kind = ir.VectorType(self.values.type.pointee, LINE)
            address = code.bitcast(code.gep(self.values, [at]), kind.as_pointer())
            name = f"llvm.masked.load.v{LINE}{kind.element.intrinsic_name}.p0"
            values = self._call(name, kind, address, _WORD(1), inside, kind(None))
            yield at, code.fpext(values, _vector(LINE))

    def _range(self, start: Any, stop: Any, step: int) -> Iterator[Any]:
        with cgutils.for_range_slice(self.code, start, stop, _INDEX(step)) as (index, _):
            yield index

    def _column(self, w: Any, label: Any) -> Any:
        return self.code.gep(
            w, [self.code.mul(self.code.sext(label, _INDEX), self.rows.class_step)]
        )

    def _place(self, column: Any, feature: Any) -> Any:
        return self.code.gep(column, [self.code.mul(feature, self.rows.feature_step)])

    def _least(self, a: Any, b: Any) -> Any:
        return self.code.select(self.code.icmp_signed("<", a, b), a, b)

    def _variable(self, value: Any) -> Any:
        address = cgutils.alloca_once(self.code, value.type)
        self.code.store(value, address)
        return address

    def _load(self, address: Any, lanes: int) -> Any:
        kind = ir.VectorType(address.type.pointee, lanes)
        return self.code.load(self.code.bitcast(address, kind.as_pointer()), align=1)

    def _store(self, value: Any, address: Any) -> None:
        self.code.store(value, self.code.bitcast(address, value.type.as_pointer()), align=1)

    def _add_to(self, address: Any, a: Any, b: Any) -> None:
        """Add a times b to what lies at the address."""
        code, fused = self.code, ("contract",)
        old = code.load(code.bitcast(address, a.type.as_pointer()), align=1)
        self._store(code.fadd(old, code.fmul(a, b, flags=fused), flags=fused), address)

    def _spread(self, value: Any, lanes: int) -> Any:
        first = self.code.insert_element(ir.VectorType(value.type, lanes)(None), value, _WORD(0))
        return self.code.shuffle_vector(first, first, _numbers([0] * lanes))

    def _sum(self, vectors: Sequence[Any]) -> Any:
        """Add up all lanes of these vectors, which come longest first, by folding them in half."""
        code, total = self.code, vectors[0]
        while (half := total.type.count // 2) > 0:
            halves = [_numbers(range(start, start + half)) for start in (0, half)]
            total = code.fadd(*(code.shuffle_vector(total, total, lanes) for lanes in halves))
            if half == vectors[-1].type.count:
                total = code.fadd(total, vectors[-1])
        return code.extract_element(total, _WORD(0))

    def _ask_for(self, address: Any) -> None:
        address = self.code.bitcast(address, ir.IntType(8).as_pointer())
        self._call("llvm.prefetch.p0", ir.VoidType(), address, _WORD(0), _WORD(3), _WORD(1))

    def _call(self, name: str, result: Any, *arguments: Any) -> Any:
        shape = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.code.module, shape, name)
        return self.code.call(function, arguments)


# The kernels' cache watches the functions that an intrinsic names, but does not look into a class.
_METHODS = tuple(filter(inspect.isfunction, vars(_Row).values()))


def _vector(lanes: int) -> Any:
    return ir.VectorType(_DOUBLE, lanes)


def _numbers(numbers: Sequence[int]) -> Any:
    return ir.VectorType(_WORD, len(numbers))(list(numbers))


def _unpacked(context: Any, code: Any, kind: Any, value: Any) -> Any:
    """Turn numba's form of an argument into the one that `_Row` takes."""
    if isinstance(kind, numba.types.BaseTuple):
        parts = zip(kind, cgutils.unpack_tuple(code, value), strict=True)
        return [_unpacked(context, code, *part) for part in parts]
    if isinstance(kind, numba.types.Array):
        return context.make_array(kind)(context, code, value).data
    return None if kind == numba.types.none else value


def _written_by(method: Callable[..., Any]) -> Callable[[F], F]:
    """In kernels, replace a function of (rows, i, ...) by the code that `method` writes."""

    def emit(context: Any, code: Any, signature: Any, arguments: Any, _: Any = _METHODS) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        fields, i, *others = (_unpacked(context, code, *pair) for pair in pairs)
        found = method(_Row(code, fields, i), *others)
        return found and context.make_tuple(code, signature.return_type, found)

    def replace(function: F) -> F:
        @wraps(function)
        def typed(_: Any, *kinds: Any) -> Any:
            labels = kinds[-1]
            gives_scores = isinstance(labels, numba.types.BaseTuple)
            result = (
                numba.types.UniTuple(numba.float64, len(labels)) if gives_scores else numba.void
            )
            return result(*kinds), emit

        first = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        names = inspect.signature(function).parameters.values()
        vars(typed)["__signature__"] = inspect.Signature([first, *names])
        return function if numba.config.DISABLE_JIT else cast(F, intrinsic(typed))

    return replace


def _entries(rows: TrainingRows, i: int, label: int) -> tuple[Ints, Array]:
    """Return the places in w that row i touches in one class, and its values there."""
    row = slice(rows.indptr[i], rows.indptr[i + 1])
    features = np.arange(rows.width) if rows.indices is None else rows.indices[row].astype(int)
    places = np.append(features, rows.width) * rows.feature_step + label * rows.class_step
    return places, np.append(rows.values[row], rows.intercept)


@_written_by(_Row.scores)
def scores_in(rows: TrainingRows, i: int, w: Floats, labels: tuple[int, ...]) -> tuple[float, ...]:
    """Score row i in one, two or four classes."""
    entries = [_entries(rows, i, label) for label in labels]
    return tuple(float(w[places] @ values) for places, values in entries)


@_written_by(_Row.score_all)
def score_all(rows: TrainingRows, i: int, w: Floats, out: Floats) -> None:
    """Score row i in all classes, in order. `out` needs a line of spare places."""
    out[: rows.classes] = scores_in(rows, i, w, tuple(range(rows.classes)))


@_written_by(_Row.add)
def add_row(rows: TrainingRows, i: int, w: Floats, label: int, by: float) -> None:
    """Add `by` times row i to the weights of one class."""
    places, values = _entries(rows, i, label)
    np.add.at(w, places, by * values)


@_written_by(_Row.add_side_by_side)
def add_row_to_all(rows: TrainingRows, i: int, w: Floats, amounts: Floats) -> None:
    """Add a multiple of sparse row i to each of at most `FEW` classes. Spare amounts must be 0."""
    for label in range(rows.classes):
        add_row(rows, i, w, label, amounts[label])


@_written_by(_Row.prefetch)
def prefetch_row(rows: TrainingRows, i: int) -> None:
    """Start loading row i into the cache."""


@_written_by(_Row.prefetch_weights)
def prefetch_weights(rows: TrainingRows, i: int, w: Floats, label: int) -> None:
    """Start loading a sparse row's weights in one class into the cache."""
