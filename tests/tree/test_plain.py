"""plain.py's gain ratio and pruning, against the compiled tree and exhaustive search."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtree import DecisionTreeClassifier, DecisionTreeRegressor
from dtree.tree import plain

SEEDS = st.integers(0, 10**6)


def make_samples(rng, sample_count):
    X = rng.integers(0, 5, (sample_count, 3))
    y = np.where(rng.random(sample_count) < 0.3, rng.integers(0, 3, sample_count), X[:, 0] // 2)
    return X, y


def to_nested_tuples(node):
    if node.split is None:
        return len(node.y)
    return (node.split.feature, node.split.threshold, *map(to_nested_tuples, node.children))


def compiled_to_nested_tuples(tree, node=0):
    if tree.children_left[node] == -1:
        return tree.n_node_samples[node]
    children = (tree.children_left[node], tree.children_right[node])
    subtrees = (compiled_to_nested_tuples(tree, child) for child in children)
    return (tree.feature[node], tree.threshold[node], *subtrees)


def enumerate_prunings(node):
    yield plain.Node(node.y)
    if node.split is not None:
        for children in product(*map(enumerate_prunings, node.children)):
            yield plain.Node(node.y, node.split, children)


@given(SEEDS, st.sampled_from([1, 3]))
def test_gain_ratio_grows_the_compiled_tree(seed, min_samples_leaf):
    X, y = make_samples(np.random.default_rng(seed), 30)
    model = DecisionTreeClassifier(criterion="gain_ratio", min_samples_leaf=min_samples_leaf).fit(X, y)
    tree = plain.grow(X, y, plain.gain_ratio, min_samples_leaf=min_samples_leaf)
    assert to_nested_tuples(tree) == compiled_to_nested_tuples(model.tree_)


@given(SEEDS, st.sampled_from(list(plain.IMPURITIES)))
def test_cost_complexity_pruning_matches_the_compiled_tree_at_and_between_its_alphas(seed, criterion):
    X, y = make_samples(np.random.default_rng(seed), 20)
    estimator = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    impurity = plain.IMPURITIES[criterion]
    tree = plain.grow(X, y, impurity)
    alphas = estimator(criterion=criterion).cost_complexity_pruning_path(X, y).ccp_alphas
    alphas = alphas[alphas > 1e-9]
    for alpha in (0, *alphas, *(alphas * 0.99)):
        model = estimator(criterion=criterion, ccp_alpha=alpha).fit(X, y)
        pruned = plain.prune_cost_complexity(tree, alpha, impurity)
        assert to_nested_tuples(pruned) == compiled_to_nested_tuples(model.tree_)


@given(SEEDS)
def test_reduced_error_pruning_finds_the_smallest_subtree_with_the_fewest_errors(seed):
    rng = np.random.default_rng(seed)
    tree = plain.grow(*make_samples(rng, 30), max_depth=3)
    validation = make_samples(rng, 15)
    expected = min(
        enumerate_prunings(tree),
        key=lambda subtree: (plain.count_errors(subtree, *validation), len(plain.list_leaves(subtree))),
    )
    assert to_nested_tuples(plain.prune_reduced_error(tree, *validation)) == to_nested_tuples(expected)


@given(SEEDS)
def test_pre_pruning_finds_the_largest_subtree_in_which_every_split_reduces_errors(seed):
    rng = np.random.default_rng(seed)
    training, validation = make_samples(rng, 30), make_samples(rng, 30)

    def reduces_errors_everywhere(node, X, y):
        if node.split is None:
            return True
        goes_right = X[:, node.split.feature] > node.split.threshold
        left_class, right_class = (np.bincount(child.y).argmax() for child in node.children)
        errors_after = np.sum(np.where(goes_right, right_class, left_class) != y)
        return errors_after < np.sum(np.bincount(node.y).argmax() != y) and all(
            reduces_errors_everywhere(child, X[mask], y[mask])
            for child, mask in zip(node.children, (~goes_right, goes_right), strict=True)
        )

    subtrees = enumerate_prunings(plain.grow(*training, max_depth=3))
    expected = max(
        (subtree for subtree in subtrees if reduces_errors_everywhere(subtree, *validation)),
        key=lambda subtree: len(plain.list_leaves(subtree)),
    )
    pre_pruned = plain.grow(*training, max_depth=3, validation=validation)
    assert to_nested_tuples(pre_pruned) == to_nested_tuples(expected)


@pytest.mark.parametrize(
    ("values", "threshold"), [(np.array([200, 250], np.uint8), 225), (np.array([False, True]), 0.5)]
)
def test_midpoint_does_not_overflow_a_small_dtype(values, threshold):
    assert plain.grow(values[:, None], np.array([0, 1])).split.threshold == threshold
