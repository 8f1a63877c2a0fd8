"""A faster histogram search for many columns with few codes, such as the pixels of the 8×8 digits.

It handles a block of 64 columns at once. Every step is a plain loop over the block, which the compiler
turns into vector instructions. It finds the same splits as histogram_search.py.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dtree.jit import inline_jitable, kernel, prefetch
from dtree.tree.splitter.binning import CodedColumns
from dtree.tree.splitter.criteria import GINI
from dtree.tree.splitter.node_sums import (
    NodeBatch,
    SearchContext,
    Stage,
    encode_split_point,
    get_min_leaf_size,
)

BLOCK_WIDTH = 64
MAX_BLOCK_CODES = 17  # the cost of a row grows with the number of codes
_ROWS_PER_STEP = 4
_MAX_ROWS_PER_PASS = 252  # rows are first counted in bytes
_MAX_FLOAT32_ROWS = 2**12  # float32 holds the square of any count up to this exactly
_PREFETCH_DISTANCE = 12  # rows


class _Buffers(NamedTuple):
    """Most have a cell for each candidate split, in rows of BLOCK_WIDTH columns."""

    thresholds: np.ndarray  # the highest code that the candidate sends left
    byte_counts: np.ndarray
    class_counts: np.ndarray  # the rows of one class that go left
    left_counts: np.ndarray  # the rows of all classes that go left
    left_squares: np.ndarray
    right_squares: np.ndarray
    purities: np.ndarray  # of both sides together
    lookup_table: np.ndarray  # has a cell for each count
    best_purities: np.ndarray  # has a cell for each column
    best_codes: np.ndarray  # likewise
    padding_row: np.ndarray  # codes that never go left


def pad_to_blocks(codes: np.ndarray) -> np.ndarray:
    """`codes` with constant columns appended, up to a multiple of BLOCK_WIDTH."""
    padding = -codes.shape[1] % BLOCK_WIDTH
    return np.pad(codes, ((0, 0), (0, padding))) if padding else codes


def count_blocks(coded: CodedColumns) -> int:
    return math.ceil(len(coded.features) / BLOCK_WIDTH)


def bind_block_search(
    context: SearchContext, coded: CodedColumns, padded_codes: np.ndarray, blocks: slice, batch: NodeBatch
) -> Stage:
    """The stage that records the best score and split point of each column in `blocks`."""
    n_rows = len(padded_codes)
    n_cells = BLOCK_WIDTH * (coded.n_codes - 1)
    count_dtype = np.float32 if n_rows <= _MAX_FLOAT32_ROWS else np.float64
    left_counts, left_squares, right_squares = np.empty((3, n_cells), count_dtype)
    buffers = _Buffers(
        thresholds=np.empty(n_cells, np.uint8),
        byte_counts=np.zeros(n_cells, np.uint8),
        class_counts=np.zeros(n_cells, np.int32),
        left_counts=left_counts,
        left_squares=left_squares,
        right_squares=right_squares,
        purities=np.empty(n_cells),
        lookup_table=np.empty(n_rows + 1),
        best_purities=np.empty(BLOCK_WIDTH),
        best_codes=np.empty(BLOCK_WIDTH),
        padding_row=np.full(BLOCK_WIDTH, 255, np.uint8),
    )
    return partial(
        _search_blocks,
        tuple(context),
        padded_codes,
        coded.features,
        blocks.start,
        blocks.stop,
        *batch,
        tuple(buffers),
    )


@kernel
def _search_blocks(
    context_fields: tuple,
    codes: np.ndarray,
    features: np.ndarray,
    first_block: int,
    last_block: int,
    summaries: np.ndarray,
    scores: np.ndarray,
    split_points: np.ndarray,
    buffer_fields: tuple,
    nodes: np.ndarray,
) -> None:
    context = SearchContext(*context_fields)
    buffers = _Buffers(*buffer_fields)
    for index in range(len(nodes)):
        node = summaries[index]
        if node["n_sums"] == 0:
            continue
        best_score = -np.inf
        for block in range(first_block, last_block):
            if best_score + node["tolerance"] >= node["max_score"]:
                break
            first_column = block * BLOCK_WIDTH
            n_cells = _list_candidates(context, node, codes, first_column, buffers.thresholds)
            _compute_purities(context, node, codes, first_column, n_cells, buffers)
            _select_best_codes(context, node, n_cells, buffers)
            for offset in range(min(BLOCK_WIDTH, len(features) - first_column)):
                feature = features[first_column + offset]
                score = buffers.best_purities[offset] - node["purity"]
                scores[index, feature] = score
                split_points[index, feature] = encode_split_point(int(buffers.best_codes[offset]) + 1, False)
                best_score = score if score > best_score else best_score


@inline_jitable
def _list_candidates(
    context: SearchContext, node: Any, codes: np.ndarray, first_column: int, thresholds: np.ndarray
) -> int:
    """Fill `thresholds` with every code or, if fewer, the node's own rows. Returns the cell count."""
    rows = context.rows[node["start"] : node["end"]]
    code_count = len(thresholds) // BLOCK_WIDTH
    if len(rows) < code_count:
        for position in range(len(rows)):
            row_codes = codes[rows[position], first_column:]
            for column in range(BLOCK_WIDTH):
                thresholds[np.uint64(position * BLOCK_WIDTH + column)] = row_codes[column]
        return len(rows) * BLOCK_WIDTH
    for code in range(code_count):
        for column in range(BLOCK_WIDTH):
            thresholds[np.uint64(code * BLOCK_WIDTH + column)] = code
    return len(thresholds)


