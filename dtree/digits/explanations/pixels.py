"""Explanations of the trees that read the 8×8 pixel grid: axis-aligned and oblique."""

import math
from collections.abc import Sequence

import numpy as np

from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.explanations.base import (
    MAX_REASONS,
    Counterfactual,
    Explainer,
    format_alternatives,
    format_class,
    format_with_article,
)
from dtree.digits.explanations.grid_search import find_grid_counterfactuals
from dtree.digits.glyph import Glyph
from dtree.i18n import _
from dtree.tree.export.captions import format_compared_value, format_threshold
from dtree.tree.structure import Step
from dtree.vision.pixel_grid import GRID_SIZE, MAX_INTENSITY

# A branch is named after the classes whose fraction it raises by at least this part of the largest rise.
MIN_RELATIVE_RISE = 1 / 3


def _get_position(pixel_index: int) -> dict[str, int]:
    """The one-based values of the placeholders {row} and {column}."""
    row, column = divmod(int(pixel_index), GRID_SIZE)
    return {"row": row + 1, "column": column + 1}


def format_pixel_name(pixel_index: int) -> str:
    return _("row {row}, column {column}", **_get_position(pixel_index))


class PixelExplainer(Explainer):
    """For a tree whose splits each test one pixel."""

    def get_feature_names(self) -> list[str]:
        return ["r{row}c{column}".format(**_get_position(index)) for index in range(GRID_SIZE**2)]

    def _get_placeholders(self, node: int) -> dict[str, int]:
        # Intensities are integers, so the threshold's floor sends each one the same way.
        return _get_position(self.tree.feature[node]) | {"amount": math.floor(self.tree.threshold[node])}

    def format_split(self, node: int) -> str:
        values = self._get_placeholders(node)
        if values["amount"] == 0:
            return _("Is there any ink in row {row}, column {column}?", **values)
        if values["amount"] == MAX_INTENSITY - 1:
            return _("Is row {row}, column {column} full of ink?", **values)
        return _("Is row {row}, column {column} more than {amount}/16 full?", **values)

    def format_split_label(self, node: int) -> str:
        return _("Ink in row {row}, column {column} > {amount}?", **self._get_placeholders(node))

    def format_feature_value(self, step: Step) -> str:
        if not step.measure:
            return _("It is empty.")
        return _("It is {amount}/16 full.", amount=round(step.measure))

    def format_finding(self, node: int, goes_right: bool, feature_value: float | None = None) -> str:
        # These messages have no comma, because a sentence lists several of them.
        values = self._get_placeholders(node)
        if goes_right:
            if values["amount"] == 0:
                return _("ink in row {row} column {column}", **values)
            return _("over {amount}/16 of ink in row {row} column {column}", **values)
        if values["amount"] == 0:
            return _("no ink in row {row} column {column}", **values)
        return _("at most {amount}/16 of ink in row {row} column {column}", **values)

    def get_value_range(self, step: Step) -> tuple[float, float]:
        return 0, MAX_INTENSITY

    def get_split_weights(self) -> np.ndarray:
        """Each node's split as weights over the pixels, of shape (nodes, 64)."""
        return np.eye(self.tree.n_features)[np.maximum(self.tree.feature, 0)]

    def find_counterfactuals(self, glyph: Glyph) -> list[Counterfactual]:
        return find_grid_counterfactuals(self.tree, self.get_split_weights(), glyph.grid)


class ObliqueExplainer(PixelExplainer):
    """For a tree whose splits each test a weighted sum of all pixels."""

    def get_split_weights(self) -> np.ndarray:
        return self.tree.patterns

    def _get_branch_classes(self, node: int, goes_right: bool) -> list[str]:
        """The classes that are most over-represented on this branch, compared with the other."""
        tree = self.tree
        rises = (
            tree.class_fractions[tree.get_child(node, goes_right)]
            - tree.class_fractions[tree.get_child(node, not goes_right)]
        )
        labels = np.flatnonzero(rises >= MIN_RELATIVE_RISE * rises.max()).tolist()
        digit_labels = [label for label in labels if label != NOT_A_DIGIT]
        return [format_class(label) for label in digit_labels or labels]

    def format_branch(self, node: int, goes_right: bool) -> str:
        return _(", ").join(self._get_branch_classes(node, goes_right))

    def format_split_label(self, node: int) -> str:
        left, right = self.format_branch(node, False), self.format_branch(node, True)
        return _("More like {left} or like {right}?", left=left, right=right)

    def format_split(self, node: int) -> str:
        return _(
            "Is the ink on green, minus the ink on purple, more than {threshold}?",
            threshold=format_threshold(self.tree.threshold[node]).replace("-", "−"),
        )

    def format_feature_value(self, step: Step) -> str:
        value = format_compared_value(step.measure, step.question.threshold).replace("-", "−")
        classes = format_alternatives(self._get_branch_classes(step.node, step.answer))
        return _("It comes to {amount}, so it is more like {classes}.", amount=value, classes=classes)

    def format_finding(self, node: int, goes_right: bool, feature_value: float | None = None) -> str:
        classes = format_alternatives(self._get_branch_classes(node, goes_right))
        return _("ink more like {classes}", classes=classes)

    def get_value_range(self, step: Step) -> tuple[float, float]:
        # About the change in the sum that one stroke over the heaviest weights would make.
        radius = MAX_INTENSITY * float(np.linalg.norm(self.tree.patterns[step.node])) or 1
        return step.question.threshold - radius, step.question.threshold + radius

    def _format_reason(self, ranked_steps: Sequence[Step], prediction: int) -> str:
        """A weighted sum has no name, so the reason lists the digit that each step ruled out most."""
        other_digits = np.array([label for label in range(NOT_A_DIGIT) if label != prediction])
        excluded_digits = []
        for step in ranked_steps:
            decreases = self.tree.class_fractions[step.node] - self.tree.class_fractions[step.child]
            excluded_digits.append(other_digits[decreases[other_digits].argmax()])
        names = [format_with_article(label) for label in dict.fromkeys(excluded_digits)]
        return _("the ink fits that better than {others}", others=format_alternatives(names[:MAX_REASONS]))
