"""Prepare the features once, so that no node has to sort.

A feature with few distinct values is *coded*: each value becomes a byte, and nodes count bytes.
Any other feature, and every categorical one, becomes a *list* of its rows in order of value, which nodes
sweep. Both keep the exact order of float64 values. Only `max_bins` merges any.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree.jit import inline_jitable, kernel
from dtree.parallel import map_slices
from dtree.tree.traversal import check_finite

MAX_CODES = 256

# A list entry is an int64: the rank of the value, one flag for the category search, and the row.
RANK_SHIFT = 32
RIGHT_FLAG = 1 << 31
ROW_MASK = (1 << 31) - 1
MISSING_RANK = (1 << 31) - 1

# The values of `Features.column_index` for a feature that has a list.
SORTED = -1
CATEGORICAL = -2

_CHUNK_SIZE = 100_000  # values; keeps the buffers of one chunk in the processor's cache
_MIN_ROWS_TO_CODE = 200  # with fewer rows, coding costs more than it saves
_MIN_ROWS_PER_CODE = 4  # counting beats sweeping a list only when values repeat
_PROBE_WIDTH = 16  # values
_UNSORTED = -1


@dataclass(frozen=True)
class CodedColumns:
    features: np.ndarray  # the feature that each column holds
    codes: np.ndarray  # (rows, columns) of uint8
    has_missing: np.ndarray  # for each column; a missing value has the column's highest code

    @cached_property
    def n_codes(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def max_codes(self) -> np.ndarray:
        return self.codes.max(axis=0).astype(np.intp)

    @cached_property
    def missing_codes(self) -> np.ndarray:
        """For each column, the code of a missing value, or -1 if it has none."""
        if np.count_nonzero(self.has_missing):
            return np.where(self.has_missing, self.max_codes, -1)
        return np.full(len(self.features), -1)


@dataclass(frozen=True)
class Features:
    """The training rows, prepared for the searches. Rows are numbered as in the TrainingSet."""

    column_index: np.ndarray  # for each feature: its column in `coded`, SORTED or CATEGORICAL
    lists: np.ndarray  # a list for each feature, unless all are coded, and last the list of row numbers
    coded: CodedColumns | None = None
    # (2, features, codes): each code's smallest and largest value. None if the codes are the values.
    code_ranges: np.ndarray | None = None

    @property
    def rows(self) -> np.ndarray:
        return self.lists[-1]


def prepare_features(
    X: np.ndarray,
    row_indices: np.ndarray,
    categorical_features: list[int],
    max_bins: int | None,
    *,
    allow_codes: bool,
) -> Features:
    """The features of X[row_indices]. Raises a ValueError if X contains infinity."""
    allow_codes = allow_codes and len(row_indices) >= _MIN_ROWS_TO_CODE
    if allow_codes and not categorical_features and (codes := _convert_to_bytes(X, row_indices)) is not None:
        features = np.arange(X.shape[1])
        coded = CodedColumns(features, codes, has_missing=np.zeros(len(features), bool))
        if coded.n_codes <= (max_bins or MAX_CODES):
            return Features(features, np.arange(len(row_indices))[None], coded)
    check_finite(X, allow_missing=True)
    return _sort_features(X, row_indices, categorical_features, max_bins, allow_codes)


def _convert_to_bytes(X: np.ndarray, row_indices: np.ndarray) -> np.ndarray | None:
    """X[row_indices] as uint8, or None unless X holds only integers from 0 to 255, which need no sorting."""
    if not all(0 <= value < MAX_CODES and value % 1 == 0 for value in X[0, :_PROBE_WIDTH].tolist()):
        return None  # most other data is rejected here, and need not compile the kernel
    # The rows that are not in `row_indices` are all written to one spare row.
    codes = np.empty((len(row_indices) + 1, X.shape[1]), np.uint8)
    destinations = np.full(len(X), len(row_indices))
    destinations[row_indices] = np.arange(len(row_indices))

    def copy_rows(rows: slice) -> bool:
        return _copy_as_bytes(X, destinations, rows.start, rows.stop, codes)

    return codes[:-1] if all(map_slices(copy_rows, len(X), X.size // 4)) else None


@kernel
def _copy_as_bytes(X: np.ndarray, destinations: np.ndarray, start: int, end: int, codes: np.ndarray) -> bool:
    """Copy X[start:end] to codes[destinations[start:end]]. Returns whether every value is a byte."""
    for row in range(start, end):
        values = X[row]
        row_codes = codes[destinations[row]]
        is_exact = True
        for feature in range(len(values)):
            value = np.float64(values[feature])
            # Converting NaN or a huge value to an integer is undefined.
            code = np.int32(value if abs(value) < MAX_CODES else 0.0) & (MAX_CODES - 1)
            row_codes[feature] = code
            is_exact &= np.float64(code) == value
        if not is_exact:
            return False
    return True


def _sort_features(
    X: np.ndarray,
    row_indices: np.ndarray,
    categorical_features: list[int],
    max_bins: int | None,
    allow_codes: bool,
) -> Features:
    n_rows, n_features = len(row_indices), X.shape[1]
    lists = np.empty((n_features + 1, n_rows), np.int64)
    lists[-1] = np.arange(n_rows)
    column_index = np.full(n_features, SORTED)
    for feature in categorical_features:
        column_index[feature] = CATEGORICAL

    # A numeric feature with at most this many distinct values is binned.
    if max_bins:
        max_distinct = n_rows
    elif allow_codes:
        max_distinct = min(MAX_CODES, n_rows // _MIN_ROWS_PER_CODE)
    else:
        max_distinct = 0
    n_bins = min(max_bins or MAX_CODES, max_distinct + 1)
    codes = np.empty((n_features, n_rows), np.uint8)
    code_ranges = np.empty((2, n_features, n_bins))
    has_missing = np.zeros(n_features, bool)
    is_coded = np.zeros(n_features, bool)

    def sort_slice(features: slice) -> None:
        chunk_width = max(1, _CHUNK_SIZE // n_rows)
        # If every numeric feature will be coded, sorting in a buffer leaves the lists' pages untouched.
        buffer = np.empty((chunk_width, n_rows), np.int64) if max_bins and allow_codes else None
        for start in range(features.start, features.stop, chunk_width):
            chunk = slice(start, min(start + chunk_width, features.stop))
            values = np.ascontiguousarray(X[:, chunk].T, np.float64).take(row_indices, axis=1)
            chunk_lists = lists[chunk] if buffer is None else buffer[: len(values)]
            distinct_counts = _build_lists(values, chunk_lists)
            if max_distinct == 0:
                continue
            for offset in np.flatnonzero(distinct_counts <= max_distinct):
                feature = start + offset
                entries = chunk_lists[offset]
                if column_index[feature] == CATEGORICAL:
                    lists[feature] = entries
                    continue
                has_missing[feature] = entries[-1] >> RANK_SHIFT == MISSING_RANK
                is_coded[feature] = allow_codes
                _assign_bins(
                    values[offset], entries, distinct_counts[offset], codes[feature], *code_ranges[:, feature]
                )

    map_slices(sort_slice, n_features, 10 * X.size)
    coded_features = is_coded.nonzero()[0]
    if len(coded_features) == 0:
        return Features(column_index, lists)
    column_index[coded_features] = np.arange(len(coded_features))
    coded = CodedColumns(coded_features, codes[coded_features].T.copy(), has_missing[coded_features])
    return Features(column_index, lists, coded, code_ranges)


def _build_lists(values: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """Fill a list for each feature in `values`, with ties in row order. Returns their distinct counts.

    Sorting integers is far faster than an argsort. So each value's lowest bits are replaced by its row,
    and the rare feature in which only those bits told two values apart is sorted again.
    """
    row_mask = (1 << values.shape[1].bit_length()) - 1
    distinct_counts = np.empty(len(values), np.intp)
    _pack_sort_keys(values, values.view(np.int64), row_mask, lists)
    lists.sort()
    if not _convert_keys_to_entries(values, row_mask, lists, distinct_counts):
        for feature in (distinct_counts == _UNSORTED).nonzero()[0]:
            rows = lists[feature] & row_mask
            lists[feature] = rows[values[feature][rows].argsort(kind="stable")]
            single = slice(feature, feature + 1)
            _convert_keys_to_entries(values[single], row_mask, lists[single], distinct_counts[single])
    return distinct_counts


@kernel
def _pack_sort_keys(values: np.ndarray, value_bits: np.ndarray, row_mask: int, keys: np.ndarray) -> None:
    """Integers that sort as `values` do. NaN is replaced by infinity in place, so that it sorts last."""
    for feature in range(len(values)):
        for row in range(values.shape[1]):
            value = values[feature, row]
            values[feature, row] = value + 0.0 if value == value else np.inf  # adding turns -0.0 into 0.0
            bits = value_bits[feature, row]
            # Negative floats sort in reverse as integers, so all their bits but the sign are flipped.
            flip_mask = (bits >> 63) & (2**63 - 1)
            keys[feature, row] = ((bits ^ flip_mask) & ~row_mask) | row


@kernel
def _convert_keys_to_entries(
    values: np.ndarray, row_mask: int, lists: np.ndarray, distinct_counts: np.ndarray
) -> bool:
    """Replace sorted keys by list entries. Returns whether every feature's values are in order."""
    all_sorted = True
    for feature in range(len(values)):
        rank = -1
        previous_value = -np.inf
        is_sorted = True
        for position in range(values.shape[1]):
            row = lists[feature, position] & row_mask & ROW_MASK
            value = values[feature, row]
            rank += 1 if value != previous_value else 0
            is_sorted &= value >= previous_value
            previous_value = value
            lists[feature, position] = (MISSING_RANK if value == np.inf else rank) << RANK_SHIFT | row
        distinct_counts[feature] = rank + 1 if is_sorted else _UNSORTED
        all_sorted &= is_sorted
    return all_sorted


