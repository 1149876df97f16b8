"""The segmenter's time on odd texts, at ten times their length."""

import time
from functools import partial

import pytest

from tests.benchmarks.timing import in_turns
from tests.latent_svm.test_segmenter import joining  # noqa: F401


@pytest.mark.parametrize("piece", ["a", "a.", "a-", "a@", "1,", "🇳", "\u0301", "\n", "a B", "北"])
def test_cutting_takes_linear_time(joining, piece):  # noqa: F811
    cuts = (partial(joining.split, piece * count + "a") for count in (2_000, 20_000))
    (short, _), (long, _) = in_turns(3, *cuts, clock=time.process_time)
    assert long < 30 * short + 0.05
