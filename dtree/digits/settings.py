"""Which tree to use, and how far to prune it."""

from dataclasses import dataclass

import numpy as np

from dtree.digits import fine_tuning
from dtree.digits.model_spec import ModelSpec
from dtree.digits.specs import SHAPES
from dtree.tree import pruning
from dtree.tree.estimators.base import BaseClassifier
from dtree.tree.structure import Tree

CRITERIA = ("entropy", "gini")
MAX_DEPTH = fine_tuning.MAX_DEPTH  # so that the default settings prune nothing
MIN_SAMPLES_SPLIT_OPTIONS = (2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000, 20_000)
CCP_ALPHA_OPTIONS = (0.0, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)


@dataclass(frozen=True)
class Settings:
    spec: ModelSpec = SHAPES
    criterion: str = "entropy"
    max_depth: int = MAX_DEPTH
    min_samples_split: int = 2
    ccp_alpha: float = 0.0


def compute_leaf_mask(tree: Tree, settings: Settings) -> np.ndarray:
    """True for each node that becomes a leaf under `settings`."""
    exceeds_limits = pruning.mask_by_limits(tree, settings.max_depth, settings.min_samples_split)
    return pruning.mask_by_cost_complexity(tree, settings.ccp_alpha, exceeds_limits)


def apply_settings(model: BaseClassifier, settings: Settings) -> BaseClassifier:
    """Prune `model`. Growth is greedy, so this equals the tree that the same parameters would grow."""
    return model.copy_with_tree(
        pruning.prune_nodes(model.tree_, compute_leaf_mask(model.tree_, settings)),
        max_depth=settings.max_depth,
        min_samples_split=settings.min_samples_split,
        ccp_alpha=settings.ccp_alpha,
    )
