"""Fine-tune an axis-aligned tree by adding splits at its leaves.

A sample weighs as much as many training examples, and is distributed over the leaves that its warped
copies might reach. Where it meets examples of another class, the leaf gets a split that separates them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dtree.digits.explanations import Explainer
from dtree.digits.features import FeatureSet
from dtree.digits.fine_tuning import MAX_DEPTH, FineTuningMethod
from dtree.digits.fine_tuning.copies import extract_copy_features
from dtree.digits.fine_tuning.tree_editing import LeafSplit, clip_to_leaf, replace_leaf_counts, split_leaves
from dtree.digits.pretrained import load_training_sample
from dtree.digits.samples import Sample
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier
from dtree.tree.estimators.base import BaseClassifier
from dtree.tree.structure import LEAF, Step, Tree

# These were chosen with benchmarks/fine_tuning.py.
FULL_WEIGHT = 3.0  # of samples of all ten digits, relative to the whole training set
FULL_SAMPLE_COUNT = 30  # fewer samples weigh less in total, and more share the same weight
PSEUDO_COPIES = 0.3  # added to each side of every split, since a user varies more than the warps do
SPLITS_PER_SAMPLE, MAX_SPLITS = 3, 90  # in leaves where no sample itself is misclassified
MAX_ROUNDS = 4  # each adds one level below a leaf
MIN_PROBABILITY = 1e-4  # a sample is not followed into a node that it is less likely to reach
MIN_LEAF_FRACTION = 0.003  # a smaller part of a leaf's weight is ignored when selecting its split
NEIGHBOUR_ROW_COUNT, MAX_STORED_ROWS = 40, 300  # stored rows that represent one class in one leaf
MIN_DOMINANCE = 4  # in a sample's own leaf, its label outnumbers all other classes by this factor


@dataclass(frozen=True, eq=False)
class _SampleDistribution:
    """The samples, and the weight with which each reaches each leaf of one tree."""

    copies: np.ndarray  # (samples, copies, features); copy 0 is the sample itself
    labels: np.ndarray
    own_leaves: np.ndarray  # where each sample itself ends
    # A sparse matrix, with an entry for each sample and each leaf that it may reach.
    sample_indices: np.ndarray
    leaves: np.ndarray
    weights: np.ndarray  # in training examples

    def compute_class_counts(self, tree: Tree) -> np.ndarray:
        counts = np.zeros_like(tree.node_values)
        np.add.at(counts, (self.leaves, self.labels[self.sample_indices]), self.weights)
        return counts

    def find_misclassifying_leaves(self, node_predictions: np.ndarray) -> set[int]:
        return set(self.own_leaves[node_predictions[self.own_leaves] != self.labels].tolist())


@dataclass(frozen=True, eq=False)
class _StoredRows:
    """The stored training sample. Both lists have an array for each class, sorted by leaf."""

    X: np.ndarray
    row_indices: list[np.ndarray]
    leaves: list[np.ndarray]

    def get_rows_near(self, leaf: int, label: int) -> np.ndarray:
        """Most leaves hold too few rows. Leaves with a nearby index share most of their path."""
        start, end = np.searchsorted(self.leaves[label], [leaf, leaf + 1])
        first = max(start - NEIGHBOUR_ROW_COUNT, 0)
        last = min(end + NEIGHBOUR_ROW_COUNT, start + MAX_STORED_ROWS)
        return self.X[self.row_indices[label][first:last]]


def extend_leaves(model: BaseClassifier, samples: Sequence[Sample], features: FeatureSet) -> Tree:
    tree = model.tree_
    copies = extract_copy_features(samples, features)
    labels = np.array([sample.label for sample in samples])
    stored_rows = _index_stored_rows(tree, features)
    original_nodes = np.arange(tree.node_count)
    distribution = _distribute_samples(tree, copies, labels)
    target_leaves = distribution.find_misclassifying_leaves(tree.majority_class)
    target_leaves |= _find_contested_leaves(tree, distribution)
    for _ in range(MAX_ROUNDS):
        splits = [
            split
            for leaf in sorted(target_leaves)
            if tree.depth[leaf] < MAX_DEPTH
            and (split := _find_leaf_split(tree, leaf, distribution, stored_rows, original_nodes[leaf]))
        ]
        if not splits:
            break
        tree, source_nodes = split_leaves(tree, splits)
        original_nodes = original_nodes[source_nodes]
        distribution = _distribute_samples(tree, copies, labels)
        combined_counts = tree.node_values + distribution.compute_class_counts(tree)
        target_leaves = distribution.find_misclassifying_leaves(combined_counts.argmax(axis=1))
    return replace_leaf_counts(tree, _compute_final_counts(tree, distribution), model.criterion)


def _distribute_samples(tree: Tree, copies: np.ndarray, labels: np.ndarray) -> _SampleDistribution:
    """Send each sample down both sides of every split, in the proportion in which its copies go.

    All copies are evaluated at each split, not only those that reached it. Treating the splits as
    independent reaches leaves that no single copy does, so a few copies cover a user's whole variation.
    """
    sample_indices = np.arange(len(copies))
    nodes = np.zeros(len(copies), np.intp)
    probabilities = np.ones(len(copies))
    arrivals = []
    while len(nodes):
        is_leaf = tree.children_left[nodes] == LEAF
        arrivals.append((sample_indices[is_leaf], nodes[is_leaf], probabilities[is_leaf]))
        is_active = ~is_leaf & (probabilities > MIN_PROBABILITY)
        sample_indices = sample_indices[is_active]
        nodes = nodes[is_active]
        probabilities = probabilities[is_active]
        goes_right = copies[sample_indices, :, tree.feature[nodes]] > tree.threshold[nodes, None]
        right_fraction = (goes_right.sum(axis=1) + PSEUDO_COPIES) / (copies.shape[1] + 2 * PSEUDO_COPIES)
        sample_indices = np.tile(sample_indices, 2)
        nodes = np.concatenate([tree.children_left[nodes], tree.children_right[nodes]])
        probabilities = np.concatenate([probabilities * (1 - right_fraction), probabilities * right_fraction])
    sample_indices, leaves, probabilities = map(np.concatenate, zip(*arrivals, strict=True))
    # With few classes among the samples, nothing competes with them, so they must weigh less.
    class_coverage = np.sqrt(len(set(labels)) / 10)
    sample_weight = FULL_WEIGHT * class_coverage / max(len(labels), FULL_SAMPLE_COUNT)
    weights = probabilities * sample_weight * tree.node_values[0].sum()
    return _SampleDistribution(copies, labels, tree.apply(copies[:, 0]), sample_indices, leaves, weights)


def _find_contested_leaves(tree: Tree, distribution: _SampleDistribution) -> set[int]:
    """The leaves in which the samples add most to the weight that is misclassified."""

    def count_errors(counts: np.ndarray) -> np.ndarray:
        return counts.sum(axis=1) - counts.max(axis=1)

    combined_counts = tree.node_values + distribution.compute_class_counts(tree)
    added_errors = count_errors(combined_counts) - count_errors(tree.node_values)
    leaf_count = min(SPLITS_PER_SAMPLE * len(distribution.labels), MAX_SPLITS)
    worst_leaves = np.argsort(-added_errors, kind="stable")[:leaf_count]
    return set(worst_leaves[added_errors[worst_leaves] >= 1].tolist())


@lru_cache(maxsize=4)  # keyed by trees before fine-tuning, so it holds no user's data
def _index_stored_rows(tree: Tree, features: FeatureSet) -> _StoredRows:
    stored = load_training_sample(features)
    leaves = tree.apply(stored.X)
    order = np.argsort(leaves, kind="stable")
    row_indices = [order[stored.y[order] == label] for label in range(tree.node_values.shape[1])]
    return _StoredRows(stored.X, row_indices, [leaves[indices] for indices in row_indices])


def _find_leaf_split(
    tree: Tree, leaf: int, distribution: _SampleDistribution, stored_rows: _StoredRows, original_leaf: int
) -> LeafSplit | None:
    """Fit a stump on the stored rows and sample copies that meet in `leaf`."""
    counts = tree.node_values[leaf]
    reaches_leaf = distribution.leaves == leaf
    total_weight = counts.sum() + distribution.weights[reaches_leaf].sum()
    min_weight = MIN_LEAF_FRACTION * total_weight
    reaches_leaf &= distribution.weights > min_weight
    stored_labels = np.flatnonzero(counts > min_weight).tolist()
    # Each group is (rows, label, total weight).
    groups = [
        (stored_rows.get_rows_near(original_leaf, label), label, counts[label]) for label in stored_labels
    ]
    for index, weight in zip(
        distribution.sample_indices[reaches_leaf], distribution.weights[reaches_leaf], strict=True
    ):
        groups.append((distribution.copies[index], distribution.labels[index], weight))
    for index in np.flatnonzero(distribution.own_leaves == leaf):
        # The sample itself must be classified correctly, so it weighs as much as everything else.
        groups.append((distribution.copies[index, :1], distribution.labels[index], total_weight))
    if not groups:
        return None
    row_blocks, labels, weights = zip(*groups, strict=True)
    sizes = [len(block) for block in row_blocks]
    X = clip_to_leaf(np.concatenate(row_blocks), tree, leaf)
    stump = DecisionTreeClassifier(max_depth=1)
    stump.fit(X, np.repeat(labels, sizes), np.repeat(np.divide(weights, sizes), sizes))
    if stump.get_depth() == 0:
        return None
    question = stump.tree_.question(0)
    goes_right_by_group = np.split(question.evaluate(question.compute_value(X)), np.cumsum(sizes))
    right_fractions = np.full(len(counts), 0.5)
    right_fractions[stored_labels] = [
        goes_right.mean() for goes_right in goes_right_by_group[: len(stored_labels)]
    ]
    return LeafSplit(leaf, question, np.rint(counts * right_fractions))


def _compute_final_counts(tree: Tree, distribution: _SampleDistribution) -> np.ndarray:
    """Add the samples' weight only where it changes a prediction, so that most leaves keep their counts."""
    combined_counts = tree.node_values + np.ceil(distribution.compute_class_counts(tree))
    is_updated = combined_counts.argmax(axis=1) != tree.majority_class
    is_updated |= tree.node_values.sum(axis=1) == 0
    is_updated[distribution.own_leaves] = True
    counts = np.where(is_updated[:, None], combined_counts, tree.node_values)
    for leaf, label in zip(distribution.own_leaves, distribution.labels, strict=True):
        laplace_count = counts.shape[1]
        other_count = counts[leaf].sum() - counts[leaf, label] + laplace_count
        counts[leaf, label] = max(counts[leaf, label], MIN_DOMINANCE * other_count)
    return counts


def _describe_added_splits(explainer: Explainer, steps: Sequence[Step]) -> list[str]:
    return [explainer.format_added_split(step.node) for step in steps]


LEAF_EXTENSION = FineTuningMethod(extend_leaves, _describe_added_splits)
