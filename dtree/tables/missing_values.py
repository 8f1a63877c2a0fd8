"""The tokens with which people mark a missing value."""

import re
from collections.abc import Collection, Iterable

# These are missing in any column.
_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
PLACEHOLDERS = frozenset(
    ["N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NULL", "null", "<NA>", r"\N", "?", "？", "缺失"]
).union(_SPREADSHEET_ERRORS)
DASHES = frozenset(["-", "--", "---", "–", "—", "——", ".", "..", "...", "/"])
# These are missing among numbers. Among words they may be categories: sodium, "none", "Missing".
_WORDS = ("na", "n/a", "nan", "null", "none", "nil", "missing", "unknown", "无", "空", "未知", "暂无")
NUMERIC_PLACEHOLDERS = frozenset(
    {
        "",
        *PLACEHOLDERS,
        *DASHES,
        *(convert(word) for word in _WORDS for convert in (str.lower, str.upper, str.title)),
    }
)
_REGION_CODE = re.compile("[A-Z]{2,5}")
_UPPERCASE_WORDS = {"YES", "NO", "TRUE", "FALSE", "MALE", "FEMALE"}


def infer_missing_values(
    text_columns: Iterable[Collection[str]], numeric_tokens: set[str]
) -> tuple[str, ...]:
    """The tokens that can be treated as missing throughout a table.

    `text_columns` has each text column's distinct values, and `numeric_tokens` the others' placeholders.
    """
    missing_tokens = set(numeric_tokens)
    categories: set[str] = set()
    for values in text_columns:
        tokens = NUMERIC_PLACEHOLDERS.intersection(values)
        other_values = [value for value in values if value not in tokens] if tokens - {""} else []
        placeholders = {token for token in tokens if _is_placeholder(token, other_values)}
        missing_tokens |= placeholders
        categories |= tokens - placeholders
    return tuple(sorted(missing_tokens - categories - {""}))


def _is_placeholder(token: str, other_values: list[str]) -> bool:
    if token == "NA":  # R's missing value, unless it stands beside EU and APAC
        code_count = sum(bool(_REGION_CODE.fullmatch(value)) for value in other_values)
        return code_count < len(other_values) / 2 or set(other_values) <= _UPPERCASE_WORDS
    if token in DASHES:
        return len(other_values) != 1 and not any(value.startswith("+") for value in other_values)
    return token in PLACEHOLDERS
