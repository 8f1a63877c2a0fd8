"""Fit a tree whose splits each test one feature. This file shows the steps in their order."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dtree.tree.splitter.binning import prepare_features
from dtree.tree.splitter.builder import GrowthLimits, grow_nodes, link_nodes
from dtree.tree.splitter.criteria import ABSOLUTE_ERROR
from dtree.tree.splitter.level_splitter import LevelSplitter
from dtree.tree.splitter.node_stats import TrainingSet, compute_node_stats
from dtree.tree.splitter.thresholds import describe_splits
from dtree.tree.structure import Tree


def fit_axis_tree(
    X: np.ndarray,
    training: TrainingSet,
    limits: GrowthLimits,
    *,
    categories: Mapping[int, tuple[Any, ...]] | None = None,
    max_bins: int | None = None,
    max_features: int | None = None,
    seed: int = 0,
    round_thresholds: bool = True,
) -> Tree:
    categories = dict(categories or {})
    allow_codes = training.criterion != ABSOLUTE_ERROR  # a histogram of sums cannot give a median
    features = prepare_features(X, training.row_indices, list(categories), max_bins, allow_codes=allow_codes)
    splitter = LevelSplitter(
        features,
        training,
        limits,
        max_categories=max(map(len, categories.values()), default=0),
        max_features=max_features or X.shape[1],
        seed=seed,
    )
    nodes = grow_nodes(splitter.split_level, len(training.targets), limits)
    splits = describe_splits(nodes, features, X, training.row_indices, round_thresholds=round_thresholds)
    children_left, children_right, leaf_of_row = link_nodes(nodes, features.rows)
    del features, splitter, nodes  # frees memory for the statistics of a tree with many classes
    return Tree(
        X.shape[1],
        children_left,
        children_right,
        patterns=np.empty((0, X.shape[1])),
        categories=categories,
        check_children=False,
        **splits,
        **compute_node_stats(children_left, children_right, leaf_of_row, training),
    )
