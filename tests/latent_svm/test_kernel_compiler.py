"""Kernels compile with less work than numba's own functions, and still do all that those do."""

import gc

import numba
import numpy as np
import pytest

from latent_svm.kernels import kernel, leaf
from latent_svm.kernels.compiler import address_of


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))


def uncached(function):
    """A function that has no file, as if it had been typed at a prompt."""
    function.__code__ = function.__code__.replace(co_filename="<typed>")
    return kernel(function)


def test_a_callee_is_compiled_once_and_python_can_still_call_it(tmp_path):
    @leaf
    def times(x, factor):
        return x * factor

    @uncached
    def caller(x):
        return times(x, 2) + times(x, 3) + times(x, len(np.zeros(x)))

    assert caller(4) == 36
    assert len(times._for_kernels.signatures) == 1
    assert not times.signatures
    assert not list(tmp_path.rglob("*.nbc"))
    assert times(5, 7) == 35
    assert gc.isenabled()


def test_a_callee_that_needs_its_constant_is_given_it():
    pick = uncached(lambda pair, i: pair[i])
    assert uncached(lambda pair: pick(pair, 1))((1, "two")) == "two"


def test_a_callee_can_raise_and_print(capsys):
    @uncached
    def check(values):
        print(values)
        if values[0] < 0:
            raise ValueError("negative")

    with pytest.raises(ValueError, match="negative"):
        uncached(lambda values: check(values))(np.array([-1, 2]))
    assert capsys.readouterr().out == "[-1  2]\n"


def test_callees_can_call_themselves_and_each_other():
    @uncached
    def is_even(n):
        return True if n == 0 else is_odd(n - 1)

    @uncached
    def is_odd(n):
        return False if n == 0 else is_even(n - 1)

    @uncached
    def factorial(n):
        return 1 if n == 0 else n * factorial(n - 1)

    both = uncached(lambda n: factorial(n) if is_even(n) else -1)
    assert [both(4), both(5), factorial(5), is_odd(3)] == [24, -1, 120, True]


def test_numbas_own_functions_and_kernels_call_each_other():
    theirs = numba.njit(lambda values: np.cumsum(values).max())
    ours = uncached(lambda values: theirs(values) + 1)
    values = np.array([1, 5, -2])
    assert [ours(values), theirs(values), numba.njit(lambda v: ours(v) * 2)(values)] == [7, 6, 14]


def test_a_kernel_that_python_has_called_still_has_an_address():
    double = uncached(lambda x: 2 * x)
    assert double(1.5) == 3.0
    address = address_of(double, numba.float64(numba.float64))
    assert uncached(lambda function, x: function(x))(address, 4.0) == 8.0


def test_a_leaf_may_not_allocate_even_after_a_kernel_has():
    assert uncached(lambda n: len(np.empty(n)))(3) == 3
    with pytest.raises(numba.NumbaError, match="NRT"):
        leaf(lambda n: len(np.empty(n)))(3)
