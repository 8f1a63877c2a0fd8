"""Search for small changes to an 8×8 grid that change a tree's prediction."""

import numpy as np

from dtree.digits.confidence import REJECTED, predict_nodes
from dtree.digits.explanations.base import Counterfactual
from dtree.digits.glyph import Glyph
from dtree.tree.structure import LEAF, Tree
from dtree.vision.pixel_grid import MAX_INTENSITY

LEAVES_PER_CLASS = 10
MAX_ITERATIONS = 40
PIXEL_COST = 6  # of each changed pixel, in units of intensity, so that an edit has few pixels
_MARGIN = 1e-6  # by which a sum must pass its threshold, since the right branch's inequality is strict


def find_grid_counterfactuals(tree: Tree, weights: np.ndarray, grid: np.ndarray) -> list[Counterfactual]:
    """The cheapest edit found for each other digit, cheapest first. `weights` has a row for each node."""
    row = grid.ravel().astype(np.float64)
    predictions = predict_nodes(tree)
    current_prediction = predictions[tree.apply(row[None])[0]]
    leaves = np.flatnonzero(tree.children_left == LEAF)
    leaves = leaves[np.argsort(_estimate_distances(tree, weights, row)[leaves], kind="stable")]

    candidates = []
    for digit in range(REJECTED):
        if digit != current_prediction:
            nearest_leaves = leaves[predictions[leaves] == digit][:LEAVES_PER_CLASS]
            candidates += [_move_toward_leaf(tree, weights, row, leaf) for leaf in nearest_leaves]
    rows = np.array(candidates).reshape(-1, len(row))
    costs = np.abs(rows - row).sum(axis=1) + PIXEL_COST * np.count_nonzero(rows != row, axis=1)
    rows = rows[np.argsort(costs, kind="stable")]

    # The greedy search can miss its leaf, so each candidate counts for what the tree really predicts.
    counterfactuals: dict[int, Counterfactual] = {}
    for edited_row, prediction in zip(rows, predictions[tree.apply(rows)].tolist(), strict=True):
        if prediction not in (current_prediction, REJECTED, *counterfactuals):
            counterfactuals[prediction] = Counterfactual(Glyph.from_grid(edited_row), prediction)
    return list(counterfactuals.values())


def _estimate_distances(tree: Tree, weights: np.ndarray, row: np.ndarray) -> np.ndarray:
    """For each node, about the total change of intensity that would send `row` there."""
    signed_distances = weights @ row - tree.threshold
    violations = np.maximum(-tree.branch_sign * signed_distances[tree.parent], 0)
    max_weights = np.maximum(np.abs(weights).max(axis=1), 1e-9)
    return tree.sum_along_paths(violations / max_weights[tree.parent])


def _move_toward_leaf(tree: Tree, weights: np.ndarray, initial_row: np.ndarray, leaf: int) -> np.ndarray:
    """Greedily set the one pixel that most reduces the violation of the leaf's constraints per unit cost."""
    nodes = np.array(tree.get_node_path(leaf)[1:], np.intp)
    parents, signs = tree.parent[nodes], tree.branch_sign[nodes]
    # A row reaches the leaf if coefficients @ row >= bounds.
    coefficients = signs[:, None] * weights[parents]
    bounds = signs * tree.threshold[parents] + _MARGIN
    row = initial_row.copy()
    for _iteration in range(MAX_ITERATIONS):
        violations = bounds - coefficients @ row
        if (violations <= 0).all():
            break
        deltas = np.arange(MAX_INTENSITY + 1) - row[:, None]  # of shape (pixels, intensities)
        new_violations = violations[:, None, None] - coefficients[:, :, None] * deltas
        reductions = np.maximum(violations, 0).sum() - np.maximum(new_violations, 0).sum(axis=0)
        scores = reductions / (np.abs(deltas) + PIXEL_COST)
        if scores.max() <= 1e-12:
            break
        pixel_index, intensity = divmod(int(scores.argmax()), MAX_INTENSITY + 1)
        row[pixel_index] = intensity
    return row
