"""The best subset of categories. Missing values count as one more category.

For squared error or two classes, sort the categories by mean target: the best subset is always a prefix of
that order (Fisher, 1958). This does not hold for more classes, for absolute error, or when the best prefix
is too small for a leaf. Then every subset is tried if there are few categories, and otherwise the best
prefix of one or more orders is used.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dtree.jit import inline_jitable, jitable, kernel
from dtree.tree.splitter.binning import MISSING_RANK, RANK_SHIFT, RIGHT_FLAG, ROW_MASK
from dtree.tree.splitter.criteria import ABSOLUTE_ERROR, is_regression
from dtree.tree.splitter.median_search import compute_subset_error
from dtree.tree.splitter.node_sums import NodeBatch, SearchContext, Stage, score_split, sum_entries

MAX_EXHAUSTIVE_CATEGORIES = 12  # which have 2,047 splits
# Under absolute error, each candidate costs a pass over the rows.
MAX_EXHAUSTIVE_CATEGORIES_FOR_MEDIANS = 10
MAX_PREFIXES_FOR_MEDIANS = 100
MAX_ORDERS = 10  # with more classes, only those of at least average weight give an order


class _Groups(NamedTuple):
    """Buffers for one node's rows, grouped by category."""

    starts: np.ndarray  # positions in the node's list
    sums: np.ndarray
    sort_keys: np.ndarray
    order: np.ndarray
    in_subset: np.ndarray  # the subset being scored
    in_best_subset: np.ndarray
    subset_sums: np.ndarray
    group_of_row: np.ndarray  # only for absolute error


def bind_category_search(
    context: SearchContext,
    lists: np.ndarray,
    features: np.ndarray,
    max_groups: int,
    max_sums: int,
    batch: NodeBatch,
) -> Stage:
    """The stage that scores each of `features` that beats those before it, and flags its right side."""
    groups = _Groups(
        starts=np.empty(max_groups + 1, np.int64),
        sums=np.empty((max_groups, max_sums)),
        sort_keys=np.empty(max_groups),
        order=np.empty(max_groups, np.int64),
        in_subset=np.empty(max_groups, bool),
        in_best_subset=np.empty(max_groups, bool),
        subset_sums=np.empty(max_sums),
        group_of_row=np.empty(len(context.rows), np.int32),
    )
    return partial(_search_categories, tuple(context), lists, features, batch.summaries, batch.scores, groups)


@kernel
def _search_categories(
    context_fields: tuple,
    lists: np.ndarray,
    features: np.ndarray,
    summaries: np.ndarray,
    scores: np.ndarray,
    groups: _Groups,
    nodes: np.ndarray,
) -> None:
    context = SearchContext(*context_fields)
    for index in range(len(nodes)):
        node = summaries[index]
        if node["n_sums"] == 0:
            continue
        best_score = -np.inf
        for feature in features:
            entries = lists[feature, node["start"] : node["end"]]
            n_groups = _group_entries(context, entries, node["n_sums"], groups)
            if n_groups == 1:
                continue
            score = _find_best_subset(context, node, entries, n_groups, groups, best_score)
            if score > best_score:
                scores[index, feature] = score
                _flag_right_side(entries, n_groups, groups.starts, groups.in_best_subset)
                best_score = -np.inf if context.scores_every_feature else score


@inline_jitable
def _group_entries(context: SearchContext, entries: np.ndarray, n_sums: int, groups: _Groups) -> int:
    """Find where each category's rows start, and sum them. Returns the number of categories."""
    n_groups = 0
    start = 0
    while start < len(entries):
        max_entry_of_rank = entries[start] | ((1 << RANK_SHIFT) - 1)
        end = start + 1
        while end < len(entries) and entries[np.uint64(end)] <= max_entry_of_rank:
            end += 1
        sum_entries(context, entries[start:end], groups.sums[n_groups, :n_sums])
        if context.criterion == ABSOLUTE_ERROR:
            for position in range(start, end):
                groups.group_of_row[entries[position] & ROW_MASK] = n_groups
        groups.starts[n_groups] = start
        n_groups += 1
        start = end
    groups.starts[n_groups] = len(entries)
    return n_groups


@inline_jitable
def _find_best_subset(
    context: SearchContext, node: Any, entries: np.ndarray, n_groups: int, groups: _Groups, best_score: float
) -> float:
    """The best score, if it beats `best_score`. Its subset is then in `groups.in_best_subset`."""
    total_sums = context.node_sums[node["start"] : node["start"] + node["n_sums"]]
    n_sums = len(total_sums)
    uses_medians = context.criterion == ABSOLUTE_ERROR
    max_exhaustive = MAX_EXHAUSTIVE_CATEGORIES_FOR_MEDIANS if uses_medians else MAX_EXHAUSTIVE_CATEGORIES
    can_search_exhaustively = n_groups <= max_exhaustive
    needs_exhaustive_search = n_sums > 2 or uses_medians

    # The flags are np.bool_, since numba would compile _score_subsets once for each literal.
    if not (needs_exhaustive_search and can_search_exhaustively):
        order_count = 0
        for sum_index in range(n_sums if n_sums > 2 else 1):
            is_common_class = n_sums <= MAX_ORDERS or total_sums[sum_index] * n_sums >= 0.999 * node["weight"]
            if is_common_class and order_count < MAX_ORDERS:
                order_count += 1
                _sort_groups(context, entries, n_groups, n_sums, sum_index, groups)
                best_score, needs_exhaustive_search = _score_subsets(
                    context, node, n_groups, groups, best_score, np.bool_(False)
                )
    if needs_exhaustive_search and can_search_exhaustively:
        best_score, _ = _score_subsets(context, node, n_groups, groups, best_score, np.bool_(True))
    return best_score


