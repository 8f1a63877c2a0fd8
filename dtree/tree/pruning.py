"""Prune a grown tree by depth, node size, leaf count or cost-complexity, and score it at each depth.

A `leaf_mask` has a boolean for each node: true where the node is to become a leaf.
"""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from dtree.jit import interpretable, kernel
from dtree.tree.structure import LEAF, NODE_ARRAYS, Tree

# Lets an alpha from compute_pruning_path remove its own subtree despite rounding.
_ALPHA_TOLERANCE = 1e-9


def map_to_pruned_nodes(tree: Tree, leaf_mask: np.ndarray) -> np.ndarray:
    """For each node, its highest ancestor in `leaf_mask` or, if it has none, the node itself."""
    pruned_nodes = np.zeros(tree.node_count, np.intp)
    _propagate_pruned_nodes(tree.parent, leaf_mask, pruned_nodes)
    return pruned_nodes


@interpretable
@kernel
def _propagate_pruned_nodes(parent: np.ndarray, leaf_mask: np.ndarray, pruned_nodes: np.ndarray) -> None:
    for node in range(1, len(parent)):
        ancestor = pruned_nodes[parent[node]]
        pruned_nodes[node] = ancestor if leaf_mask[ancestor] else node


def prune_nodes(tree: Tree, leaf_mask: np.ndarray) -> Tree:
    """The tree in which the nodes in `leaf_mask` are leaves. The remaining nodes keep their order."""
    if not leaf_mask[tree.internal_nodes].any():
        return tree
    kept_nodes = np.flatnonzero(map_to_pruned_nodes(tree, leaf_mask) == np.arange(tree.node_count))
    is_leaf = leaf_mask[kept_nodes] | (tree.children_left[kept_nodes] == LEAF)
    new_ids = np.zeros(tree.node_count, np.intp)
    new_ids[kept_nodes] = np.arange(len(kept_nodes))

    arrays = {name: getattr(tree, name)[kept_nodes] for name in NODE_ARRAYS}
    for name in ("children_left", "children_right"):
        arrays[name] = new_ids[arrays[name]]
    for name, array in arrays.items():
        if (leaf_value := NODE_ARRAYS[name]["leaf_value"]) is not None:
            array[is_leaf] = leaf_value
    if tree.is_oblique:
        arrays["patterns"] = np.where(is_leaf[:, None], 0, tree.patterns[kept_nodes])
    right_categories = tree.right_categories[np.isin(tree.right_categories[:, 0], kept_nodes[~is_leaf])]
    right_categories[:, 0] = new_ids[right_categories[:, 0]]
    return replace(tree, right_categories=right_categories, **arrays)


def prune_tree(tree: Tree, max_leaf_nodes: int | None, ccp_alpha: float) -> Tree:
    """Apply the estimator parameters of these names, in this order."""
    if max_leaf_nodes is None and ccp_alpha == 0:
        return tree
    if max_leaf_nodes is None:
        leaf_mask = tree.children_left == LEAF
    else:
        leaf_mask = mask_by_leaf_count(tree, max_leaf_nodes)
    return prune_nodes(tree, mask_by_cost_complexity(tree, ccp_alpha, leaf_mask))


def mask_by_limits(tree: Tree, max_depth: int, min_samples_split: int) -> np.ndarray:
    """The nodes that a fit with these parameters would not have split."""
    return (tree.depth >= max_depth) | (tree.n_node_samples < min_samples_split)


def order_best_first(tree: Tree, max_leaf_nodes: int) -> list[int]:
    """The internal nodes in best-first order: always the leaf with the largest impurity decrease next."""
    order: list[int] = []
    frontier = [(0.0, 0)]
    while frontier and len(order) < max_leaf_nodes - 1:
        _, node = heapq.heappop(frontier)
        if tree.children_left[node] != LEAF:
            order.append(node)
            for child in (tree.children_left[node], tree.children_right[node]):
                heapq.heappush(frontier, (-tree.impurity_decrease[child], int(child)))
    return order


def mask_by_leaf_count(tree: Tree, max_leaf_nodes: int) -> np.ndarray:
    """The nodes that best-first growth to `max_leaf_nodes` leaves does not split."""
    leaf_mask = np.ones(tree.node_count, bool)
    leaf_mask[order_best_first(tree, max_leaf_nodes)] = False
    return leaf_mask


def mask_by_cost_complexity(tree: Tree, ccp_alpha: float, leaf_mask: np.ndarray) -> np.ndarray:
    """`leaf_mask`, plus the subtrees whose mean impurity decrease per split is at most `ccp_alpha`."""
    if ccp_alpha == 0:
        return leaf_mask
    net_gains = np.where(leaf_mask, -np.inf, tree.impurity_decrease - ccp_alpha * (1 + _ALPHA_TOLERANCE))
    _accumulate_net_gains(tree.parent, net_gains)
    return net_gains <= 0


