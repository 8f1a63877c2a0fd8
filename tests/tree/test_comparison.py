from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from dtree import compare_tree
from dtree.tree import plain

X, Y = [[1, 1], [1, 0], [0, 1], [0, 0]], ["dog", "dog", "cat", "cat"]
CRITERIA = plain.IMPURITIES | {"gain_ratio": plain.gain_ratio}


def make_node(feature, threshold, left, right):
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def to_dict(node, predict):
    if node.split is None:
        return predict(node, None)
    children = (to_dict(child, predict) for child in node.children)
    return make_node(node.split.feature, node.split.threshold, *children)


def reverse_features(node):
    if not isinstance(node, dict):
        return node
    children = map(reverse_features, (node["left"], node["right"]))
    return make_node(2 - node["feature"], node["threshold"], *children)


def grow_tutorial_tree(X, y, depth, goes_left, feature_field):
    """Every threshold is a training value, and a leaf is an object with a `value`."""
    splits = [
        (feature, threshold, is_left)
        for feature, column in enumerate(X.T)
        for threshold in np.unique(column)
        if 0 < (is_left := goes_left(column, threshold)).sum() < len(y)
    ]
    if depth == 0 or len(set(y)) == 1 or not splits:
        return SimpleNamespace(left=None, right=None, value=np.bincount(y).argmax())
    feature, threshold, is_left = max(
        splits, key=lambda split: round(plain.gain(y, split[2], plain.gini), 12)
    )
    left, right = (
        grow_tutorial_tree(X[mask], y[mask], depth - 1, goes_left, feature_field)
        for mask in (is_left, ~is_left)
    )
    return SimpleNamespace(
        **{feature_field: feature}, threshold=threshold, left=left, right=right, value=None
    )


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", range(6))
def test_correct_tree_is_the_same_or_only_tied(criterion, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(4, size=(40, 3)), rng.integers(3, size=40)
    limits = {"max_depth": 4, "min_samples_split": 5, "min_samples_leaf": 2}
    predict = plain.predict_number if criterion == "squared_error" else plain.predict_label
    tree = to_dict(plain.grow(X, y, CRITERIA[criterion], **limits), predict)
    assert str(compare_tree(tree, X, y, criterion=criterion, **limits)) == "The trees are the same."

    # Reversing the columns changes only how ties are broken.
    result = compare_tree(reverse_features(tree), X[:, ::-1], y, criterion=criterion, **limits)
    assert result.is_same or (result.is_tie and result.first_mistake is None)


@pytest.mark.parametrize("feature_field", ["feature", "feature_idx", "feature_index"])
@pytest.mark.parametrize(("goes_left", "operator"), [(np.less, "<"), (np.less_equal, "<=")])
def test_tutorial_conventions_are_accepted_and_reported(goes_left, operator, feature_field):
    X, y = load_iris(return_X_y=True)
    result = compare_tree(grow_tutorial_tree(X, y, 4, goes_left, feature_field), X, y, max_depth=4)
    assert result.is_same
    assert result.convention == f"x {operator} threshold goes left"
    assert ("x < threshold goes left" in str(result)) == (operator == "<")
    assert (f"`{feature_field}`" in str(result)) == (feature_field != "feature")


def test_mistake_under_the_strict_convention_is_reported_at_its_own_node():
    X, y = load_iris(return_X_y=True)
    tree = grow_tutorial_tree(X, y, 3, np.less, "feature_idx")
    tree.right.left.threshold += 0.4
    result = compare_tree(tree, X, y, max_depth=3)
    assert (result.node, result.is_tie) == ("root.right.left", False)
    assert ">=" in result.yours


def test_tree_that_mixes_the_conventions_is_rejected():
    column, y = [[0], [1], [2], [2]], [0, 1, 2, 2]
    assert compare_tree(make_node(0, 2, make_node(0, 1, 0, 1), 2), column, y).is_same
    assert not compare_tree(make_node(0, 2, make_node(0, 0, 0, 1), 2), column, y).is_same


def test_nodes_may_be_objects_and_features_may_be_names():
    cat = SimpleNamespace(feature=None, threshold=None, left=None, right=None, value="cat")
    tree = SimpleNamespace(feature="barks", threshold=0, left=cat, right={"label": "dog"})
    assert compare_tree(tree, pd.DataFrame(X, columns=["barks", "brown"]), Y).is_same


@pytest.mark.parametrize(
    ("tree", "expected_node"),
    [
        (make_node(1, 0.5, "cat", "dog"), "root"),
        (make_node(0, 5, "cat", "dog"), "root"),
        ("cat", "root"),
        (make_node(0, 0.5, "dog", "cat"), "root.left"),
        (make_node(0, 0.5, "cat", make_node(1, 0.5, "dog", "dog")), "root.right"),
    ],
    ids=["worse split", "empty child", "stops early", "children swapped", "splits a pure node"],
)
def test_mistake_is_located_and_is_not_a_tie(tree, expected_node):
    result = compare_tree(tree, X, Y)
    assert (result.node, result.is_tie) == (expected_node, False)
    assert f"differ at {expected_node}. It is not a tie." in str(result)


def test_tie_does_not_hide_a_mistake_below_it():
    xor = [0, 1, 1, 0]
    result = compare_tree(make_node(1, 0.5, make_node(0, 0.5, 0, 1), make_node(0, 0.5, 1, 1)), X, xor)
    assert (result.node, result.is_tie, result.first_mistake.node) == ("root", True, "root.right.right")


def test_leaf_with_equally_frequent_classes_is_a_tie():
    assert compare_tree("dog", X, Y, min_samples_split=5).is_tie


@pytest.mark.parametrize(
    ("tree", "samples", "message"),
    [
        ({"barks": {0: "cat", 1: "dog"}}, X, "root has neither"),
        (make_node(0, 0.5, "cat", None), X, "root.right has neither"),
        (make_node(None, 0.5, "cat", "dog"), X, "no feature in one of: feature, feature_index"),
        (make_node(2, 0.5, "cat", "dog"), X, "no column"),
        (make_node(0, "half", "cat", "dog"), X, "not a number"),
        ("cat", [[np.nan]] * 4, "missing values"),
    ],
)
def test_invalid_input_raises_an_error_that_names_the_cause(tree, samples, message):
    with pytest.raises(ValueError, match=message):
        compare_tree(tree, samples, Y)
