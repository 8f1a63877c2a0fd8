"""Infer each column's type from its own cells, and convert the cells to floats or categories."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtree.i18n import N_, InputError
from dtree.tables import dates, numbers
from dtree.tables.missing_values import NUMERIC_PLACEHOLDERS, infer_missing_values
from dtree.tables.options import (
    COMMA,
    DAY_FIRST,
    MONTH_FIRST,
    POINT,
    ColumnType,
    ImportOptions,
    Note,
    truncate_text,
)

SAMPLE_SIZE = 300
# Three ticket codes in four may look like numbers. A column of measurements has only occasional typos.
MIN_PARSED_FRACTION = 0.8
# With so few distinct values, a repeated word makes a column categorical: 0, 1, 2, 3+.
MAX_CODE_COUNT = 10
# A column with more distinct values holds names or remarks, which are not compared for similar spelling.
MAX_COMPARED_CATEGORIES = 5_000
# Beside a bare number, these may be multipliers, as in 800 and 1.2k.
AMBIGUOUS_UNITS = frozenset(["k", "K", "M", "B", "w", "W", "bn", "千", "百"])

# 00123 is a code, and a float would change a number of over 15 digits.
_CODE_PATTERN = r"0\d{2,}|\d{16,}"


class AmbiguousNumberError(InputError):
    """Nothing in the file tells whether a point or a comma is the decimal separator."""


@dataclass(frozen=True, eq=False)
class TypedColumns:
    frame: pd.DataFrame
    options: ImportOptions  # with the decimal separator, date order, missing values and types filled in
    notes: list[Note]
    ambiguous_date_columns: tuple[str, ...]


def convert_columns(
    rows: pd.DataFrame, options: ImportOptions, native_numbers: Mapping[str, pd.Series]
) -> TypedColumns:
    """`native_numbers` has the cells that a workbook stores as numbers, which need no parsing."""
    requested_types = options.column_types or {}
    null_tokens = NUMERIC_PLACEHOLDERS.union(options.missing_values or ())
    token_set = pa.array(null_tokens, pa.large_string())
    cells = {name: _mask_tokens(column, token_set) for name, column in rows.items()}
    types = {name: ColumnType(requested_types.get(name) or _infer_type(cells[name])) for name in rows}
    numeric_names = [name for name in rows if types[name] == ColumnType.NUMBER]
    unparsed_cells = {
        name: cells[name].mask(native_numbers[name].notna()) if name in native_numbers else cells[name]
        for name in numeric_names
    }
    notes: list[Note] = []
    decimals, shared_decimal = _infer_decimals(unparsed_cells, options, notes)
    columns = {}
    for name in numeric_names:
        values = _convert_numbers(unparsed_cells[name], decimals[name], notes)
        if name in native_numbers:
            values = values.fillna(native_numbers[name].where(cells[name].notna()))
        columns[name] = values

    date_parts = {
        name: dates.extract_parts(cells[name]) for name in rows if types[name] in dates.TEMPORAL_TYPES
    }
    orders = {name: dates.infer_date_order(parts) for name, parts in date_parts.items()}
    shared_order = options.date_order or _get_only_value(set(orders.values()))
    ambiguous_date_columns = []
    for name, parts in date_parts.items():
        order = orders[name] or shared_order
        if order is None and (note := _describe_ambiguous_date(cells[name], parts)):
            notes.append(note)
            ambiguous_date_columns.append(name)
            types[name] = ColumnType.TEXT
            continue
        date_seconds, time_seconds = dates.parse_seconds(parts, order or DAY_FIRST)
        if types[name] == ColumnType.DATE and name not in requested_types and (time_seconds > 0).any():
            types[name] = ColumnType.DATETIME
        columns[name] = pd.Series(dates.combine_seconds(date_seconds, time_seconds, types[name]), rows.index)
    for name, values in columns.items():
        notes += _describe_unparsed_cells(cells[name], values, types[name])

    factorized = {name: pd.factorize(rows[name]) for name in rows if types[name] == ColumnType.TEXT}
    missing_values = options.missing_values
    if missing_values is None:
        numeric_tokens = {token for name in columns for token in rows[name][cells[name].isna()].unique()}
        missing_values = infer_missing_values(
            (values.tolist() for _codes, values in factorized.values()), numeric_tokens
        )
    for name, (codes, values) in factorized.items():
        columns[name] = pd.Series(_convert_categories(codes, values, missing_values), rows.index, name=name)
        notes += _describe_similar_categories(columns[name])

    options = replace(
        options,
        decimal=shared_decimal,
        date_order=shared_order,
        missing_values=missing_values,
        column_types=types,
    )
    frame = pd.DataFrame({name: columns[name] for name in rows})
    return TypedColumns(frame, options, notes, tuple(ambiguous_date_columns))


def _mask_tokens(column: pd.Series, tokens: pa.Array) -> pd.Series:
    # `Series.isin` would convert the tokens anew for each column.
    text = pa.array(column)
    return pd.Series(pc.if_else(pc.is_in(text, tokens), None, text), column.index, column.dtype, column.name)


def _get_only_value(values: set[str | None]) -> str | None:
    values = values - {None}
    return values.pop() if len(values) == 1 else None


def _sample_cells(cells: pd.Series) -> pd.Series:
    """Cells from the whole length of a column, without the missing ones."""
    sample = cells.iloc[:: len(cells) // SAMPLE_SIZE + 1].dropna()
    if len(sample) < min(SAMPLE_SIZE, len(cells)) / 4:
        cells = cells.dropna()
        sample = cells.iloc[:: len(cells) // SAMPLE_SIZE + 1]
    return sample


def _infer_type(cells: pd.Series) -> ColumnType:
    sample = _sample_cells(cells)
    if sample.empty or (sample.str.fullmatch(_CODE_PATTERN).any() and sample.str.isdecimal().all()):
        return ColumnType.TEXT
    is_parsed = numbers.is_number(sample)
    if is_parsed.all():
        return ColumnType.NUMBER
    has_few_values = sample.nunique() <= MAX_CODE_COUNT
    if not has_few_values:
        is_parsed = is_parsed | _has_common_unit(sample)
    if is_parsed.mean() >= MIN_PARSED_FRACTION:
        return (
            ColumnType.TEXT if has_few_values and sample[~is_parsed].duplicated().any() else ColumnType.NUMBER
        )
    parts = dates.extract_parts(sample)
    if ((parts["date"] == "") & (parts["hour"] != "")).mean() >= MIN_PARSED_FRACTION:
        return ColumnType.TIME
    if (parts["date"] != "").mean() >= MIN_PARSED_FRACTION:
        for order in DAY_FIRST, MONTH_FIRST:
            if np.isfinite(dates.parse_seconds(parts, order)[0]).mean() >= MIN_PARSED_FRACTION:
                return ColumnType.DATE
    return ColumnType.TEXT


def _has_common_unit(sample: pd.Series) -> np.ndarray:
    """Which cells are numbers with a unit that at least half of the column has."""
    units = numbers.parse_numbers(sample, POINT).units
    if units is None or (unit := units.mode().iloc[0]) == "" or (units == unit).mean() < 0.5:
        return np.zeros(len(sample), bool)
    return (units == unit).to_numpy(bool)


def _infer_decimals(
    columns: Mapping[str, pd.Series], options: ImportOptions, notes: list[Note]
) -> tuple[dict[str, str], str]:
    """Return each column's decimal separator, and the file's.

    A column's own numbers decide. If they all have two readings, as 1,234 has, the rest of the file does.
    """
    digits = {name: _sample_digits(cells) for name, cells in columns.items()}
    own_decimals = {name: numbers.infer_decimal(digits[name]) for name in columns}
    shared_decimal = options.decimal or _get_only_value(set(own_decimals.values()))
    for name, cells in columns.items():
        if shared_decimal is None and own_decimals[name] is None:
            shared_decimal = _resolve_decimal(cells, digits[name], options.separator, notes)
    shared_decimal = shared_decimal or POINT
    return {name: own_decimals[name] or shared_decimal for name in columns}, shared_decimal


def _resolve_decimal(
    cells: pd.Series, digits: pd.Series, separator: str | None, notes: list[Note]
) -> str | None:
    """For a column with no firm evidence. None means that a point is safe to assume."""
    is_ambiguous = digits.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}")
    if not is_ambiguous.any():
        return None
    has_currency = _sample_cells(cells).str.contains("€|EUR").any()
    # Three decimals in every cell, after a point, is how programs print measurements.
    is_fixed_format = digits.str.contains(POINT, regex=False).all() and separator != ";"
    if not has_currency and (separator == COMMA or is_fixed_format):
        return None
    line = is_ambiguous.idxmax()
    if (decimal := numbers.guess_decimal(digits)) is None:
        message = N_("“{value}” in line {line} can be read in two ways: say which mark is the decimal one")
        raise AmbiguousNumberError(message, value=cells[line], line=line)
    number = numbers.parse_numbers(cells.loc[[line]], decimal).values[0]
    message = N_("“{value}” is read as {number:.15g}. If that is wrong, change the decimal separator.")
    notes.append(Note(message, value=cells[line], number=number))
    return decimal


def _sample_digits(cells: pd.Series) -> pd.Series:
    """The whole column is searched only if the sample has no point or comma."""
    sample = _sample_cells(cells)
    if sample.empty:
        return sample
    if not sample.str.contains("[.,]").any():
        sample = pd.concat([sample, cells[cells.str.contains("[.,]", na=False)].head(SAMPLE_SIZE)])
    return numbers.extract_digits(sample)


def _convert_numbers(cells: pd.Series, decimal: str, notes: list[Note]) -> pd.Series:
    parsed = numbers.parse_numbers(cells, decimal)
    values = pd.Series(parsed.values, cells.index)
    if parsed.units is None:
        return values
    is_percentage = cells.str.endswith(("%", "％"), na=False) & values.notna()
    if is_percentage.any():
        line = is_percentage.idxmax()
        message = N_("“{column}” has percentages: “{value}” is read as {number:g}.")
        notes.append(Note(message, column=cells.name, value=cells[line], number=values[line]))
    units = parsed.units[values.notna()]
    if (units == "").all():
        return values
    unit = units[units != ""].mode().iloc[0]
    is_known = re.fullmatch(numbers.KNOWN_UNIT_PATTERN, unit)
    if not is_known and ((units == unit).mean() < 0.5 or (unit in AMBIGUOUS_UNITS and (units == "").any())):
        return values.where(parsed.units == "")
    notes.append(Note(N_("“{column}” was read as numbers, in “{unit}”."), column=cells.name, unit=unit))
    # A number in another unit or currency is not comparable with the rest.
    return values.where(parsed.units.isin(["", unit]))


def _describe_ambiguous_date(cells: pd.Series, parts: pd.DataFrame) -> Note | None:
    day_first, month_first = (dates.parse_seconds(parts, order)[0] for order in (DAY_FIRST, MONTH_FIRST))
    is_ambiguous = ~np.isclose(day_first, month_first, rtol=0, equal_nan=True)
    if not is_ambiguous.any():
        return None
    message = N_(
        "“{value}” in “{column}” can be read day first or month first. "
        "It stays text until the date order is set."
    )
    return Note(message, value=cells.iloc[is_ambiguous.argmax()], column=cells.name)


def _describe_unparsed_cells(cells: pd.Series, values: pd.Series, column_type: ColumnType) -> list[Note]:
    is_unparsed = values.isna() & cells.notna()
    if not is_unparsed.any():
        return []
    if column_type != ColumnType.NUMBER:
        message = N_(
            "Cells of “{column}” that are not dates or times count as missing: {n:,} in all, "
            "first “{value}” in line {line}."
        )
    elif is_unparsed.sum() == 1:
        message = N_(
            "Line {line}: “{value}” is not a number like the rest of “{column}”, so it counts as missing."
        )
    else:
        message = N_(
            "“{column}” has {n:,} cells that are not numbers like the rest, so they count as missing. "
            "The first is “{value}” in line {line}."
        )
    line = is_unparsed.idxmax()
    return [
        Note(message, line=line, value=truncate_text(cells[line]), column=cells.name, n=is_unparsed.sum())
    ]


def _convert_categories(
    codes: np.ndarray, values: pd.Index, missing_values: tuple[str, ...]
) -> pd.Categorical:
    # Composed and decomposed accents are the same text by Unicode's definition.
    values = values.where(~values.isin(["", *missing_values])).str.normalize("NFC")
    category_codes, categories = pd.factorize(values, sort=True)
    return pd.Categorical.from_codes(
        category_codes[codes], pd.Index(categories, dtype=object), validate=False
    )


def _describe_similar_categories(column: pd.Series) -> list[Note]:
    """Yes and yes may be a typo, and AA and Aa are not. Only the user knows, so neither pair is merged."""
    if len(column.cat.categories) > MAX_COMPARED_CATEGORIES:
        return []
    first_spellings: dict[str, str] = {}
    for value in column.value_counts().index:
        key = " ".join(unicodedata.normalize("NFKC", value).casefold().rstrip(".。").split())
        if (first_spelling := first_spellings.setdefault(key, value)) != value:
            message = N_(
                "Line {line}: “{value}” in “{column}” resembles “{other}”, but stays a separate category."
            )
            line = (column == value).idxmax()
            other = truncate_text(first_spelling)
            return [Note(message, line=line, value=truncate_text(value), column=column.name, other=other)]
    return []
