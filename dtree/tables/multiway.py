"""ID3 and C4.5 as a textbook gives them, for small tables. Neither prunes here.

A categorical feature gets one branch for each value. A continuous feature is bisected at a threshold.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from dtree.tree.plain import entropy, gini

MISSING = "?"  # a missing value is treated as one more value
# Scores that differ only by rounding are tied, and a tie goes to the first feature.
SCORE_DECIMALS = 12


@dataclass(frozen=True)
class Branch:
    """The samples that share one value of a feature: one term of each sum in `Split`."""

    value: str
    y: np.ndarray
    fraction: float
    entropy: float
    gini: float


@dataclass(frozen=True)
class Split:
    """A partition of the samples by one feature, and how each algorithm scores it."""

    column: str
    branches: tuple[Branch, ...]
    entropy_before: float
    threshold: float | None = None

    @property
    def entropy_after(self) -> float:
        return sum(branch.fraction * branch.entropy for branch in self.branches)

    @property
    def gain(self) -> float:
        """Information gain, ID3's score: the decrease in entropy."""
        return max(0.0, self.entropy_before - self.entropy_after)

    @property
    def split_information(self) -> float:
        """The entropy of the branch sizes, which grows with the number of branches."""
        return float(sum(branch.fraction * np.log2(1 / branch.fraction) for branch in self.branches))

    @property
    def gain_ratio(self) -> float:
        """C4.5's score: the gain for each bit of split information."""
        return self.gain / self.split_information if len(self.branches) > 1 else 0.0

    @property
    def gini(self) -> float:
        """The Gini index, CART's score: the remaining impurity, so lower is better."""
        return sum(branch.fraction * branch.gini for branch in self.branches)


@dataclass(frozen=True)
class Node:
    """The labels of a node's samples and, unless it is a leaf, a child for each branch."""

    y: np.ndarray
    label: Any  # the majority class; in an empty branch, that of the parent
    split: Split | None = None
    children: Mapping[str, Node] = field(default_factory=dict)
    candidates: Sequence[Split] = ()


def get_branch_value(value: Any, threshold: float | None) -> str:
    """The branch that a feature value takes."""
    if threshold is None:
        return value
    if pd.isna(value):
        return MISSING
    operator = ">" if value > threshold else "≤"
    return f"{operator} {threshold!r}".removesuffix(".0")


def find_threshold(values: np.ndarray, y: np.ndarray) -> float:
    """Bisection: the midpoint between adjacent values that has the highest information gain."""
    is_known = ~np.isnan(values)
    class_counts = pd.get_dummies(y[is_known]).groupby(values[is_known]).sum()
    distinct_values = class_counts.index.to_numpy()
    if len(distinct_values) < 2:
        return float(distinct_values.max(initial=0))
    cumulative_counts = class_counts.to_numpy().cumsum(axis=0)
    left_counts = cumulative_counts[:-1]
    right_counts = cumulative_counts[-1] - left_counts
    weighted_entropy = _compute_weighted_entropy(left_counts) + _compute_weighted_entropy(right_counts)
    best_index = np.argmin(np.round(weighted_entropy / len(y), SCORE_DECIMALS))
    lower, upper = distinct_values[best_index : best_index + 2]
    midpoint = float(f"{lower / 2 + upper / 2:.12g}")
    return midpoint if lower <= midpoint < upper else float(lower)


def _compute_weighted_entropy(counts: np.ndarray) -> np.ndarray:
    """For each row of class counts, its entropy times its sample count."""
    return -xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum(axis=1)


def _assign_branches(column: pd.Series, threshold: float | None) -> np.ndarray:
    if threshold is None:
        return column.to_numpy()
    return np.array([get_branch_value(value, threshold) for value in column.tolist()], object)


# Step 1. Partition the samples by each feature in turn.
def split_by_column(column: pd.Series, y: np.ndarray) -> Split:
    """One branch for each value, or for each side of the best threshold."""
    threshold = find_threshold(column.to_numpy(), y) if column.dtype == float else None
    values = _assign_branches(column, threshold)
    groups = {value: y[values == value] for value in dict.fromkeys(values)}
    branches = (
        Branch(value, group, len(group) / len(y), entropy(group), gini(group))
        for value, group in groups.items()
    )
    return Split(str(column.name), tuple(branches), entropy(y), threshold)


def compute_splits(X: pd.DataFrame, y: np.ndarray) -> list[Split]:
    return [split_by_column(X[column], y) for column in X]


# Step 2. Choose one split. The two algorithms differ only here.
def id3(splits: list[Split]) -> Split | None:
    """The split with the highest information gain."""
    candidates = [split for split in splits if len(split.branches) > 1]
    return max(candidates, key=lambda split: round(split.gain, SCORE_DECIMALS), default=None)


def c45(splits: list[Split], min_branch_size: int = 2) -> Split | None:
    """The highest gain ratio, among the allowed splits whose gain is at least the average."""
    allowed = [
        split
        for split in splits
        if is_allowed_by_c45(split, min_branch_size) and round(split.gain, SCORE_DECIMALS) > 0
    ]
    if not allowed:
        return None
    # The ratio alone would favour an unbalanced split with almost no gain.
    average_gain = sum(split.gain for split in allowed) / len(allowed)
    candidates = [split for split in allowed if round(split.gain - average_gain, SCORE_DECIMALS) >= 0]
    return max(candidates, key=lambda split: round(split.gain_ratio, SCORE_DECIMALS))


def is_allowed_by_c45(split: Split, min_branch_size: int = 2) -> bool:
    """At least two branches need `min_branch_size` samples. A size of 2 excludes an ID column."""
    return sum(len(branch.y) >= min_branch_size for branch in split.branches) >= 2


type SplitSelector = Callable[[list[Split]], Split | None]


# Step 3. Recurse into each branch. A categorical feature is used at most once on a path.
def grow(
    X: pd.DataFrame,
    y: np.ndarray,
    choose: SplitSelector = id3,
    max_depth: float = np.inf,
    categories: Mapping[str, Sequence[str]] | None = None,
) -> Node:
    """Grow the tree. Float columns are continuous. `categories` lists the values of the other columns."""
    if categories is None:
        categories = {name: list(X[name].unique()) for name in X if X[name].dtype != float}
    labels, counts = np.unique(y, return_counts=True)
    label = labels[np.argmax(counts)]
    if max_depth == 0 or len(labels) == 1:
        return Node(y, label)
    candidates = compute_splits(X, y)
    split = choose(candidates)
    if split is None:
        return Node(y, label)
    values = _assign_branches(X[split.column], split.threshold)
    if split.threshold is None:
        branch_values = categories[split.column]
        X = X.drop(columns=split.column)
    else:
        branch_values = sorted(set(values), key=lambda value: "≤>?".index(value[0]))
    children = {}
    for value in branch_values:
        mask = values == value
        if mask.any():
            children[value] = grow(X[mask], y[mask], choose, max_depth - 1, categories)
        else:
            # An empty branch predicts its parent's majority class.
            children[value] = Node(y[mask], label)
    return Node(y, label, split, children, candidates)


# Step 4. To predict, follow the sample's values from the root.
def find_path(node: Node, row: Mapping[str, Any]) -> list[Node]:
    """The nodes that a sample passes. The path ends early at a value that training never saw."""
    if node.split is None:
        return [node]
    child = node.children.get(get_branch_value(row[node.split.column], node.split.threshold))
    return [node] if child is None else [node, *find_path(child, row)]


def predict(tree: Node, row: Mapping[str, Any]) -> Any:
    return find_path(tree, row)[-1].label