@kernel
def _assign_bins(
    values: np.ndarray,
    entries: np.ndarray,
    distinct_count: int,
    codes: np.ndarray,
    bin_minimums: np.ndarray,
    bin_maximums: np.ndarray,
) -> None:
    """Give each value a bin if there are enough, or else make bins of about equal size.

    Missing values get the code after the last bin. The ranks in `entries` become the codes.
    """
    n_present = count_present(entries)
    n_bins = len(bin_minimums)
    values_remaining = distinct_count
    if n_present < len(entries):
        values_remaining -= 1
        n_bins = min(n_bins, MAX_CODES - 1)

    code = 0
    bin_start = 0
    for position in range(n_present):
        row = entries[position] & ROW_MASK
        rank = entries[position] >> RANK_SHIFT
        codes[row] = code
        entries[position] = code << RANK_SHIFT | row
        if position + 1 < n_present and rank == entries[position + 1] >> RANK_SHIFT:
            continue  # equal values share a bin
        values_remaining -= 1
        bins_remaining = n_bins - code
        is_full = (position + 1 - bin_start) * bins_remaining >= n_present - bin_start
        if is_full or values_remaining < bins_remaining:
            bin_minimums[code] = values[entries[bin_start] & ROW_MASK]
            bin_maximums[code] = values[row]
            code += 1
            bin_start = position + 1
    for position in range(n_present, len(entries)):
        codes[entries[position] & ROW_MASK] = code


@inline_jitable
def count_present(entries: np.ndarray) -> int:
    """The number of list entries before those of the missing values."""
    n_present = len(entries)
    while n_present and entries[n_present - 1] >> RANK_SHIFT == MISSING_RANK:
        n_present -= 1
    return n_present
