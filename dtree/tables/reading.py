"""Read a file or pasted text into a DataFrame of numbers and categories."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from types import EllipsisType
from typing import Any

import pandas as pd

from dtree.i18n import InputError
from dtree.tables.options import ColumnType, ImportOptions, Note
from dtree.tables.parsing.delimited import decode_text, parse_text
from dtree.tables.parsing.grid import MAX_MEGABYTES, Grid
from dtree.tables.parsing.layout import Layout, find_layout
from dtree.tables.parsing.workbook import is_workbook, parse_workbook
from dtree.tables.type_inference import convert_columns

type Header = int | Sequence[int] | EllipsisType | None


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` has float and `category` columns, NaN for missing values, and line numbers as its index."""

    frame: pd.DataFrame
    notes: tuple[Note, ...] = ()
    options: ImportOptions = field(default_factory=ImportOptions)  # passing these again gives the same table
    declared_roles: Mapping[str, str] = field(default_factory=dict)  # see `Layout`
    ambiguous_date_columns: tuple[str, ...] = ()

    @property
    def sheet(self) -> str | None:
        return self.options.sheet

    @property
    def column_types(self) -> dict[str, ColumnType]:
        stated_types = self.options.column_types or {}
        return {
            name: ColumnType(stated_types.get(name, "number" if dtype.kind == "f" else "text"))
            for name, dtype in self.frame.dtypes.items()
        }


def read_table(
    file: str | PathLike[str] | bytes,
    sheet: str | None = None,
    decimal: str | None = None,
    *,
    header: Header = ...,
    **options: Any,
) -> Table:
    """Read delimited text, ARFF or a workbook. `options` are the fields of `ImportOptions`.

    `header` gives `header_lines` as pandas does: row indices from 0, or None for a table without a header.
    """
    import_options = _build_options(header, sheet=sheet, decimal=decimal, **options)
    return _read_content(file if isinstance(file, bytes) else read_file(file), import_options)


def read_rows(text: str, decimal: str | None = None, *, header: Header = ..., **options: Any) -> Table:
    """Read rows that were typed or pasted, with the options of `read_table`."""
    return _read_content(text, _build_options(header, decimal=decimal, **options))


def _read_content(content: bytes | str, options: ImportOptions) -> Table:
    table = build_table(parse_content(content, options))
    check_column_names(table, options.column_types or ())
    return table


def check_column_names(table: Table, names: Iterable[str]) -> None:
    for name in names:
        if name not in table.frame:
            raise InputError("the table has no column called “{name}”", name=name)


def _build_options(header: Header, **options: Any) -> ImportOptions:
    if header is None or header is False:
        options["header_lines"] = ()
    elif header is True:
        options["header_lines"] = (1,)
    elif header is not ...:
        options["header_lines"] = [index + 1 for index in ([header] if isinstance(header, int) else header)]
    return ImportOptions(**options)


def read_file(path: str | PathLike[str]) -> bytes:
    _check_byte_count(Path(path).stat().st_size)
    return Path(path).read_bytes()


def _check_byte_count(byte_count: int) -> None:
    if byte_count > MAX_MEGABYTES * 10**6:
        raise InputError("the file is over {limit} MB", limit=MAX_MEGABYTES)


def parse_content(content: bytes | str, options: ImportOptions) -> Grid:
    """Split a file's bytes, or pasted text, into cells."""
    _check_byte_count(len(content))
    if isinstance(content, str):
        return parse_text(content, replace(options, sheet=None, encoding=None))
    if is_workbook(content):
        return parse_workbook(content, options)
    text, encoding = decode_text(content, options.encoding)
    return parse_text(text, replace(options, sheet=None, encoding=encoding))


def build_table(grid: Grid) -> Table:
    layout = find_layout(grid)
    if layout.rows.shape[1] < 2:
        raise InputError("the table has only one column: divide the cells with commas, semicolons or tabs")
    return convert_layout(grid, layout, grid.options)


def convert_layout(grid: Grid, layout: Layout, options: ImportOptions) -> Table:
    """Convert the cells that `layout` selects, with the value options of `options`."""
    native_numbers = {}
    if grid.native_numbers is not None:
        selected_numbers = grid.native_numbers.loc[layout.rows.index]
        native_numbers = {name: selected_numbers[layout.positions[name]] for name in layout.rows}
    options = replace(
        options,
        header_lines=layout.header_lines,
        skipped_lines=layout.skipped_lines,
        column_types={**layout.declared_types, **(options.column_types or {})},
    )
    typed = convert_columns(layout.rows, options, native_numbers)
    notes = (*typed.notes, *layout.notes)
    return Table(typed.frame, notes, typed.options, layout.declared_roles, typed.ambiguous_date_columns)
