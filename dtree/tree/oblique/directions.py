"""Grow an oblique tree greedily: each split compares a weighted sum of the features with a threshold."""

import math
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from dtree.tree.questions import Question
from dtree.tree.splitter.axis_tree import fit_axis_tree
from dtree.tree.splitter.builder import GrowthLimits, grow_nodes, link_nodes
from dtree.tree.splitter.node_stats import TrainingSet, compute_node_stats
from dtree.tree.structure import LEAF, UNDEFINED, Tree

MAX_DISCRIMINANTS = 3
MAX_ROWS_PER_DIRECTION = 20_000  # more rows would barely move a direction; its threshold still sees all
INITIAL_SHARPNESS = 3.0  # the standard deviation of a new split's weighted sum
RIDGE = 1.0  # the L2 penalty of both linear fits, in rows
_NEWTON_STEPS = 5


def grow_oblique_tree(
    X: np.ndarray, training: TrainingSet, limits: GrowthLimits, previous_tree: Tree | None = None
) -> Tree:
    """Grow a tree on standardized rows, reusing the splits of `previous_tree` where they are still valid."""
    splitter = _ObliqueSplitter(X, training, limits, previous_tree)
    nodes = grow_nodes(splitter.split_level, len(X), limits)
    children_left, children_right, leaf_of_row = link_nodes(nodes, splitter.rows)
    patterns = np.zeros((len(nodes), X.shape[1]))
    threshold = np.full(len(nodes), float(UNDEFINED))
    for node in np.flatnonzero(children_left != LEAF):
        split = splitter.splits[nodes["feature"][node]]
        patterns[node] = split.weights
        threshold[node] = split.threshold
    feature = np.full(len(nodes), UNDEFINED)
    stats = compute_node_stats(children_left, children_right, leaf_of_row, training)
    return Tree(X.shape[1], children_left, children_right, feature, threshold, patterns, **stats)


class _ObliqueSplitter:
    def __init__(
        self, X: np.ndarray, training: TrainingSet, limits: GrowthLimits, previous_tree: Tree | None
    ) -> None:
        self.X = X
        self.training = training
        self.limits = limits
        self.previous_tree = previous_tree
        self.rows = np.arange(len(X))
        self.splits: list[Question] = []  # a node's "feature" is an index into this list
        self.previous_node_by_range = {(0, len(X)): 0}

    def split_level(self, level: np.ndarray) -> None:
        for node in level:
            self._split_node(node)

    def _split_node(self, node: Any) -> None:
        start, end = int(node["start"]), int(node["end"])
        rows = self.rows[start:end]
        training = self.training.select_rows(rows)
        is_pure = training.targets[0] == training.targets[-1]
        if is_pure or len(rows) < self.limits.min_samples_split:
            return
        # The limits of a stump fitted to this node alone.
        weight_fraction = training.total_weight / self.training.total_weight
        limits = self.limits._replace(
            max_depth=1,
            min_weight_fraction_leaf=self.limits.min_weight_fraction_leaf / weight_fraction,
            min_impurity_decrease=self.limits.min_impurity_decrease / weight_fraction,
        )
        X = self.X[rows]
        tree = self.previous_tree
        previous_node = self.previous_node_by_range.pop((start, end), LEAF)
        reused_node = _find_reusable_node(tree, previous_node, X, training, limits) if tree else LEAF
        is_reused = reused_node != LEAF
        split = tree.question(reused_node) if tree and is_reused else _find_best_split(X, training, limits)
        if split is None:
            return
        goes_right = _route_rows(split, X)
        middle = end - int(goes_right.sum())
        if middle in (start, end):
            return  # the two sides differed only by rounding error
        if tree and is_reused:
            self.previous_node_by_range[start, middle] = tree.children_left[reused_node]
            self.previous_node_by_range[middle, end] = tree.children_right[reused_node]
        node["feature"] = len(self.splits)
        node["middle"] = middle
        self.splits.append(split)
        rows[:] = np.concatenate([rows[~goes_right], rows[goes_right]])


def _route_rows(split: Question, X: np.ndarray) -> np.ndarray:
    return split.evaluate(split.compute_value(X))


def _find_reusable_node(
    tree: Tree, node: int, X: np.ndarray, training: TrainingSet, limits: GrowthLimits
) -> int:
    """The first node from `node` down whose split of these rows is within `limits`, or LEAF."""
    while node != LEAF and tree.children_left[node] != LEAF:
        goes_right = _route_rows(tree.question(node), X)
        if fit_axis_tree(goes_right.view(np.uint8)[:, None], training, limits).node_count > 1:
            return node
        node = tree.get_child(node, goes_right.mean() > 0.5)
    return LEAF


