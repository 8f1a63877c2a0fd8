"""Convert the builder's splits, which refer to codes and rows, to thresholds and sets of categories."""

import math
from typing import Any

import numpy as np

from dtree.jit import inline_jitable, kernel
from dtree.tree.splitter.binning import CATEGORICAL, SORTED, Features
from dtree.tree.splitter.builder import NO_THRESHOLD
from dtree.tree.structure import MISSING_RIGHT, MISSING_UNSEEN, UNDEFINED

# A threshold is stored as a short decimal, so that it can be printed exactly: 42.35, not 42.349999999999994.
_MIN_DIGITS = 7  # the precision of float32, in which scikit-learn compares
_MAX_DIGITS = 15  # every decimal of this length has its own float64
_FLOAT32_DIGITS = 9  # likewise for float32
_MAX_SHIFT = 0.1  # from the midpoint, as a fraction of the distance to the neighbouring values
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])  # all that float64 holds exactly


def describe_splits(
    nodes: np.ndarray, features: Features, X: np.ndarray, row_indices: np.ndarray, *, round_thresholds: bool
) -> dict[str, Any]:
    """The arrays of a Tree that describe its splits."""
    feature = nodes["feature"].astype(np.intp)
    threshold = np.empty(len(nodes))
    margin = np.empty(len(nodes))
    missing_direction = np.empty(len(nodes), np.intp)
    neighbours = _find_neighbouring_values(nodes, features, X, row_indices)
    _compute_thresholds(nodes, neighbours, round_thresholds, threshold, margin, missing_direction)
    arrays = {
        "feature": feature,
        "threshold": threshold,
        "margin": margin,
        "missing_direction": missing_direction,
    }
    if np.count_nonzero(features.column_index == CATEGORICAL):
        is_categorical = (feature != UNDEFINED) & (
            features.column_index[np.maximum(feature, 0)] == CATEGORICAL
        )
        # Where missing values go right they are alone there, and the split is "is it missing?".
        category_nodes = np.flatnonzero(is_categorical & (missing_direction != MISSING_RIGHT))
        rows = row_indices[features.rows]
        arrays["right_categories"] = _collect_right_categories(nodes, category_nodes, X, rows)
    return arrays


def _find_neighbouring_values(
    nodes: np.ndarray, features: Features, X: np.ndarray, row_indices: np.ndarray
) -> np.ndarray:
    """Two rows: the largest value that goes left at each node, and the smallest that goes right."""
    feature = np.maximum(nodes["feature"], 0)
    references = np.where(nodes["feature"] == UNDEFINED, 0, (nodes["last_left"], nodes["first_right"]))
    if features.coded is None:
        return X[row_indices[references], feature].astype(np.float64)
    if features.code_ranges is None:  # the codes are the values
        return references.astype(np.float64)
    codes = np.minimum(references, features.code_ranges.shape[2] - 1)
    values = features.code_ranges[
        [[1], [0]], feature, codes
    ]  # the left bin's maximum, the right bin's minimum
    is_sorted = features.column_index[feature] == SORTED
    values[:, is_sorted] = X[row_indices[references[:, is_sorted]], feature[is_sorted]]
    return values


@kernel
def _compute_thresholds(
    nodes: np.ndarray,
    neighbours: np.ndarray,
    round_thresholds: bool,
    thresholds: np.ndarray,
    margins: np.ndarray,
    missing_directions: np.ndarray,
) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        missing_directions[index] = node["missing_direction"]
        margins[index] = 0.0
        if node["feature"] == UNDEFINED:
            missing_directions[index] = MISSING_UNSEEN
            thresholds[index] = UNDEFINED
        elif node["first_right"] == NO_THRESHOLD:
            thresholds[index] = np.inf
        else:
            low = neighbours[0, index]
            high = neighbours[1, index]
            threshold = low / 2 + high / 2  # the sum of two huge values would overflow
            if not low <= threshold < high:  # no float lies between them
                threshold = low
            elif round_thresholds:
                threshold = _round_threshold(threshold, low, high)
            thresholds[index] = threshold + 0.0  # turns -0.0 into 0.0
            margins[index] = min(threshold - low, high - threshold)


@inline_jitable
def _round_threshold(midpoint: float, low: float, high: float) -> float:
    """The midpoint of `low` and `high`, rounded to as few digits as keep it near the middle."""
    max_shift = _MAX_SHIFT * min(midpoint - low, high - midpoint)
    if abs(midpoint) <= 1e-6 * max_shift:  # the neighbours cancel, up to rounding error
        return 0.0
    integer_digits = math.floor(np.log10(abs(midpoint))) + 1
    if not _MAX_DIGITS - len(_POWERS_OF_TEN) < integer_digits < len(_POWERS_OF_TEN):
        return midpoint
    is_float32 = np.float64(np.float32(low)) == low and np.float64(np.float32(high)) == high
    for digits in range(_MIN_DIGITS, _MAX_DIGITS + 1):
        threshold = _round_decimal(midpoint, digits - integer_digits, False)
        as_float32 = np.float64(np.float32(threshold))
        if is_float32 and as_float32 > threshold:
            # The float32 that prints as "2.45" exceeds 2.45, and must not go right at "> 2.45".
            threshold = _round_decimal(as_float32, _FLOAT32_DIGITS - integer_digits, True)
        if abs(threshold - midpoint) <= max_shift:
            return threshold
    return midpoint


@inline_jitable
def _round_decimal(value: float, decimals: int, rounds_up: bool) -> float:
    """The float nearest to `value` rounded to `decimals` places, which may be negative."""
    scale = _POWERS_OF_TEN[abs(decimals)]
    scaled = value * scale if decimals >= 0 else value / scale
    integer = np.ceil(scaled) if rounds_up else np.rint(scaled)
    return integer / scale if decimals >= 0 else integer * scale


def _collect_right_categories(
    nodes: np.ndarray, category_nodes: np.ndarray, X: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """The distinct (node, code) pairs among the rows in the right child of each of `category_nodes`."""
    starts = nodes["middle"][category_nodes]
    sizes = nodes["end"][category_nodes] - starts
    node_of_entry = category_nodes.repeat(sizes)
    output_offsets = sizes.cumsum() - sizes
    positions = np.arange(len(node_of_entry)) + (starts - output_offsets).repeat(sizes)
    codes = X[rows[positions], nodes["feature"][node_of_entry]].astype(np.intp)
    packed_pairs = np.sort(node_of_entry << 32 | codes)
    packed_pairs = packed_pairs[np.diff(packed_pairs, prepend=-1) != 0]
    return np.column_stack([packed_pairs >> 32, packed_pairs & (2**32 - 1)])
