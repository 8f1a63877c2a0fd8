"""Missing values, categories and every criterion against an exhaustive search."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import tree as reference

from dtree import DecisionTreeClassifier, DecisionTreeRegressor
from dtree.tree import plain
from dtree.tree.questions import Asks
from dtree.tree.structure import MISSING_LEFT, MISSING_RIGHT

IMPURITIES = {
    "gini": plain.gini,
    "entropy": plain.entropy,
    "gain_ratio": plain.entropy,
    "squared_error": plain.squared_error,
    "absolute_error": plain.absolute_error,
}

pytestmark = pytest.mark.usefixtures("force_binning")


def create_estimator(criterion, **parameters):
    estimator_class = DecisionTreeRegressor if criterion.endswith("error") else DecisionTreeClassifier
    return estimator_class(criterion=criterion, **parameters)


def score_split(criterion, y, goes_right):
    return (
        plain.gain_ratio(y, goes_right)
        if criterion == "gain_ratio"
        else plain.gain(y, goes_right, IMPURITIES[criterion])
    )


def enumerate_splits(column, is_categorical):
    """The mask of the rows that go right, for every possible split on this column."""
    is_missing, values = np.isnan(column), np.unique(column[~np.isnan(column)])
    if is_categorical:
        for size in range(1, len(values) + is_missing.any()):
            yield from (np.isin(column, subset) for subset in combinations(values, size))
    else:
        for value in values:
            yield column > value
            if is_missing.any():
                yield (column > value) | is_missing


@st.composite
def generate_datasets(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_rows, n_columns = rng.integers(2, 36), rng.integers(1, 4)
    is_categorical = rng.random(n_columns) < 0.5
    n_values = [
        rng.integers(1, 6) if is_category else rng.choice([2, 4, 1000]) for is_category in is_categorical
    ]
    X = rng.integers(0, n_values, (n_rows, n_columns)) - 1.0
    X[rng.random(X.shape) < rng.choice([0, 0.1, 0.4, 1], n_columns, p=[0.3, 0.3, 0.35, 0.05])] = np.nan
    return X, rng.integers(0, rng.integers(2, 5), n_rows), is_categorical, rng


@pytest.mark.parametrize("criterion", IMPURITIES)
@settings(max_examples=40)
@given(generate_datasets(), st.sampled_from([1, 1, 4]), st.booleans())
def test_every_split_has_the_best_possible_score(criterion, dataset, min_leaf, weighted):
    X, y, is_categorical, rng = dataset
    if criterion.endswith("error"):
        y = y + rng.normal(size=len(y)).round(1) * rng.integers(2)
    repeat_counts = rng.integers(1, 4, len(y)) if weighted else np.ones(len(y), int)
    model = create_estimator(criterion, categorical_features=is_categorical, min_samples_leaf=min_leaf)
    tree, encoded = model.fit(X, y, repeat_counts).tree_, model.encode(X)
    for node, in_node in enumerate(model.decision_path(X).toarray().T > 0):
        targets = y[in_node].repeat(repeat_counts[in_node])
        assert tree.n_node_samples[node] == in_node.sum()
        assert tree.impurity[node] == pytest.approx(IMPURITIES[criterion](targets), abs=1e-9)
        if criterion == "absolute_error":
            assert tree.node_values[node, 0] == pytest.approx(np.median(targets))
        scores = [
            score_split(criterion, targets, goes_right.repeat(repeat_counts[in_node]))
            for column, is_category in zip(X[in_node].T, is_categorical, strict=True)
            for goes_right in enumerate_splits(column, is_category)
            if min_leaf <= goes_right.sum() <= len(goes_right) - min_leaf
        ]
        if node not in tree.internal_nodes:
            assert not scores or np.ptp(targets) == 0
            continue
        question = tree.question(node)
        values = question.compute_value(encoded[in_node])
        goes_right = question.evaluate(values)
        assert goes_right.sum() == tree.n_node_samples[tree.get_child(node, True)]
        assert min_leaf <= goes_right.sum() <= len(goes_right) - min_leaf
        assert score_split(criterion, targets, goes_right.repeat(repeat_counts[in_node])) == pytest.approx(
            max(scores), abs=1e-9
        )
        assert question.trained_with_missing == np.isnan(values).any()
        if not question.trained_with_missing:
            assert np.mean(goes_right == question.evaluate(np.nan)) >= 0.5
        if question.asks is Asks.ABOVE:
            assert question.margin == pytest.approx(np.nanmin(np.abs(values - question.threshold)))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain_ratio", "squared_error"])
@pytest.mark.parametrize("n_categories", [14, 700])
def test_many_categories_are_split_exactly_for_two_classes_and_regression(criterion, n_categories):
    rng = np.random.default_rng(0)
    column = rng.integers(n_categories, size=3000)
    y = (rng.random(3000) < rng.random(n_categories)[column]).astype(int)
    means = (np.bincount(column, y) / np.maximum(np.bincount(column), 1))[column]
    best = max(score_split(criterion, y, means > mean) for mean in np.unique(means)[:-1])
    model = create_estimator(criterion, categorical_features=[0], max_depth=1).fit(column[:, None], y)
    assert score_split(criterion, y, model.apply(column[:, None]) == 2) == pytest.approx(best)


@pytest.mark.parametrize("criterion", ["gini", "absolute_error"])
def test_the_heuristic_orders_find_clearly_separated_groups(criterion):
    rng = np.random.default_rng(0)
    column = rng.integers(60, size=(2000, 1))
    y = rng.integers(4, size=60)[column[:, 0]]
    model = create_estimator(criterion, categorical_features=[0]).fit(column, y)
    assert (model.score(column, y), model.get_n_leaves()) == (1, 4)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error"])
@pytest.mark.parametrize("decimals", [0, 3])  # coded columns, and sorted ones
def test_missing_values_are_routed_as_in_scikit_learn(criterion, decimals):
    rng = np.random.default_rng(0)
    X, X_test = (3 * rng.normal(size=(2, 3000, 4))).round(decimals).astype(np.float32)
    y = (X[:, 0] + X[:, 1] + X[:, 3] + rng.normal(size=3000)) / 4
    X[rng.random(X.shape) < [0.2, 0.1, 0.3, 0]] = np.nan
    y = y + 3 * np.isnan(X[:, 2]) - 1
    y = y if criterion.endswith("error") else y > 0
    X_test[rng.random(X_test.shape) < 0.2] = np.nan
    model = create_estimator(criterion, max_depth=4, min_samples_leaf=60).fit(X, y)
    reference_model = getattr(reference, type(model).__name__)(
        criterion=criterion, max_depth=4, min_samples_leaf=60
    )
    reference_model.set_params(random_state=0).fit(X, y)
    # Absolute error ties over whole ranges of thresholds, and the two break ties differently.
    agreement = np.mean(np.isclose(model.predict(X_test), reference_model.predict(X_test)))
    assert agreement > 0.9 if criterion == "absolute_error" else agreement == 1
    assert {MISSING_LEFT, MISSING_RIGHT} <= set(model.tree_.missing_direction)
