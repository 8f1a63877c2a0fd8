"""Excel and OpenDocument workbooks.

Calamine allocates a sheet's whole range, so a file of 1 KB with one distant cell can demand gigabytes, and a
failed allocation aborts the process. It therefore runs in a child process with a memory limit.
"""

import io
import math
import pickle
import re
import subprocess
import sys
import time
import zipfile
import zlib
from array import array
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa

from dtree.i18n import N_, InputError
from dtree.tables.options import ImportOptions
from dtree.tables.parsing import workbook_process
from dtree.tables.parsing.grid import MAX_CELLS, TEXT_DTYPE, Grid, check_size

ZIP_SIGNATURE = b"PK\x03\x04"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# A real table needs 25 to 50 bytes of memory for each byte of its compressed file.
BASE_MEMORY_BYTES = 200 * 10**6
MEMORY_PER_FILE_BYTE = 100
MAX_MEMORY_BYTES = 2 * 10**9
TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.01
MAX_SEARCHED_BYTES = 2 * 10**6


class SheetError(InputError):
    """One sheet could not be read. Another of `sheet_names` may be readable."""

    sheet_names: tuple[str, ...] = ()


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP_SIGNATURE, OLE_SIGNATURE))


def parse_workbook(data: bytes, options: ImportOptions) -> Grid:
    """Read `options.sheet`, or else the largest visible sheet."""
    exit_code, output = _run_reader_process(data, options.sheet)
    # These pickles were written by our own child process, not taken from the file.
    stream = io.BytesIO(output)
    sheet_names = tuple(pickle.load(stream)) if output else ()
    if exit_code != 0:
        error = _describe_failure(exit_code, data, options.sheet)
        error.sheet_names = sheet_names
        raise error
    sheet_name, columns = pickle.load(stream)
    row_count = sum(map(len, columns[0])) if columns else 0
    check_size(row_count - 1, len(columns))
    lines = pd.RangeIndex(1, row_count + 1)
    cells = {}
    numbers = {}
    for position, parts in enumerate(columns):
        cells[position] = pd.Series(pa.concat_arrays(list(map(_format_part, parts))), lines, TEXT_DTYPE)
        numbers[position] = np.concatenate(list(map(_extract_numbers, parts)))
    options = replace(options, sheet=sheet_name, encoding=None, separator=None, quote=None)
    line_widths = pd.Series(len(columns), lines)
    return Grid(pd.DataFrame(cells, lines), line_widths, options, sheet_names, pd.DataFrame(numbers, lines))


def _run_reader_process(data: bytes, sheet_name: str | None) -> tuple[int, bytes]:
    memory_limit = min(BASE_MEMORY_BYTES + MEMORY_PER_FILE_BYTE * len(data), MAX_MEMORY_BYTES)
    command = [sys.executable, "-P", workbook_process.__file__, str(memory_limit)]
    if sheet_name is not None:
        command.append(sheet_name)
    deadline = time.monotonic() + TIMEOUT_SECONDS
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process,
        ThreadPoolExecutor(1) as executor,
    ):
        monitored_process = psutil.Process(process.pid)
        future = executor.submit(process.communicate, data)
        while wait([future], POLL_INTERVAL_SECONDS).not_done:
            with suppress(psutil.NoSuchProcess):
                # On Windows, a virtual environment's python.exe starts the interpreter as its own child.
                descendants = monitored_process.children() if sys.platform == "win32" else []
                for member in [*descendants, monitored_process]:
                    if member.memory_info().rss > memory_limit or time.monotonic() > deadline:
                        member.kill()
        return process.returncode, future.result()[0]


def _describe_failure(exit_code: int, data: bytes, sheet_name: str | None) -> SheetError:
    if exit_code == workbook_process.EXIT_DAMAGED:
        return SheetError(N_("the file is damaged, locked with a password, or not a workbook"))
    if exit_code == workbook_process.EXIT_UNKNOWN_SHEET:
        return SheetError(N_("the workbook has no sheet called “{name}”"), name=sheet_name)
    if cell := _find_distant_cell(data):
        return SheetError(
            N_(
                "a sheet reaches as far as cell {cell}: "
                "clear that cell, or copy the table alone to a new workbook"
            ),
            cell=cell,
        )
    return SheetError(
        N_(
            "a sheet is too large to read, with too many cells or too much text: "
            "copy the table alone to a new workbook, or save it as CSV"
        )
    )


def _find_distant_cell(data: bytes) -> str | None:
    """The reference of a filled cell that stretches an .xlsx sheet's range, such as "XFD1048576"."""
    with suppress(zipfile.BadZipFile, zlib.error, RuntimeError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in [name for name in archive.namelist() if name.startswith("xl/worksheets/")][:20]:
            with archive.open(name) as part:
                references = re.findall(
                    rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>', part.read(MAX_SEARCHED_BYTES)
                )
            for letters, row in references:
                column = sum(
                    26**power * (letter - ord("@")) for power, letter in enumerate(reversed(letters))
                )
                if column * int(row) > MAX_CELLS // 5:
                    return (letters + row).decode()
    return None


def _extract_numbers(part: workbook_process.Part) -> np.ndarray:
    if isinstance(part, array):
        return np.asarray(part)
    if set(map(type, part)).isdisjoint([float, int]):
        return np.full(len(part), np.nan)
    return np.array([cell if type(cell) in (float, int) else np.nan for cell in part], float)


def _format_part(part: workbook_process.Part) -> pa.Array:
    # Arrow is much faster, but writes large integers with an exponent, which would change a phone number.
    if isinstance(part, array) and not (np.abs(part) >= 1e10).any():
        return pa.array(np.asarray(part), from_pandas=True).cast(pa.string()).fill_null("")
    return pa.array([cell if type(cell) is str else _format_cell(cell) for cell in part], pa.string())


def _format_cell(cell: object) -> str:
    match cell:
        case None:
            return ""
        case bool():
            return str(cell).upper()
        case float():
            return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
        case timedelta():
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
