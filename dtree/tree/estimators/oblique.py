"""The classifier whose splits each test a weighted sum of all features."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
lazy from tqdm import tqdm

from dtree.tree.estimators.base import BaseClassifier
from dtree.tree.estimators.encoding import Categories
from dtree.tree.estimators.validation import draw_seed
from dtree.tree.splitter.builder import GrowthLimits
from dtree.tree.splitter.node_stats import TrainingSet, recompute_node_stats
from dtree.tree.structure import Tree
lazy from dtree.tree.oblique.directions import grow_oblique_tree
lazy from dtree.tree.oblique.refinement import RefinementData, RefinementSchedule, refine_tree

REFINEMENT_DEPTHS = (6, 9, 12)
_EARLY_EPOCH_DIVISOR = 3  # every refinement but the last has a third of the epochs
_MIN_SCALE = 1e-290  # dividing by less could overflow


class ObliqueTreeClassifier(BaseClassifier):
    """A tree whose splits compare a weighted sum of the features with a threshold.

    It is grown a few levels at a time, and after each stage all its splits are refined together.
    See docs/api.md.
    """

    allows_missing = False
    refine_epochs: int
    noise: float
    shared_scale: bool
    random_state: int | np.random.RandomState | None
    verbose: bool

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
        refine_epochs: int = 20,
        noise: float = 0.2,
        shared_scale: bool = False,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _grow_tree(
        self, X: np.ndarray, training: TrainingSet, limits: GrowthLimits, categories: Categories
    ) -> Tree:
        self._check_finite(X)
        # Rows with the same label and weight are sorted too, so that shuffling X changes nothing.
        row_ranks = _rank_rows(X)[training.row_indices]
        order = np.lexsort((row_ranks, training.weights, training.targets))
        X = X[training.row_indices[order]]
        training = training.select_rows(order)

        # Refinement sees each distinct sample once, so that a repeated row equals a heavier one.
        sample_ids = row_ranks[order] * training.n_classes + training.targets.astype(np.intp)
        _, distinct_rows, distinct_index = np.unique(sample_ids, return_index=True, return_inverse=True)
        distinct_weights = np.bincount(distinct_index, training.weights)

        center, self.feature_scales_ = _fit_scaler(X[distinct_rows], distinct_weights, self.shared_scale)
        X_scaled = (X / 2 - center / 2) / (self.feature_scales_ / 2)  # halving avoids overflow
        refinement_data = RefinementData(
            X_scaled[distinct_rows].astype(np.float32), training.targets[distinct_rows], distinct_weights
        )
        # The ridge penalty is measured in rows, so the weights are scaled to a mean of one.
        unit_weights = training.weights / distinct_weights.mean()
        is_unweighted = (unit_weights == 1).all()
        growth_set = training if is_unweighted else replace(training, weights=unit_weights, is_weighted=True)

        tree = self._grow_and_refine(
            X_scaled, growth_set, refinement_data, limits._replace(max_leaf_nodes=None)
        )
        is_varying = X_scaled.any(axis=0)  # the weight of a constant feature is only noise
        tree = replace(tree, patterns=tree.patterns * is_varying)
        return recompute_node_stats(unstandardize_tree(tree, center, self.feature_scales_), X, training)

    def _grow_and_refine(
        self, X_scaled: np.ndarray, training: TrainingSet, data: RefinementData, limits: GrowthLimits
    ) -> Tree:
        rng = np.random.default_rng(draw_seed(self.random_state))
        stage_depths = sorted({min(depth, limits.max_depth) for depth in REFINEMENT_DEPTHS})
        tree = None
        if self.refine_epochs:
            for depth in tqdm(stage_depths, "Growing and refining", disable=not self.verbose):
                tree = grow_oblique_tree(X_scaled, training, limits._replace(max_depth=depth), tree)
                is_last_stage = depth == stage_depths[-1] or tree.max_depth < depth
                epochs = math.ceil(self.refine_epochs / (1 if is_last_stage else _EARLY_EPOCH_DIVISOR))
                tree = refine_tree(tree, data, RefinementSchedule(epochs, self.noise), rng)
                if is_last_stage:
                    break
        # Refinement moved rows between nodes. Growing once more restores every limit.
        return grow_oblique_tree(X_scaled, training, limits, tree)

    def _sum_by_feature(self, impurity_decreases: np.ndarray) -> np.ndarray:
        """A split's impurity decrease is divided among the features by their standardized weights."""
        magnitudes = np.abs(self.tree_.patterns[self.tree_.internal_nodes]) * self.feature_scales_
        return impurity_decreases @ (magnitudes / np.maximum(magnitudes.sum(axis=1, keepdims=True), 1e-300))


def _rank_rows(X: np.ndarray) -> np.ndarray:
    """Each row's rank in lexicographic order."""
    if X.dtype == np.uint8:  # comparing whole rows as bytes gives the same order, far faster
        rows_as_bytes = np.ascontiguousarray(X).view(f"V{X.shape[1]}").ravel()
        return np.unique(rows_as_bytes, return_inverse=True)[1]
    ranks = np.zeros(len(X), np.intp)
    for column in X.T:  # one at a time, so that Ctrl-C is handled, and only until all rows differ
        combined_ranks = ranks * len(X) + np.unique(column, return_inverse=True)[1]
        distinct_ranks, ranks = np.unique(combined_ranks, return_inverse=True)
        if len(distinct_ranks) == len(X):
            break
    return ranks


def _fit_scaler(X: np.ndarray, weights: np.ndarray, shared_scale: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's weighted mean and standard deviation. A constant feature is scaled to exactly zero."""
    magnitudes = np.abs(X, dtype=np.float64).max(axis=0)
    magnitudes[magnitudes < _MIN_SCALE] = 1
    normalized = X / magnitudes  # so that squares cannot overflow
    means = np.average(normalized, axis=0, weights=weights)
    deviations = np.sqrt(np.average((normalized - means) ** 2, axis=0, weights=weights)) * magnitudes
    is_constant = (X[0] == X).all(axis=0) | (deviations < _MIN_SCALE)
    if shared_scale and not is_constant.all():  # the root mean square of the deviations
        deviations[:] = deviations.max() * np.sqrt(np.mean((deviations / deviations.max()) ** 2))
    center = np.where(is_constant, X[0], means * magnitudes)
    return center, np.where(is_constant, np.maximum(magnitudes, deviations), deviations)


def unstandardize_tree(tree: Tree, center: np.ndarray, scales: np.ndarray) -> Tree:
    """The tree that splits X as `tree` splits (X - center) / scales."""
    patterns = tree.patterns / scales
    return replace(tree, patterns=patterns, threshold=tree.threshold + patterns @ center)
