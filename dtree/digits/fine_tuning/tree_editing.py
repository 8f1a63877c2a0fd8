"""Edit a fitted axis-aligned tree at its leaves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dtree.tree.pruning import prune_nodes
from dtree.tree.questions import Question
from dtree.tree.splitter.criteria import CLASS_CRITERIA
from dtree.tree.splitter.node_stats import compute_class_impurities, sum_over_subtrees
from dtree.tree.structure import LEAF, NODE_ARRAYS, Tree


@dataclass(frozen=True, eq=False)
class LeafSplit:
    leaf: int
    question: Question
    right_counts: np.ndarray  # the leaf's class counts that go to the new right child


def clip_to_leaf(rows: np.ndarray, tree: Tree, leaf: int) -> np.ndarray:
    """A copy of the integer `rows`, with each value changed as little as needed to reach `leaf`."""
    rows = rows.copy()
    for node in tree.get_node_path(leaf)[1:]:
        parent = tree.parent[node]
        column = rows[:, tree.feature[parent]]
        max_left_value = int(tree.threshold[parent])
        if tree.branch_sign[node] > 0:
            np.maximum(column, max_left_value + 1, out=column)
        else:
            np.minimum(column, max_left_value, out=column)
    return rows


def split_leaves(tree: Tree, splits: Sequence[LeafSplit]) -> tuple[Tree, np.ndarray]:
    """The tree with `splits` added and, for each of its nodes, the node of `tree` that it came from."""
    # Repeating a leaf for its two children keeps the nodes in depth-first order.
    repeats = np.ones(tree.node_count, np.intp)
    repeats[[split.leaf for split in splits]] = 3
    source_nodes = np.repeat(np.arange(tree.node_count), repeats)
    new_indices = np.cumsum(repeats) - repeats
    arrays: dict[str, Any] = {name: getattr(tree, name)[source_nodes] for name in NODE_ARRAYS}
    for name in ("children_left", "children_right"):
        arrays[name] = np.where(arrays[name] == LEAF, LEAF, new_indices[arrays[name]])
    for split in splits:
        node = new_indices[split.leaf]
        left, right = node + 1, node + 2
        arrays["children_left"][node] = left
        arrays["children_right"][node] = right
        arrays["feature"][node] = split.question.feature
        arrays["threshold"][node] = split.question.threshold
        arrays["node_values"][left] -= split.right_counts
        arrays["node_values"][right] = split.right_counts
    return replace(tree, **arrays), source_nodes


def replace_leaf_counts(tree: Tree, leaf_counts: np.ndarray, criterion: str) -> Tree:
    """Recompute all node statistics from `leaf_counts`. A split with an empty child is pruned."""
    left = np.array(tree.children_left)
    right = np.array(tree.children_right)
    counts = leaf_counts.copy()
    sum_over_subtrees(left, right, counts)
    totals = counts.sum(axis=1)
    impurity = np.zeros(tree.node_count)
    compute_class_impurities(CLASS_CRITERIA[criterion], counts, totals, impurity)
    recounted = replace(
        tree,
        node_values=counts,
        impurity=impurity,
        n_node_samples=totals.astype(np.intp),
        weighted_n_node_samples=totals,
    )
    return prune_nodes(recounted, (totals[left] == 0) | (totals[right] == 0))
