"""The best threshold under absolute error, where each side predicts its median.

A side's error is its sum above the median minus its sum below. The node's rows are kept in a doubly
linked list, in order of target: when a row is removed, the median moves by about one link. Removing rows
from the low end of a feature gives the error of every right side, and from the high end of every left side.
"""

from functools import partial
from typing import Any

import numpy as np

from dtree.jit import jitable, kernel
from dtree.tree.splitter.binning import RANK_SHIFT, ROW_MASK, count_present
from dtree.tree.splitter.criteria import TIE_TOLERANCE
from dtree.tree.splitter.node_sums import NodeBatch, SearchContext, Stage, encode_split_point

_NO_ROW = -1


def bind_median_search(
    context: SearchContext, lists: np.ndarray, features: np.ndarray, batch: NodeBatch
) -> Stage:
    """The stage that records the best score and split point of each of `features`."""
    n_rows = len(context.rows)
    buffers = *np.empty((3, n_rows), np.int64), np.empty((2, n_rows))
    return partial(_search_medians, tuple(context), lists, features, *batch, *buffers)


@kernel
def _search_medians(
    context_fields: tuple,
    lists: np.ndarray,
    features: np.ndarray,
    summaries: np.ndarray,
    scores: np.ndarray,
    split_points: np.ndarray,
    previous_rows: np.ndarray,
    next_rows: np.ndarray,
    order_buffer: np.ndarray,
    errors: np.ndarray,  # (2, rows): as rows are removed from the low end, and from the high end
    nodes: np.ndarray,
) -> None:
    context = SearchContext(*context_fields)
    for index in range(len(nodes)):
        node = summaries[index]
        if node["n_sums"] == 0:
            continue
        n_rows = node["end"] - node["start"]
        removal_order = order_buffer[:n_rows]
        min_weight = context.min_leaf_weight - TIE_TOLERANCE * node["weight"]
        for feature in features:
            entries = lists[feature, node["start"] : node["end"]]
            n_present = count_present(entries)
            sweep_count = 2 if 0 < n_present < n_rows else 1
            for sweep in range(sweep_count):
                missing_goes_left = sweep == 1
                # Shifted positions are negative at first, and so index the missing values at the list's end.
                shift = n_rows - n_present if missing_goes_left else 0
                for direction in range(2):
                    for position in range(n_rows):
                        step = position if direction == 0 else n_rows - 1 - position
                        removal_order[step] = entries[position - shift] & ROW_MASK
                    _compute_removal_errors(
                        context, node, removal_order, previous_rows, next_rows, errors[direction]
                    )

                left_weight = 0.0
                for n_left in range(1, n_rows):
                    position = n_left - shift
                    last_left = entries[position - 1]
                    left_weight += context.weights[last_left & ROW_MASK]
                    is_boundary = position > 0 and last_left >> RANK_SHIFT != entries[position] >> RANK_SHIFT
                    has_min_samples = min(n_left, n_rows - n_left) >= context.min_samples_leaf
                    has_min_weight = min_weight <= left_weight <= node["weight"] - min_weight
                    if not (is_boundary and has_min_samples and has_min_weight):
                        continue
                    score = errors[0, 0] - errors[0, n_left] - errors[1, n_rows - n_left]
                    if score > scores[index, feature] + node["tolerance"]:
                        scores[index, feature] = score
                        split_points[index, feature] = encode_split_point(position, missing_goes_left)


@jitable
def _compute_removal_errors(
    context: SearchContext,
    node: Any,
    removal_order: np.ndarray,
    previous_rows: np.ndarray,
    next_rows: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Set errors[i] to the absolute error of the node's rows without removal_order[:i]."""
    rows = context.rows[node["start"] : node["end"]]
    weights = context.weights
    weighted_targets = context.first_sum_terms
    for position in range(len(rows)):
        previous_rows[rows[position]] = rows[position - 1] if position > 0 else _NO_ROW
        next_rows[rows[position]] = rows[position + 1] if position + 1 < len(rows) else _NO_ROW

    median_row = rows[0]
    total_weight = node["weight"]
    total_sum = context.node_sums[node["start"]]
    weight_below = sum_below = 0.0
    for step in range(len(removal_order)):
        while previous_rows[median_row] != _NO_ROW and 2 * weight_below > total_weight:
            median_row = previous_rows[median_row]
            weight_below -= weights[median_row]
            sum_below -= weighted_targets[median_row]
        while next_rows[median_row] != _NO_ROW and 2 * (weight_below + weights[median_row]) < total_weight:
            weight_below += weights[median_row]
            sum_below += weighted_targets[median_row]
            median_row = next_rows[median_row]
        median = weighted_targets[median_row] / weights[median_row]
        errors[step] = total_sum - 2 * sum_below - median * (total_weight - 2 * weight_below)

        row = removal_order[step]
        if row == median_row and next_rows[row] != _NO_ROW:
            median_row = next_rows[row]
        elif row == median_row:
            median_row = previous_rows[row]
            weight_below -= weights[median_row]
            sum_below -= weighted_targets[median_row]
        elif row < median_row:
            weight_below -= weights[row]
            sum_below -= weighted_targets[row]
        total_weight -= weights[row]
        total_sum -= weighted_targets[row]
        if previous_rows[row] != _NO_ROW:
            next_rows[previous_rows[row]] = next_rows[row]
        if next_rows[row] != _NO_ROW:
            previous_rows[next_rows[row]] = previous_rows[row]


@jitable
def compute_subset_error(
    context: SearchContext, node: Any, group_of_row: np.ndarray, in_subset: np.ndarray, subset_weight: float
) -> float:
    """The absolute error of the rows whose groups are `in_subset`, plus that of the others, in one pass."""
    error = 0.0
    # The weight that each side still has below its median.
    subset_remaining = subset_weight / 2
    others_remaining = (node["weight"] - subset_weight) / 2
    for row in context.rows[node["start"] : node["end"]]:
        weight = context.weights[row]
        is_member = in_subset[group_of_row[row]]
        # Weight below the median is subtracted, and weight above it added. The median's row has both.
        weight_below = min(weight, subset_remaining if is_member else others_remaining)
        subset_remaining -= weight_below if is_member else 0.0
        others_remaining -= 0.0 if is_member else weight_below
        error += context.first_sum_terms[row] * (1 - 2 * weight_below / weight)
    return error
