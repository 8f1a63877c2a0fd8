"""What every search knows about a node, and how it scores a split from a few sums."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dtree.jit import inline_jitable, kernel
from dtree.tree.splitter.binning import ROW_MASK
from dtree.tree.splitter.criteria import (
    ABSOLUTE_ERROR,
    GAIN_RATIO,
    GINI,
    SQUARED_ERROR,
    TIE_TOLERANCE,
    compute_n_log_n,
    compute_purities,
    compute_split_information,
    is_regression,
)

# One step of splitting a batch of nodes, with its other arguments and its buffers already bound.
type Stage = Callable[[np.ndarray], Any]


class SearchContext(NamedTuple):
    """What the searches share. Rows are numbered in order of target, and stay in that order in each node.

    Kernels take it as a plain tuple, which numba unboxes in a third of the time.
    """

    criterion: int
    is_weighted: bool
    min_samples_leaf: int
    min_leaf_weight: float
    scores_every_feature: bool  # otherwise a feature is recorded only if it beats those before it
    n_log_n_table: np.ndarray
    # These have an entry for each row. Threads share them, each working on the rows of its own nodes.
    rows: np.ndarray
    weights: np.ndarray
    sum_indices: np.ndarray  # the sum that the row's weight is added to
    first_sum_terms: np.ndarray  # what the row adds to sum 0: its weighted target, or its weight in class 0
    node_sums: np.ndarray  # each node's sums, stored at the start of its range


NODE_SUMMARY = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("n_sums", np.int64),  # 0 if the node is not to be split
        ("weight", np.float64),
        ("purity", np.float64),
        ("max_score", np.float64),  # of a split into pure children: a search that reaches it can stop
        ("tolerance", np.float64),  # scores this close are a tie
        ("score_scale", np.float64),  # undoes the scaling of a regression's targets
    ]
)


class NodeBatch(NamedTuple):
    """Some nodes of one level, and the best split that the searches have found for each feature."""

    summaries: np.ndarray
    scores: np.ndarray  # (nodes, features); -inf where nothing is recorded
    split_points: np.ndarray  # (nodes, features); see encode_split_point


@inline_jitable
def encode_split_point(first_right: int, missing_goes_left: bool) -> int:
    """`first_right` is the lowest code that goes right, or the first such position in the node's list."""
    return 2 * first_right + (1 if missing_goes_left else 0)


@inline_jitable
def decode_split_point(split_point: int) -> tuple[int, bool]:
    return split_point >> 1, split_point & 1 == 1


@kernel
def summarize_nodes(
    context_fields: tuple,
    targets: np.ndarray,
    min_samples_split: int,
    summaries: np.ndarray,
    scores: np.ndarray,
    nodes: np.ndarray,
) -> bool:
    """Fill in each node's summary and sums, and clear its scores. Returns whether any node may be split."""
    context = SearchContext(*context_fields)
    has_splittable_node = False
    for index in range(len(nodes)):
        node = summaries[index]
        node["start"] = nodes[index]["start"]
        node["end"] = nodes[index]["end"]
        node["n_sums"] = 0
        rows = context.rows[node["start"] : node["end"]]
        half_range = targets[rows[-1]] / 2 - targets[rows[0]] / 2
        if len(rows) < min_samples_split or half_range == 0:
            continue
        has_splittable_node = True
        for feature in range(scores.shape[1]):
            scores[index, feature] = -np.inf

        if is_regression(context.criterion):
            sum_of_squares = _sum_targets(context, node, targets, half_range)
        else:
            sum_of_squares = _sum_classes(context, node, targets)
        node["tolerance"] = TIE_TOLERANCE * sum_of_squares
        if context.scores_every_feature or context.criterion == GAIN_RATIO:
            node["max_score"] = np.inf
        elif context.criterion in (GINI, SQUARED_ERROR):
            node["max_score"] = sum_of_squares - node["purity"]
        else:
            node["max_score"] = -node["purity"]
    return has_splittable_node


