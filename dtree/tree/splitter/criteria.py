"""The gain of a split, in a form that a sweep can update quickly.

Take a group of weight n, with weight c in each class. Its impurity counts n times:

    n × Gini     = n (1 − Σ (c/n)²)     = n − Σ c² / n
    n × entropy  = n Σ (c/n) log₂(n/c)  = n log₂ n − Σ c log₂ c
    n × variance = Σ (y − Σy/n)²        = Σ y² − (Σ y)² / n

The terms n and Σ y² add up to the same total however a node is split, so they cancel out of the
gain. The remainder, negated, is called the group's *purity* here:

    Gini: Σ c² / n       entropy: Σ c log₂ c − n log₂ n       squared error: (Σ y)² / n

So a split's *score*, n × gain, is purity(left) + purity(right) − purity(node), and it needs only a few
*sums*: the weight of each class or, for regression, Σ y and n. Absolute error has no such form, and has
its own search in median_search.py.
"""

from functools import lru_cache

import numpy as np

from dtree.jit import inline_jitable

GINI, ENTROPY, GAIN_RATIO, SQUARED_ERROR, ABSOLUTE_ERROR = range(5)
CLASS_CRITERIA = {"gini": GINI, "entropy": ENTROPY, "log_loss": ENTROPY, "gain_ratio": GAIN_RATIO}
REGRESSION_CRITERIA = {"squared_error": SQUARED_ERROR, "absolute_error": ABSOLUTE_ERROR}

# Scores this close, relative to the node's weight, are a tie: rounding error must not choose the split.
TIE_TOLERANCE = 1e-12
# Guards a side that is empty, or so light that subtraction has rounded it away.
_MIN_WEIGHT_FRACTION = 1e-15
_MIN_SPLIT_INFORMATION = 1e-9  # bits; below this, a gain ratio would be rounding noise

EMPTY_TABLE = np.empty(0)


@lru_cache(maxsize=1)
def build_n_log_n_table(max_count: int) -> np.ndarray:
    """n·log₂(n) for every count, since a lookup is ten times faster than a logarithm."""
    table = np.arange(max_count + 1.0)
    table[1:] *= np.log2(table[1:])
    return table


@inline_jitable
def is_regression(criterion: int) -> bool:
    return criterion >= SQUARED_ERROR


@inline_jitable
def compute_n_log_n(n: float, table: np.ndarray) -> float:
    """n·log₂(n). With sample weights n is not an integer, and `table` is empty."""
    if len(table):
        return table[np.uint32(n)]
    return n * np.log2(n) if n > 0 else 0.0


@inline_jitable
def compute_purities(
    criterion: int, left_sums: np.ndarray, total_sums: np.ndarray, table: np.ndarray
) -> tuple[float, float, float, float]:
    """The purity of the left and the right side, then the weight of each."""
    left_terms = right_terms = left_weight = right_weight = 0.0
    if is_regression(criterion):
        right_sum = total_sums[0] - left_sums[0]
        left_terms = left_sums[0] * left_sums[0]
        right_terms = right_sum * right_sum
        left_weight = left_sums[1]
        right_weight = total_sums[1] - left_sums[1]
    elif criterion == GINI:
        for class_index in range(len(total_sums)):
            left_count = left_sums[class_index]
            right_count = total_sums[class_index] - left_count
            left_weight += left_count
            right_weight += right_count
            left_terms += left_count * left_count
            right_terms += right_count * right_count
    else:
        for class_index in range(len(total_sums)):
            left_count = left_sums[class_index]
            right_count = total_sums[class_index] - left_count
            left_weight += left_count
            right_weight += right_count
            left_terms += compute_n_log_n(left_count, table)
            right_terms += compute_n_log_n(right_count, table)
        left_purity = left_terms - compute_n_log_n(left_weight, table)
        right_purity = right_terms - compute_n_log_n(right_weight, table)
        return left_purity, right_purity, left_weight, right_weight
    min_weight = _MIN_WEIGHT_FRACTION * (left_weight + right_weight)
    left_purity = left_terms / (left_weight if left_weight > min_weight else min_weight)
    right_purity = right_terms / (right_weight if right_weight > min_weight else min_weight)
    return left_purity, right_purity, left_weight, right_weight


@inline_jitable
def compute_split_information(left_weight: float, right_weight: float, table: np.ndarray) -> float:
    """The entropy of the two sides' weights, in bits. Gain ratio divides the gain by it."""
    weight = left_weight + right_weight
    terms = (
        compute_n_log_n(weight, table)
        - compute_n_log_n(left_weight, table)
        - compute_n_log_n(right_weight, table)
    )
    bits = terms / weight
    return bits if bits > _MIN_SPLIT_INFORMATION else _MIN_SPLIT_INFORMATION


@inline_jitable
def compute_class_impurity(criterion: int, class_weights: np.ndarray, weight: float) -> float:
    """The Gini impurity or the entropy of one node, as textbooks define them."""
    impurity = 0.0
    for class_index in range(len(class_weights)):
        fraction = class_weights[class_index] / weight
        if 0 < fraction < 1:
            impurity += fraction * (1 - fraction) if criterion == GINI else -fraction * np.log2(fraction)
    return impurity
