"""Rows of totals. A label alone is not evidence: the row's numbers must summarise the rows above it."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtree.i18n import N_
from dtree.tables.missing_values import NUMERIC_PLACEHOLDERS
from dtree.tables.numbers import extract_digits, is_number, parse_numbers
from dtree.tables.options import COMMA, POINT, Note, truncate_text
from dtree.tables.parsing.grid import TEXT_DTYPE

MAX_FOOTER_ROWS = 10
MAX_LABELLED_ROWS = 500  # each one costs a pass over the rows above it
MIN_SUMMED_ROWS = 3  # for a row without a label: fewer rows add up by chance
LABEL_COLUMN_COUNT = 2

_SUBTOTAL_LABEL = r"(?i)\b(?:sub-?)?totals?\b|小计|合计|汇总"
_SUM_LABEL = r"(?i)\b((sub-?)?total[se]?|sum(me)?|gesamt|all|overall)\b|[合总小共]计|总和|汇总"
# A row of totals often has means or counts in some columns.
_STATISTICS_BY_LABEL: dict[str, list[Callable[[np.ndarray], float]]] = {
    _SUM_LABEL: [np.sum, np.mean, len],
    r"(?i)\b(average|avg|mean)\b|平均|均值": [np.mean],
    r"(?i)\bmedian\b|中位数": [np.median],
    r"(?i)\bmin(imum)?\b|最[小低]": [np.min],
    r"(?i)\bmax(imum)?\b|最[大高]": [np.max],
    r"(?i)\bcount\b": [len],
    r"(?i)\b(std|sd)\b|标准差": [np.std, lambda values: pd.Series(values).std()],
}


def find_total_lines(rows: pd.DataFrame, decimal: str | None, notes: list[Note]) -> list[int]:
    is_labelled = np.zeros(len(rows), bool)
    for position in rows.columns[:LABEL_COLUMN_COUNT]:
        is_labelled |= pc.match_substring_regex(pa.array(rows[position]), _SUBTOTAL_LABEL).to_numpy(False)
    subtotal_indices = np.flatnonzero(is_labelled).tolist() if is_labelled.sum() <= MAX_LABELLED_ROWS else []
    footer_indices = range(max(1, len(rows) - MAX_FOOTER_ROWS), len(rows))
    finder = _TotalFinder(rows, [decimal] if decimal else [POINT, COMMA])
    for index in sorted({*subtotal_indices, *footer_indices}):
        finder.check_row(index)
    if is_labelled[-1:].any() and is_labelled.sum() == 1 and not finder.is_total[-1]:
        message = N_(
            "Line {line} (“{text}”) was kept as data, because its numbers are not totals of the rows above."
        )
        notes.append(Note(message, line=rows.index[-1], text=truncate_text(" ".join(rows.iloc[-1]).strip())))
    return rows.index[finder.is_total].tolist()


class _TotalFinder:
    """Checks candidate rows from the top down. A column is parsed only when a candidate needs it."""

    def __init__(self, rows: pd.DataFrame, decimals: list[str]) -> None:
        self.rows = rows
        self.decimals = decimals
        self.is_total = np.zeros(len(rows), bool)
        self._numbers: dict[tuple[int, str], np.ndarray] = {}

    def check_row(self, index: int) -> None:
        row = self.rows.iloc[index].astype(TEXT_DTYPE)
        is_numeric = is_number(row)
        words = row[~is_numeric & ~row.isin(NUMERIC_PLACEHOLDERS)]
        statistics = [
            statistic
            for label, statistics in _STATISTICS_BY_LABEL.items()
            if re.search(label, " ".join(words))
            for statistic in statistics
        ]
        # A category that other rows have, such as "yes" beside "Average", marks a row of data.
        if any(re.search(_SUBTOTAL_LABEL, word) for word in words):
            words = words[words.index >= LABEL_COLUMN_COUNT]  # a subtotal repeats its group's name
            words = words[[not re.search(_SUBTOTAL_LABEL, word) for word in words]]
        if any((self.rows[position] == word).sum() > 1 for position, word in words.items()):
            return
        positions = row.index[is_numeric]
        if statistics:
            match_count = sum(self._is_summary(index, position, statistics) for position in positions)
            self.is_total[index] = match_count > 0 and match_count >= len(positions) / 2
        elif index == len(self.rows) - 1 or self.rows.index[index] - self.rows.index[index - 1] > 1:
            has_enough_evidence = len(positions) >= 2 or (len(positions) == 1 and (row == "").any())
            self.is_total[index] = has_enough_evidence and all(
                self._is_sum(index, position) for position in positions
            )

    def _get_numbers(self, position: int, decimal: str) -> np.ndarray:
        if (position, decimal) not in self._numbers:
            cells = self.rows[position]
            self._numbers[position, decimal] = parse_numbers(cells.mask(cells == ""), decimal).values
        return self._numbers[position, decimal]

    def _list_readings(self, index: int, position: int) -> list[tuple[float, float, np.ndarray]]:
        """For each decimal separator: the cell's value, its rounding error, and the data above it."""
        cell = self.rows[position].iloc[index : index + 1]
        digits = extract_digits(cell).iloc[0]
        readings = []
        for decimal in self.decimals:
            value = parse_numbers(cell, decimal).values[0]
            if np.isnan(value):
                continue
            last_digit_value = 10.0 ** -len(digits.partition(decimal)[2]) / (
                100 if "%" in cell.iloc[0] else 1
            )
            above = np.where(self.is_total[:index], np.nan, self._get_numbers(position, decimal)[:index])
            if np.isfinite(above).any():
                readings.append((value, last_digit_value / 2 + abs(value) * 1e-9, above))
        return readings

    def _is_sum(self, index: int, position: int) -> bool:
        return any(
            np.count_nonzero(np.nan_to_num(above)) >= MIN_SUMMED_ROWS
            and abs(value) > np.nanmax(np.abs(above))
            and abs(np.nansum(above) - value) <= tolerance
            for value, tolerance, above in self._list_readings(index, position)
        )

    def _is_summary(self, index: int, position: int, statistics: list[Callable[[np.ndarray], float]]) -> bool:
        """Whether the cell is one of `statistics` of all the rows above, or of those since the last total."""
        group_start = np.flatnonzero(self.is_total[:index]).max(initial=-1) + 1
        for value, tolerance, above in self._list_readings(index, position):
            for group in above, above[group_start:]:
                known = group[np.isfinite(group)]
                if len(known) and any(abs(statistic(known) - value) <= tolerance for statistic in statistics):
                    return True
        return False
