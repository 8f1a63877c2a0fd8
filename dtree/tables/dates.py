"""Dates and times as ordered numbers, and back."""

import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtree.tables.options import DAY_FIRST, MONTH_FIRST, ColumnType

SECONDS_PER_DAY = 86_400
TEMPORAL_TYPES = (ColumnType.DATE, ColumnType.DATETIME, ColumnType.TIME)

_DATE_PATTERN = (
    r"\d{4}[-/.年]\d\d?(?:[-/.月]\d\d?日?|月)?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d"
    r"|\d{4}[ -]?Q[1-4]|(?:\d\d?[ -])?[A-Za-z]{3,9}\.?[ -](?:\d\d?,? )?(?:\d{4}|\d\d)"
)
_TIME_PATTERN = (
    r"(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)? ?(?P<half>(?:[AaPp][Mm])?)"
    r" ?(?:Z|UTC|(?P<offset_hour>[-+]\d\d):?(?P<offset_minute>\d\d)?)?"
)
_PATTERN = rf"^(?P<date>(?:{_DATE_PATTERN})?)(?:(?:^|T|,? +){_TIME_PATTERN})?$"
_UNAMBIGUOUS_FORMATS = (
    *("%Y-%m-%d", "%Y-%m", "%d-%b-%Y", "%d-%B-%Y", "%d-%b-%y"),
    *("%b-%d-%Y", "%B-%d-%Y", "%b-%Y", "%B-%Y"),
)
_ORDERED_FORMATS = {DAY_FIRST: ("%d-%m-%Y", "%d-%m-%y"), MONTH_FIRST: ("%m-%d-%Y", "%m-%d-%y")}


def extract_parts(cells: pd.Series) -> pd.DataFrame:
    """The date and the fields of the time in each cell. A part that is absent is ""."""
    text = pa.chunked_array(pa.array(cells)).combine_chunks()
    matches = pc.extract_regex(text, _PATTERN)
    parts = dict(zip(matches.type.names, matches.flatten(), strict=True))
    return pd.DataFrame({name: pd.Series(part, dtype=cells.dtype) for name, part in parts.items()}).fillna("")


def infer_date_order(parts: pd.DataFrame) -> str | None:
    """The order of day and month, if some dates have only one reading, as 31/01/2024 has."""
    counts = {order: np.isfinite(_parse_days(parts["date"], order)).sum() for order in _ORDERED_FORMATS}
    if counts[DAY_FIRST] != counts[MONTH_FIRST]:
        return max(counts, key=counts.__getitem__)
    # No locale that writes dates with points puts the month first.
    return DAY_FIRST if parts["date"].str.match(r"\d\d?\.").any() else None


def parse_seconds(parts: pd.DataFrame, date_order: str) -> tuple[np.ndarray, np.ndarray]:
    """The seconds of each cell's date since 1970 and of its time since midnight, or NaN."""

    def parse_field(name: str) -> np.ndarray:
        return parts[name].replace("", None).astype(float).to_numpy()

    hours = parse_field("hour")
    half = parts["half"].str.lower().to_numpy()
    hours = np.where(half == "", hours, hours % 12 + np.where(half == "pm", 12, 0))
    seconds = hours * 3600 + parse_field("minute") * 60 + np.nan_to_num(parse_field("second"))
    offset_hours = np.nan_to_num(parse_field("offset_hour"))
    offset_minutes = np.copysign(np.nan_to_num(parse_field("offset_minute")), offset_hours)
    seconds -= offset_hours * 3600 + offset_minutes * 60
    return _parse_days(parts["date"], date_order) * SECONDS_PER_DAY, seconds


def combine_seconds(
    date_seconds: np.ndarray, time_seconds: np.ndarray, column_type: ColumnType
) -> np.ndarray:
    """The values of a column of `column_type`."""
    if column_type == ColumnType.TIME:
        return time_seconds
    if column_type == ColumnType.DATE:
        return date_seconds / SECONDS_PER_DAY
    return date_seconds + np.nan_to_num(time_seconds)


def parse_value(text: str, column_type: ColumnType) -> float:
    """One typed value. NaN if it is not of `column_type`, or if the order of day and month is ambiguous."""
    parts = extract_parts(pd.Series([text.strip()], dtype="str"))
    readings = [combine_seconds(*parse_seconds(parts, order), column_type)[0] for order in _ORDERED_FORMATS]
    distinct_readings = {float(reading) for reading in readings if not np.isnan(reading)}
    return distinct_readings.pop() if len(distinct_readings) == 1 else math.nan


def _parse_days(dates: pd.Series, date_order: str) -> np.ndarray:
    codes, distinct_dates = pd.factorize(dates)
    text = pd.Series(distinct_dates).str.replace("[/.年月日, -]+", "-", regex=True).str.rstrip("-")
    if text.str.contains("Q", regex=False).any():  # a quarter is its first day
        text = text.str.replace("-?Q([1-4])", lambda match: f"-{3 * int(match[1]) - 2}", regex=True)
    days = np.full(len(text), np.nan)
    for date_format in (*_UNAMBIGUOUS_FORMATS, *_ORDERED_FORMATS[date_order]):
        is_pending = np.isnan(days) & (text != "").to_numpy(bool)
        if not is_pending.any():
            break
        parsed = pd.to_datetime(text[is_pending], format=date_format, errors="coerce")
        days[is_pending] = (parsed.to_numpy("datetime64[D]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return days[codes]


def format_value(value: float, column_type: ColumnType) -> str:
    """Format a value, or a threshold. Values are whole, so `x > t` is the same as `x > floor(t)`."""
    whole_value = math.floor(value)
    if column_type == ColumnType.DATE:
        return str(np.datetime64(whole_value, "D"))
    if column_type == ColumnType.DATETIME:
        return str(np.datetime64(whole_value, "s")).replace("T", " ")
    minutes, seconds = divmod(abs(whole_value), 60)
    sign = "-" if whole_value < 0 else ""
    return f"{sign}{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