@interpretable
@kernel
def _accumulate_net_gains(parent: np.ndarray, net_gains: np.ndarray) -> None:
    """Add to each node's net gain those of its subtrees that are positive."""
    for node in range(len(parent) - 1, 0, -1):
        net_gains[parent[node]] += max(net_gains[node], 0)


def compute_pruning_path(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Each ccp_alpha at which the tree shrinks, and the total impurity of its leaves from there on."""
    alphas, gains = _find_weakest_links(tree)
    subtree_roots = np.argsort(alphas)[: np.isfinite(alphas).sum()]
    unpruned_impurity = (tree.weight_fraction * tree.impurity)[tree.children_left == LEAF].sum()
    return np.r_[0, alphas[subtree_roots]], unpruned_impurity + np.r_[0, np.cumsum(gains[subtree_roots])]


def _find_weakest_links(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """The alpha and the total gain of each group of splits that is pruned at once, at the group's root.

    A split is kept while its gain exceeds alpha. A weak split above a strong one is kept with it, and
    the two are pruned together at their mean gain. So take the group with the highest mean gain, and
    merge it into its parent's group unless that group's alpha is final. Other nodes get an infinite alpha.
    """
    gains = tree.impurity_decrease.tolist()
    sizes = [1] * tree.node_count
    alphas = [np.inf] * tree.node_count
    parents = tree.parent.tolist()
    group_roots = list(range(tree.node_count))  # a union-find forest
    heap = [(-gains[node], -node, 1) for node in tree.internal_nodes.tolist()]
    heapq.heapify(heap)
    while heap:
        _, negated_root, size_when_pushed = heapq.heappop(heap)
        root = -negated_root
        if size_when_pushed != sizes[root]:
            continue  # the group has grown since, and has a newer entry
        parent_root = parents[root]
        while group_roots[parent_root] != parent_root:
            group_roots[parent_root] = group_roots[group_roots[parent_root]]
            parent_root = group_roots[parent_root]
        if root == 0 or alphas[parent_root] < np.inf:
            alphas[root] = gains[root] / sizes[root]
        else:
            group_roots[root] = parent_root
            gains[parent_root] += gains[root]
            sizes[parent_root] += sizes[root]
            mean_gain = gains[parent_root] / sizes[parent_root]
            heapq.heappush(heap, (-mean_gain, -parent_root, sizes[parent_root]))
    return np.array(alphas), np.array(gains)


@dataclass(frozen=True, eq=False)
class DepthScore:
    """How a tree performs when it is pruned to one depth."""

    depth: int
    leaf_count: int
    nodes: np.ndarray  # for each row, the node of the unpruned tree that has become its leaf
    predictions: np.ndarray
    score: float


def score_by_depth(
    tree: Tree,
    X: np.ndarray,
    y: np.ndarray,
    depths: Iterable[int],
    *,
    node_predictions: np.ndarray | None = None,
    metric: Callable[[np.ndarray, np.ndarray], float] | None = None,
    min_samples_split: int = 2,
    ccp_alpha: float = 0.0,
) -> list[DepthScore]:
    """Score `tree` as if it had been fitted with each of `depths` as max_depth. X is traversed once.

    `X` is encoded, as by the estimator's `encode`. `node_predictions` has a prediction for each node, and
    defaults to the index of its majority class, or its value in a regression tree.
    `metric(y, predictions)` defaults to accuracy, or R² in a regression tree.
    """
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} rows but y has {len(y)}")
    if node_predictions is None:
        node_predictions = tree.node_values[:, 0] if tree.is_regression else tree.majority_class
    if metric is None:
        metric = _compute_r2 if tree.is_regression else _compute_accuracy
    leaves = tree.apply(X)
    results = []
    for depth in depths:
        leaf_mask = mask_by_cost_complexity(tree, ccp_alpha, mask_by_limits(tree, depth, min_samples_split))
        pruned_nodes = map_to_pruned_nodes(tree, leaf_mask)
        node_count = int(np.count_nonzero(pruned_nodes == np.arange(tree.node_count)))
        nodes = pruned_nodes[leaves]
        predictions = node_predictions[nodes]
        score = float(metric(y, predictions))
        results.append(DepthScore(depth, (node_count + 1) // 2, nodes, predictions, score))
    return results


def _compute_accuracy(y: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.mean(y == predictions))


def _compute_r2(y: np.ndarray, predictions: np.ndarray) -> float:
    """As in scikit-learn, a constant `y` scores 1 if it is predicted exactly, and otherwise 0."""
    squared_error = np.mean((y - predictions) ** 2)
    variance = np.var(y)
    return float(1 - squared_error / variance if variance else squared_error == 0)
