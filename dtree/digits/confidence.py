"""A node's prediction and confidence, which both follow from its class counts alone."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from dtree.digits.data import NOT_A_DIGIT
from dtree.i18n import _
from dtree.tree.structure import Tree

REJECTED = NOT_A_DIGIT  # stands for "?" in an array of predictions
LOW_CONFIDENCE = 0.6  # below this, a prediction is presented as a guess
MAX_NON_DIGIT_FRACTION = 1 / 3  # in a leaf with more non-digits, the prediction is rejected


class RejectionReason(StrEnum):
    """Why the text is "?"."""

    DOT = "dot"
    DASH = "dash"
    TANGLE = "tangle"
    NOT_A_DIGIT = "not_a_digit"
    UNSURE = "unsure"

    @property
    def message(self) -> str:
        return {
            RejectionReason.DOT: _("That is a dot or a blob. Try a larger digit, drawn as a line."),
            RejectionReason.DASH: _("That is much wider than it is tall, like a dash. Try a digit."),
            RejectionReason.TANGLE: _("That is a scribble: its line is much longer than a digit needs."),
            RejectionReason.NOT_A_DIGIT: _(
                "Not a digit: the tree takes it for a letter, a sign or a scribble."
            ),
            RejectionReason.UNSURE: _(
                "Perhaps not a digit: over a third of the examples that gave the same answers were "
                "letters, signs or scribbles."
            ),
        }[self]


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """The training examples in a node, by class.

    Probabilities use Laplace smoothing, so a pure leaf of two examples has low confidence.
    """

    counts: np.ndarray  # of the digits 0 to 9 and, if the tree knows them, of non-digits

    @property
    def total(self) -> float:
        return float(self.counts.sum())

    @property
    def n_classes(self) -> int:
        return len(self.counts)

    @property
    def probabilities(self) -> np.ndarray:
        """For each class, (count + 1) / (total + n_classes)."""
        return _smooth_counts(self.counts)


def _smooth_counts(counts: np.ndarray) -> np.ndarray:
    return (counts + 1) / (counts + 1).sum(axis=-1, keepdims=True)


def predict_nodes(tree: Tree, nodes: np.ndarray | int | slice = slice(None)) -> np.ndarray:
    """The reader's prediction for a row that ends in each of `nodes`: a digit, or REJECTED."""
    counts = tree.node_values[nodes]
    is_rejected = counts[..., NOT_A_DIGIT:].sum(axis=-1) > MAX_NON_DIGIT_FRACTION * counts.sum(axis=-1)
    return np.where(is_rejected, REJECTED, tree.majority_class[nodes])


def compute_node_confidences(tree: Tree, nodes: np.ndarray | int | slice = slice(None)) -> np.ndarray:
    """The probability of the prediction of each of `nodes`, or 0 where it is REJECTED."""
    return np.where(
        predict_nodes(tree, nodes) == REJECTED, 0, _smooth_counts(tree.node_values[nodes]).max(axis=-1)
    )


def get_leaf_rejection(tree: Tree, leaf: int) -> RejectionReason | None:
    if tree.majority_class[leaf] == NOT_A_DIGIT:
        return RejectionReason.NOT_A_DIGIT
    return RejectionReason.UNSURE if predict_nodes(tree, leaf) == REJECTED else None
