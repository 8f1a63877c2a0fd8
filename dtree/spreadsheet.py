"""Write CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

# Matches the start of a cell that a spreadsheet would evaluate, unless it is a signed number.
# The pattern is valid in JavaScript too.
FORMULA_PATTERN = r"(?![+-]?\d*\.?\d+([eE][+-]?\d+)?$)([\t\r\n]|\s*[=+\-@＝＋－＠])"


def format_csv_rows(rows: Iterable[Iterable[object]], line_terminator: str = "\r\n") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator=line_terminator).writerows(map(escape_formula, row) for row in rows)
    return buffer.getvalue()


def escape_formula(cell: object) -> object:
    """Prefix an apostrophe to a string that a spreadsheet would evaluate as a formula."""
    if isinstance(cell, str) and re.match(FORMULA_PATTERN, cell):
        return f"'{cell}"
    return cell
