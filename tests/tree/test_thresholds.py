"""A stored threshold is short enough to print exactly, and stays in the middle of its neighbours."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtree import DecisionTreeClassifier

FLOATS = st.floats(-1e30, 1e30) | st.floats(-100, 100) | st.floats(-100, 100, width=32)


def fit_stump(low, high, dtype=np.float64):
    return DecisionTreeClassifier().fit(np.array([[low], [high]], dtype), [0, 1])


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (42.3, 42.4, "42.35"),
        (547_000, 548_759, "547879.5"),
        (1_234_567, 1_234_568, "1234567.5"),
        (0.1, 0.2, "0.15"),
        (-0.3, 0.1 + 0.2, "0.0"),
        (1 / 3, 1, "0.6666667"),
        (1.7e9, 1.7e9 + 0.001, "1700000000.0005"),
    ],
)
def test_a_threshold_is_a_short_decimal(low, high, expected):
    assert repr(float(fit_stump(low, high).tree_.threshold[0])) == expected


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_value_that_prints_as_the_midpoint_goes_left(dtype):
    for tenths in range(400, 440):
        model = fit_stump(tenths / 10, (tenths + 1) / 10, dtype)
        X = np.array([[round(tenths / 10 + 0.05, 2)]], dtype)
        assert model.predict(X).tolist() == model.to_sklearn().predict(X).tolist() == [0]


@given(st.lists(FLOATS, min_size=2, max_size=2, unique=True).map(sorted))
def test_a_threshold_stays_near_the_midpoint(neighbours):
    low, high = neighbours
    threshold = fit_stump(low, high).tree_.threshold[0]
    assert low <= threshold < high
    assert abs(threshold - (low + high) / 2) <= 0.051 * (high - low) + abs(np.spacing(high))


def test_a_loaded_model_keeps_its_long_threshold(tmp_path):
    path = tmp_path / "tree.json"
    path.write_text(fit_stump(42.3, 42.4).to_json().replace("42.35", "42.349999999999994"))
    assert DecisionTreeClassifier.load(path).predict([[42.35]]).tolist() == [1]
