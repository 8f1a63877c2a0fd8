"""The split of an internal node, and the rule that sends a row to the left child (No) or the right (Yes).

A row is a vector of numbers. A missing value is NaN, and a category is its index in its feature's list.
"""

from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from dtree.jit import inline_jitable


class Asks(Enum):
    """The type of a split."""

    ABOVE = "above"  # Is the value above the threshold?
    ONE_OF = "one of"  # Is it one of these categories?
    MISSING = "missing"  # Is it missing?


@inline_jitable
def evaluate_split(value: Any, threshold: Any, missing_goes_right: Any, in_right_categories: Any) -> Any:
    """Whether a value, or each of an array's, goes to the right child.

    A split on categories or on missingness has an infinite threshold, which no value exceeds.
    """
    is_missing = value != value
    return (value > threshold) | (is_missing & missing_goes_right) | in_right_categories


@dataclass(frozen=True, eq=False)
class Question:
    """A split on one feature or, in an oblique tree, on a weighted sum of all features.

    `categories` always lists the side that missing values do not take. So "is it one of these?" is
    literally true or false of every value, even of a missing value or an unseen category.
    """

    threshold: float
    feature: int | None
    weights: np.ndarray | None = None
    categories: tuple[Any, ...] = ()  # those that go right
    codes: tuple[int, ...] = ()  # their encoded values
    if_missing: bool = False  # whether a missing value goes right
    trained_with_missing: bool = False  # if not, missing values go to the larger child
    margin: float = 0.0  # the distance from the threshold to the node's nearest training value; 0 if unknown

    @property
    def asks(self) -> Asks:
        if self.codes:
            return Asks.ONE_OF
        return Asks.MISSING if self.threshold == np.inf else Asks.ABOVE

    def compute_value(self, rows: np.ndarray) -> Any:
        """The feature value or weighted sum that the split tests, for one row or for each of a matrix's."""
        return rows[..., self.feature] if self.weights is None else rows @ self.weights

    def evaluate(self, value: Any) -> Any:
        """Whether a value, or each of an array's, goes to the right child."""
        in_right_categories = np.isin(value, self.codes) if self.codes else False
        return evaluate_split(value, self.threshold, self.if_missing, in_right_categories)


@dataclass(frozen=True, eq=False)
class Step:
    """One split on a row's decision path, with the value that it tested and the child that followed."""

    node: int
    question: Question
    measure: float  # the value tested; NaN for a missing value or an unseen category
    child: int
    category: Any = None  # the row's category, if the feature is categorical and the category is known

    @property
    def answer(self) -> bool:
        """True if the row went to the right child."""
        return bool(self.question.evaluate(self.measure))
