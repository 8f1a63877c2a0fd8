"""Trees on a plane, where each node is a convex region, and the frames that grow or prune them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtree.digits.evaluation.label_noise import add_label_noise
from dtree.tree import pruning
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier
from dtree.tree.estimators.oblique import ObliqueTreeClassifier
from dtree.tree.structure import LEAF, Tree
from dtree.ui.learn.points import CLASS_NAMES, PLANE_SIZE

CRITERION = "entropy"  # so that every gain on the plane is an information gain
MAX_COEF_DECIMALS = 8
PLANE_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * PLANE_SIZE - 0.5


@dataclass(frozen=True, eq=False)
class TreeFrames:
    """A sequence of prunings of one tree. Frame numbers start at `first_frame`."""

    tree: Tree
    leaf_masks: list[np.ndarray]  # for each frame, the nodes that are not split
    marked_nodes: list[int | None]  # for each frame, the node to highlight
    first_frame: int = 0

    @cached_property
    def regions(self) -> list[np.ndarray]:
        return compute_regions(self.tree)

    @cached_property
    def _pruned_nodes(self) -> np.ndarray:
        return np.array([pruning.map_to_pruned_nodes(self.tree, mask) for mask in self.leaf_masks])

    @cached_property
    def _is_visible(self) -> np.ndarray:
        return self._pruned_nodes == np.arange(self.tree.node_count)

    @cached_property
    def _is_leaf(self) -> np.ndarray:
        return self._is_visible & (np.array(self.leaf_masks) | (self.tree.children_left == LEAF))

    def get_leaf_frames(self, node: int) -> np.ndarray:
        return self.first_frame + np.flatnonzero(self._is_leaf[:, node])

    def get_split_frames(self, node: int) -> np.ndarray:
        return self.first_frame + np.flatnonzero(self._is_visible[:, node] & ~self._is_leaf[:, node])

    def get_marked_frames(self, node: int) -> list[int]:
        return [frame for frame, marked in enumerate(self.marked_nodes, self.first_frame) if marked == node]

    def count_leaves(self) -> np.ndarray:
        return self._is_leaf.sum(axis=1)

    def check_predictions(self, points: Dataset) -> np.ndarray:
        """Return whether each point is classified correctly, with shape (frame count, point count)."""
        leaves = self._pruned_nodes[:, self.tree.apply(points.X.astype(float))]
        return self.tree.majority_class[leaves] == points.y


def fit_tree(points: Dataset, *, is_oblique: bool, max_leaf_nodes: int | None = None) -> Tree:
    """Fit a tree that has a column for every class, present or not, so that each keeps its colour."""
    model: DecisionTreeClassifier | ObliqueTreeClassifier
    if is_oblique:
        model = ObliqueTreeClassifier(criterion=CRITERION, refine_epochs=0)
    else:
        model = DecisionTreeClassifier(criterion=CRITERION)
    tree = pruning.prune_tree(model.fit(points.X, points.y).tree_, max_leaf_nodes, ccp_alpha=0)
    if is_oblique:
        tree = _round_oblique_splits(tree, points.X)
    return replace(tree, node_values=tree.node_values @ np.eye(len(CLASS_NAMES))[model.classes_])


def _round_oblique_splits(tree: Tree, X: np.ndarray) -> Tree:
    """Give each split the fewest decimals that partition X as before, so that its exact label is short."""
    coefs = tree.patterns.copy()
    thresholds = tree.threshold.copy()
    node_samples = {0: X}
    for node in tree.internal_nodes:
        samples = node_samples[node]
        goes_right = samples @ coefs[node] > thresholds[node]
        left, right = samples[~goes_right], samples[goes_right]
        node_samples |= {tree.children_left[node]: left, tree.children_right[node]: right}
        for decimals in range(MAX_COEF_DECIMALS + 1):
            scale = 10**decimals
            integer_coef = np.round(scale * coefs[node] / np.abs(coefs[node]).max())
            max_left, min_right = (left @ integer_coef).max(), (right @ integer_coef).min()
            if max_left < min_right:
                coefs[node] = integer_coef / scale
                # A half-integer, so that no point with integer coordinates lies on the line.
                thresholds[node] = ((max_left + min_right - 1) // 2 + 0.5) / scale
                break
    return replace(tree, patterns=coefs, threshold=thresholds)


def corrupt_labels(points: Dataset, noise_percent: int) -> Dataset:
    classes, class_indices = np.unique(points.y, return_inverse=True)
    return Dataset(points.X, classes[add_label_noise(class_indices, len(classes), noise_percent)])


def build_growth_frames(tree: Tree) -> TreeFrames:
    """Frame n has the first n splits of best-first growth, and marks the last of them."""
    split_order = pruning.order_best_first(tree, tree.node_count)
    nodes = np.arange(tree.node_count)
    leaf_masks = [~np.isin(nodes, split_order[:split_count]) for split_count in range(len(split_order) + 1)]
    return TreeFrames(tree, leaf_masks, [None, *split_order])


def build_depth_frames(tree: Tree, depths: range) -> TreeFrames:
    return TreeFrames(tree, [tree.depth >= depth for depth in depths], [None] * len(depths), depths.start)


def build_pruning_frames(tree: Tree, validation: Dataset) -> TreeFrames:
    """Reduced-error pruning, bottom up. Frame n has n subtrees pruned, and marks the next to be pruned."""
    leaf_masks = [tree.children_left == LEAF]
    pruned_nodes: list[int] = []
    leaves = tree.apply(validation.X.astype(float))

    def count_errors(leaf_mask: np.ndarray) -> int:
        predictions = tree.majority_class[pruning.map_to_pruned_nodes(tree, leaf_mask)[leaves]]
        return int(np.sum(predictions != validation.y))

    # A child's index is greater than its parent's, so descending order visits children first.
    for node in tree.internal_nodes[::-1].tolist():
        candidate_mask = leaf_masks[-1].copy()
        candidate_mask[node] = True
        if count_errors(candidate_mask) <= count_errors(leaf_masks[-1]):
            leaf_masks.append(candidate_mask)
            pruned_nodes.append(node)
    return TreeFrames(tree, leaf_masks, [*pruned_nodes, None])


def compute_regions(tree: Tree) -> list[np.ndarray]:
    """Return the corners of each node's polygon."""
    regions = [PLANE_CORNERS] * tree.node_count
    for node in tree.internal_nodes:
        split = tree.question(node)
        normal = np.eye(2)[split.feature] if split.weights is None else split.weights
        distances = regions[node] @ normal - split.threshold
        regions[tree.children_left[node]] = _clip_polygon(regions[node], -distances)
        regions[tree.children_right[node]] = _clip_polygon(regions[node], distances)
    return regions


def _clip_polygon(corners: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Sutherland–Hodgman: keep the part of a convex polygon whose signed distance from a line is ≥ 0."""
    clipped_corners = []
    for index in range(len(corners)):
        previous = index - 1
        if distances[previous] * distances[index] < 0:
            fraction = distances[previous] / (distances[previous] - distances[index])
            clipped_corners.append(corners[previous] + fraction * (corners[index] - corners[previous]))
        if distances[index] >= 0:
            clipped_corners.append(corners[index])
    return np.reshape(clipped_corners, (-1, 2))