@inline_jitable
def _compute_purities(
    context: SearchContext, node: Any, codes: np.ndarray, first_column: int, n_cells: int, buffers: _Buffers
) -> None:
    """Fill `left_counts` and `purities` for one block."""
    rows = context.rows[node["start"] : node["end"]]
    class_sizes = context.node_sums[node["start"] : node["start"] + node["n_sums"]]
    table = context.n_log_n_table
    left_counts = buffers.left_counts
    left_squares = buffers.left_squares
    right_squares = buffers.right_squares
    class_counts = buffers.class_counts
    purities = buffers.purities
    to_count = left_counts.dtype.type
    for cell in range(n_cells):
        left_counts[cell] = left_squares[cell] = right_squares[cell] = 0
    for cell in range(n_cells):
        purities[cell] = 0.0

    class_start = 0
    for class_index in range(len(class_sizes)):
        class_size = int(class_sizes[class_index])
        _count_left_rows(rows, class_start, class_start + class_size, codes, first_column, n_cells, buffers)
        class_start += class_size
        if context.criterion == GINI:
            for cell in range(n_cells):
                left_count = to_count(class_counts[cell])
                right_count = to_count(class_size) - left_count
                left_counts[cell] += left_count
                left_squares[cell] += left_count * left_count
                right_squares[cell] += right_count * right_count
        else:
            for cell in range(n_cells):
                left_counts[cell] += to_count(class_counts[cell])
            if class_size > 1:  # the terms of a single row are zero
                _add_entropy_terms(table, class_size, class_counts, 1.0, n_cells, buffers)

    if context.criterion == GINI:
        for cell in range(n_cells):
            n_left = np.float64(left_counts[cell])
            n_right = node["weight"] - n_left
            denominator = n_left * n_right if n_left * n_right > 0 else 1.0
            purities[cell] = (left_squares[cell] * n_right + right_squares[cell] * n_left) / denominator
    else:
        for cell in range(n_cells):
            class_counts[cell] = left_counts[cell]
        _add_entropy_terms(table, len(rows), class_counts, -1.0, n_cells, buffers)


@inline_jitable
def _count_left_rows(
    rows: np.ndarray,
    start: int,
    end: int,
    codes: np.ndarray,
    first_column: int,
    n_cells: int,
    buffers: _Buffers,
) -> None:
    """Set `class_counts` to the number of rows[start:end] that each candidate sends left."""
    byte_counts = buffers.byte_counts
    class_counts = buffers.class_counts
    padding = buffers.padding_row
    for pass_start in range(start, end, _MAX_ROWS_PER_PASS):
        pass_end = min(pass_start + _MAX_ROWS_PER_PASS, end)
        for position in range(pass_start, pass_end, _ROWS_PER_STEP):
            for upcoming in range(
                position + _PREFETCH_DISTANCE, position + _PREFETCH_DISTANCE + _ROWS_PER_STEP
            ):
                offset = rows[np.uint64(min(upcoming, len(rows) - 1))] * codes.shape[1] + first_column
                prefetch(codes, offset)
                prefetch(codes, offset + BLOCK_WIDTH - 1)
            first = codes[rows[position], first_column:]
            second = codes[rows[position + 1], first_column:] if position + 1 < pass_end else padding
            third = codes[rows[position + 2], first_column:] if position + 2 < pass_end else padding
            fourth = codes[rows[position + 3], first_column:] if position + 3 < pass_end else padding
            for candidate in range(n_cells // BLOCK_WIDTH):
                for column in range(BLOCK_WIDTH):
                    index = np.uint64(candidate * BLOCK_WIDTH + column)
                    code = buffers.thresholds[index]
                    # Comparisons are added as integers, since that is what vectorizes.
                    byte_counts[index] += (
                        np.uint8(first[column] <= code)
                        + np.uint8(second[column] <= code)
                        + np.uint8(third[column] <= code)
                        + np.uint8(fourth[column] <= code)
                    )
        for cell in range(n_cells):
            class_counts[cell] = (class_counts[cell] if pass_start > start else 0) + np.int32(
                byte_counts[cell]
            )
        for cell in range(n_cells):
            byte_counts[cell] = 0


@inline_jitable
def _add_entropy_terms(
    n_log_n_table: np.ndarray, total: int, counts: np.ndarray, sign: float, n_cells: int, buffers: _Buffers
) -> None:
    """Add sign × (c log c + (total − c) log (total − c)) to `purities`, for each count c."""
    lookup_table = buffers.lookup_table
    for count in range(total + 1):
        lookup_table[count] = sign * (n_log_n_table[count] + n_log_n_table[np.uint64(total - count)])
    for cell in range(n_cells):
        buffers.purities[cell] += lookup_table[np.uint32(counts[cell])]


@inline_jitable
def _select_best_codes(context: SearchContext, node: Any, n_cells: int, buffers: _Buffers) -> None:
    """For each column, the highest purity of a valid split, and the highest code that it sends left."""
    best_purities = buffers.best_purities
    best_codes = buffers.best_codes
    tolerance = node["tolerance"]
    min_left = get_min_leaf_size(context, node)
    max_left = node["weight"] - min_left
    for column in range(BLOCK_WIDTH):
        best_purities[column] = -np.inf
        best_codes[column] = 0.0
    for candidate in range(n_cells // BLOCK_WIDTH):
        for column in range(BLOCK_WIDTH):
            cell = np.uint64(candidate * BLOCK_WIDTH + column)
            purity = buffers.purities[cell]
            code = np.float64(np.int32(buffers.thresholds[cell]))
            n_left = buffers.left_counts[cell]
            # A tie goes to the lowest code.
            margin = -tolerance if code < best_codes[column] else tolerance
            is_better = (
                (purity > best_purities[column] + margin) & (n_left >= min_left) & (n_left <= max_left)
            )
            best_purities[column] = purity if is_better else best_purities[column]
            best_codes[column] = code if is_better else best_codes[column]