def _find_best_split(X: np.ndarray, training: TrainingSet, limits: GrowthLimits) -> Question | None:
    """Split along Fisher's discriminants, and then try a logistic regression of the resulting sides."""
    labels = np.unique(training.targets, return_inverse=True)[1]
    subsample = slice(None, None, math.ceil(len(X) / MAX_ROWS_PER_DIRECTION))
    sample = X[subsample]
    weights = training.weights[subsample]
    # With more features than rows, work in the smaller space that the rows span.
    basis = np.linalg.qr(sample.T)[0] if sample.shape[1] > len(sample) else np.eye(sample.shape[1])
    sample = sample @ basis
    search_directions = partial(_search_directions, X, training, limits)

    directions = _normalize_directions(basis @ _compute_discriminants(sample, labels[subsample], weights))
    initial_split = search_directions(directions, include_axes=False)
    if initial_split is not None:
        # Each class is assigned to the side that most of its weight took, and a boundary is fitted to that.
        sides = np.sign(initial_split.compute_value(X) - initial_split.threshold)
        class_goes_right = np.bincount(labels, training.weights * sides) > 0
        boundary = _fit_logistic_direction(sample, class_goes_right[labels[subsample]], weights)
        directions = np.hstack([_normalize_directions(basis @ boundary), directions])
    # Single features compete too: they can split where the class means coincide, as in XOR.
    split = search_directions(directions, include_axes=initial_split is None or len(sample) == len(X))
    if split is None or split.weights is None:
        return None

    # Scaling a split does not change its outcomes, but refinement reads the scale as sharpness.
    deviation = max(math.sqrt(np.cov(split.compute_value(X), aweights=training.weights, ddof=0)), 0.01)
    threshold = split.threshold * INITIAL_SHARPNESS / deviation
    return Question(threshold, None, split.weights * INITIAL_SHARPNESS / deviation)


def _search_directions(
    X: np.ndarray, training: TrainingSet, limits: GrowthLimits, directions: np.ndarray, *, include_axes: bool
) -> Question | None:
    """The projection onto a direction is just another feature, so the axis-aligned search finds its split."""
    projections = (X @ directions).round(9)  # rows that differ only by rounding error count as equal
    if include_axes:
        projections = np.hstack([projections, X])
    stump = fit_axis_tree(projections, training, limits, round_thresholds=False)
    if stump.node_count == 1:
        return None
    column = stump.feature[0]
    n_directions = directions.shape[1]
    if column < n_directions:
        weights = directions[:, column].copy()
    else:
        weights = np.zeros(X.shape[1])
        weights[column - n_directions] = 1
    return Question(stump.threshold[0], None, weights)


def _compute_discriminants(X: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fisher's discriminants: the directions in which the class means are far apart for the rows' scatter."""
    centered = X - np.average(X, axis=0, weights=weights)
    class_memberships = (labels == np.unique(labels)[:, None]) * weights
    class_sums = class_memberships @ centered / np.sqrt(class_memberships.sum(axis=1))[:, None]
    scatter = (centered.T * weights) @ centered + RIDGE * np.eye(X.shape[1])
    # An eigenproblem over the classes is smaller than one over the features.
    whitened_sums = np.linalg.solve(scatter, class_sums.T)
    descending_eigenvectors = np.linalg.eigh(class_sums @ whitened_sums).eigenvectors[:, ::-1]
    n_discriminants = max(min(MAX_DISCRIMINANTS, len(class_sums) - 1), 1)
    return whitened_sums @ descending_eigenvectors[:, :n_discriminants]


def _fit_logistic_direction(X: np.ndarray, goes_right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The coefficients of a ridge logistic regression after a few Newton steps, as a column."""
    design = np.column_stack([X - X.mean(axis=0), np.ones(len(X))])
    coef = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        probabilities = expit(design @ coef)
        gradient = design.T @ (weights * (probabilities - goes_right)) + RIDGE * coef
        hessian = (design.T * (weights * probabilities * (1 - probabilities))) @ design
        coef -= np.linalg.solve(hessian + RIDGE * np.eye(len(coef)), gradient)
    return coef[:-1, None]


def _normalize_directions(directions: np.ndarray) -> np.ndarray:
    """Unit length, a fixed sign and no rounding noise, none of which the solvers guarantee."""
    lengths = np.linalg.norm(directions, axis=0)
    largest_components = np.abs(directions).round(12).argmax(axis=0)
    signs = np.sign(directions[largest_components, np.arange(directions.shape[1])])
    is_nonzero = lengths > 1e-9
    return (directions * signs * is_nonzero / np.maximum(lengths, 1e-9)).round(7)
