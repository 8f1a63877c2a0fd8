"""The compiled tree against plain.py."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from dtree import DecisionTreeClassifier, DecisionTreeRegressor
from dtree.tree import plain

pytestmark = pytest.mark.usefixtures("force_binning")

IMPURITIES = {"gini": plain.gini, "entropy": plain.entropy, "squared_error": plain.squared_error}
COLUMN_GENERATORS = [
    lambda rng, n: rng.integers(0, 3, n),
    lambda rng, n: rng.integers(0, 256, n),
    lambda rng, n: rng.integers(-2, 2, n) / 3,
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.normal(size=n).round(1),
    lambda rng, n: np.full(n, 7),
]


@st.composite
def generate_problems(draw):
    rng, n_rows = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(1, 45))
    X = np.column_stack(
        [
            make_column(rng, n_rows)
            for make_column in draw(st.lists(st.sampled_from(COLUMN_GENERATORS), min_size=1, max_size=4))
        ]
    )
    criterion = draw(st.sampled_from(list(IMPURITIES)))
    y = rng.integers(0, draw(st.integers(1, 5)), n_rows)
    if criterion == "squared_error":
        y = y + rng.normal(size=n_rows) * draw(st.booleans())
    return X.astype(float), y, criterion


def create_estimator(criterion, **parameters):
    estimator_class = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    return estimator_class(criterion=criterion, **parameters)


def assert_same_tree(tree, node, expected, impurity):
    assert tree.weighted_n_node_samples[node] == len(expected.y)
    assert tree.impurity[node] == pytest.approx(impurity(expected.y), abs=1e-9)
    assert (tree.children_left[node] == -1) == (expected.split is None)
    if expected.split:
        assert tree.feature[node] == expected.split.feature
        assert tree.threshold[node] == pytest.approx(expected.split.threshold)
        assert tree.gain[node] == pytest.approx(expected.split.gain, abs=1e-9)
        for child, expected_child in zip(
            (tree.children_left[node], tree.children_right[node]), expected.children, strict=True
        ):
            assert_same_tree(tree, child, expected_child, impurity)


@given(generate_problems(), st.sampled_from([1, 3, None]), st.sampled_from([2, 7]), st.sampled_from([1, 3]))
def test_every_split_matches_exhaustive_search(problem, depth, min_split, min_leaf):
    X, y, criterion = problem
    model = create_estimator(
        criterion, max_depth=depth, min_samples_split=min_split, min_samples_leaf=min_leaf
    ).fit(X, y)
    expected = plain.grow(X, y, IMPURITIES[criterion], depth or np.inf, min_split, min_leaf)
    assert_same_tree(model.tree_, 0, expected, IMPURITIES[criterion])
    predict = plain.predict_number if criterion == "squared_error" else plain.predict_label
    assert model.predict(X + 0.0123) == pytest.approx([predict(expected, row) for row in X + 0.0123])


@given(generate_problems())
def test_integer_weights_match_repeated_rows(problem):
    X, y, criterion = problem
    weights = np.r_[2, np.random.default_rng(0).integers(0, 4, len(y) - 1)]
    expected = plain.grow(X.repeat(weights, axis=0), y.repeat(weights), IMPURITIES[criterion])
    assert_same_tree(create_estimator(criterion).fit(X, y, weights).tree_, 0, expected, IMPURITIES[criterion])


@pytest.mark.parametrize("criterion", IMPURITIES)
@pytest.mark.parametrize("n_values", [17, 200])
def test_large_nodes_and_several_blocks_of_features(criterion, n_values):
    rng = np.random.default_rng(0)
    X = rng.integers(0, n_values, (1700, 2500 // n_values)).astype(float)
    y = (3 * X[:, -1] / n_values + rng.random(len(X))).astype(int)
    expected = plain.grow(X, y, IMPURITIES[criterion], 2)
    assert_same_tree(
        create_estimator(criterion, max_depth=2).fit(X, y).tree_, 0, expected, IMPURITIES[criterion]
    )


@given(generate_problems())
def test_max_bins_is_exact_with_a_bin_for_each_value(problem):
    X, y, criterion = problem
    assert (
        create_estimator(criterion, max_bins=64).fit(X, y).export_text()
        == create_estimator(criterion).fit(X, y).export_text()
    )


@pytest.mark.parametrize("max_bins", [2, 10, 255, 256])
def test_max_bins_gives_bins_of_equal_size(max_bins):
    X = np.random.default_rng(0).lognormal(size=(5000, 1))
    model = DecisionTreeRegressor(max_bins=max_bins).fit(X, X[:, 0])
    sizes = np.unique(model.apply(X), return_counts=True)[1]
    assert len(sizes) == max_bins
    assert np.ptp(sizes) <= 1


def test_four_rows_give_one_split():
    model = DecisionTreeClassifier().fit([[1, 1], [1, 0], [0, 1], [0, 0]], [1, 1, 0, 0])
    assert (model.get_depth(), model.get_n_leaves(), model.predict([[1, 0]]).tolist()) == (1, 2, [1])
    (step,) = model.path([1, 0])
    assert (step.question.feature, step.question.threshold, step.measure, step.answer) == (0, 0.5, 1, True)


def test_digits_accuracy_is_that_of_other_trees():
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), test_size=0.2, random_state=42)
    assert (
        0.86
        <= DecisionTreeClassifier(criterion="entropy", max_depth=10).fit(X, y).score(X_test, y_test)
        <= 0.90
    )
