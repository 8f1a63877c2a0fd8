"""The import options of a table, and the notes that report what an import did."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from dtree.i18n import _

MAX_QUOTED_LENGTH = 40
POINT, COMMA = ".", ","
DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
# As separators: any run of whitespace, and a tab or a run of two or more spaces.
WHITESPACE, ALIGNED = " ", "  "


class ColumnType(StrEnum):
    """Text becomes a `category` column. The other types become floats, so that a tree can order them."""

    NUMBER = "number"
    TEXT = "text"
    DATE = "date"  # days since 1970-01-01
    DATETIME = "datetime"  # seconds since 1970-01-01
    TIME = "time"  # seconds since midnight


@dataclass(frozen=True)
class ImportOptions:
    """Every choice that reading a table makes. Inference fills in those that are None.

    Lines count from 1. See docs/tables.md.
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    header_lines: tuple[int, ...] | None = None  # empty for a table without a header
    skipped_lines: tuple[int, ...] | None = None  # below the header; lines above it are always skipped
    decimal: str | None = None  # for numbers that can be read in two ways, such as 1,234
    date_order: str | None = None  # for dates that can be read in two ways, such as 01/02/2024
    missing_values: tuple[str, ...] | None = None  # tokens that are missing in every column
    column_types: Mapping[str, str] | None = None  # the types of other columns are inferred

    def __post_init__(self) -> None:
        allowed_values = {
            "decimal": (POINT, COMMA),
            "date_order": (DAY_FIRST, MONTH_FIRST),
            "quote": ('"', "'"),
        }
        for name, allowed in allowed_values.items():
            if getattr(self, name) not in (None, *allowed):
                raise ValueError(
                    f"{name} must be {allowed[0]!r} or {allowed[1]!r}, not {getattr(self, name)!r}"
                )
        if self.separator not in (None, ALIGNED) and (
            len(self.separator) != 1 or self.separator in "\r\n\"'"
        ):
            raise ValueError(
                f"separator must be one character, and no quote or line break: {self.separator!r}"
            )
        for name, item_type in {"header_lines": int, "skipped_lines": int, "missing_values": str}.items():
            if (items := getattr(self, name)) is None:
                continue
            if isinstance(items, str | int) or not all(isinstance(item, item_type) for item in items):
                raise ValueError(f"{name} must be a sequence of {item_type.__name__}, not {items!r}")
            object.__setattr__(self, name, tuple(sorted(set(items))))
        for column, column_type in (self.column_types or {}).items():
            if column_type not in ColumnType:
                raise ValueError(
                    f"the type of {column!r} must be one of {', '.join(ColumnType)}, not {column_type!r}"
                )

    def to_dict(self) -> dict[str, Any]:
        """The options that are set, as keyword arguments of plain types."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        if self.column_types is not None:
            values["column_types"] = {
                name: str(column_type) for name, column_type in self.column_types.items()
            }
        return {name: value for name, value in values.items() if value is not None}


class Note:
    """A message about an import. Like an `InputError`, it is translated when it is shown."""

    def __init__(self, message: str, /, **values: object) -> None:
        self.message = message
        self.values = values

    def __str__(self) -> str:
        return _(self.message, **self.values)


def truncate_text(text: str) -> str:
    return text if len(text) <= MAX_QUOTED_LENGTH else text[: MAX_QUOTED_LENGTH - 1] + "…"
