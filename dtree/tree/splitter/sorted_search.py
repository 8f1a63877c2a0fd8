"""The best threshold of a sorted feature: sweep.py, compiled.

The sweep moves the rows, from low values to high, into the running sums of the left side. Nearly every
threshold loses, so a cheap upper bound on the score is updated at each row, and the exact score is
computed only where that bound reaches the best score so far.

Missing values come last in the list. They stay on the right for one sweep, whose last candidate is
"is it missing?", and start on the left for a second.
"""

from functools import partial
from typing import Any

import numpy as np

from dtree.jit import inline_jitable, kernel
from dtree.tree.splitter.binning import RANK_SHIFT, ROW_MASK, count_present
from dtree.tree.splitter.criteria import (
    GAIN_RATIO,
    GINI,
    SQUARED_ERROR,
    compute_n_log_n,
    compute_split_information,
)
from dtree.tree.splitter.node_sums import (
    NodeBatch,
    SearchContext,
    Stage,
    encode_split_point,
    score_split,
    sum_entries,
)

_BITS_PER_NAT = 1 / np.log(2)
_MAX_DRIFT = 1e-11  # bounds the relative rounding error that a running estimate accumulates
_END_OF_SWEEP = 0


def bind_sorted_search(
    context: SearchContext, lists: np.ndarray, features: np.ndarray, max_sums: int, batch: NodeBatch
) -> Stage:
    """The stage that records the score and split point of each of `features` that beats those before it."""
    return partial(_search_sorted, tuple(context), lists, features, *batch, np.empty(max_sums))


@kernel
def _search_sorted(
    context_fields: tuple,
    lists: np.ndarray,
    features: np.ndarray,
    summaries: np.ndarray,
    scores: np.ndarray,
    split_points: np.ndarray,
    sums_buffer: np.ndarray,
    nodes: np.ndarray,
) -> None:
    context = SearchContext(*context_fields)
    for index in range(len(nodes)):
        node = summaries[index]
        if node["n_sums"] == 0:
            continue
        total_sums = context.node_sums[node["start"] : node["start"] + node["n_sums"]]
        left_sums = sums_buffer[: node["n_sums"]]
        has_two_sums = len(total_sums) == 2 and context.criterion != GAIN_RATIO
        best_score = -np.inf
        for feature_index in range(len(features)):
            feature = features[feature_index]
            entries = lists[feature, node["start"] : node["end"]]
            n_present = count_present(entries)
            sweep_count = 2 if n_present < len(entries) else 1
            for sweep in range(sweep_count):
                missing_goes_left = sweep == 1
                initial_left = entries[n_present if missing_goes_left else len(entries) :]
                swept = entries[: n_present if missing_goes_left else n_present + 1]
                sum_entries(context, initial_left, left_sums)
                position = 0
                while True:
                    min_score = best_score + node["tolerance"] / 2 if best_score > 0 else 0.0
                    if has_two_sums:
                        position = _advance_two_sums(context, node, swept, position, left_sums, min_score)
                    else:
                        position = _advance_classes(context, node, swept, position, left_sums, min_score)
                    if position == _END_OF_SWEEP:
                        break
                    score, has_min_weight = score_split(context, node, left_sums, total_sums)
                    n_left = position + len(initial_left)
                    has_min_samples = min(n_left, len(entries) - n_left) >= context.min_samples_leaf
                    if has_min_weight & has_min_samples & (score > best_score + node["tolerance"]):
                        best_score = score
                        scores[index, feature] = score
                        split_points[index, feature] = encode_split_point(position, missing_goes_left)
            if best_score + node["tolerance"] >= node["max_score"]:
                break
            if context.scores_every_feature:
                best_score = -np.inf


