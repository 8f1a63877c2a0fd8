"""The training set, and each node's statistics given the leaf that each of its rows reached."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dtree.jit import inline_jitable, kernel
from dtree.tree.pruning import prune_nodes
from dtree.tree.splitter.criteria import ABSOLUTE_ERROR, SQUARED_ERROR, TIE_TOLERANCE, compute_class_impurity
from dtree.tree.structure import LEAF, Tree

_MAX_FLOAT = np.finfo(np.float64).max
_MEDIAN_CHUNK_SIZE = 2_000  # each row climbs the whole tree, and Ctrl-C is handled only between kernels


@dataclass(frozen=True)
class TrainingSet:
    """The training rows that have a positive weight, sorted by target and then by weight.

    A float sum depends on the order of its terms. Rows that tie in this order add equal terms,
    so every sum, and hence the tree, is the same however X was shuffled.
    """

    row_indices: np.ndarray  # into the caller's X
    targets: np.ndarray  # class indices as floats, or the values to predict
    weights: np.ndarray
    is_weighted: bool
    criterion: int
    n_classes: int  # 0 for regression

    @staticmethod
    def from_targets(
        y: np.ndarray, weights: np.ndarray | None, criterion: int, n_classes: int
    ) -> TrainingSet:
        if weights is None or (weights == 1).all():
            fits_uint16 = 0 < n_classes < 2**16  # NumPy radix-sorts these
            order = y.astype(np.uint16).argsort(kind="stable") if fits_uint16 else np.argsort(y)
            return TrainingSet(order, y[order] + 0.0, np.ones(len(y)), False, criterion, n_classes)
        order = np.lexsort((weights, y))
        order = order[weights[order] > 0]
        return TrainingSet(order, y[order] + 0.0, weights[order], True, criterion, n_classes)

    @cached_property
    def total_weight(self) -> float:
        return float(self.weights.sum())

    def select_rows(self, rows: np.ndarray) -> TrainingSet:
        """The training set for an X that holds only `rows`, in that order."""
        return replace(
            self, row_indices=np.arange(len(rows)), targets=self.targets[rows], weights=self.weights[rows]
        )


def compute_node_stats(
    left: np.ndarray, right: np.ndarray, leaf_of_row: np.ndarray, training: TrainingSet
) -> dict[str, Any]:
    """The fields of a Tree that describe its training rows. `left` and `right` are each node's children."""
    node_count = len(left)
    sizes = np.empty((node_count, 2))
    sizes[:, 0] = np.bincount(leaf_of_row, minlength=node_count)
    sizes[:, 1] = np.bincount(leaf_of_row, training.weights, minlength=node_count)
    sum_over_subtrees(left, right, sizes)
    node_weights = sizes[:, 1].copy()

    impurity = np.zeros(node_count)
    values = np.zeros((node_count, max(training.n_classes, 1)))
    if training.criterion == SQUARED_ERROR:
        _compute_means_and_variances(
            left, right, leaf_of_row, training.targets, training.weights, node_weights, values[:, 0], impurity
        )
    elif training.criterion == ABSOLUTE_ERROR:
        values[:, 0], impurity = _compute_medians(left, right, leaf_of_row, training, node_weights)
    else:
        flat_indices = leaf_of_row * np.intp(training.n_classes) + training.targets.astype(np.intp)
        np.add.at(values.reshape(-1), flat_indices, training.weights)
        sum_over_subtrees(left, right, values)
        compute_class_impurities(training.criterion, values, node_weights, impurity)
    return {
        "node_values": values,
        "impurity": impurity,
        "n_node_samples": sizes[:, 0].astype(np.intp),
        "weighted_n_node_samples": node_weights,
        "is_regression": training.n_classes == 0,
    }


def recompute_node_stats(tree: Tree, X: np.ndarray, training: TrainingSet) -> Tree:
    """`tree` with the statistics of these rows. A split that leaves one child empty is pruned."""
    # Writable copies, since numba compiles a second kernel for read-only arrays.
    left, right = np.array(tree.children_left), np.array(tree.children_right)
    leaf_of_row = tree.apply(X)[training.row_indices]
    tree = replace(tree, **compute_node_stats(left, right, leaf_of_row, training))
    return prune_nodes(tree, (tree.n_node_samples[left] == 0) | (tree.n_node_samples[right] == 0))


