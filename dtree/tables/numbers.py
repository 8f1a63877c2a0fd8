"""Numbers as people write them: 1,234.5 or 1.234,5, with a sign, a currency, a percent sign or a unit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtree.tables.options import COMMA, POINT

_DIGIT_PATTERNS = {
    POINT: r"^((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+)$",
    COMMA: r"^((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)$",
}
_CURRENCY = r"(?:[A-Z]{1,2}\$|[$€£¥₹₩₽]|EUR|USD|GBP|CNY|RMB|JPY|CHF|CAD|AUD|HKD|INR|KRW|SEK|NOK|DKK|PLN|BRL)"
_NUMBER_PATTERN = (
    rf"^(?P<open>\(?)(?P<sign>[-+]?) ?(?P<prefix>{_CURRENCY}?) ?(?P<inner_sign>[-(]?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?|[.,]?\d[\d.,]*)(?P<exponent>(?:[eE][-+]?\d+)?)"
    r" ?(?P<scale>[%‰万亿]?)(?P<suffix>(?:[^\d\s.,%‰万亿()+/:-][^\d\s.,()+:-]{0,4}[23]?)?)(?P<close>[-)]?)$"
)
_PLAIN_PATTERN = r"^-?\d+([.,]\d+)?$"  # most columns match this, which compiles much faster
_SCALE_EXPONENTS = {"%": "e-2", "‰": "e-3", "万": "e4", "亿": "e8"}
# Other suffixes count as units only in a column of many distinct values: 1A and 2A are categories.
KNOWN_UNIT_PATTERN = rf"{_CURRENCY}|[cmk]?m[23]?|[mk]g|g|ml|lbs?|°[CF]?|km/h|min|ms|元|岁|米|厘米|公斤|千克"


@dataclass(frozen=True)
class ParsedNumbers:
    values: np.ndarray  # NaN where a cell is not a finite number
    units: pd.Series | None  # each cell's currency or unit, or None if no cell can have one


def parse_numbers(cells: pd.Series, decimal: str) -> ParsedNumbers:
    text = pa.array(cells)
    try:
        # Most columns are plain, and need no pattern.
        plain_text = text if decimal == POINT else _replace_comma(pc.replace_substring(text, POINT, "?"))
        return ParsedNumbers(_to_finite_floats(plain_text), None)
    except pa.ArrowInvalid:
        pass
    parts = _extract_parts(text)
    digits = pc.if_else(
        pc.match_substring_regex(parts["digits"], _DIGIT_PATTERNS[decimal]), parts["digits"], None
    )
    digits = _replace_comma(pc.replace_substring(digits, COMMA if decimal == POINT else POINT, ""))
    # Scaling by an exponent, unlike by a product, makes 12.3% exactly 0.123.
    scale_index = pc.index_in(parts["scale"], pa.array(list(_SCALE_EXPONENTS)))
    scale = pc.take(pa.array(list(_SCALE_EXPONENTS.values())), scale_index).fill_null("")
    exponent = _concatenate(parts["exponent"], scale)
    exponent = pc.if_else(pc.less(pc.count_substring(pc.utf8_lower(exponent), "e"), 2), exponent, None)
    signs = _concatenate(parts["open"], parts["sign"], parts["inner_sign"], parts["close"])
    is_negative = pc.is_in(signs, pa.array(["-", "()"])).to_numpy(False)
    is_positive = pc.is_in(signs, pa.array(["", "+"])).to_numpy(False)
    values = _to_finite_floats(_concatenate(digits, exponent))
    values = np.select([is_positive, is_negative], [values, -values], np.nan)
    units = _concatenate(parts["prefix"], parts["suffix"]).fill_null("")
    return ParsedNumbers(values, pd.Series(units, cells.index, cells.dtype))


def is_number(cells: pd.Series) -> np.ndarray:
    """Which cells are numbers under either decimal separator, with no unit or a known one."""
    if _count_matches(cells, _PLAIN_PATTERN) == len(cells):
        return np.ones(len(cells), bool)
    parts = _extract_parts(pa.array(cells))
    has_known_unit = pc.match_substring_regex(parts["suffix"], f"^({KNOWN_UNIT_PATTERN})?$")
    is_valid = pc.match_substring_regex(parts["digits"], "|".join(_DIGIT_PATTERNS.values()))
    return pc.and_(has_known_unit, is_valid).fill_null(False).to_numpy(False)


def extract_digits(cells: pd.Series) -> pd.Series:
    """Each number's digits and separators, without sign or unit. Other cells are dropped."""
    if _count_matches(cells, _PLAIN_PATTERN) == len(cells):
        return cells.str.lstrip("-")
    return pd.Series(_extract_parts(pa.array(cells))["digits"], cells.index, cells.dtype).dropna()


def infer_decimal(digits: pd.Series) -> str | None:
    """The decimal separator, if some numbers have only one reading, as 0,5 has and 1,234 has not."""
    counts = {decimal: _count_matches(digits, pattern) for decimal, pattern in _DIGIT_PATTERNS.items()}
    return max(counts, key=counts.__getitem__) if counts[POINT] != counts[COMMA] else None


def guess_decimal(digits: pd.Series) -> str | None:
    """Weaker evidence: no number format prints both 950 and 250.000, unless the point separates thousands."""
    if digits.str.fullmatch(r"[1-9]\d{0,2}").any():
        for thousands, decimal in (POINT, COMMA), (COMMA, POINT):
            if digits.str.endswith(thousands + "000").any():
                return decimal
    return None


def _count_matches(cells: pd.Series, pattern: str) -> int:
    return pc.sum(pc.match_substring_regex(pa.array(cells), pattern), min_count=0).as_py()


def _extract_parts(text: pa.Array) -> dict[str, pa.Array]:
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    text = text.cast(pa.string())
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    matches = pc.extract_regex(text, _NUMBER_PATTERN)
    parts = dict(zip(matches.type.names, matches.flatten(), strict=True))
    for thousands in " '’":
        parts["digits"] = pc.replace_substring(parts["digits"], thousands, "")
    return parts


def _concatenate(*parts: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _replace_comma(text: pa.Array) -> pa.Array:
    return pc.replace_substring(text, COMMA, POINT)


def _to_finite_floats(text: pa.Array) -> np.ndarray:
    values = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)
