"""Locate the table in a grid: its header and its rows, without titles, comments, totals and footnotes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dtree.i18n import N_, InputError
from dtree.tables.missing_values import NUMERIC_PLACEHOLDERS
from dtree.tables.numbers import is_number
from dtree.tables.options import ColumnType, Note, truncate_text
from dtree.tables.parsing.grid import TEXT_DTYPE, Grid
from dtree.tables.parsing.totals import find_total_lines

# The header is searched for in the first rows, by comparing them with a sample of the rows below.
MAX_PREAMBLE_ROWS = 30
SAMPLE_ROW_COUNT = 200
MAX_COMMENT_ROWS = 1_000
MAX_FOOTNOTE_ROWS = 10
MAX_SKIP_NOTES = 10

_HORIZONTAL_RULE = re.compile(r"[-=:+` ]*")
_CONTROL_CODES = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u202a-\u202e\ufeff\ufffe\uffff]")
_ORANGE_TYPES = {
    **dict.fromkeys(["c", "continuous", "n", "numeric"], ColumnType.NUMBER),
    **dict.fromkeys(["d", "discrete", "s", "string", "text"], ColumnType.TEXT),
    **dict.fromkeys(["t", "time", ""], None),
}
_ORANGE_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=.*) *)*")


@dataclass(frozen=True, eq=False)
class Layout:
    rows: pd.DataFrame  # the stripped cells, under their column names
    positions: Mapping[str, int]  # of each column in the grid
    header_cells: Sequence[str]  # as written
    header_lines: tuple[int, ...]
    skipped_lines: tuple[int, ...]
    declared_types: Mapping[str, ColumnType]
    declared_roles: Mapping[str, str]  # "target", "ignored", or "index" for a first column without a name
    notes: Sequence[Note]


def find_layout(grid: Grid, expected_names: Sequence[str] = ()) -> Layout:
    """`expected_names` identifies the header of a file whose columns are known in advance."""
    cells = pd.DataFrame({position: column.str.strip() for position, column in grid.cells.items()})
    cells = _drop_empty_rows(cells)
    if cells.empty:
        raise InputError("it is empty")
    header_lines = grid.options.header_lines
    if header_lines is None:
        header_lines = _infer_header_lines(cells, grid.line_widths, expected_names)
    if absent_lines := sorted(set(header_lines) - set(cells.index[cells.index.isin(header_lines)])):
        raise InputError("line {line} is empty, so it cannot be the header", line=absent_lines[0])
    header = cells.loc[list(header_lines)]
    rows = cells.loc[header_lines[-1] + 1 :] if header_lines else cells
    notes = _describe_header(header_lines, cells.index[0])

    header, rows, side_notes = _drop_side_columns(header, rows, grid.line_widths)
    declarations = _find_orange_declarations(rows, grid) if len(header_lines) == 1 else rows[:0]
    skipped_lines = grid.options.skipped_lines
    if skipped_lines is None:
        skipped_lines = _infer_skipped_lines(header, rows.drop(declarations.index), grid, notes)
        skipped_lines = tuple(sorted({*skipped_lines, *declarations.index.tolist()}))
    if (is_skipped := rows.index.isin(skipped_lines)).any():
        notes += _describe_skipped_rows(rows[is_skipped])
        rows = rows[~is_skipped]
    if rows.empty:
        raise InputError(
            "there are no rows under the header in line {line}", line=max(header_lines, default=1)
        )

    if _has_row_names(header, rows, grid):
        header = header.shift(1, axis=1).astype(TEXT_DTYPE).fillna("")
    else:
        _check_line_widths(header if header_lines else rows[:1], rows, grid)
    header_cells = dict(zip(rows.columns, _combine_header_rows(header), strict=True))
    positions = [position for position in rows if header_cells[position] or (rows[position] != "").any()]
    names = deduplicate_names(
        [normalize_name(header_cells[position]) or format_column_letters(position) for position in positions]
    )
    layout = Layout(
        rows=rows[positions].set_axis(names, axis=1),
        positions=dict(zip(names, positions, strict=True)),
        header_cells=[header_cells[position] for position in positions],
        header_lines=header_lines,
        skipped_lines=skipped_lines,
        declared_types={},
        declared_roles={},
        notes=[*notes, *side_notes],
    )
    return _apply_declarations(layout, grid, declarations)


def _drop_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    is_empty = np.ones(len(cells), bool)
    for _position, column in cells.items():
        is_empty &= (column == "").to_numpy(bool)
        if not is_empty.any():
            return cells
    filled_rows = np.flatnonzero(~is_empty)
    if len(filled_rows) and len(filled_rows) == filled_rows[-1] + 1:  # slicing copies nothing
        return cells.iloc[: len(filled_rows)]
    return cells.iloc[filled_rows]


class _RowSample:
    """The first rows of a grid, with each cell classified."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.lines = rows.index.tolist()
        self.text = rows.to_numpy(object)
        self.is_filled = self.text != ""
        flat_text = pd.Series(self.text.ravel(), dtype=TEXT_DTYPE)
        self.has_value = ~flat_text.isin(NUMERIC_PLACEHOLDERS).to_numpy(bool).reshape(self.text.shape)
        # A date counts as a number in a column of dates. Above plain numbers it is a column's name.
        is_temporal = (
            flat_text.str.match(r"\d+[-/.]\d+[-/.]\d+|\d+:\d\d").to_numpy(bool).reshape(self.text.shape)
        )
        is_temporal_column = is_temporal.sum(axis=0) > self.has_value.sum(axis=0) / 2
        self.is_number = is_number(flat_text).reshape(self.text.shape) | (is_temporal & is_temporal_column)
        self.is_word = self.has_value & ~self.is_number
        # A title or an export date fills few of the table's columns.
        filled_counts = self.is_filled.sum(axis=1)
        self.is_wide = filled_counts > np.median(filled_counts[len(rows) // 2 :]) / 2
        self.first_wide_row = int(self.is_wide.argmax())
        below = slice(self.first_wide_row + 1, None)
        self.is_numeric_column = self.is_number[below].sum(axis=0) > self.is_word[below].sum(axis=0)

    def find_recurring_cells(self, row: int) -> np.ndarray:
        below = self.text[row + 1 :]
        below = below[(below != self.text[row]).any(axis=1)]  # a repeated header does not count
        return self.has_value[row] & (below == self.text[row]).any(axis=0)

    def is_data_row(self, row: int) -> bool:
        """Whether most of its cells resemble those below: numbers above numbers, and words that recur."""
        is_repetitive = np.array([len(set(column)) <= len(column) / 2 for column in self.text[row + 1 :].T])
        is_similar = np.where(self.is_numeric_column, self.is_number[row], self.find_recurring_cells(row))
        votes = is_similar[self.has_value[row] & (self.is_numeric_column | is_repetitive)]
        if not self.is_wide[row] or votes.sum() <= len(votes) / 2:
            return False
        return not (row == self.first_wide_row and self._has_numeric_names(row))

    def _has_numeric_names(self, row: int) -> bool:
        """Columns may be named 0, 1, 2, or 2023, 2024, or 400, 450, 500 above measurements."""
        numbers = self.text[row, self.is_number[row]]
        recurs = self.find_recurring_cells(row)
        if (recurs & self.is_word[row]).any() or recurs[self.is_number[row]].all():
            return False
        if len(numbers) < 2 or not all(cell.isdecimal() and len(cell) <= 4 for cell in numbers):
            return False
        steps = np.diff([int(cell) for cell in numbers])
        if len(numbers) == 2:
            return bool(steps[0] == 1 and len(numbers[0]) == 4)
        is_above_integers = any(map(str.isdecimal, self.text[row + 1 : row + 2].ravel()))
        return bool((steps == 1).all() or ((steps > 0).all() and not is_above_integers))

    def is_units_row(self, row: int) -> bool:
        """Words above the columns of numbers, such as units or types, and nothing that resembles data."""
        words = self.text[row, self.is_word[row] & self.is_numeric_column]
        if not len(words) or self.is_number[row].any() or self.find_recurring_cells(row).any():
            return False
        # A sample such as "Ann, absent, absent" has text too, but no distinct word for each column.
        has_text = self.has_value[row, ~self.is_numeric_column].any()
        return not has_text or (len(set(words)) > 1 and len(words) == self.is_numeric_column.sum())

    def score_header(self, row: int) -> tuple[float, bool]:
        """Group names repeat or leave blanks, and export details stand apart. Row labels may have no name."""
        follows_blank_line = row > 0 and self.lines[row] - self.lines[row - 1] > 1
        name_count = len(set(self.text[row, 1:]) - {""})
        return name_count - self.is_number[row].sum() / 2, follows_blank_line and self.is_numeric_column.any()

    def is_header_pair(self, upper: int) -> bool:
        """Whether this row and the next name the columns together, as group names and subnames do."""
        lower = upper + 1
        if upper < 0 or lower + 1 >= len(self.lines) or self.lines[lower] != self.lines[upper] + 1:
            return False
        if self.is_data_row(lower) or self.is_filled[upper].sum() < 2 or self.is_number[upper].any():
            return False
        has_data = self.is_filled[lower + 1 :].any(axis=0)
        is_covered = (self.is_filled[upper] | self.is_filled[lower])[has_data].all()

        def is_complete(row: int) -> bool:
            return len(set(self.text[row, has_data]) - {""}) == has_data.sum()

        is_merged_down = (self.text[upper] == self.text[lower])[has_data].any()
        return bool(is_covered and not is_complete(upper) and (is_merged_down or not is_complete(lower)))


def _infer_header_lines(
    cells: pd.DataFrame, line_widths: pd.Series, expected_names: Sequence[str]
) -> tuple[int, ...]:
    comment_count = _count_leading_comments(cells[0].head(MAX_COMMENT_ROWS))
    rows = cells.iloc[comment_count : comment_count + SAMPLE_ROW_COUNT]
    for line, row in rows.head(MAX_PREAMBLE_ROWS).iterrows() if expected_names else ():
        if {name.casefold() for name in expected_names} <= {normalize_name(cell).casefold() for cell in row}:
            return (line,)
    sample = _RowSample(rows)
    top_rows = range(sample.first_wide_row, min(MAX_PREAMBLE_ROWS, len(rows)))
    first_data_row = next(filter(sample.is_data_row, top_rows), top_rows.stop)
    candidates = range(sample.first_wide_row, first_data_row)
    if comment_count:
        # NumPy writes its header as a comment, and "#" is a common name for a first column.
        line = int(cells.index[comment_count - 1])
        is_as_wide = (cells.loc[line] != "").sum() == sample.is_filled.any(axis=0).sum() > 1
        if (
            is_as_wide
            and line_widths[line] == line_widths[sample.lines[0]]
            and (not candidates or cells.loc[line, 0] == "#")
        ):
            return (line,)
    if not candidates:
        return ()
    header_row = max(candidates, key=sample.score_header)
    for upper in header_row - 1, header_row:
        if sample.is_header_pair(upper):
            return tuple(sample.lines[upper : upper + 2])
    return (sample.lines[header_row],)


def _count_leading_comments(first_cells: pd.Series) -> int:
    """A leading "#" marks no comment if the rows below have it too, as colours and tags do."""
    comment_count = int(first_cells.str.match(r"#(\D|$)").to_numpy(bool).argmin())
    is_usual = first_cells.iloc[comment_count:].str.match(r"#\S").mean() > 0.5
    return 0 if is_usual and not first_cells.iloc[0].startswith("# ") else comment_count


def _describe_header(header_lines: tuple[int, ...], first_line: int) -> list[Note]:
    if not header_lines:
        return [Note(N_("No row names the columns, so they are lettered as in a spreadsheet."))]
    if header_lines[0] > first_line:
        message = N_("The column names are in line {line}. What stands above them was skipped.")
        return [Note(message, line=header_lines[0])]
    return []


def _drop_side_columns(
    header: pd.DataFrame, rows: pd.DataFrame, line_widths: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame, list[Note]]:
    """Sparse cells without names, beyond an empty column, are remarks beside the table."""
    is_named = (header != "").any(axis=0).to_numpy(bool)
    if is_named.all():
        return header, rows, []
    filled_counts = (rows != "").sum().to_numpy()
    is_used = is_named | (filled_counts > 0)
    for gap in np.flatnonzero(~is_used[1:] & is_used[:-1]) + 1:
        side_cells = header.iloc[:, gap:].to_numpy().ravel()
        has_names = is_named[gap:].any() and not is_number(pd.Series(side_cells, dtype=TEXT_DTYPE)).any()
        is_sparse = filled_counts[gap:].max() < filled_counts[:gap].max()
        is_padded = line_widths[rows.index].min() > gap if len(rows) else False
        if is_used[:gap].sum() > 1 and is_used[gap:].any() and is_sparse and is_padded and not has_names:
            message = N_("The cells from column {column} on stand beside the table, and were skipped.")
            note = Note(message, column=format_column_letters(gap + is_used[gap:].argmax()))
            return header.iloc[:, :gap], _drop_empty_rows(rows.iloc[:, :gap]), [note]
    return header, rows, []


def _find_orange_declarations(rows: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    """Orange's .tab format has a row of types and a row of flags under the names."""
    if len(rows) < 2 or grid.options.separator not in ("\t", None):
        return rows[:0]
    types, flags = rows.iloc[0], rows.iloc[1]
    # A discrete column may list its values in place of its type.
    is_types_row = all(cell in _ORANGE_TYPES or " " in cell for cell in types)
    if (
        is_types_row
        and all(map(_ORANGE_FLAGS.fullmatch, flags))
        and ((flags == "") | (flags.str.len() > 1)).any()
    ):
        return rows[:2]
    is_flags_row_blank = rows.index[1] > rows.index[0] + 1
    return rows[:1] if is_flags_row_blank and types.isin(_ORANGE_TYPES).all() else rows[:0]


def _apply_declarations(layout: Layout, grid: Grid, declarations: pd.DataFrame) -> Layout:
    types = {}
    roles = {}
    if layout.header_lines and not layout.header_cells[0]:
        roles[layout.rows.columns[0]] = "index"
    for name, position in layout.positions.items():
        column_type = grid.declared_types.get(position)
        if len(declarations):
            column_type = _ORANGE_TYPES.get(declarations[position].iloc[0], ColumnType.TEXT)
            flags = set(" ".join(declarations[position].iloc[1:]).split())
            if flags & {"class", "c"}:
                roles[name] = "target"
            elif flags & {"meta", "m", "ignore", "i", "weight", "w"}:
                roles[name] = "ignored"
        if column_type:
            types[name] = column_type
    return replace(layout, declared_types=types, declared_roles=roles)


def _infer_skipped_lines(
    header: pd.DataFrame, rows: pd.DataFrame, grid: Grid, notes: list[Note]
) -> tuple[int, ...]:
    if rows.empty:
        return ()
    lines = _find_preamble_lines(rows, has_header=not header.empty)
    first_column = rows.iloc[:, 0]
    comments = rows[first_column.str.startswith("#")]
    if len(comments) < len(rows):
        is_irregular = grid.line_widths[comments.index] != grid.line_widths[rows.index].median()
        lines += comments.index[is_irregular | comments.iloc[:, 0].str.startswith("# ")].tolist()
    for _line, names in header.iterrows():
        # Files that were concatenated repeat their header.
        candidates = rows[first_column == names.iloc[0]]
        lines += candidates.index[(candidates == names).all(axis=1)].tolist()
    lines += _find_footnote_lines(rows, grid.line_widths)
    lines += find_total_lines(rows.drop(list(set(lines))) if lines else rows, grid.options.decimal, notes)
    return tuple(lines)


def _find_preamble_lines(rows: pd.DataFrame, has_header: bool) -> list[int]:
    """A rule or a row of units under the header, or a title above a table without one."""
    sample = _RowSample(rows.head(SAMPLE_ROW_COUNT))
    if not has_header:
        titles = sample.lines[: sample.first_wide_row]
        return [
            line
            for row, line in enumerate(titles)
            if not sample.is_number[row].all(where=sample.is_filled[row])
        ]
    first_row_text = "".join(sample.text[0])
    is_rule = _HORIZONTAL_RULE.fullmatch(first_row_text) and "--" in first_row_text
    return sample.lines[:1] if is_rule or sample.is_units_row(0) else []


def _find_footnote_lines(rows: pd.DataFrame, line_widths: pd.Series) -> list[int]:
    """Trailing rows of one cell, whose text occurs nowhere above."""
    lines = []
    for index in range(len(rows) - 1, max(0, len(rows) - 1 - MAX_FOOTNOTE_ROWS), -1):
        line, row = int(rows.index[index]), rows.iloc[index]
        filled = row[row != ""].astype(TEXT_DTYPE)
        if len(filled) > 1 or (rows[filled.index[0]] == filled.iloc[0]).sum() > 1:
            break
        follows_blank_line = line - rows.index[index - 1] > 1
        # In a table of two columns, one cell may well be a sample with a missing value.
        is_narrow = (rows.iloc[index - 1] != "").sum() == 2 and line_widths[line] > 1
        if (is_number(filled)[0] or is_narrow) and not follows_blank_line:
            break
        lines.append(line)
    return lines


def _describe_skipped_rows(rows: pd.DataFrame) -> list[Note]:
    message = N_("Line {line} (“{text}”) is not a row of data, and was skipped.")
    texts = {line: " ".join(row[row != ""]) for line, row in rows.head(MAX_SKIP_NOTES).iterrows()}
    notes = [
        Note(message, line=line, text=truncate_text(text))
        for line, text in texts.items()
        if not _HORIZONTAL_RULE.fullmatch(text)
    ]
    if len(rows) > MAX_SKIP_NOTES:
        notes.append(Note(N_("In all, {n:,} lines were skipped."), n=len(rows)))
    return notes


def _has_row_names(header: pd.DataFrame, rows: pd.DataFrame, grid: Grid) -> bool:
    """R writes a name before each row, and no header cell for it."""
    if len(header) != 1 or not (grid.line_widths[rows.index] == grid.line_widths[header.index[0]] + 1).all():
        return False
    first_column = rows.iloc[:, 0]
    # With commas, an extra number in every row may instead be half of a decimal comma.
    may_be_split_number = (
        grid.options.separator == "," and is_number(first_column.head(SAMPLE_ROW_COUNT)).all()
    )
    has_last_cell = (rows.iloc[:, grid.line_widths[header.index[0]] :] != "").any(axis=None)
    return bool(first_column.is_unique and has_last_cell and not may_be_split_number)


def _check_line_widths(header: pd.DataFrame, rows: pd.DataFrame, grid: Grid) -> None:
    """A cell too many or too few would shift the others into the wrong columns."""
    first_line = header.index[-1]
    expected_width = grid.line_widths[first_line]
    widths = grid.line_widths[rows.index]
    named_width = np.flatnonzero((header != "").any(axis=0)).max(initial=0) + 1
    is_long = (rows.iloc[:, expected_width:] != "").any(axis=1)
    is_wrong = is_long | (widths < named_width)
    if not is_wrong.any():
        return
    line = is_wrong.idxmax()
    values = {"line": line, "n": widths[line], "first": first_line, "expected": expected_width}
    if is_long[line]:
        raise InputError(
            "line {line} has {n} cells, but line {first} has {expected}: remove the extra, "
            "or put quotation marks around a cell that holds “{separator}”",
            separator=grid.options.separator,
            **values,
        )
    raise InputError(
        "line {line} has {n} of the {expected} cells in line {first}: add the rest, even if empty", **values
    )


def _combine_header_rows(header: pd.DataFrame) -> list[str]:
    """Each column takes its lowest header cell, and the group names above it too if that is not unique."""
    if len(header) <= 1:
        names = header.iloc[0].tolist() if len(header) else [""] * header.shape[1]
        return [names[0].removeprefix("# "), *names[1:]]
    lowest_cells = [next(filter(None, reversed(column.tolist())), "") for _position, column in header.items()]
    group_rows = header.iloc[:-1].replace("", None).T.ffill().T.fillna("")
    counts = Counter(lowest_cells)
    return [
        " ".join(filter(None, dict.fromkeys([*group_rows[position], name])))
        if name and counts[name] > 1
        else name
        for position, name in zip(header.columns, lowest_cells, strict=True)
    ]


def normalize_name(text: str) -> str:
    """One line in Unicode's composed form, without control codes."""
    return " ".join(unicodedata.normalize("NFC", _CONTROL_CODES.sub("", text)).split())


def format_column_letters(position: int) -> str:
    prefix = "" if position < 26 else format_column_letters(position // 26 - 1)
    return prefix + chr(ord("A") + position % 26)


def deduplicate_names(names: Sequence[str]) -> list[str]:
    unique_names: dict[str, None] = {}
    repeat_counts: Counter[str] = Counter()
    for name in names:
        unique_name = name
        while unique_name in unique_names:
            repeat_counts[name] += 1
            unique_name = f"{name} ({repeat_counts[name] + 1})"
        unique_names[unique_name] = None
    return list(unique_names)
