"""A faster search for many coded columns in which most codes are zero, such as the pixels of MNIST.

Each node owns a range of one array that holds its nonzero codes, sorted by column and then by descending
code. A sweep of a column moves these rows to the right side one by one, and never visits the zeros, which
always go left. It finds the same splits as histogram_search.py.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dtree.jit import inline_jitable, kernel
from dtree.tree.splitter.binning import MAX_CODES, RANK_SHIFT, ROW_MASK, CodedColumns
from dtree.tree.splitter.criteria import GINI
from dtree.tree.splitter.node_sums import (
    NodeBatch,
    SearchContext,
    Stage,
    encode_split_point,
    get_min_leaf_size,
)
from dtree.tree.splitter.partition import partition_entries
from dtree.tree.structure import UNDEFINED

# An entry is laid out as a list entry is. Its rank is column × MAX_CODES + (MAX_CODES − 1 − code).
_COLUMN_SHIFT = RANK_SHIFT + 8
MAX_SPARSE_COLUMNS = 100_000  # the counting sort takes 1 kB for each
MAX_SPARSE_ROWS = 2_000_000  # the Gini sweep needs the cube of a row count to fit in int64
_MAX_DRIFT = 1e-9  # bounds the rounding error of a running entropy, for each row


class SparseCodes(NamedTuple):
    entries: np.ndarray
    offsets: np.ndarray  # a node's entries are entries[offsets[start] : offsets[end]]
    buffer: np.ndarray  # as long as `entries`


def build_sparse_codes(coded: CodedColumns, nonzero_count: int) -> SparseCodes:
    n_rows, n_columns = coded.codes.shape
    entries, buffer = np.empty((2, nonzero_count + 1), np.int64)
    _sort_nonzero_codes(coded.codes, np.zeros(n_columns * MAX_CODES + 1, np.uint32), buffer, entries)
    offsets = np.zeros(n_rows + 1, np.int64)
    offsets[-1] = nonzero_count
    return SparseCodes(entries, offsets, buffer)


@kernel
def _sort_nonzero_codes(
    codes: np.ndarray, rank_offsets: np.ndarray, buffer: np.ndarray, entries: np.ndarray
) -> None:
    """A counting sort by rank."""
    entry_count = np.uint64(0)
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            code = np.int64(codes[row, column])
            # Always writing, and advancing only past a nonzero code, avoids an unpredictable branch.
            buffer[entry_count] = (column * MAX_CODES + MAX_CODES - 1 - code) << RANK_SHIFT | row
            entry_count += np.uint64(code != 0)
    for position in range(entry_count):
        rank_offsets[np.uint64((buffer[position] >> RANK_SHIFT) + 1)] += np.uint32(1)
    for rank in range(len(rank_offsets) - 1):
        rank_offsets[rank + 1] += rank_offsets[rank]
    for position in range(entry_count):
        entry_rank = np.uint64(buffer[position] >> RANK_SHIFT)
        entries[rank_offsets[entry_rank]] = buffer[position]
        rank_offsets[entry_rank] += np.uint32(1)


def bind_sparse_search(
    context: SearchContext,
    coded: CodedColumns,
    sparse: SparseCodes,
    columns: slice,
    max_sums: int,
    batch: NodeBatch,
) -> Stage:
    """The stage that records the score and split point of each of `columns` that beats those before it."""
    return partial(
        _search_sparse,
        tuple(context),
        sparse.entries,
        sparse.offsets,
        coded.features,
        columns.start,
        columns.stop,
        *batch,
        np.empty((2, max_sums), np.int64),
    )


@kernel
def _search_sparse(
    context_fields: tuple,
    all_entries: np.ndarray,
    offsets: np.ndarray,
    features: np.ndarray,
    first_column: int,
    last_column: int,
    summaries: np.ndarray,
    scores: np.ndarray,
    split_points: np.ndarray,
    counts_buffer: np.ndarray,
    nodes: np.ndarray,
) -> None:
    context = SearchContext(*context_fields)
    for index in range(len(nodes)):
        node = summaries[index]
        if node["n_sums"] == 0:
            continue
        entries = all_entries[offsets[node["start"]] : offsets[node["end"]]]
        entries = entries[
            _find_column_start(entries, first_column) : _find_column_start(entries, last_column)
        ]
        class_sizes = counts_buffer[0, : node["n_sums"]]
        right_counts = counts_buffer[1, : node["n_sums"]]
        for class_index in range(len(class_sizes)):
            class_sizes[class_index] = context.node_sums[node["start"] + class_index]

        best_score = -np.inf
        position = 0
        while position < len(entries) and best_score + node["tolerance"] < node["max_score"]:
            feature = features[entries[position] >> _COLUMN_SHIFT]
            min_score = best_score + node["tolerance"]
            position, score, first_right_code = _sweep_column(
                context, node, entries, position, class_sizes, right_counts, min_score
            )
            if score > min_score:
                scores[index, feature] = score
                split_points[index, feature] = encode_split_point(first_right_code, False)
                best_score = -np.inf if context.scores_every_feature else score


@inline_jitable
def _find_column_start(entries: np.ndarray, column: int) -> int:
    """The position of the first entry in `column` or a later one."""
    low = 0
    high = len(entries)
    while low < high:
        middle = (low + high) >> 1
        if entries[middle] >> _COLUMN_SHIFT < column:
            low = middle + 1
        else:
            high = middle
    return low


@inline_jitable
def _sweep_column(
    context: SearchContext,
    node: Any,
    entries: np.ndarray,
    start: int,
    class_sizes: np.ndarray,
    right_counts: np.ndarray,
    min_score: float,
) -> tuple[int, float, int]:
    """Sweep the column that begins at `start`, ignoring scores below `min_score`.

    Returns the position where the column ends, its best score, and the lowest code that goes right.
    """
    table = context.n_log_n_table
    is_gini = context.criterion == GINI
    n_rows = node["end"] - node["start"]
    min_leaf_size = get_min_leaf_size(context, node)
    tolerance = node["tolerance"]
    for class_index in range(len(right_counts)):
        right_counts[class_index] = 0
    # The running terms of the two sides' purities. All rows start on the left.
    left_squares = int(node["purity"] * n_rows + 0.5) if is_gini else 0
    right_squares = 0
    entropy_terms = 0.0 if is_gini else node["purity"] + table[n_rows]

    # The running entropy accumulates rounding error, so it only selects the candidates to score exactly.
    margin = _MAX_DRIFT * n_rows
    min_purity = node["purity"] + max(min_score, 0.0) - margin
    best_score = -np.inf
    best_code = 0
    column_limit = entries[start] | ((1 << _COLUMN_SHIFT) - 1)
    position = start
    while position < len(entries):
        entry = entries[np.uint64(position)]
        if entry > column_limit:
            break
        position += 1
        n_right = position - start
        n_left = n_rows - n_right
        sum_index = context.sum_indices[entry & ROW_MASK]
        right_count = right_counts[sum_index]
        left_count = class_sizes[sum_index] - right_count
        right_counts[sum_index] = right_count + 1
        if is_gini:
            right_squares += 2 * right_count + 1
            left_squares -= 2 * left_count - 1
            # Both sides are multiplied by the two sizes, which avoids the divisions.
            may_reach = left_squares * n_right + right_squares * n_left >= min_purity * (n_left * n_right)
        else:
            entropy_terms += (table[np.uint64(right_count + 1)] - table[np.uint64(right_count)]) + (
                table[np.uint64(left_count - 1)] - table[np.uint64(left_count)]
            )
            may_reach = entropy_terms - table[np.uint64(n_left)] - table[np.uint64(n_right)] >= min_purity
        if not may_reach:
            continue
        is_boundary = position == len(entries) or entries[position] >> RANK_SHIFT != entry >> RANK_SHIFT
        if not is_boundary or min(n_left, n_right) < min_leaf_size:
            continue

        if is_gini:
            purity = left_squares / n_left + right_squares / n_right
        else:
            purity = -table[n_left] - table[n_right]
            for class_index in range(len(right_counts)):
                count = right_counts[class_index]
                purity += table[count] + table[class_sizes[class_index] - count]
        score = purity - node["purity"]
        # A tie goes to the lowest threshold, which comes last here.
        if score >= best_score - tolerance:
            best_score = score
            best_code = MAX_CODES - 1 - (entry >> RANK_SHIFT) % MAX_CODES
            min_purity = max(min_purity, purity - margin)
    return position, best_score, best_code


@kernel
def partition_sparse_codes(
    entries: np.ndarray, offsets: np.ndarray, buffer: np.ndarray, goes_right: np.ndarray, nodes: np.ndarray
) -> None:
    """Partition each split node's entries between its children."""
    for index in range(len(nodes)):
        node = nodes[index]
        if node["feature"] != UNDEFINED:
            start = offsets[node["start"]]
            end = offsets[node["end"]]
            n_left = partition_entries(entries[start:end], goes_right, buffer[start:end])
            offsets[node["middle"]] = start + n_left
