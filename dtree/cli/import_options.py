"""The import options that `dtree fit` and `dtree predict` share, and their way of reporting."""

import argparse
import io
import sys
from collections.abc import Iterable

lazy from dtree.tables.options import ALIGNED, WHITESPACE, ImportOptions

COLUMN_TYPES = ("number", "text", "date", "datetime", "time")


def add_import_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "import options", "Each is inferred unless it is given. Lines count from 1."
    )
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, gb18030 or cp1252")
    group.add_argument(
        "--separator", metavar="CHARACTER", help="a character, or tab, space, or aligned (two or more spaces)"
    )
    group.add_argument(
        "--quote", choices=['"', "'"], metavar="CHARACTER", help="the quotation mark around cells"
    )
    group.add_argument("--header-lines", type=_parse_lines, metavar="LINES", help="such as 3 or 1,2, or none")
    group.add_argument("--skipped-lines", type=_parse_lines, metavar="LINES", help="such as 2,20, or none")
    group.add_argument(
        "--decimal", choices=[".", ","], metavar="CHARACTER", help="the decimal separator: . or ,"
    )
    group.add_argument("--date-order", choices=["dmy", "mdy"], help="for dates such as 01/02/2024")
    group.add_argument(
        "--missing-value",
        action="append",
        dest="missing_values",
        metavar="TOKEN",
        help="a token that means missing, in place of the inferred ones; repeatable",
    )
    group.add_argument(
        "--column-type",
        action="append",
        type=_parse_column_type,
        metavar="NAME=TYPE",
        help=f"one of {', '.join(COLUMN_TYPES)}; repeatable",
    )


def build_import_options(options: argparse.Namespace) -> ImportOptions:
    named_separators = {"tab": "\t", r"\t": "\t", "space": WHITESPACE, "aligned": ALIGNED}
    return ImportOptions(
        sheet=options.sheet,
        encoding=options.encoding,
        separator=named_separators.get(options.separator, options.separator),
        quote=options.quote,
        header_lines=options.header_lines,
        skipped_lines=options.skipped_lines,
        decimal=options.decimal,
        date_order=options.date_order,
        missing_values=options.missing_values,
        column_types=dict(options.column_type) if options.column_type else None,
    )


def _parse_lines(text: str) -> tuple[int, ...]:
    if text.lower() == "none":
        return ()
    parts = text.replace(",", " ").split()
    if not all(part.isdecimal() and int(part) > 0 for part in parts):
        raise argparse.ArgumentTypeError(f"{text!r} is neither line numbers from 1 nor 'none'")
    return tuple(map(int, parts))


def _parse_column_type(text: str) -> tuple[str, str]:
    name, _equals, column_type = text.rpartition("=")
    if not name or column_type not in COLUMN_TYPES:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=TYPE, with one of {', '.join(COLUMN_TYPES)}")
    return name, column_type


def print_messages(file: str, messages: Iterable[object]) -> None:
    for message in messages:
        print(f"dtree: {file}: {message}", file=sys.stderr)


def use_utf8_output() -> None:
    """CSV and JSON are UTF-8 whatever the locale, so that no cell is changed."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
