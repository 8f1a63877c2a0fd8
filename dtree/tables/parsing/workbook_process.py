"""The child process that reads a workbook. It runs as a script, and imports neither dtree nor NumPy.

Usage: workbook_process.py MEMORY_LIMIT [SHEET] < WORKBOOK. It writes two pickles to standard output:
the names of the visible sheets, and then the selected sheet's name and columns.
"""

import gc
import io
import math
import os
import pickle
import sys
import zipfile
import zlib
from array import array
from itertools import pairwise
lazy import resource

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

EXIT_DAMAGED = 3
EXIT_UNKNOWN_SHEET = 4
EXIT_TOO_LARGE = 5
HEAD_ROW_COUNT = 50
BLOCK_ROW_COUNT = 500
CHUNK_BYTES = 2**20
MAX_MERGED_TEXT_LENGTH = 50 * 10**6

type Part = array[float] | list[object]


def write_sheet(data: bytes, requested_name: str | None) -> None:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    visible_names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    pickle.dump(visible_names, sys.stdout.buffer)
    sys.stdout.flush()
    if requested_name is not None and requested_name not in workbook.sheet_names:
        sys.exit(EXIT_UNKNOWN_SHEET)
    names = visible_names if requested_name is None else [requested_name]
    if not names:
        sys.exit(EXIT_DAMAGED)
    has_merged_ranges = _may_have_merged_ranges(data)
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=has_merged_ranges) for name in names)
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    if has_merged_ranges:
        _fill_merged_ranges(rows, sheet.merged_cell_ranges)
    # Transposing in blocks keeps the cells in the CPU's cache. The first block isolates the header's text.
    starts = [0, *range(HEAD_ROW_COUNT, len(rows), BLOCK_ROW_COUNT), len(rows)]
    blocks = [map(_encode_part, zip(*rows[start:stop], strict=True)) for start, stop in pairwise(starts)]
    columns = list(zip(*map(list, blocks), strict=True))
    pickler = pickle.Pickler(sys.stdout.buffer)
    pickler.fast = True  # the cells share no objects, so a memo would only cost time
    pickler.dump((sheet.name, columns))
    sys.stdout.flush()
    os._exit(0)  # without freeing millions of cells one by one


def _may_have_merged_ranges(data: bytes) -> bool:
    """Loading the ranges parses an .xlsx sheet a second time. Searching its bytes is several times faster."""
    if not data.startswith(b"PK"):
        return True
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return False  # calamine reads none from .ods
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            if name.endswith(".bin"):
                return True
            with archive.open(name) as part:
                # The tag occurs at least three times, so a chunk boundary cannot hide it.
                while chunk := part.read(CHUNK_BYTES):
                    if b"mergeCell" in chunk:
                        return True
    return False


def _fill_merged_ranges(rows: list[list], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Give every cell of a merged range the range's value."""
    text_length = 0
    for (top, left), (bottom, right) in ranges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        # A title or a footnote is alone in its row, and stays one cell.
        if len(rows[top]) - rows[top].count(None) < 2:
            continue
        value = rows[top][left]
        for row in rows[top : bottom + 1]:
            width = len(row[left : right + 1])
            row[left : right + 1] = [value] * width
            text_length += width * len(str(value))
    if text_length > MAX_MERGED_TEXT_LENGTH:
        sys.exit(EXIT_TOO_LARGE)


def _encode_part(cells: tuple) -> Part:
    """Cells that are all numbers are packed, with NaN for an empty one."""
    cell_types = set(map(type, cells))
    if cell_types <= {float, type(None)}:
        return array("d", [math.nan if cell is None else cell for cell in cells])
    if CellError in cell_types:
        return [cell.value if isinstance(cell, CellError) else cell for cell in cells]
    return list(cells)


def main(memory_limit: str, sheet_name: str | None = None) -> None:
    gc.disable()  # the cells form no cycles, and scanning millions of them is slow
    if sys.platform == "linux":
        # The parent polls the memory too, but this limit is immediate, and outlives a killed parent.
        resource.setrlimit(resource.RLIMIT_DATA, (int(memory_limit), int(memory_limit)))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        write_sheet(sys.stdin.buffer.read(), sheet_name)
    except (CalamineError, OSError, zipfile.BadZipFile, zlib.error) as error:
        sys.exit(EXIT_TOO_LARGE if "limit exceeded" in str(error) else EXIT_DAMAGED)


if __name__ == "__main__":
    main(*sys.argv[1:])
