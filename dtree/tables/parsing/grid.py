"""A file's cells as text, and the limits on their number."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from dtree.i18n import InputError
from dtree.tables.options import ColumnType, ImportOptions

TEXT_DTYPE = pd.StringDtype("pyarrow")
MAX_MEGABYTES = 200
MAX_CELLS = 10_000_000
MAX_COLUMNS = 1_000


@dataclass(frozen=True, eq=False)
class Grid:
    """`cells` is indexed by line number and column position, and holds "" in an empty cell."""

    cells: pd.DataFrame
    line_widths: pd.Series  # the number of cells in each line before padding
    options: ImportOptions  # with the parser's choices filled in
    sheet_names: tuple[str, ...] = ()
    native_numbers: pd.DataFrame | None = None  # a workbook's numeric cells, and NaN elsewhere
    declared_types: Mapping[int, ColumnType] = field(default_factory=dict)  # by column position


def check_size(row_count: int, column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise InputError(
            "the table has {n:,} columns, and the limit is {limit:,}", n=column_count, limit=MAX_COLUMNS
        )
    check_cell_count(row_count * column_count)


def check_cell_count(cell_count: int) -> None:
    if cell_count > MAX_CELLS:
        raise InputError("the table has over {limit:,} cells: keep fewer rows or columns", limit=MAX_CELLS)
