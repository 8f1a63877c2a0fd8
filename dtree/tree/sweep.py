"""The same best split as plain.py finds, without the repeated counting.

plain.py counts both children again for every threshold, which takes n² steps for n samples. But as the
threshold rises, samples only move from the right child to the left. So sort the samples once, and keep
cumulative class counts: they are the left child of every threshold, and the right child is the remainder.
"""

from collections.abc import Callable

import numpy as np

from dtree.tree.plain import TOLERANCE, Split

type Impurity = Callable[[np.ndarray], np.ndarray]  # takes one row of class counts for each node


def gini(class_counts: np.ndarray) -> np.ndarray:
    p = class_counts / class_counts.sum(axis=-1, keepdims=True)
    return 1 - np.sum(p**2, axis=-1)


def entropy(class_counts: np.ndarray) -> np.ndarray:
    p = class_counts / class_counts.sum(axis=-1, keepdims=True)
    return -np.sum(p * np.log2(np.where(p > 0, p, 1)), axis=-1)  # an absent class contributes 0


def sweep(column: np.ndarray, y: np.ndarray, impurity: Impurity) -> tuple[np.ndarray, np.ndarray]:
    """Return every threshold of one feature, in ascending order, and the gain of each."""
    order = np.argsort(column)
    values = column[order].astype(float)
    one_hot_labels = y[order, None] == np.unique(y)
    cumulative_counts = np.cumsum(one_hot_labels, axis=0)  # row i counts the first i + 1 samples
    total_counts = cumulative_counts[-1]

    boundaries = np.flatnonzero(values[:-1] < values[1:])  # no threshold separates equal values
    thresholds = (values[boundaries] + values[boundaries + 1]) / 2
    left_counts = cumulative_counts[boundaries]
    right_counts = total_counts - left_counts

    left_impurity = left_counts.sum(axis=1) * impurity(left_counts)
    right_impurity = right_counts.sum(axis=1) * impurity(right_counts)
    return thresholds, impurity(total_counts) - (left_impurity + right_impurity) / len(y)


def best_split(X: np.ndarray, y: np.ndarray, impurity: Impurity = gini) -> Split | None:
    """Return the split with the highest gain. A tie goes to the first feature, then the lowest threshold."""
    best = None
    for feature, column in enumerate(X.T):
        thresholds, gains = sweep(column, y, impurity)
        if len(gains) and (best is None or gains.max() > best.gain + TOLERANCE):
            best_index = np.argmax(gains >= gains.max() - TOLERANCE)
            best = Split(feature, float(thresholds[best_index]), float(gains[best_index]))
    return best
