"""The best threshold of a coded column: count the node's rows by code, then sweep the counts.

A missing value has its column's highest code. As in sorted_search.py, the first sweep leaves missing values
on the right, and so ends with "is it missing?". A second starts with them on the left.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from dtree.jit import inline_jitable, kernel, prefetch
from dtree.tree.splitter.binning import ROW_MASK, CodedColumns
from dtree.tree.splitter.criteria import SQUARED_ERROR
from dtree.tree.splitter.node_sums import (
    NodeBatch,
    SearchContext,
    Stage,
    encode_split_point,
    score_split,
)

_MAX_HISTOGRAM_SIZE = 200_000  # the histograms of a block of columns should fit the L2 cache
_MAX_SIZE_PER_SUM = 2_048  # and one class's part of them the L1 cache
_MIN_ROWS_PER_CODE = 8  # a smaller node records which codes it holds, so that the sweep skips the others
_PREFETCH_DISTANCE = 8  # rows
_WORD_BITS = 64
_ONE = np.uint64(1)
_ALL_BITS = np.uint64(2**64 - 1)


def bind_histogram_search(
    context: SearchContext, coded: CodedColumns, columns: slice, max_sums: int, batch: NodeBatch
) -> Stage:
    """The stage that records the score and split point of each of `columns` that beats those before it."""
    n_sums = max_sums + 1 if context.is_weighted else max_sums  # the extra sum counts rows
    size_per_sum = min(_MAX_HISTOGRAM_SIZE // n_sums, _MAX_SIZE_PER_SUM)
    block_width = max(1, min(size_per_sum // coded.n_codes, columns.stop - columns.start))
    # An odd row length keeps the columns from competing for the same cache sets.
    histograms = np.zeros((n_sums, block_width, coded.n_codes | 1))
    code_bitsets = np.empty((block_width, math.ceil(coded.n_codes / _WORD_BITS)), np.uint64)
    return partial(
        _search_histograms,
        tuple(context),
        coded.codes,
        coded.features,
        coded.max_codes,
        coded.missing_codes,
        columns.start,
        columns.stop,
        *batch,
        histograms,
        code_bitsets,
        np.empty(n_sums),
    )


@kernel
def _search_histograms(
    context_fields: tuple,
    codes: np.ndarray,
    features: np.ndarray,
    max_codes: np.ndarray,
    missing_codes: np.ndarray,
    first_column: int,
    last_column: int,
    summaries: np.ndarray,
    scores: np.ndarray,
    split_points: np.ndarray,
    histograms: np.ndarray,  # (sums, columns of a block, codes); all zero between sweeps
    code_bitsets: np.ndarray,  # (columns of a block, words): a bit for each code to visit
    sums_buffer: np.ndarray,
    nodes: np.ndarray,
) -> None:
    context = SearchContext(*context_fields)
    for index in range(len(nodes)):
        node = summaries[index]
        if node["n_sums"] == 0:
            continue
        left_sums = sums_buffer[: node["n_sums"] + 1 if context.is_weighted else node["n_sums"]]
        # The smaller the node, the sooner a perfect split may end the search.
        block_width = min(len(code_bitsets), node["end"] - node["start"])
        best_score = -np.inf
        for block_start in range(first_column, last_column, block_width):
            if best_score + node["tolerance"] >= node["max_score"]:
                break
            block_end = min(block_start + block_width, last_column)
            _fill_histograms(
                context, node, codes, max_codes, block_start, block_end, histograms, code_bitsets
            )
            for column in range(block_start, block_end):
                offset = column - block_start
                score, split_point = _sweep_histogram(
                    context,
                    node,
                    histograms,
                    np.uint64(offset),
                    code_bitsets[offset],
                    missing_codes[column],
                    left_sums,
                    best_score,
                )
                if score > best_score:
                    scores[index, features[column]] = score
                    split_points[index, features[column]] = split_point
                    best_score = -np.inf if context.scores_every_feature else score


@inline_jitable
def _fill_histograms(
    context: SearchContext,
    node: Any,
    codes: np.ndarray,
    max_codes: np.ndarray,
    block_start: int,
    block_end: int,
    histograms: np.ndarray,
    code_bitsets: np.ndarray,
) -> None:
    rows = context.rows[node["start"] : node["end"]]
    block_width = block_end - block_start
    is_small_node = len(rows) < _MIN_ROWS_PER_CODE * histograms.shape[2]
    for offset in range(block_width):
        for word in range(code_bitsets.shape[1]):
            bit_count = min(max_codes[block_start + offset] + 1 - _WORD_BITS * word, _WORD_BITS)
            if is_small_node or bit_count <= 0:
                code_bitsets[offset, word] = 0
            else:
                code_bitsets[offset, word] = _ALL_BITS >> np.uint64(_WORD_BITS - bit_count)

    has_target_sum = context.criterion == SQUARED_ERROR
    row_count_index = np.uint64(node["n_sums"])
    for position in range(len(rows)):
        upcoming_row = rows[min(position + _PREFETCH_DISTANCE, len(rows) - 1)]
        prefetch(codes, upcoming_row * codes.shape[1] + block_start)
        row = rows[position] & ROW_MASK
        row_codes = codes[row, block_start:block_end]
        weight_histograms = histograms[context.sum_indices[row]]
        weight = context.weights[row]
        weighted_target = context.first_sum_terms[row] if has_target_sum else 0.0
        for offset in range(block_width):
            code = row_codes[offset]
            weight_histograms[offset, code] += weight
            if has_target_sum:
                histograms[0, offset, code] += weighted_target
            if context.is_weighted:
                histograms[row_count_index, offset, code] += 1.0
            if is_small_node:
                code_bitsets[offset, code >> 6] |= _ONE << np.uint64(code & 63)


@inline_jitable
def _sweep_histogram(
    context: SearchContext,
    node: Any,
    histograms: np.ndarray,
    offset: np.uint64,
    code_bitset: np.ndarray,
    missing_code: int,
    left_sums: np.ndarray,
    best_score: float,
) -> tuple[float, int]:
    """One column's best score and split point, or `best_score` if it has no better. Clears its histogram."""
    total_sums = context.node_sums[node["start"] : node["start"] + node["n_sums"]]
    n_rows = node["end"] - node["start"]
    tolerance = node["tolerance"]
    last_sum_counts_rows = context.is_weighted or context.criterion == SQUARED_ERROR
    best_split_point = 0
    sweep_count = 2 if missing_code > 0 else 1
    for sweep in range(sweep_count):
        missing_goes_left = sweep == 1
        is_last_sweep = sweep == sweep_count - 1
        n_left = 0.0
        for sum_index in range(len(left_sums)):
            left_sums[sum_index] = 0.0
            if missing_goes_left:
                left_sums[sum_index] = histograms[sum_index, offset, missing_code]
                histograms[sum_index, offset, missing_code] = 0.0
                n_left += left_sums[sum_index]

        for word in range(len(code_bitset)):
            bits = code_bitset[word]
            while bits:
                code = np.uint64(_WORD_BITS * word) + _count_trailing_zeros(bits)
                bits &= bits - _ONE
                for sum_index in range(len(left_sums)):
                    count = histograms[sum_index, offset, code]
                    histograms[sum_index, offset, code] = 0.0 if is_last_sweep else count
                    left_sums[sum_index] += count
                    n_left += count
                if last_sum_counts_rows:
                    n_left = left_sums[len(left_sums) - 1]
                if n_rows - n_left < context.min_samples_leaf:
                    continue
                score, has_min_weight = score_split(context, node, left_sums, total_sums)
                if (score > best_score + tolerance) & has_min_weight & (n_left >= context.min_samples_leaf):
                    best_score = score
                    best_split_point = encode_split_point(int(np.int64(code)) + 1, missing_goes_left)
    return best_score, best_split_point


@inline_jitable
def _count_trailing_zeros(bits: np.uint64) -> np.uint64:
    """The index of the lowest set bit, read from the exponent of that bit as a float64."""
    lowest_bit = bits ^ (bits & (bits - _ONE))
    return np.uint64((np.float64(lowest_bit).view(np.int64) >> 52) - 1023)