@kernel
def sum_over_subtrees(left: np.ndarray, right: np.ndarray, values: np.ndarray) -> None:
    """Set each internal node's row of `values` to the sum of its leaves' rows."""
    for node in range(len(left) - 1, -1, -1):
        if left[node] != LEAF:
            for column in range(values.shape[1]):
                values[node, column] = values[left[node], column] + values[right[node], column]


@kernel
def compute_class_impurities(
    criterion: int, class_weights: np.ndarray, node_weights: np.ndarray, impurity: np.ndarray
) -> None:
    for node in range(len(class_weights)):
        impurity[node] = compute_class_impurity(criterion, class_weights[node], node_weights[node])


@kernel
def _compute_means_and_variances(
    left: np.ndarray,
    right: np.ndarray,
    leaf_of_row: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    node_weights: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
) -> None:
    # A running mean is exact where all targets are equal.
    running_weights = variances  # used as a buffer
    for row in range(len(leaf_of_row)):
        leaf = leaf_of_row[row]
        running_weights[leaf] += weights[row]
        means[leaf] = _interpolate(means[leaf], targets[row], weights[row] / running_weights[leaf])
    for node in range(len(left)):
        variances[node] = 0.0
    for row in range(len(leaf_of_row)):
        leaf = leaf_of_row[row]
        variances[leaf] += weights[row] / node_weights[leaf] * (targets[row] - means[leaf]) ** 2
    for node in range(len(left) - 1, -1, -1):
        if left[node] != LEAF:
            left_child, right_child = left[node], right[node]
            right_fraction = node_weights[right_child] / node_weights[node]
            means[node] = _interpolate(means[left_child], means[right_child], right_fraction)
            within = _interpolate(variances[left_child], variances[right_child], right_fraction)
            between = right_fraction * (1 - right_fraction) * (means[left_child] - means[right_child]) ** 2
            variances[node] = within + between
        if not variances[node] < _MAX_FLOAT:  # the square of a target beyond 1e154 overflows
            variances[node] = _MAX_FLOAT


@inline_jitable
def _interpolate(start: float, end: float, fraction: float) -> float:
    """Linear interpolation that cannot overflow."""
    half_step = fraction * (end / 2 - start / 2)
    return end if fraction == 1 else start + half_step + half_step


def _compute_medians(
    left: np.ndarray,
    right: np.ndarray,
    leaf_of_row: np.ndarray,
    training: TrainingSet,
    node_weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's weighted median, and the mean absolute deviation from it."""
    internal_nodes = np.flatnonzero(left != LEAF)
    parent = np.full(len(left), LEAF)
    parent[left[internal_nodes]] = parent[right[internal_nodes]] = internal_nodes
    state = np.zeros((4, len(left)))
    for start in range(0, len(leaf_of_row), _MEDIAN_CHUNK_SIZE):
        chunk = slice(start, start + _MEDIAN_CHUNK_SIZE)
        _update_medians(
            leaf_of_row[chunk], training.targets[chunk], training.weights[chunk], parent, node_weights, *state
        )
    _, low_medians, high_medians, half_deviations = state
    medians = np.where(low_medians == high_medians, low_medians, low_medians / 2 + high_medians / 2)
    return medians, 2 * np.minimum(half_deviations, _MAX_FLOAT / 2)


@kernel
def _update_medians(
    leaf_of_row: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    parent: np.ndarray,
    node_weights: np.ndarray,
    seen_fractions: np.ndarray,
    low_medians: np.ndarray,
    high_medians: np.ndarray,
    half_deviations: np.ndarray,
) -> None:
    """Add rows, in ascending order of target, to each node on their paths. Halving avoids overflow."""
    for row in range(len(leaf_of_row)):
        target = targets[row]
        node = leaf_of_row[row]
        while node != LEAF:
            if seen_fractions[node] < 0.5 - TIE_TOLERANCE:
                # The median moves up to this row, and away from all the earlier ones.
                half_deviations[node] += seen_fractions[node] * (target / 2 - low_medians[node] / 2)
                low_medians[node] = target
            if seen_fractions[node] <= 0.5 + TIE_TOLERANCE:
                high_medians[node] = target
            fraction = weights[row] / node_weights[node]
            half_deviations[node] += fraction * (target / 2 - low_medians[node] / 2)
            seen_fractions[node] += fraction
            node = parent[node]
