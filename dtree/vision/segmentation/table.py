"""Assign numbers to the rows and columns of a table, by its rules or by their alignment."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from statistics import fmean, median

import numpy as np

from dtree.vision.segmentation.lines import estimate_alignment_slope
from dtree.vision.segmentation.signs import Token
from dtree.vision.skeleton import PointSet

# Lengths, in multiples of the digit height.
MAX_ROW_OFFSET = 0.6  # between two fragments of one row
MAX_COLUMN_SPACING = 0.4  # between a number and its column's extent
MIN_GUTTER_WIDTH = 0.45  # between two numbers that are in different columns
MIN_RULE_SPACING = 0.7  # closer lines are one rule
MIN_OUTER_CLEARANCE = 0.4  # nearer to the outermost rule, a token may be a fragment of it
MAX_SHARED_CELL_FRACTION = 0.2  # if more cells hold several numbers, the rules are not the table's
MAX_CROSSED_FRACTION = 0.15  # likewise if the rules cross more of the digits

Position = tuple[int, int]  # row, column


@dataclass(frozen=True, eq=False)
class Number:
    """The tokens between two spaces."""

    tokens: list[Token]

    @cached_property
    def extent(self) -> PointSet:
        return PointSet(np.concatenate([token.component.points for token in self.tokens]))

    @cached_property
    def center(self) -> np.ndarray:
        return np.reshape(self.extent.box, (2, 2)).mean(axis=0)


@dataclass(frozen=True, eq=False)
class TableLayout:
    cells: dict[Position, list[Token]]  # only those that are not blank, in reading order
    column_count: int

    @cached_property
    def _columns(self) -> dict[Token, int]:
        return {token: column for (_, column), tokens in self.cells.items() for token in tokens}

    @cached_property
    def _has_one_token_per_cell(self) -> bool:
        return len(self._columns) == len(self.cells)

    def split_at_columns(self, tokens: list[Token]) -> list[list[Token]]:
        """Split a number that spans several cells, unless they are a form's boxes for one digit each."""
        if self._has_one_token_per_cell:
            return [tokens]
        return [list(group) for _, group in groupby(tokens, key=self._columns.__getitem__)]


def build_table_layout(token_rows: list[list[list[Token]]], rules: list[np.ndarray]) -> TableLayout:
    """`token_rows` holds each line's numbers. `rules` are polylines in the tokens' coordinates."""
    lines = [[Number(tokens) for tokens in numbers] for numbers in token_rows]
    numbers = [number for line in lines for number in line]
    if not numbers:
        return TableLayout({}, 0)
    digits = [token.component for number in numbers for token in number.tokens if not token.sign]
    digit_height = median(digit.height for digit in digits) or 1
    horizontals = [rule for rule in rules if np.ptp(rule[:, 0]) > np.ptp(rule[:, 1])]
    verticals = [rule for rule in rules if np.ptp(rule[:, 0]) <= np.ptp(rule[:, 1])]
    slope = estimate_alignment_slope(digits)
    ruled_columns = _assign_ruled_columns(numbers, verticals, digit_height)
    rows = _assign_ruled_rows(numbers, horizontals, digit_height) if ruled_columns else None
    rows = rows or _merge_row_fragments(lines, slope, digit_height)
    columns, column_count = ruled_columns or _assign_aligned_columns(rows, slope, digit_height)

    cells = defaultdict(list)
    for row_index, row in enumerate(rows):
        tokens = [token for number in row for token in number.tokens]
        for token in sorted(tokens, key=lambda token: token.component.center_x):
            cells[row_index, columns[token]].append(token)
    return TableLayout(dict(sorted(cells.items())), column_count)


def _locate_rules(rules: list[np.ndarray], points: np.ndarray, axis: int, digit_height: float) -> np.ndarray:
    """Return each distinct rule's coordinate on `axis` next to each point, as a (rule, point) array."""
    along = points[:, 1 - axis]
    positions = []
    for rule in rules:
        rule_along, rule_across = rule[np.argsort(rule[:, 1 - axis])].T[[1 - axis, axis]]
        slope = (rule_across[-1] - rule_across[0]) / (np.ptp(rule_along) or 1)
        overshoot = along - along.clip(rule_along[0], rule_along[-1])
        positions.append(np.interp(along, rule_along, rule_across) + slope * overshoot)
    positions.sort(key=np.mean)
    min_spacing = MIN_RULE_SPACING * digit_height
    distinct = [second for first, second in pairwise(positions) if np.mean(second - first) > min_spacing]
    return np.array(positions[:1] + distinct)


def _assign_ruled_columns(
    numbers: list[Number], verticals: list[np.ndarray], digit_height: float
) -> tuple[dict[Token, int], int] | None:
    """Return each token's column and the column count, or None if the rules do not separate the numbers."""
    if not verticals:
        return None
    tokens = [token for number in numbers for token in number.tokens]
    centers = np.array([(token.component.center_x, token.component.center_y) for token in tokens])
    offsets = centers[:, 0] - _locate_rules(verticals, centers, 0, digit_height)
    widths = np.array([token.component.width for token in tokens])
    if (np.abs(offsets).min(axis=0) < widths / 3).mean() > MAX_CROSSED_FRACTION:
        return None
    # Interval 0 is left of the first rule. An outer interval is a column only if it holds a clear digit.
    clearance = MIN_OUTER_CLEARANCE * digit_height
    first_interval = 0 if offsets[0].min() < -clearance else 1
    last_interval = len(offsets) if offsets[-1].max() > clearance else max(len(offsets) - 1, first_interval)
    intervals = (offsets > 0).sum(axis=0).clip(first_interval, last_interval)
    columns = dict(zip(tokens, (intervals - first_interval).tolist(), strict=True))
    shared_count = sum(
        columns[left.tokens[-1]] == columns[right.tokens[0]]
        and abs(right.center[1] - left.center[1]) < digit_height
        and right.center[0] > left.center[0]
        for left, right in pairwise(numbers)
    )
    if shared_count > MAX_SHARED_CELL_FRACTION * len(numbers):
        return None
    return columns, int(last_interval - first_interval + 1)


