"""Choose each node's split from the scores of its features, and partition its rows by that split."""

from typing import Any

import numpy as np

from dtree.jit import inline_jitable, kernel
from dtree.tree.splitter.binning import (
    CATEGORICAL,
    MAX_CODES,
    MISSING_RANK,
    RANK_SHIFT,
    RIGHT_FLAG,
    ROW_MASK,
)
from dtree.tree.splitter.builder import NO_THRESHOLD
from dtree.tree.splitter.criteria import GAIN_RATIO, compute_split_information
from dtree.tree.splitter.node_sums import SearchContext, decode_split_point
from dtree.tree.structure import MISSING_LEFT, MISSING_RIGHT, MISSING_UNSEEN, UNDEFINED


@kernel
def choose_splits(
    context_fields: tuple,
    total_weight: float,
    min_impurity_decrease: float,
    column_index: np.ndarray,
    lists: np.ndarray,
    codes: np.ndarray | None,
    missing_codes: np.ndarray,
    summaries: np.ndarray,
    scores: np.ndarray,
    split_points: np.ndarray,
    goes_right: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Split each node on the first feature with the best score, and set `goes_right` for its rows."""
    context = SearchContext(*context_fields)
    for index in range(len(nodes)):
        node = nodes[index]
        summary = summaries[index]
        if summary["n_sums"] == 0:
            continue
        tolerance = summary["tolerance"]
        best_score = -np.inf
        best_feature = UNDEFINED
        for feature in range(scores.shape[1]):
            if scores[index, feature] > best_score + tolerance:
                best_score = scores[index, feature]
                best_feature = feature
        if best_feature == UNDEFINED:
            continue

        rows = context.rows[summary["start"] : summary["end"]]
        column = column_index[best_feature]
        split_point = split_points[index, best_feature]
        if column < 0:
            entries = lists[best_feature, node["start"] : node["end"]]
            _route_by_list(node, entries, column == CATEGORICAL, split_point, goes_right)
        elif codes is not None:
            _route_by_code(node, rows, codes[:, column], missing_codes[column], split_point, goes_right)

        if context.criterion == GAIN_RATIO:  # the limits apply to the gain itself
            right_weight = 0.0
            for position in range(len(rows)):
                right_weight += context.weights[rows[position]] if goes_right[rows[position]] else 0.0
            left_weight = summary["weight"] - right_weight
            best_score *= compute_split_information(right_weight, left_weight, context.n_log_n_table)
        scale = summary["score_scale"] / total_weight
        if min_impurity_decrease > 0 and (best_score + tolerance) * scale < min_impurity_decrease:
            continue
        impurity_decrease = best_score * scale if best_score > tolerance else 0.0
        node["feature"] = best_feature
        if impurity_decrease < node["priority"]:
            node["priority"] = impurity_decrease


@inline_jitable
def _route_by_list(
    node: Any, entries: np.ndarray, is_categorical: bool, split_point: int, goes_right: np.ndarray
) -> None:
    first_right, missing_goes_left = decode_split_point(split_point)
    max_right_rank = MISSING_RANK - 1 if missing_goes_left else MISSING_RANK
    n_right = 0
    for position in range(len(entries)):
        entry = entries[position]
        if is_categorical:
            is_right = entry & RIGHT_FLAG != 0
        else:
            is_right = (position >= first_right) & (entry >> RANK_SHIFT <= max_right_rank)
        goes_right[entry & ROW_MASK] = is_right
        n_right += 1 if is_right else 0
    node["middle"] = node["end"] - n_right

    if entries[-1] >> RANK_SHIFT != MISSING_RANK:
        node["missing_direction"] = MISSING_UNSEEN
    else:
        node["missing_direction"] = MISSING_RIGHT if goes_right[entries[-1] & ROW_MASK] else MISSING_LEFT
    if is_categorical or entries[first_right] >> RANK_SHIFT == MISSING_RANK:
        node["last_left"] = 0
        node["first_right"] = NO_THRESHOLD
    else:
        node["last_left"] = entries[first_right - 1] & ROW_MASK
        node["first_right"] = entries[first_right] & ROW_MASK


@inline_jitable
def _route_by_code(
    node: Any,
    rows: np.ndarray,
    codes: np.ndarray,
    missing_code: int,
    split_point: int,
    goes_right: np.ndarray,
) -> None:
    split_code, missing_goes_left = decode_split_point(split_point)
    max_right_code = missing_code - 1 if missing_goes_left else MAX_CODES - 1
    # The threshold lies between the two nearest codes that occur in this node.
    last_left = 0
    first_right = MAX_CODES
    n_right = 0
    has_missing = False
    for position in range(len(rows)):
        row = rows[position] & ROW_MASK
        code = int(np.int64(codes[row]))
        is_right = (code >= split_code) & (code <= max_right_code)
        goes_right[row] = is_right
        last_left = code if (code < split_code) & (code > last_left) else last_left
        first_right = code if (code >= split_code) & (code < first_right) else first_right
        n_right += 1 if is_right else 0
        has_missing |= code == missing_code
    node["middle"] = node["end"] - n_right
    node["last_left"] = last_left
    node["first_right"] = NO_THRESHOLD if first_right == missing_code else first_right
    if has_missing:
        node["missing_direction"] = MISSING_LEFT if missing_goes_left else MISSING_RIGHT
    else:
        node["missing_direction"] = MISSING_UNSEEN


@kernel
def partition_lists(
    lists: np.ndarray, list_indices: np.ndarray, goes_right: np.ndarray, buffer: np.ndarray, nodes: np.ndarray
) -> None:
    """Partition each split node's range in each of lists[list_indices]."""
    for index in range(len(nodes)):
        node = nodes[index]
        if node["feature"] == UNDEFINED:
            continue
        is_prefix_split = node["first_right"] != NO_THRESHOLD and node["missing_direction"] != MISSING_LEFT
        for list_index in list_indices:
            if list_index == node["feature"] and is_prefix_split:
                continue  # this list is partitioned already
            partition_entries(lists[list_index, node["start"] : node["end"]], goes_right, buffer)


@inline_jitable
def partition_entries(entries: np.ndarray, goes_right: np.ndarray, buffer: np.ndarray) -> int:
    """Move the entries that go left to the front, keeping both sides in order. Returns their count."""
    n_left = n_right = np.uint64(0)
    for position in range(len(entries)):
        entry = entries[position]
        # Writing to both sides and advancing only one avoids an unpredictable branch.
        entries[n_left] = entry
        buffer[n_right] = entry
        right_step = np.uint64(goes_right[entry & ROW_MASK])
        n_right += right_step
        n_left += np.uint64(1) - right_step
    for offset in range(n_right):
        entries[n_left + np.uint64(offset)] = buffer[offset]
    return int(np.int64(n_left))


def sample_features(scores: np.ndarray, max_features: int, seed: int, nodes: np.ndarray) -> None:
    """Clear the scores of all but `max_features` random features of each node.

    As in scikit-learn, constant features count, and sampling goes on until one feature can split the node.
    """
    scores = scores[: len(nodes)]
    # Hashed from the node's range, so that the sample does not depend on how threads share the nodes.
    node_ranges = nodes["start"].astype(np.uint64) << 32 | nodes["end"].astype(np.uint64)
    node_seeds = _hash_integers(node_ranges + _hash_integers(np.array([seed], np.uint64)))
    sort_keys = _hash_integers(node_seeds[:, None] + np.arange(scores.shape[1], dtype=np.uint64))
    last_sampled_key = np.partition(sort_keys, max_features - 1)[:, max_features - 1]
    first_valid_key = sort_keys.min(axis=1, where=scores > -np.inf, initial=2**64 - 1)
    scores[sort_keys > np.maximum(last_sampled_key, first_valid_key)[:, None]] = -np.inf


def _hash_integers(integers: np.ndarray) -> np.ndarray:
    """Three rounds of an xorshift and a step of Knuth's 64-bit linear congruential generator."""
    for _ in range(3):
        integers = (integers ^ integers >> 29) * 6364136223846793005 + 1
    return integers
