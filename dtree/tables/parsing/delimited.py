"""Delimited text: CSV and its relatives, columns separated by spaces, and ARFF."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
lazy import chardet

from dtree.i18n import InputError
from dtree.tables.numbers import is_number
from dtree.tables.options import ALIGNED, WHITESPACE, ColumnType, ImportOptions
from dtree.tables.parsing.grid import MAX_CELLS, TEXT_DTYPE, Grid, check_cell_count, check_size

ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "gb18030",
    "big5hkscs",
    "cp932",
    "cp949",
    "cp1252",
    "cp1251",
)
# A few GBK words are often valid Korean too. At 3, about 1% of either are misread, and at 1, 4% of GBK.
ENCODING_PRIORS: dict[str | None, int] = {"gb18030": 3}
FULL_WIDTH_COMMA = "，"
# A tie goes to the first: "1,5;2,5" holds two numbers, not three.
SEPARATORS = ("\t", ";", "|", ",", FULL_WIDTH_COMMA)
SAMPLE_LINE_COUNT = 200
SAMPLE_LENGTH = 100_000
ENCODING_SAMPLE_BYTES = 200_000
# How much more of the cells must be numbers for spaces to be preferred to an equally regular separator.
MIN_NUMERIC_ADVANTAGE = 0.25
# Each line of irregular width costs a call from Arrow into Python.
MAX_IRREGULAR_LINES = 5_000
BLOCK_BYTES = 2**22

_NON_ASCII = re.compile(rb"[\x80-\xff]")
_WRAPPED_LINE = re.compile(r'(?m)^"((?:[^"\n]++|"")++)"$')
_MARKUP_START = re.compile(r"(?i)\s*<(!doctype|html|\?xml|table|meta)\b")
_ARFF_START = re.compile(r"(?i)(?:\s*+%.*+)*+\s*+@relation\b")
_ARFF_DATA = re.compile(r"(?im)^[ \t]*@data\b.*")
_ARFF_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+('[^'\n]*'|"[^"\n]*"|[^\s{]+)\s*(\S)""")


