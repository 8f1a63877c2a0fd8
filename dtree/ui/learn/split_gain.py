"""The terms of a split's gain, and formulas that give their printed result on a calculator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dtree.tree import plain

MAX_OPERAND_DECIMALS = 10


@dataclass(frozen=True, eq=False)
class NodeSummary:
    class_counts: np.ndarray
    sample_count: int
    impurity: float


@dataclass(frozen=True, eq=False)
class SplitEvaluation:
    threshold: float
    parent: NodeSummary
    left: NodeSummary
    right: NodeSummary
    gain: float

    @property
    def formula(self) -> str:
        children = [(child.sample_count, child.impurity) for child in (self.left, self.right)]
        return format_gain(self.parent.impurity, children, self.gain, decimals=3)


def evaluate_thresholds(
    column: np.ndarray, y: np.ndarray, thresholds: Sequence[float], impurity: plain.Impurity
) -> list[SplitEvaluation]:
    """Evaluate `column > threshold` for each threshold. One that leaves a child empty gains 0."""

    def summarize_node(labels: np.ndarray) -> NodeSummary:
        class_counts = np.bincount(labels, minlength=y.max() + 1)
        return NodeSummary(class_counts, len(labels), impurity(labels) if len(labels) else 0.0)

    parent = summarize_node(y)
    evaluations = []
    for threshold in thresholds:
        goes_right = column > threshold
        left, right = summarize_node(y[~goes_right]), summarize_node(y[goes_right])
        gain = plain.gain(y, goes_right, impurity) if left.sample_count and right.sample_count else 0.0
        evaluations.append(SplitEvaluation(threshold, parent, left, right, max(0.0, gain)))
    return evaluations


def format_gain(
    parent_impurity: float, children: Sequence[tuple[int, float]], gain: float, decimals: int
) -> str:
    """Return "parent − (n₁/n × impurity₁ + …) = gain". `children` holds sample counts and impurities."""

    def compute_gain(precision: int) -> float:
        return round(parent_impurity, precision) - _compute_weighted_mean(children, precision)

    precision = _choose_precision(compute_gain, gain, decimals)
    return f"{parent_impurity:.{precision}f} − ({_format_terms(children, precision)}) = {gain:.{decimals}f}"


def format_weighted_mean(children: Sequence[tuple[int, float]], mean: float, decimals: int) -> str:
    precision = _choose_precision(
        lambda precision: _compute_weighted_mean(children, precision), mean, decimals
    )
    return f"{_format_terms(children, precision)} = {mean:.{decimals}f}"


def format_ratio(numerator: float, denominator: float, decimals: int) -> str:
    def compute_ratio(precision: int) -> float:
        return round(numerator, precision) / round(denominator, precision)

    ratio = numerator / denominator
    precision = _choose_precision(compute_ratio, ratio, decimals)
    return f"{numerator:.{precision}f} / {denominator:.{precision}f} = {ratio:.{decimals}f}"


def _choose_precision(compute_rounded: Callable[[int], float], result: float, decimals: int) -> int:
    """Return the fewest decimals at which the rounded operands still give the printed `result`."""
    max_error = 0.499 * 10**-decimals  # excludes an exact half, which calculators round either way
    for precision in range(decimals, MAX_OPERAND_DECIMALS):
        if abs(compute_rounded(precision) - round(result, decimals)) < max_error:
            return precision
    return MAX_OPERAND_DECIMALS


def _compute_weighted_mean(children: Sequence[tuple[int, float]], precision: int) -> float:
    total_count = sum(count for count, _impurity in children)
    return sum(count * round(impurity, precision) for count, impurity in children) / total_count


def _format_terms(children: Sequence[tuple[int, float]], precision: int) -> str:
    total_count = sum(count for count, _impurity in children)
    return " + ".join(f"{count}/{total_count} × {impurity:.{precision}f}" for count, impurity in children)