@inline_jitable
def _sort_groups(
    context: SearchContext, entries: np.ndarray, n_groups: int, n_sums: int, key_index: int, groups: _Groups
) -> None:
    """Order the groups by their fraction of class `key_index`, or by their mean or median target."""
    keys = groups.sort_keys
    order = groups.order
    first_weight_index = 1 if is_regression(context.criterion) else 0
    for group in range(n_groups):
        order[group] = group
        if context.criterion == ABSOLUTE_ERROR:
            middle_row = entries[(groups.starts[group] + groups.starts[group + 1]) >> 1] & ROW_MASK
            keys[group] = context.first_sum_terms[middle_row] / context.weights[middle_row]
        else:
            weight = 0.0
            for sum_index in range(first_weight_index, n_sums):
                weight += groups.sums[group, sum_index]
            keys[group] = groups.sums[group, key_index] / weight

    stride = n_groups  # Shellsort, since NumPy's sorts allocate
    while stride > 1:
        stride = 1 if stride < 8 else (stride * 3 // 8) | 1
        for last in range(stride, n_groups):
            group = order[last]
            position = last
            while position >= stride and keys[order[position - stride]] > keys[group]:
                order[position] = order[position - stride]
                position -= stride
            order[position] = group


@jitable
def _score_subsets(
    context: SearchContext,
    node: Any,
    n_groups: int,
    groups: _Groups,
    best_score: float,
    is_exhaustive: np.bool_,
) -> tuple[float, bool]:
    """Score every subset, or each prefix of `groups.order`. Each differs from the last by one group.

    Returns the best score so far, and whether a subset that breaks a leaf limit would beat it.
    """
    total_sums = context.node_sums[node["start"] : node["start"] + node["n_sums"]]
    subset_sums = groups.subset_sums
    in_subset = groups.in_subset
    for sum_index in range(len(total_sums)):
        subset_sums[sum_index] = 0.0
    for group in range(n_groups):
        in_subset[group] = False
    uses_medians = context.criterion == ABSOLUTE_ERROR
    node_error = (
        compute_subset_error(context, node, groups.group_of_row, in_subset, 0.0) if uses_medians else 0.0
    )
    stride = 1 + n_groups // MAX_PREFIXES_FOR_MEDIANS if uses_medians else 1

    n_rows = groups.starts[n_groups]
    subset_size = 0
    best_step = 0
    best_invalid_score = -np.inf
    for step in range(1, 1 << (n_groups - 1) if is_exhaustive else n_groups):
        if is_exhaustive:  # in Gray code order: toggle the group at the step's lowest set bit
            group = 0
            while not (step >> group) & 1:
                group += 1
        else:
            group = groups.order[step - 1]
        in_subset[group] = not in_subset[group]
        sign = 1 if in_subset[group] else -1
        subset_size += sign * (groups.starts[group + 1] - groups.starts[group])
        for sum_index in range(len(total_sums)):
            subset_sums[sum_index] += sign * groups.sums[group, sum_index]
        if stride > 1 and step % stride != 0:
            continue

        score, has_min_weight = score_split(context, node, subset_sums, total_sums)
        if uses_medians:
            split_error = compute_subset_error(context, node, groups.group_of_row, in_subset, subset_sums[1])
            score = node_error - split_error
        has_min_samples = min(subset_size, n_rows - subset_size) >= context.min_samples_leaf
        if not (has_min_weight and has_min_samples):
            best_invalid_score = max(best_invalid_score, score)
        elif score > best_score + node["tolerance"]:
            best_score = score
            best_step = step

    if best_step > 0:
        gray_code = best_step ^ (best_step >> 1)
        for position in range(n_groups):
            if is_exhaustive:
                groups.in_best_subset[position] = (gray_code >> position) & 1 == 1
            else:
                groups.in_best_subset[groups.order[position]] = position < best_step
    return best_score, best_invalid_score > best_score


@inline_jitable
def _flag_right_side(entries: np.ndarray, n_groups: int, starts: np.ndarray, in_subset: np.ndarray) -> None:
    """Missing values go left, unless they are alone on their side. Without any, the larger side goes left."""
    last_group = n_groups - 1  # that of the missing values, if there are any
    last_side_size = 0
    for group in range(n_groups):
        if in_subset[group] == in_subset[last_group]:
            last_side_size += starts[group + 1] - starts[group]
    if entries[-1] >> RANK_SHIFT == MISSING_RANK:
        last_side_goes_right = last_side_size == len(entries) - starts[last_group]
    else:
        last_side_goes_right = 2 * last_side_size <= len(entries)
    for group in range(n_groups):
        is_on_last_side = in_subset[group] == in_subset[last_group]
        flag = RIGHT_FLAG if is_on_last_side == last_side_goes_right else 0
        group_entries = entries[starts[group] : starts[group + 1]]
        for position in range(len(group_entries)):
            group_entries[position] = (group_entries[position] & ~RIGHT_FLAG) | flag