def decode_text(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text and its encoding."""
    # Counting is much faster than decoding. The factor of 2 allows for commas inside cells.
    if len(data) > 2 * MAX_CELLS:
        separators = set(b"\t;|,").intersection(data[:SAMPLE_LENGTH])
        check_cell_count(max(map(data.count, separators), default=0) // 2)
    if encoding is None:
        candidates = chardet.detect_all(
            _sample_non_ascii_cells(data),
            ignore_threshold=True,
            include_encodings=ENCODINGS,
            compat_names=False,
        )
        best_candidate = max(
            candidates,
            key=lambda candidate: candidate["confidence"] * ENCODING_PRIORS.get(candidate["encoding"], 1),
        )
        encoding = best_candidate["encoding"]
    if encoding is None:
        raise InputError("the file is neither a workbook nor readable text: save it as CSV UTF-8")
    encoding = encoding.removesuffix("-sig")
    try:
        return data.decode(encoding), encoding
    except LookupError:
        raise InputError("“{encoding}” is not the name of an encoding", encoding=encoding) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            "line {line} is not valid {encoding} text: choose another encoding", line=line, encoding=encoding
        ) from None


def _sample_non_ascii_cells(data: bytes) -> bytes:
    """Digits and English headers would outweigh the few cells that identify an encoding."""
    if data.isascii() or not (first_match := _NON_ASCII.search(data)):
        return b"" if data.count(b"\0", 0, 100) < 10 else data[:SAMPLE_LENGTH]
    if data.count(b"\0", 0, 100) > 1 or data.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16, or binary
        return data[:SAMPLE_LENGTH]
    start = max(
        data.rfind(b"\n", 0, first_match.start()) + 1, first_match.start() - ENCODING_SAMPLE_BYTES // 2
    )
    cells = re.split(rb'[,;\t\r\n"]', data[start : start + ENCODING_SAMPLE_BYTES])
    if len(data) > start + ENCODING_SAMPLE_BYTES:
        del cells[-1]  # it may end inside a character
    return b" ".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))


def parse_text(text: str, options: ImportOptions) -> Grid:
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    text = text.removeprefix("\ufeff").replace("\0", "")
    if _MARKUP_START.match(text):
        raise InputError("the file is HTML or XML: open it in a spreadsheet, and save it as .xlsx or CSV")
    if _ARFF_START.match(text):
        return _parse_arff(text, options)
    return _parse_delimited(_unwrap_lines(text), options)


def _parse_arff(text: str, options: ImportOptions) -> Grid:
    """Replace the declarations by a header line. SciPy's reader refuses strings and non-ASCII values."""
    marker = _ARFF_DATA.search(text)
    if marker is None:
        raise InputError("the ARFF file has no @data line")
    declarations = text[: marker.start()]
    rows = re.sub(r"(?m)^[ \t]*%.*", "", text[marker.end() :])
    if rows.lstrip().startswith("{"):
        raise InputError("sparse ARFF cannot be read: save it as dense ARFF or CSV")
    attributes = _ARFF_ATTRIBUTE.findall(declarations)
    quote = options.quote or _infer_quote(rows[:SAMPLE_LENGTH], min_count=1)
    names = [name.strip("'\"").replace(quote, quote * 2) for name, _type_initial in attributes]
    separator = options.separator or _infer_separator("\n".join(_sample_lines(rows)), quote)
    header = separator.join(f"{quote}{name}{quote}" for name in names)
    header_line = declarations.count("\n") + 1
    text = "\n" * (header_line - 1) + header + rows.replace("\\" + quote, quote * 2)
    grid = _parse_delimited(
        text, replace(options, separator=separator, quote=quote, header_lines=(header_line,))
    )
    nominal_positions = [position for position, (_name, initial) in enumerate(attributes) if initial == "{"]
    return replace(grid, declared_types=dict.fromkeys(nominal_positions, ColumnType.TEXT))


def _unwrap_lines(text: str) -> str:
    """A spreadsheet that opened a file as one column saves each line as one quoted cell."""
    lines = _sample_lines(text)
    if sum(bool(_WRAPPED_LINE.fullmatch(line)) for line in lines) <= len(lines) / 2:
        return text
    return _WRAPPED_LINE.sub(lambda match: match[1].replace('""', '"'), text)


def _sample_lines(text: str) -> list[str]:
    lines = [line for line in text.lstrip("\n")[:SAMPLE_LENGTH].split("\n") if line.strip()]
    data_lines = [line for line in lines if not line.startswith("# ")]
    return (data_lines or lines)[:SAMPLE_LINE_COUNT]


def _parse_delimited(text: str, options: ImportOptions) -> Grid:
    lines = _sample_lines(text)
    sample = "\n".join(lines)
    quote = options.quote or _infer_quote(sample, min_count=min(len(lines) / 2, 3))
    separator = options.separator or _infer_separator(sample, quote)
    width = _evaluate_separator(sample, separator, quote).width
    check_size(text.count("\n") - 1, width)
    text, delimiter = _normalize_separator(text, separator, quote)
    cells, line_widths = _split_cells(text, delimiter, quote, width)
    if quote in text:
        cells.index = line_widths.index = _compute_line_numbers(cells, delimiter, width)
    return Grid(cells, line_widths, replace(options, separator=separator, quote=quote))


def _infer_quote(sample: str, min_count: float) -> str:
    def count_quoted_cells(quote: str) -> int:
        return len(
            re.findall(rf"(?m)(?:^|[,;\t| ]){quote}[^{quote}\n]*{quote}(?=$|[,;\t|]| +{quote})", sample)
        )

    single_count = count_quoted_cells("'")
    return "'" if single_count >= min_count and single_count > 0 and not count_quoted_cells('"') else '"'


@dataclass(frozen=True)
class _SeparatorScore:
    separator: str
    width: int  # the most frequent number of cells above 1
    rows: list[list[str]]  # those of that width

    @property
    def numeric_fraction(self) -> float:
        cells = pd.Series([cell.strip() for row in self.rows[:20] for cell in row], dtype=TEXT_DTYPE)
        return float(is_number(cells).mean()) if len(cells) else 0.0


def _evaluate_separator(sample: str, separator: str, quote: str) -> _SeparatorScore:
    text, delimiter = _normalize_separator(sample, separator, quote)
    reader = csv.reader(io.StringIO(text[:SAMPLE_LENGTH]), delimiter=delimiter, quotechar=quote)
    rows = [row for row in islice(reader, SAMPLE_LINE_COUNT) if len(row) > 1]
    width_counts = Counter(map(len, rows))
    width = max(width_counts, key=lambda width: (width_counts[width], width), default=1)
    return _SeparatorScore(separator, width, [row for row in rows if len(row) == width])


def _infer_separator(sample: str, quote: str) -> str:
    """The separator that gives the most lines the same number of cells."""
    explicit_scores = [_evaluate_separator(sample, separator, quote) for separator in SEPARATORS]
    explicit = max(explicit_scores, key=lambda score: len(score.rows))
    space_scores = [_evaluate_separator(sample, separator, quote) for separator in (ALIGNED, WHITESPACE)]
    if len(space_scores[0].rows) == len(space_scores[1].rows) > 0:
        spaces = max(space_scores, key=lambda score: score.numeric_fraction)
    else:
        spaces = max(space_scores, key=lambda score: len(score.rows))
    if not spaces.rows or len(spaces.rows) < len(explicit.rows):
        return explicit.separator if explicit.rows else ","
    has_repeated_tabs = (
        explicit.separator == "\t"
        and explicit.width == spaces.width
        and len(spaces.rows) > len(explicit.rows) + 1
    )
    if (
        has_repeated_tabs
        or len(spaces.rows) >= 2 * len(explicit.rows)
        or spaces.numeric_fraction > explicit.numeric_fraction + MIN_NUMERIC_ADVANTAGE
    ):
        return WHITESPACE if space_scores[1].rows == spaces.rows else spaces.separator
    return explicit.separator


def _normalize_separator(text: str, separator: str, quote: str) -> tuple[str, str]:
    """Rewrite the text for a parser of one-byte delimiters. The contents of quoted cells do not change."""
    quoted_cell = f"(?:{quote}[^{quote}]*+{quote})++"
    if separator in (WHITESPACE, ALIGNED):
        if separator == WHITESPACE:
            cell_pattern = re.compile(rf"{quoted_cell}|\S+")
        else:
            cell_pattern = re.compile(rf"{quoted_cell}(?! \S)|\S+(?: \S+)*")
        return "\n".join("\t".join(cell_pattern.findall(line)) for line in text.split("\n")), "\t"
    if not separator.isascii():
        # Typed rows often mix full-width and ASCII commas.
        delimiter = "," if separator == FULL_WIDTH_COMMA else "\x1f"
        if separator in text:
            text = re.sub(
                f"({quoted_cell})|{re.escape(separator)}", lambda match: match[1] or delimiter, text
            )
        separator = delimiter
    if quote in text and f"{separator} {quote}" in text:
        text = re.sub(f"(?m)(?:^|(?<={re.escape(separator)})) *+({quoted_cell})", r"\1", text)
    return text, separator


def _split_cells(text: str, delimiter: str, quote: str, width: int) -> tuple[pd.DataFrame, pd.Series]:
    """Arrow parses the rows that have `width` cells. The few others, such as a title, are merged in."""
    irregular_rows: dict[int, list[str]] = {}

    def collect_irregular_row(row: pyarrow.csv.InvalidRow) -> str:
        reader = csv.reader([row.text[:SAMPLE_LENGTH]], delimiter=delimiter, quotechar=quote)
        irregular_rows[row.number] = next(reader)
        return "skip" if len(irregular_rows) < MAX_IRREGULAR_LINES else "error"

    names = [str(position) for position in range(width)]
    data = text.encode(errors="replace") + b"\n"
    # Small blocks are faster, but a quoted cell that is never closed must fit in one.
    has_unclosed_quote = quote in text and text.count(quote) % 2 == 1
    block_size = len(data) + 1 if has_unclosed_quote else BLOCK_BYTES
    try:
        regular_rows = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            # Arrow reports row numbers only when it runs in one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block_size),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=quote,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=collect_irregular_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        raise InputError(
            "from line {line} on, the text is not in rows of {n} cells",
            line=min(irregular_rows, default=1),
            n=width,
        ) from None
    cells = regular_rows.to_pandas(types_mapper=lambda _type: TEXT_DTYPE).set_axis(range(width), axis=1)
    row_numbers = np.arange(1, len(cells) + len(irregular_rows) + 1)
    cells.index = np.setdiff1d(row_numbers, list(irregular_rows), assume_unique=True)
    line_widths = pd.Series(width, row_numbers)
    if not irregular_rows:
        return cells, line_widths
    max_width = max(map(len, irregular_rows.values()))
    check_size(len(cells), max_width)
    line_widths.loc[list(irregular_rows)] = [len(row) for row in irregular_rows.values()]
    padded_cells = [row + [""] * (max_width - len(row)) for row in irregular_rows.values()]
    padded_rows = pd.DataFrame(padded_cells, list(irregular_rows), dtype=TEXT_DTYPE)
    return pd.concat([cells, padded_rows]).sort_index().astype(TEXT_DTYPE).fillna(""), line_widths


def _compute_line_numbers(cells: pd.DataFrame, delimiter: str, width: int) -> pd.Index:
    """The line on which each row starts, given that a quoted cell may hold line breaks."""
    break_counts = pd.Series(0, cells.index)
    for _position, column in cells.items():
        multiline_cells = column[column.str.contains("\n", regex=False)]
        break_counts.loc[multiline_cells.index] += multiline_cells.str.count("\n").to_numpy(int)
        for row, cell in multiline_cells.items():
            # An unclosed quote consumes whole rows, or the end of the file.
            inner_lines = [line for line in cell.split("\n")[1:-1] if line]
            contains_rows = inner_lines and all(line.count(delimiter) == width - 1 for line in inner_lines)
            if contains_rows or (row == cells.index[-1] and cell.endswith("\n")):
                line = row + break_counts[break_counts.index < row].sum()
                raise InputError("line {line} opens a quotation mark and does not close it", line=int(line))
    return cells.index + (break_counts.cumsum() - break_counts).to_numpy()
