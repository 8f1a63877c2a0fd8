"""The classes that remain possible along a decision path, and the split after which only one does."""

from collections.abc import Sequence

import numpy as np

from dtree.tree.structure import Step, Tree

MIN_CANDIDATE_FRACTION = 0.05  # of a node's samples


def get_candidate_classes(tree: Tree, path: Sequence[Step]) -> list[list[int]]:
    """Return the class indices that remain possible after each step.

    A class that is a candidate at a later step is one at every earlier step, so the lists only shrink.
    """
    nodes = [step.child for step in path]
    is_frequent = tree.class_fractions[nodes] >= MIN_CANDIDATE_FRACTION
    is_frequent[np.arange(len(nodes)), tree.majority_class[nodes]] = True
    is_candidate = np.logical_or.accumulate(is_frequent[::-1])[::-1]
    return [np.flatnonzero(row).tolist() for row in is_candidate]


def count_decisive_steps(tree: Tree, path: Sequence[Step]) -> int:
    """Count the steps until one candidate class remains, or return `len(path)` if several always do."""
    candidate_counts = [len(classes) for classes in get_candidate_classes(tree, path)]
    return candidate_counts.index(1) + 1 if 1 in candidate_counts else len(path)
