"""The optimized paths grow the same trees as the general ones, and the limits hold."""

import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import tree as reference

from dtree import DecisionTreeClassifier, DecisionTreeRegressor
from dtree.tree import pruning
from dtree.tree.splitter import level_splitter


def measure_peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    ("search", "n_rows", "max_codes"),
    [("block", 2500, [1, 16]), ("block", 4500, [2]), ("sparse", 2500, [3, 16, 17, 100, 255])],
)
@pytest.mark.parametrize(
    "parameters",
    [{}, {"min_samples_leaf": 9}, {"min_weight_fraction_leaf": 0.02}, {"max_features": 9, "random_state": 0}],
    ids=str,
)
def test_the_wide_searches_match_the_histogram_search(
    criterion, search, n_rows, max_codes, parameters, monkeypatch
):
    rng = np.random.default_rng(0)
    shape = n_rows, 150
    X = rng.integers(0, rng.choice(max_codes, shape[1]) + 1, shape) * (rng.random(shape) < 0.6)
    y = (3 * (X / X.max(axis=0))[:, [5, 70, 149]].sum(axis=1) + rng.random(n_rows) ** 8).astype(int)
    model = DecisionTreeClassifier(criterion=criterion, **parameters)
    bind_search = Mock(wraps=getattr(level_splitter, f"bind_{search}_search"))
    monkeypatch.setattr(level_splitter, f"bind_{search}_search", bind_search)
    actual = model.fit(X, y).to_json()
    assert bind_search.called

    monkeypatch.setattr(level_splitter, "_suits_wide_search", lambda *_: False)
    assert actual == model.fit(X, y).to_json()


@given(st.integers(0, 10**6), st.integers(2, 40), st.sampled_from(["gini", "gain_ratio", "absolute_error"]))
def test_stopping_at_max_leaf_nodes_matches_pruning_the_full_tree(seed, n_leaves, criterion):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(120, 3)).round(1), rng.integers(4, size=120)
    estimator_class = DecisionTreeRegressor if criterion == "absolute_error" else DecisionTreeClassifier
    pruned = pruning.prune_tree(estimator_class(criterion=criterion).fit(X, y).tree_, n_leaves, 0)
    stopped = estimator_class(criterion=criterion, max_leaf_nodes=n_leaves).fit(X, y).tree_
    assert np.array_equal(stopped.feature, pruned.feature)
    assert np.array_equal(stopped.threshold, pruned.threshold)


def test_many_classes_take_little_memory():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5000, 4)), rng.integers(500, size=5000)
    model = DecisionTreeClassifier().fit(X, y)
    model.apply(X)  # compiling takes memory too
    node_values_bytes = model.tree_.node_values.nbytes
    assert (
        measure_peak_bytes(lambda: (model.predict(X), model.predict_proba(X[:10]))) < node_values_bytes / 10
    )
    assert measure_peak_bytes(lambda: model.set_params(max_leaf_nodes=20).fit(X, y)) < node_values_bytes / 10


def test_constant_columns_count_among_max_features():
    y = np.arange(40) % 2
    X = np.column_stack([y, y * (np.arange(40) > 9), np.zeros((40, 8))])
    weak_feature_rates = [
        np.mean(
            [
                estimator_class(max_features=2, random_state=seed).fit(X, y).tree_.feature[0]
                for seed in range(300)
            ]
        )
        for estimator_class in (DecisionTreeClassifier, reference.DecisionTreeClassifier)
    ]
    # The weaker feature wins when it is sampled first, unless the first two samples both vary.
    assert weak_feature_rates == pytest.approx([0.5 - 1 / 90] * 2, abs=0.08)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("value", [256, -1, -256, 0.5, 1e300, np.nan])
def test_one_value_that_is_not_a_byte_is_kept_exactly(value, order):
    X = np.zeros((300, 2), order=order)
    X[-1, 1] = value
    y = np.arange(300) == 299
    assert DecisionTreeClassifier().fit(X, y).predict(X).tolist() == y.tolist()


def test_infinity_among_bytes_is_rejected():
    X = np.zeros((300, 2))
    X[-1, 1] = np.inf
    with pytest.raises(ValueError, match="infinity in row 299, column 1"):
        DecisionTreeClassifier().fit(X, np.arange(300) % 2)