@inline_jitable
def _advance_two_sums(
    context: SearchContext,
    node: Any,
    entries: np.ndarray,
    start: int,
    left_sums: np.ndarray,
    min_score: float,
) -> int:
    """Sweep to the next position whose score may reach `min_score`. For regression, or two classes.

    If a side of weight n has a first sum that exceeds its expected value by d, the squared error falls by
    d² N / (n (N − n)). Two classes are targets of 0 and 1: Gini gains twice that, and entropy no more
    than the chi-squared statistic.
    """
    total_sums = context.node_sums[node["start"] : node["start"] + node["n_sums"]]
    total_weight = node["weight"]
    table = context.n_log_n_table
    mean = total_sums[0] / total_weight
    first_sum = left_sums[0]
    left_weight = left_sums[1]
    scale = total_weight
    if context.criterion != SQUARED_ERROR:
        left_weight += first_sum
        scale *= 2.0 if context.criterion == GINI else _BITS_PER_NAT * total_weight / (mean * total_sums[1])
    scaled_min_score = min_score / scale

    for position in range(start + 1, len(entries)):
        entry = entries[np.uint64(position - 1)]  # an unsigned index needs no check for negative values
        first_sum += context.first_sum_terms[entry & ROW_MASK]
        left_weight += context.weights[entry & ROW_MASK] if context.is_weighted else 1.0
        excess = first_sum - mean * left_weight
        may_reach = excess * excess >= scaled_min_score * left_weight * (total_weight - left_weight)
        is_boundary = entry >> RANK_SHIFT != entries[np.uint64(position)] >> RANK_SHIFT
        if not (may_reach & is_boundary):
            continue
        if len(table):  # chi-squared is a loose bound, and the entropy of counts is a few lookups
            purity = _look_up_purity(table, first_sum, left_weight)
            purity += _look_up_purity(table, total_sums[0] - first_sum, total_weight - left_weight)
            if purity - node["purity"] + node["tolerance"] / 4 < min_score:
                continue
        left_sums[0] = first_sum
        left_sums[1] = left_weight if context.criterion == SQUARED_ERROR else left_weight - first_sum
        return position
    return _END_OF_SWEEP


@inline_jitable
def _look_up_purity(n_log_n_table: np.ndarray, first_class_weight: float, weight: float) -> float:
    """The entropy purity of two classes with integer weights."""
    count = np.uint32(weight)
    first_count = np.uint32(first_class_weight)
    return n_log_n_table[first_count] + n_log_n_table[np.uint32(count - first_count)] - n_log_n_table[count]


@inline_jitable
def _advance_classes(
    context: SearchContext,
    node: Any,
    entries: np.ndarray,
    start: int,
    left_sums: np.ndarray,
    min_score: float,
) -> int:
    """The same for any number of classes. A row changes one term of each purity, so only that is updated."""
    total_sums = context.node_sums[node["start"] : node["start"] + node["n_sums"]]
    total_weight = node["weight"]
    table = context.n_log_n_table
    is_gini = context.criterion == GINI
    left_weight = left_squares = right_squares = entropy_terms = 0.0
    for class_index in range(len(total_sums)):
        left_count = left_sums[class_index]
        right_count = total_sums[class_index] - left_count
        left_weight += left_count
        if is_gini:
            left_squares += left_count * left_count
            right_squares += right_count * right_count
        else:
            entropy_terms += compute_n_log_n(left_count, table) + compute_n_log_n(right_count, table)
    drift = _MAX_DRIFT * total_weight * (total_weight * total_weight if is_gini else 1.0)

    for position in range(start + 1, len(entries)):
        entry = entries[np.uint64(position - 1)]
        sum_index = context.sum_indices[entry & ROW_MASK]
        row_weight = context.weights[entry & ROW_MASK] if context.is_weighted else 1.0
        left_count = left_sums[sum_index]
        right_count = total_sums[sum_index] - left_count
        left_sums[sum_index] = left_count + row_weight
        left_weight += row_weight
        right_weight = total_weight - left_weight
        if is_gini:
            left_squares += row_weight * (left_count + left_count + row_weight)
            right_squares -= row_weight * (right_count + right_count - row_weight)
            # Both sides are multiplied by the two weights, which avoids the divisions.
            scaled_purity = left_squares * right_weight + right_squares * left_weight
            may_reach = scaled_purity + drift >= (node["purity"] + min_score) * left_weight * right_weight
        else:
            left_change = compute_n_log_n(left_count + row_weight, table) - compute_n_log_n(left_count, table)
            right_change = compute_n_log_n(right_count - row_weight, table)
            right_change -= compute_n_log_n(right_count, table)
            entropy_terms += left_change + right_change
            gain = entropy_terms - compute_n_log_n(left_weight, table) - compute_n_log_n(right_weight, table)
            min_gain = min_score
            if context.criterion == GAIN_RATIO:
                min_gain *= compute_split_information(left_weight, right_weight, table)
            may_reach = gain - node["purity"] + drift >= min_gain
        is_boundary = entry >> RANK_SHIFT != entries[np.uint64(position)] >> RANK_SHIFT
        if may_reach & is_boundary:
            return position
    return _END_OF_SWEEP
