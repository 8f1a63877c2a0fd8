"""Fine-tune an oblique tree by adjusting the weights of its splits. Its structure and counts stay.

The splits are refined on warped copies of the samples, mixed with stored training rows (rehearsal)
so that the tree does not forget other handwriting.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from dtree.digits.explanations import Explainer
from dtree.digits.features import FeatureSet
from dtree.digits.fine_tuning import FineTuningMethod
from dtree.digits.fine_tuning.copies import extract_copy_features
from dtree.digits.pretrained import load_training_sample
from dtree.digits.samples import Sample
from dtree.i18n import ngettext
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.base import BaseClassifier
from dtree.tree.estimators.oblique import ObliqueTreeClassifier, unstandardize_tree
from dtree.tree.oblique.refinement import RefinementData, RefinementSchedule, refine_tree
from dtree.tree.structure import LEAF, Step, Tree

# These were chosen with benchmarks/fine_tuning.py.
REHEARSAL_ROW_COUNT = 4000
COPY_WEIGHT = 2.5  # relative to a rehearsal row
SCHEDULE = RefinementSchedule(
    epochs=7,
    noise=0.55,
    learning_rate=0.04,
    epsilon=0.3,
    weight_decay=0,
    first_sharpness=1.3,
    last_sharpness=2.5,
    early_stop_fraction=0.05,
    prior_row_count=10**6,
)
MARGIN = 0.7  # how far past a threshold a sample is moved, in logits
MIN_LEAF_PURITY = 0.6  # a sample must reach a leaf in which its label has a larger fraction


def refine_weights(model: BaseClassifier, samples: Sequence[Sample], features: FeatureSet) -> Tree:
    assert isinstance(model, ObliqueTreeClassifier)
    copies = extract_copy_features(samples, features)
    labels = np.array([sample.label for sample in samples])
    originals = Dataset(copies[:, 0].astype(np.float64), labels)
    all_copies = Dataset(np.concatenate(copies), labels.repeat(copies.shape[1]))
    tree = _enforce_labels(model.tree_, originals, features)
    tree = _refine_on_copies(tree, all_copies, model.feature_scales_, features)
    return _enforce_labels(tree, originals, features)


def _refine_on_copies(tree: Tree, copies: Dataset, scales: np.ndarray, features: FeatureSet) -> Tree:
    """Refine the splits that `copies` reach, by the part of the update that the copies account for."""
    stored = load_training_sample(features)
    dataset = copies + stored[stored.y < tree.node_values.shape[1]][:REHEARSAL_ROW_COUNT]
    is_copy = np.arange(len(dataset)) < len(copies)
    mean, _ = _estimate_gaussian(features)
    standardized_rows = (dataset.X - mean) / scales
    standardized_tree = unstandardize_tree(tree, -mean / scales, 1 / scales)  # the inverse transform
    reached_leaves = np.unique(tree.apply(copies.X))
    movable_nodes = np.unique([node for leaf in reached_leaves for node in tree.get_node_path(leaf)])

    def run_refinement(copy_weight: float) -> Tree:
        data = RefinementData(standardized_rows, dataset.y, np.where(is_copy, copy_weight, 1))
        refined = refine_tree(standardized_tree, data, SCHEDULE, np.random.default_rng(0), movable_nodes)
        return unstandardize_tree(refined, mean, scales)

    # Rehearsal on few rows also moves the splits, for the worse. Subtracting a control run cancels that.
    tuned = run_refinement(COPY_WEIGHT)
    control = run_refinement(0)
    return replace(
        tree,
        patterns=tree.patterns + (tuned.patterns - control.patterns),
        threshold=tree.threshold + (tuned.threshold - control.threshold),
    )


def _enforce_labels(tree: Tree, samples: Dataset, features: FeatureSet) -> Tree:
    """Move splits just far enough that each sample reaches a leaf of its label.

    Refinement cannot guarantee that: its gradient vanishes for a sample far on the wrong side.
    """
    is_pure_leaf = _find_pure_leaves(tree)
    max_iterations = 4 * len(samples) + 20  # contradictory samples would undo each other forever
    for _ in range(max_iterations):
        leaves = tree.apply(samples.X)
        misclassified = np.flatnonzero(~is_pure_leaf[leaves] | (tree.majority_class[leaves] != samples.y))
        if not len(misclassified):
            break
        index = misclassified[0]
        is_target = is_pure_leaf & (tree.majority_class == samples.y[index])
        tree = _reroute_row(tree, samples.X[index], is_target, features)
    return tree


def _find_pure_leaves(tree: Tree) -> np.ndarray:
    """True for leaves purer than MIN_LEAF_PURITY and, if a class has none, for its purest."""
    is_leaf = tree.children_left == LEAF
    purity = tree.class_fractions.max(axis=1)
    best_purity = np.zeros(tree.node_values.shape[1])
    np.maximum.at(best_purity, tree.majority_class[is_leaf], purity[is_leaf])
    return is_leaf & ((purity > MIN_LEAF_PURITY) | (purity == best_purity[tree.majority_class]))


def _reroute_row(tree: Tree, row: np.ndarray, is_target: np.ndarray, features: FeatureSet) -> Tree:
    """Send `row` to the target leaf that needs the cheapest change of weights."""
    # For each node, how far its parent's weighted sum must move for the row to go there.
    deficits = -tree.branch_sign * (tree.patterns @ row - tree.threshold)[tree.parent]
    shifts = np.where(deficits >= 0, deficits + MARGIN, 0)
    # A large change to a split that many rows reach would disturb other handwriting most.
    costs = tree.sum_along_paths(shifts**2 * np.sqrt(tree.weight_fraction[tree.parent]))
    target_leaf = int(np.argmin(np.where(is_target, costs, np.inf)))
    # Along this direction the row projects to 1, and typical rows have the least variance.
    mean, precision = _estimate_gaussian(features)
    direction = precision @ (row - mean)
    direction /= direction @ (row - mean)
    weights = tree.patterns.copy()
    thresholds = tree.threshold.copy()
    for node in tree.get_node_path(target_leaf)[1:]:
        update = tree.branch_sign[node] * shifts[node] * direction
        weights[tree.parent[node]] += update
        thresholds[tree.parent[node]] += update @ mean
    return replace(tree, patterns=weights, threshold=thresholds)


@cache
def _estimate_gaussian(features: FeatureSet) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the regularised inverse covariance of the stored training rows."""
    X = load_training_sample(features).X
    return X.mean(axis=0), np.linalg.inv(np.cov(X.T) + np.eye(X.shape[1]))


def _describe_adjusted_splits(_explainer: Explainer, steps: Sequence[Step]) -> list[str]:
    return [
        ngettext("It adjusted {n} question on the way.", "It adjusted {n} questions on the way.", len(steps))
    ]


WEIGHT_REFINEMENT = FineTuningMethod(refine_weights, _describe_adjusted_splits)
