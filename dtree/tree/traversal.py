"""The compiled traversal that finds each row's leaf."""

from typing import Any, NamedTuple

import numpy as np

from dtree.jit import disable_interpreter, inline_jitable, interpretable, kernel, prefetch
from dtree.parallel import is_small_job, map_slices
from dtree.tree.questions import evaluate_split

# The rows of a batch descend together, a level at a time, so that the processor overlaps their cache misses.
BATCH_SIZE = 128
_CACHE_LINE_BYTES = 64
_COST_PER_ROW = 20
_MAX_INTERPRETED_STEPS = 300_000  # iterations of an inner loop: well under a second in plain Python

# What the traversal reads at a node, adjacent in memory. A child that is a leaf is stored as ~leaf.
PACKED_NODE = np.dtype(
    [("threshold", "f8"), ("children", "i4", 2), ("feature", "u4"), ("missing_goes_right", "?")], align=True
)


class PackedTree(NamedTuple):
    """A tree laid out for traversal. numba compiles away the code for each field that is None."""

    nodes: np.ndarray
    coef: np.ndarray | None  # an oblique tree's weights, a row for each node
    category_offsets: np.ndarray | None  # where each node's slice of `category_codes` starts
    category_codes: np.ndarray | None  # the codes that go right, ascending within each node


def find_leaves(tree: PackedTree, X: np.ndarray, start_node: int, max_depth: int) -> np.ndarray:
    """The leaf that each row of X reaches from `start_node`, which is ~leaf if it is a leaf itself."""
    n_rows, n_features = X.shape
    node_indices = np.empty(n_rows, np.intp)
    buffer = X.ravel("K")
    is_float = X.dtype.kind == "f"

    def traverse_slice(rows: slice) -> bool:
        active_rows = np.empty(BATCH_SIZE, np.uint32)
        return _traverse(
            node_indices, X, buffer, is_float, *tree, start_node, rows.start, rows.stop, active_rows
        )

    steps_per_row = max_depth if tree.coef is None else max_depth * n_features
    if is_float:
        steps_per_row += n_features
    cost = _COST_PER_ROW * n_rows
    if is_small_job(cost) and n_rows * steps_per_row <= _MAX_INTERPRETED_STEPS:
        is_valid = traverse_slice(slice(0, n_rows))
    else:
        with disable_interpreter():
            is_valid = all(map_slices(traverse_slice, n_rows, cost))
    if not is_valid:
        check_finite(X, allow_missing=tree.coef is None)
    return np.invert(node_indices, out=node_indices)


@interpretable
@kernel
def _traverse(
    node_indices: np.ndarray,
    X: np.ndarray,
    buffer: np.ndarray,
    is_float: bool,
    nodes: np.ndarray,
    coef: np.ndarray | None,
    category_offsets: Any,
    category_codes: np.ndarray | None,
    start_node: int,
    first_row: int,
    last_row: int,
    active_rows: np.ndarray,
) -> bool:
    """Write ~leaf to node_indices[first_row:last_row]. Returns False if X has an invalid value.

    `buffer` is X flattened in memory order. Each batch validates an equal share of it, so that a
    row-major X is fetched from memory once. In any other layout that share holds other rows' values:
    it must never decide how a row is routed.
    """
    feature_count = X.shape[1]
    values_per_cache_line = _CACHE_LINE_BYTES // buffer.itemsize
    for batch_start in range(first_row, last_row, BATCH_SIZE):
        batch_end = min(batch_start + BATCH_SIZE, last_row)
        batch_values = buffer[batch_start * feature_count : batch_end * feature_count]
        if is_float and _has_invalid_value(batch_values, coef is None):
            return False

        rows = X[batch_start:batch_end]
        batch_nodes = node_indices[batch_start:batch_end]
        for row_index in range(len(rows)):
            active_rows[row_index] = row_index
            batch_nodes[row_index] = start_node
        active_count = len(rows) if start_node >= 0 else 0

        # Each step of a row also prefetches one cache line of the next batch.
        prefetch_index = batch_end * feature_count
        prefetch_end = prefetch_index + BATCH_SIZE * feature_count
        while active_count > 0:
            prefetch_stride = values_per_cache_line if prefetch_index < prefetch_end else 0
            remaining_count = 0
            for active_index in range(active_count):
                prefetch(buffer, prefetch_index + active_index * prefetch_stride)
                active_row = active_rows[active_index]
                node_index = np.uint32(batch_nodes[active_row])
                node = nodes[node_index]

                if coef is None:
                    value = np.float64(rows[active_row, node["feature"]])
                else:
                    value = _sum_products(coef[node_index], rows[active_row])
                in_right_categories = False
                if category_codes is not None:
                    codes = category_codes[category_offsets[node_index] : category_offsets[node_index + 1]]
                    in_right_categories = _contains_sorted(codes, value)
                goes_right = evaluate_split(
                    value, node["threshold"], node["missing_goes_right"], in_right_categories
                )

                # Indexing by the outcome, and always writing the row back, avoids unpredictable branches.
                child = node["children"][np.uint8(goes_right)]
                batch_nodes[active_row] = child
                active_rows[np.uint64(remaining_count)] = active_row
                remaining_count += 1 if child >= 0 else 0
            prefetch_index += active_count * prefetch_stride
            active_count = remaining_count
    return True


@inline_jitable
def _has_invalid_value(values: np.ndarray, allow_missing: bool) -> bool:
    # No early exit, so that the loops are vectorized.
    is_invalid = False
    if allow_missing:
        for index in range(len(values)):
            is_invalid |= abs(values[index]) == np.inf
    else:
        for index in range(len(values)):
            is_invalid |= not abs(values[index]) < np.inf
    return is_invalid


@inline_jitable
def _sum_products(weights: np.ndarray, row: np.ndarray) -> np.float64:
    total = np.float64(0)
    for feature in range(len(row)):
        total += weights[feature] * row[feature]
    return total


@interpretable
@kernel
def compute_weighted_sum(weights: np.ndarray, row: np.ndarray) -> np.float64:
    """The dot product, rounded exactly as in the traversal. BLAS may add the terms in another order."""
    return _sum_products(weights, row)


@inline_jitable
def _contains_sorted(sorted_values: np.ndarray, value: np.float64) -> bool:
    low = 0
    high = len(sorted_values)
    while high - low > 1:
        middle = (low + high) >> 1
        if sorted_values[middle] <= value:
            low = middle
        else:
            high = middle
    return low < high and sorted_values[low] == value


def check_finite(X: np.ndarray, feature_names: Any = None, *, allow_missing: bool) -> None:
    """Raise a ValueError that locates the first infinity in X, or the first NaN if that is not allowed."""
    if X.dtype.kind != "f":
        return

    def mask_invalid(rows: slice) -> np.ndarray:
        return np.isinf(X[rows]) if allow_missing else ~np.isfinite(X[rows])

    if not any(map_slices(lambda rows: np.count_nonzero(mask_invalid(rows)), len(X), X.size // 4)):
        return
    row, column = np.argwhere(mask_invalid(slice(None)))[0]
    location = f"row {row}, column {column if feature_names is None else repr(feature_names[column])}"
    if np.isnan(X[row, column]):
        raise ValueError(f"X contains NaN in {location}: an oblique tree does not support missing values")
    raise ValueError(f"X contains infinity in {location}: replace such values first")