@inline_jitable
def _sum_targets(context: SearchContext, node: Any, targets: np.ndarray, half_range: float) -> float:
    """Sum the node's targets, scaled to its own range. Returns their weighted sum of squares."""
    rows = context.rows[node["start"] : node["end"]]
    # Centring on the node's median keeps a small signal on top of a huge offset. Halving avoids overflow.
    half_median = targets[rows[len(rows) >> 1]] / 2
    weight = target_sum = sum_of_squares = 0.0
    for position in range(len(rows)):
        row = rows[position] & ROW_MASK
        deviation = (targets[row] / 2 - half_median) / half_range
        row_weight = context.weights[row] if context.is_weighted else 1.0
        weighted_deviation = row_weight * deviation
        context.sum_indices[row] = 1
        context.first_sum_terms[row] = weighted_deviation
        target_sum += weighted_deviation
        sum_of_squares += weighted_deviation * deviation
        weight += row_weight
    context.node_sums[node["start"]] = target_sum
    context.node_sums[node["start"] + 1] = weight
    node["n_sums"] = 2
    node["weight"] = weight
    node["purity"] = target_sum * target_sum / weight
    target_range = 2 * half_range
    node["score_scale"] = target_range if context.criterion == ABSOLUTE_ERROR else target_range * target_range
    return sum_of_squares


@inline_jitable
def _sum_classes(context: SearchContext, node: Any, targets: np.ndarray) -> float:
    """Sum the weight of each class that the node holds. Returns the node's weight."""
    rows = context.rows[node["start"] : node["end"]]
    class_weights = context.node_sums[node["start"] : node["end"]]
    # Only the classes present get a sum, and deep nodes have few.
    sum_index = 0
    label = targets[rows[0]]
    class_weight = 0.0
    for position in range(len(rows)):
        row = rows[position] & ROW_MASK
        if targets[row] != label:
            sum_index += 1
            label = targets[row]
            class_weight = 0.0
        row_weight = context.weights[row] if context.is_weighted else 1.0
        class_weight += row_weight
        class_weights[sum_index] = class_weight
        context.sum_indices[row] = sum_index
        context.first_sum_terms[row] = row_weight if sum_index == 0 else 0.0
    node["n_sums"] = sum_index + 1

    is_gini = context.criterion == GINI
    weight = terms = 0.0
    for class_index in range(node["n_sums"]):
        count = class_weights[class_index]
        terms += count * count if is_gini else compute_n_log_n(count, context.n_log_n_table)
        weight += count
    node["weight"] = weight
    node["purity"] = terms / weight if is_gini else terms - compute_n_log_n(weight, context.n_log_n_table)
    node["score_scale"] = 1.0
    return weight


@inline_jitable
def score_split(
    context: SearchContext, node: Any, left_sums: np.ndarray, total_sums: np.ndarray
) -> tuple[float, bool]:
    """The score of the split with these sums on one side, and whether both sides have `min_leaf_weight`."""
    left_purity, right_purity, left_weight, right_weight = compute_purities(
        context.criterion, left_sums, total_sums, context.n_log_n_table
    )
    score = left_purity + right_purity - node["purity"]
    if context.criterion == GAIN_RATIO:
        score /= compute_split_information(left_weight, right_weight, context.n_log_n_table)
    min_weight = context.min_leaf_weight - TIE_TOLERANCE * node["weight"]
    return score, (left_weight >= min_weight) & (right_weight >= min_weight)


@inline_jitable
def get_min_leaf_size(context: SearchContext, node: Any) -> float:
    """Without sample weights, both leaf limits are limits on the number of rows."""
    return max(np.float64(context.min_samples_leaf), context.min_leaf_weight - node["tolerance"])


@inline_jitable
def sum_entries(context: SearchContext, entries: np.ndarray, sums: np.ndarray) -> None:
    """Set `sums` to those of the rows in these list entries."""
    if len(sums) > 2:
        for sum_index in range(len(sums)):
            sums[sum_index] = 0.0
        for position in range(len(entries)):
            row = entries[position] & ROW_MASK
            sums[context.sum_indices[row]] += context.weights[row]
        return
    first_sum = weight = 0.0  # two sums fit in registers, which is three times as fast
    for position in range(len(entries)):
        row = entries[position] & ROW_MASK
        first_sum += context.first_sum_terms[row]
        weight += context.weights[row] if context.is_weighted else 1.0
    sums[0] = first_sum
    sums[1] = weight if is_regression(context.criterion) else weight - first_sum
