"""The text of a fitted tree's splits and numbers, which every export shares."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dtree.i18n import _
from dtree.tree.export.nodes import to_single_line
from dtree.tree.questions import Asks, Question
from dtree.tree.structure import Tree

# Limits for the title of a diagram's box. Text rules have none.
_MAX_TERMS = 3
_MAX_CATEGORIES = 6
_MAX_FEATURE_NAME_LENGTH = 60
_MAX_CATEGORY_LENGTH = 28


def format_threshold(threshold: float, min_decimals: int | None = None) -> str:
    """Text that parses back to exactly `threshold`, so that every value goes the way that it says."""
    if min_decimals is not None and float(text := f"{threshold:.{min_decimals}f}") == threshold:
        return text
    return repr(float(threshold)).removesuffix(".0")


def format_compared_value(value: float, threshold: float, min_digits: int = 3) -> str:
    """`value` in the fewest significant digits that keep it below, equal to or above `threshold`."""
    for digit_count in range(min_digits, 17):
        rounded = float(f"{value:.{digit_count}g}")
        if (rounded > threshold, rounded < threshold) == (value > threshold, value < threshold):
            return format_threshold(rounded)
    return format_threshold(value)


def validate_optional_integer(name: str, value: Any, minimum: int = 0) -> None:
    if value is not None and (not isinstance(value, int | np.integer) or value < minimum):
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}")


@dataclass(frozen=True)
class Captions:
    """A tree with the names of its features and classes. `class_names` is None for regression."""

    tree: Tree
    feature_names: list[str]
    class_names: list[str] | None
    criterion: str = "gini"
    decimals: int | None = None  # None gives each number the digits that it needs

    @classmethod
    def from_estimator(
        cls, model: Any, feature_names: Any = None, class_names: Any = None, decimals: int | None = None
    ) -> Self:
        """Names that are not given default to the fitted estimator's."""
        model_type = type(model)
        if not hasattr(model_type, "_fitted_tree"):
            raise ValueError(
                f"expected one of dtree's trees, not {model_type.__module__}.{model_type.__name__}"
            )
        validate_optional_integer("precision", decimals)
        tree = model._fitted_tree
        if feature_names is None:
            default_names = [f"feature_{index}" for index in range(tree.n_features)]
            feature_names = getattr(model, "feature_names_in_", default_names)
        feature_names = _validate_names("feature_names", feature_names, tree.n_features)
        if not hasattr(model, "classes_"):
            return cls(tree, feature_names, None, model.criterion, decimals)
        if class_names is None or isinstance(class_names, bool):  # scikit-learn accepts True and False
            class_names = model.classes_
        class_names = _validate_names("class_names", class_names, len(model.classes_))
        return cls(tree, feature_names, class_names, model.criterion, decimals)

    def format_rule(self, node: int, goes_right: bool) -> str:
        """The complete condition that holds for the rows on one branch."""
        split = self.tree.question(node)
        if split.feature is None:
            operand = " ".join(f"{weight:+}*{name}" for weight, name in self._get_terms(split)) or "0"
        else:
            operand = self.feature_names[split.feature]
        if split.asks is Asks.MISSING:
            return f"{operand} is missing" if goes_right else f"{operand} is not missing"
        if split.asks is Asks.ONE_OF:
            categories = ", ".join(repr(np.asarray(category).item()) for category in split.categories)
            return f"{operand} {'in' if goes_right else 'not in'} {{{categories}}}"
        threshold = format_threshold(split.threshold, 1 if self.decimals is None else self.decimals)
        rule = f"{operand} {'> ' if goes_right else '<='} {threshold}"
        if split.trained_with_missing and split.if_missing == bool(goes_right):
            return f"{rule} or missing"
        return rule

    def format_split(self, node: int) -> str:
        """The split as a question that is short enough for a box."""
        split = self.tree.question(node)
        if split.feature is None:
            operand = self._format_short_sum(split)
        else:
            operand = to_single_line(self.feature_names[split.feature], _MAX_FEATURE_NAME_LENGTH)
        if split.asks is Asks.MISSING:
            return _("{feature} is missing?", feature=operand)
        if split.asks is Asks.ONE_OF:
            return _format_category_split(operand, split.categories)
        threshold = format_threshold(split.threshold, self.decimals)
        if split.trained_with_missing and split.if_missing:
            return _("{feature} > {threshold} or missing?", feature=operand, threshold=threshold)
        return _("{feature} > {threshold}?", feature=operand, threshold=threshold)

    def format_number(self, value: float) -> str:
        """An impurity, a fraction or a target value, to at most three decimals by default."""
        if self.decimals is not None:
            return f"{value:.{self.decimals}f}"
        if value and not 0.01 <= abs(value) < 1e9:
            return f"{value:.3g}"
        rounded = round(value, 3 if abs(value) < 100 else 1)
        return f"{rounded:z,}".removesuffix(".0")

    def _get_terms(self, split: Question) -> list[tuple[float, str]]:
        """An oblique split's non-zero weights with their feature names, the largest first."""
        weights = np.asarray(split.weights)
        indices = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
        return [(weights[index].item(), self.feature_names[index]) for index in indices]

    def _format_short_sum(self, split: Question) -> str:
        """A complete sum can be evaluated, so it is exact. A truncated one has rounded weights."""
        terms = self._get_terms(split)
        is_truncated = len(terms) > _MAX_TERMS
        parts = []
        for weight, name in terms[:_MAX_TERMS]:
            magnitude = f"{abs(weight):.3g}" if is_truncated else format_threshold(abs(weight))
            sign = "−" if weight < 0 else "+"
            parts.append(f"{sign} {magnitude}·{to_single_line(name, _MAX_FEATURE_NAME_LENGTH)}")
        if is_truncated:
            parts.append("+ …")
        return " ".join(parts).removeprefix("+ ") or "0"


def _format_category_split(feature_name: str, categories: tuple[Any, ...]) -> str:
    names = [to_single_line(category, _MAX_CATEGORY_LENGTH) for category in categories[:_MAX_CATEGORIES]]
    values = {"feature": feature_name, "categories": ", ".join(names)}
    if len(categories) == 1:
        return _("{feature} is {categories}?", **values)
    if len(categories) == len(names):
        return _("{feature} is one of {categories}?", **values)
    return _("{feature} is one of {categories} or {n} more?", n=len(categories) - len(names), **values)


def _validate_names(parameter: str, names: Any, expected_count: int) -> list[str]:
    if isinstance(names, str):
        raise ValueError(f"{parameter} must be a list of names, not the string {names!r}")
    lines = [to_single_line(name) for name in names]
    if len(lines) != expected_count:
        raise ValueError(f"{parameter} has {len(lines)} names, but the tree needs {expected_count}")
    return lines
