import pickle
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtree import DecisionTreeClassifier, DecisionTreeRegressor, ObliqueTreeClassifier

pytestmark = pytest.mark.usefixtures("force_binning")

AXIS_ESTIMATORS = [DecisionTreeClassifier, DecisionTreeRegressor]
ALL_ESTIMATORS = [*AXIS_ESTIMATORS, ObliqueTreeClassifier]
MAX_FLOAT = np.finfo(float).max
FLOATS = st.floats(allow_nan=False, allow_infinity=False)


def make_dataset(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [rng.normal(size=(n_rows, 4)), rng.integers(0, 5, (n_rows, 3)), rng.normal(size=n_rows).round(2)]
    )
    return X, (X[:, 0] > 0) + (X[:, 4] + rng.normal(size=n_rows) > 2).astype(int)


@pytest.mark.parametrize("estimator_class", AXIS_ESTIMATORS)
@pytest.mark.parametrize("repeat_count", [1, 8])  # one copy makes a sorted column, and eight a coded one
@pytest.mark.parametrize(
    "pair",
    [
        (0, 1e-7),
        (16777216, 16777217),
        (1e308, 1.1e308),
        (-MAX_FLOAT, MAX_FLOAT),
        (-1.1e308, -1e308),
        (0, 5e-324),
    ],
)
def test_close_and_huge_values_are_separated(estimator_class, repeat_count, pair):
    X, y = np.repeat(pair, repeat_count)[:, None], np.repeat([0, 1], repeat_count)
    assert estimator_class().fit(X, y).predict(X).tolist() == y.tolist()


@given(FLOATS.filter(lambda value: value < MAX_FLOAT), st.sampled_from([1, 8]))
def test_neighbouring_floats_are_separated(value, repeat_count):
    X, y = (
        np.repeat([value, np.nextafter(value, np.inf)], repeat_count)[:, None],
        np.repeat([0, 1], repeat_count),
    )
    assert DecisionTreeClassifier().fit(X, y).predict(X).tolist() == y.tolist()


@given(st.lists(FLOATS, min_size=1, max_size=12))
def test_any_targets_are_reproduced_exactly(y):
    X = np.arange(len(y))[:, None]
    model = DecisionTreeRegressor().fit(X, y)
    assert model.predict(X).tolist() == y
    assert np.isfinite(model.feature_importances_).all()
    assert "NaN" not in model.to_json()


@pytest.mark.parametrize("max_bins", [None, 255])
def test_a_huge_offset_does_not_hide_a_small_signal(max_bins):
    X, _ = make_dataset(1000)
    shifted = 1e9 + 0.01 * (np.sin(X[:, 0]) + X[:, 1])
    without_offset, with_offset = (
        DecisionTreeRegressor(max_bins=max_bins).fit(X, y).tree_ for y in (shifted - 1e9, shifted)
    )
    assert np.array_equal(without_offset.feature, with_offset.feature)
    assert np.array_equal(without_offset.threshold, with_offset.threshold)


def test_an_outlier_does_not_hide_a_small_signal():
    X, y = np.arange(101.0)[:, None], np.r_[np.zeros(37), np.full(63, 1e-9), 1e18]
    assert sorted(DecisionTreeRegressor().fit(X, y).tree_.threshold)[-2:] == [36.5, 99.5]


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_tree_is_independent_of_row_order(estimator_class, weighted):
    (X, y), rng = make_dataset(400), np.random.default_rng(1)
    y = y + rng.normal(size=len(y)).round(1) if estimator_class is DecisionTreeRegressor else y
    weights, order = rng.uniform(0.1, 3, len(y)) if weighted else np.ones(len(y)), rng.permutation(len(y))
    assert (
        estimator_class().fit(X, y, weights).to_json()
        == estimator_class().fit(X[order], y[order], weights[order]).to_json()
    )


@pytest.mark.parametrize("estimator_class", AXIS_ESTIMATORS)
def test_the_tree_is_independent_of_thread_count(estimator_class, monkeypatch):
    (X, y), trees = make_dataset(40_000), set()
    for n_threads in (1, 2, 5):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", n_threads)
        model = estimator_class(max_features=5, random_state=0).fit(X, y, np.linspace(1, 2, len(y)))
        trees.add(model.to_json())
        assert model.score(X, y) == 1
    assert len(trees) == 1


def test_concurrent_fits_match_sequential_fits():
    datasets = [make_dataset(20_000, seed) for seed in range(6)]

    def fit_model(data):
        return DecisionTreeClassifier(criterion="entropy").fit(*data).to_json()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(fit_model, datasets)) == list(map(fit_model, datasets))


@pytest.mark.parametrize("estimator_class", AXIS_ESTIMATORS)
def test_a_very_deep_tree_needs_no_recursion(estimator_class, tmp_path):
    X, y = np.arange(2500)[:, None], np.arange(2500) % 2
    model = estimator_class().fit(X, y)
    assert model.get_depth() == 2499
    model.save(tmp_path / "deep.json")
    for copy in (model, pickle.loads(pickle.dumps(model)), estimator_class.load(tmp_path / "deep.json")):
        assert np.array_equal(copy.predict(X), y)
    assert len(model.export_text().splitlines()) == 3 * 2499 + 1
    assert model.decision_path(X[-1:]).sum() == 2500
    assert len(model.cost_complexity_pruning_path(X, y).ccp_alphas) > 1


@pytest.mark.parametrize("estimator_class", [DecisionTreeClassifier, ObliqueTreeClassifier])
class TestDegenerateDatasets:
    def test_equal_rows_with_different_labels(self, estimator_class):
        model = estimator_class().fit([[1, 2]] * 4, ["a", "b", "b", "b"])
        assert (model.get_n_leaves(), model.predict_proba([[0, 0]]).tolist()) == (1, [[0.25, 0.75]])

    def test_constant_columns(self, estimator_class):
        model = estimator_class().fit([[5, 0], [5, 1], [5, 2], [5, 3]], [0, 0, 1, 1])
        assert model.feature_importances_.tolist() == [0, 1]

    @pytest.mark.parametrize("X", [[[3]], [[1], [2], [3]]])
    def test_one_class(self, estimator_class, X):
        model = estimator_class().fit(X, ["only"] * len(X))
        assert (model.get_depth(), model.predict([[9]]).tolist()) == (0, ["only"])
        assert model.tree_.value.tolist() == [[[1]]]

    def test_xor(self, estimator_class):
        X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
        assert estimator_class().fit(X, y).predict(X).tolist() == y

    @pytest.mark.parametrize("scale", [1e-200, 1e200])
    def test_weights_of_any_size(self, estimator_class, scale):
        X, y = make_dataset(60)
        assert estimator_class().fit(X, y, np.linspace(1, 2, 60) * scale).score(X, y) == 1