def _assign_ruled_rows(
    numbers: list[Number], horizontals: list[np.ndarray], digit_height: float
) -> list[list[Number]] | None:
    """Return None unless the rules separate all the rows."""
    if not horizontals:
        return None
    centers = np.array([number.center for number in numbers])
    offsets = centers[:, 1] - _locate_rules(horizontals, centers, 1, digit_height)
    intervals = (offsets > 0).sum(axis=0)
    rows = []
    for interval in np.unique(intervals):
        indices = np.flatnonzero(intervals == interval)
        if np.ptp(offsets[max(interval - 1, 0), indices]) > 1.1 * digit_height:
            return None
        rows.append([numbers[index] for index in indices])
    return rows


def _merge_row_fragments(lines: list[list[Number]], slope: float, digit_height: float) -> list[list[Number]]:
    """A run of blank cells can break a row into several lines."""

    def compute_level(line: list[Number]) -> float:
        return fmean(number.center[1] - slope * number.center[0] for number in line)

    rows: list[list[Number]] = []
    for line in sorted(lines, key=compute_level):
        is_level = rows and compute_level(line) - compute_level(rows[-1]) < MAX_ROW_OFFSET * digit_height
        if is_level and not any(_overlap_in_x(number, other) for number in line for other in rows[-1]):
            rows[-1] = sorted(rows[-1] + line, key=lambda number: number.center[0])
        else:
            rows.append(line)
    return rows


def _overlap_in_x(number: Number, other: Number) -> bool:
    return number.extent.box[0] < other.extent.box[2] and other.extent.box[0] < number.extent.box[2]


def _assign_aligned_columns(
    rows: list[list[Number]], slope: float, digit_height: float
) -> tuple[dict[Token, int], int]:
    """Columns are separated by gutters: ranges of x that almost every row leaves empty."""
    if len(rows) == 1:
        return {token: index for index, number in enumerate(rows[0]) for token in number.tokens}, len(rows[0])
    numbers = [number for row in rows for number in row]
    shear = _estimate_column_shear(numbers, slope, digit_height)

    def get_interval(number: Number) -> np.ndarray:
        return (np.array(number.extent.box[::2]) - shear * number.center[1]) / digit_height

    # The rows with the most numbers define the columns, and the other rows are matched to them.
    extents = np.empty((0, 2))  # the mean interval of each column's numbers
    number_counts: list[int] = []
    column_ids: dict[Token, int] = {}
    for row in sorted(rows, key=len, reverse=True):
        for number in row:
            for part in _split_across_columns(number, get_interval(number), extents, digit_height):
                left, right = interval = get_interval(part)
                overlaps = np.minimum(extents[:, 1], right) - np.maximum(extents[:, 0], left)
                if len(overlaps) and overlaps.max() > -MAX_COLUMN_SPACING:
                    column_id = int(overlaps.argmax())
                    number_counts[column_id] += 1
                    extents[column_id] += (interval - extents[column_id]) / number_counts[column_id]
                else:
                    column_id = len(extents)
                    number_counts.append(1)
                    extents = np.vstack([extents, interval])
                column_ids |= dict.fromkeys(part.tokens, column_id)
    columns = _order_columns(extents)
    return {token: columns[column_id] for token, column_id in column_ids.items()}, max(columns) + 1


def _order_columns(extents: np.ndarray) -> list[int]:
    """Return each column's index from the left. Columns whose extents adjoin get the same index."""
    indices = [0] * len(extents)
    for previous, current in pairwise(np.argsort(extents.mean(axis=1))):
        is_separate = extents[current, 0] - extents[previous, 1] > MAX_COLUMN_SPACING
        indices[current] = indices[previous] + 1 if is_separate else indices[previous]
    return indices


def _split_across_columns(
    number: Number, interval: np.ndarray, extents: np.ndarray, digit_height: float
) -> list[Number]:
    """Numbers that are closer than a space are still separate if they cover the centres of two columns."""
    if len(number.tokens) == 1:
        return [number]
    column_centers = extents.mean(axis=1)
    covered_count = np.count_nonzero(
        (interval[0] - 0.3 < column_centers) & (column_centers < interval[1] + 0.3)
    )
    spacings = [-left.component.measure_x_overlap(right.component) for left, right in pairwise(number.tokens)]
    widest = np.argsort(spacings)[::-1][: max(covered_count - 1, 0)]
    cuts = sorted(index + 1 for index in widest if spacings[index] > MIN_GUTTER_WIDTH * digit_height)
    return [Number(number.tokens[start:stop]) for start, stop in pairwise([0, *cuts, len(number.tokens)])]


def _estimate_column_shear(numbers: list[Number], slope: float, digit_height: float) -> float:
    """Return the dx/dy that best aligns the numbers' left edges, centres and right edges."""
    boxes = np.array([number.extent.box for number in numbers[:100]]) / digit_height
    y = (boxes[:, 1] + boxes[:, 3]) / 2
    # Columns are perpendicular to the rows on a rotated page, and vertical beside sloping rows.
    shears = np.arange(min(-slope, 0) - 0.08, max(-slope, 0) + 0.08, 0.01)
    scores = np.zeros(len(shears))
    for x in boxes[:, 0], (boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 2]:
        residuals = (x - x[:, None]) - shears[:, None, None] * (y - y[:, None])
        scores += np.exp(-4 * residuals**2).sum(axis=(1, 2))
    return float(shears[scores.argmax()])
