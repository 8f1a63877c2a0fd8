import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtree.tree import plain, sweep


@given(st.integers(0, 10**6), st.sampled_from(["gini", "entropy"]))
def test_sweep_finds_the_same_split_as_exhaustive_search(seed, criterion):
    rng = np.random.default_rng(seed)
    X = (255 - rng.integers(0, rng.integers(1, 20, 3), (rng.integers(1, 30), 3))).astype(np.uint8)
    y = rng.integers(0, rng.integers(1, 5), len(X))
    actual = sweep.best_split(X, y, getattr(sweep, criterion))
    expected = plain.best_split(X, y, getattr(plain, criterion))
    assert (actual is None) == (expected is None)
    if expected:
        assert (actual.feature, actual.threshold) == (expected.feature, expected.threshold)
        assert actual.gain == pytest.approx(expected.gain)
