"""Shapes: an axis-aligned tree on named shape features, which starts with the easiest ones to verify."""

from dataclasses import replace

import numpy as np

from dtree.digits.explanations import ShapeExplainer
from dtree.digits.features import SKELETON_FEATURES
from dtree.digits.fine_tuning.leaf_extension import LEAF_EXTENSION
from dtree.digits.model_spec import ModelSpec
from dtree.i18n import N_
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier
from dtree.tree.pruning import mask_by_cost_complexity, prune_nodes
from dtree.tree.splitter.criteria import CLASS_CRITERIA
from dtree.tree.splitter.node_stats import TrainingSet, recompute_node_stats
from dtree.tree.structure import LEAF, Tree
from dtree.vision.shape_features import SHAPE_FEATURES, Band, Shape, Side

MAX_TRAINING_DEPTH = 26  # leaves room for fine-tuning below settings.MAX_DEPTH
MIN_SAMPLES_LEAF = 6
# A split is kept if it decreases the summed Gini impurity by PRUNING_FACTOR × ∛(sample count). With
# 3 million samples that is 6, or about three more samples classified correctly.
PRUNING_FACTOR = 0.042
# In the first PREFERENCE_DEPTH levels, a split on a count of loops or endpoints is preferred
# if its gain is at least MIN_RELATIVE_GAIN of the best split's.
PREFERENCE_DEPTH = 4
MIN_RELATIVE_GAIN = 0.8
COMPARISON_SAMPLE_COUNT = 60_000  # enough to compare the two splits
_PREFERRED_FEATURES = np.flatnonzero(
    [
        feature.shape in (Shape.LOOPS, Shape.ENDS)
        and feature.band not in (Band.VERY_TOP, Band.VERY_BOTTOM)
        and feature.side != Side.CENTRE
        for feature in SHAPE_FEATURES
    ]
)


def fit_model(training_set: Dataset, criterion: str) -> DecisionTreeClassifier:
    rows = np.arange(len(training_set))
    structure = _build_tree(_grow_subtree(training_set, rows, criterion, depth=0))
    stump = _fit_estimator(training_set[_subsample_rows(rows)], criterion, max_depth=1)
    examples = TrainingSet.from_targets(training_set.y, None, CLASS_CRITERIA[criterion], stump.n_classes_)
    tree = _prune_by_gini(recompute_node_stats(structure, training_set.X, examples))
    return stump.copy_with_tree(tree, max_depth=MAX_TRAINING_DEPTH)


def _subsample_rows(rows: np.ndarray) -> np.ndarray:
    count = min(len(rows), COMPARISON_SAMPLE_COUNT)
    return np.sort(np.random.default_rng(0).choice(rows, count, replace=False))


def _fit_estimator(dataset: Dataset, criterion: str, max_depth: int) -> DecisionTreeClassifier:
    model = DecisionTreeClassifier(
        criterion=criterion, max_depth=max_depth, min_samples_leaf=MIN_SAMPLES_LEAF
    )
    return model.fit(dataset.X, dataset.y)


def _grow_subtree(dataset: Dataset, rows: np.ndarray, criterion: str, depth: int) -> np.ndarray:
    """A row (left child, right child, feature, threshold) for each node, in depth-first order.

    Children are offsets from their parent, so that subtrees can be concatenated. A leaf has 0.
    """
    split = None
    if depth < PREFERENCE_DEPTH:
        split = _select_split(dataset[_subsample_rows(rows)], criterion)
    if split is None:
        tree = _fit_estimator(dataset[rows], criterion, MAX_TRAINING_DEPTH - depth).tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        offsets = np.where(children == LEAF, 0, children - np.arange(tree.node_count)[:, None])
        return np.column_stack([offsets, tree.feature, tree.threshold])
    feature, threshold = split
    goes_right = dataset.X[rows, feature] > threshold
    left_nodes = _grow_subtree(dataset, rows[~goes_right], criterion, depth + 1)
    right_nodes = _grow_subtree(dataset, rows[goes_right], criterion, depth + 1)
    return np.vstack([[1, 1 + len(left_nodes), feature, threshold], left_nodes, right_nodes])


def _select_split(dataset: Dataset, criterion: str) -> tuple[int, float] | None:
    """The feature and threshold for a node, or None if it cannot be split."""
    best = _fit_estimator(dataset, criterion, max_depth=1).tree_
    if best.node_count == 1:
        return None
    preferred = _fit_estimator(Dataset(dataset.X[:, _PREFERRED_FEATURES], dataset.y), criterion, 1).tree_
    if preferred.gain[0] >= MIN_RELATIVE_GAIN * best.gain[0]:
        return _PREFERRED_FEATURES[preferred.feature[0]], preferred.threshold[0]
    return best.feature[0], best.threshold[0]


def _build_tree(nodes: np.ndarray) -> Tree:
    """The tree that `_grow_subtree` described, with all node statistics zero."""
    left_offsets, right_offsets, features = nodes[:, :3].T.astype(np.intp, order="C")
    indices = np.arange(len(nodes))
    zeros = np.zeros(len(nodes))
    return Tree(
        n_features=len(SHAPE_FEATURES),
        children_left=np.where(left_offsets == 0, LEAF, indices + left_offsets),
        children_right=np.where(right_offsets == 0, LEAF, indices + right_offsets),
        feature=features,
        threshold=nodes[:, 3].copy(),
        patterns=np.empty((0, len(SHAPE_FEATURES))),
        node_values=zeros[:, None],
        impurity=zeros,
        n_node_samples=zeros.astype(np.intp),
        weighted_n_node_samples=zeros,
    )


def _prune_by_gini(tree: Tree) -> Tree:
    """Gini impurity is used under either criterion, because entropy keeps splitting 99.9% pure nodes."""
    gini_tree = replace(tree, impurity=1 - (tree.class_fractions**2).sum(axis=1))
    sample_count = tree.n_node_samples[0]
    ccp_alpha = PRUNING_FACTOR * np.cbrt(sample_count) / sample_count
    return prune_nodes(tree, mask_by_cost_complexity(gini_tree, ccp_alpha, tree.children_left == LEAF))


SPEC = ModelSpec(
    name=N_("Shapes"),
    description=N_("Asks about loops, line ends and hollows."),
    training_description=N_("Learned from generated handwriting and warped copies of real digits."),
    sort_key=40,
    features=SKELETON_FEATURES,
    estimator_class=DecisionTreeClassifier,
    explainer_class=ShapeExplainer,
    fit=fit_model,
    denoises_labels=True,
    fine_tuning=LEAF_EXTENSION,
)
