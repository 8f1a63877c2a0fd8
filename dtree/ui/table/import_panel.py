"""Every import option, beside a preview of what it gives."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from dtree.i18n import N_, _
from dtree.tables import dates
from dtree.tables.analysis import Analysis
from dtree.tables.model import MAX_PREVIEW_COLUMNS
from dtree.tables.options import (
    ALIGNED,
    COMMA,
    DAY_FIRST,
    MONTH_FIRST,
    POINT,
    WHITESPACE,
    ColumnType,
    ImportOptions,
    truncate_text,
)
from dtree.tables.parsing.delimited import FULL_WIDTH_COMMA
from dtree.tables.parsing.workbook import is_workbook
from dtree.tables.sources import BuiltinSource, FileSource, Source
from dtree.tables.type_inference import AmbiguousNumberError
from dtree.templates import render_macro
from dtree.ui.components.mounting import render_markup
from dtree.ui.table.bindings import ChoiceEditor
from dtree.ui.table.source import TEMPLATE, clear_stored_tables
from dtree.ui.table.state import PageChoices
from dtree.ui.table.storage import MAX_STORED_BYTES

ENCODING_NAMES = {
    "utf-8": N_("UTF-8"),
    "utf-16": N_("UTF-16"),
    "gb18030": N_("Simplified Chinese (GBK)"),
    "big5hkscs": N_("Traditional Chinese (Big5)"),
    "cp932": N_("Japanese (Shift-JIS)"),
    "cp949": N_("Korean (EUC-KR)"),
    "cp1252": N_("Western (Windows-1252)"),
    "cp1250": N_("Central European (Windows-1250)"),
    "cp1251": N_("Cyrillic (Windows-1251)"),
    "cp1254": N_("Turkish (Windows-1254)"),
    "mac-roman": N_("Western (Mac)"),
}
SEPARATOR_NAMES = {
    ",": N_("Comma"),
    ";": N_("Semicolon"),
    "\t": N_("Tab"),
    "|": N_("Vertical bar"),
    FULL_WIDTH_COMMA: N_("Chinese comma"),
    WHITESPACE: N_("Any spaces"),
    ALIGNED: N_("Two or more spaces"),
}
QUOTE_NAMES = {'"': N_("Double"), "'": N_("Single")}
DECIMAL_NAMES = {POINT: N_("Point: 1.5"), COMMA: N_("Comma: 1,5")}
DATE_ORDER_NAMES = {DAY_FIRST: N_("Day first: 31/01"), MONTH_FIRST: N_("Month first: 01/31")}
TYPE_NAMES = {
    ColumnType.NUMBER: N_("numbers"),
    ColumnType.TEXT: N_("categories"),
    ColumnType.DATE: N_("dates"),
    ColumnType.DATETIME: N_("dates and times"),
    ColumnType.TIME: N_("times"),
}
MAX_TYPED_LINES = 1_000


def render_question(editor: ChoiceEditor, analysis: Analysis) -> None:
    """Ask about the one option that the file leaves ambiguous, if there is one."""
    if isinstance(analysis.error, AmbiguousNumberError):
        name, label, value_names = "decimal", _("Which is the decimal separator?"), DECIMAL_NAMES
    elif analysis.table and analysis.table.has_ambiguous_dates:
        name, label, value_names = "date_order", _("In which order are the dates written?"), DATE_ORDER_NAMES
    else:
        return
    editor.bind(
        st.segmented_control,
        label,
        f"ask_{name}",
        None,
        lambda choices, value: choices.update_options(**{name: value}),
        list(value_names),
        format_func=lambda value: _(value_names[value]),
    )


def render_import_panel(editor: ChoiceEditor, source: Source, analysis: Analysis) -> None:
    if isinstance(source, BuiltinSource):
        _render_preview(analysis)
        return
    options_column, preview_column = st.columns([2, 3], gap="medium")
    with options_column:
        with st.container(horizontal=True, key="table_import"):
            _render_options(editor, source, analysis)
        with st.container(horizontal=True):
            _render_column_type(editor, analysis)
    with preview_column:
        _render_preview(analysis)
        with st.container(horizontal=True):
            is_inferred = editor.choices.analysis.options == ImportOptions()
            if st.button(_("Detect again"), disabled=is_inferred):
                editor.save(editor.choices.update_analysis(options=ImportOptions()))
                st.rerun()
            if st.button(_("Remove all tables from this browser")):
                clear_stored_tables(editor.state)
                st.rerun()
        if editor.state.has_storage_failed:
            st.caption(_("This browser does not allow storage, so a reload loses the table."))
        else:
            st.caption(
                _(
                    "This browser keeps your choices, pasted rows, and recent files of up to {size} MB.",
                    size=MAX_STORED_BYTES // 10**6,
                )
            )


def _render_options(editor: ChoiceEditor, source: Source, analysis: Analysis) -> None:
    options = analysis.options
    is_file = isinstance(source, FileSource)
    if isinstance(source, FileSource) and is_workbook(source.content):
        _render_menu(
            editor, _("Sheet"), "sheet", options.sheet, {name: name for name in analysis.sheet_names}
        )
    else:
        if is_file:
            _render_menu(
                editor, _("Encoding"), "encoding", options.encoding, _translate_values(ENCODING_NAMES)
            )
        _render_menu(
            editor, _("Separator"), "separator", options.separator, _translate_values(SEPARATOR_NAMES)
        )
        _render_menu(editor, _("Quotation mark"), "quote", options.quote, _translate_values(QUOTE_NAMES))
    _render_menu(editor, _("Decimal separator"), "decimal", options.decimal, _translate_values(DECIMAL_NAMES))
    _render_lines(editor, _("Header lines"), "header_lines", options.header_lines)
    _render_lines(editor, _("Skipped lines"), "skipped_lines", options.skipped_lines)
    editor.bind(
        st.text_input,
        _("Missing values"),
        "missing_values",
        ", ".join(options.missing_values or ()),
        lambda choices, text: choices.update_options(
            missing_values=list(filter(None, map(str.strip, re.split("[,，]", text))))
        ),
        placeholder=_("Empty cells only"),
        help=_("These count as missing in every column. Separate them with commas."),
    )
    column_types = set((options.column_types or {}).values())
    if options.date_order or column_types & {ColumnType.DATE, ColumnType.DATETIME}:
        _render_menu(
            editor, _("Date order"), "date_order", options.date_order, _translate_values(DATE_ORDER_NAMES)
        )


def _translate_values(names: Mapping[Any, str]) -> dict[Any, str]:
    return {value: _(name) for value, name in names.items()}


def _render_menu(
    editor: ChoiceEditor, label: str, name: str, value: str | None, labels: dict[str, str]
) -> None:
    def apply(choices: PageChoices, new_value: str | None) -> PageChoices:
        if name == "sheet":
            return replace(choices.update_analysis(options=ImportOptions(sheet=new_value)), depth=None)
        if name == "separator":
            choices = choices.update_options(header_lines=None, skipped_lines=None)
        return choices.update_options(**{name: new_value})

    if value is not None and value not in labels:
        labels = {value: value} | labels
    editor.bind(
        st.selectbox,
        label,
        name,
        value,
        apply,
        list(labels),
        format_func=labels.get,
        placeholder=_("Automatic"),
    )


def _render_lines(editor: ChoiceEditor, label: str, name: str, lines: tuple[int, ...] | None) -> None:
    editor.bind(
        st.text_input,
        label,
        name,
        ", ".join(map(str, lines or ())),
        lambda choices, text: choices.update_options(**{name: _parse_lines(text)}),
        placeholder=_("Automatic") if lines is None else _("None"),
    )


def _parse_lines(text: str) -> list[int]:
    """Line numbers and ranges, such as "2, 5-7". The field then shows what was understood."""
    lines: list[int] = []
    for first, last in re.findall(r"(\d{1,8})(?:\s*[-–]\s*(\d{1,8}))?", text)[:MAX_TYPED_LINES]:
        lines += range(max(int(first), 1), int(last or first) + 1)[: MAX_TYPED_LINES - len(lines)]
    return lines


def _render_column_type(editor: ChoiceEditor, analysis: Analysis) -> None:
    if analysis.table is None:
        return
    columns = analysis.table.columns
    name = st.selectbox(_("Column"), list(columns))

    def apply(choices: PageChoices, column_type: ColumnType) -> PageChoices:
        column_types = {**(choices.analysis.options.column_types or {}), name: str(column_type)}
        return choices.update_options(column_types=column_types)

    labels = _translate_values(TYPE_NAMES)
    editor.bind(
        st.selectbox,
        _("Its type"),
        f"type_{name}",
        columns[name].column_type,
        apply,
        list(labels),
        format_func=labels.get,
    )


def format_cell(value: Any, column_type: ColumnType) -> str | None:
    """A value exactly as the tree compares it, or None if it is missing."""
    if pd.isna(value):
        return None
    if column_type in dates.TEMPORAL_TYPES:
        return dates.format_value(value, column_type)
    return repr(float(value)).removesuffix(".0") if column_type == ColumnType.NUMBER else truncate_text(value)


def _render_preview(analysis: Analysis) -> None:
    if analysis.table is None:
        if analysis.raw_preview is not None:
            rows = [(line, cells) for line, *cells in analysis.raw_preview.itertuples()]
            render_markup(
                render_macro(TEMPLATE, "render_cells", _("The first lines"), [], rows), "table_preview"
            )
        return
    table, task = analysis.table, analysis.task
    names = list(table.columns)[:MAX_PREVIEW_COLUMNS]
    used_names = {task.target, *task.features} if task else set(names)
    columns = [
        {
            "name": name,
            "type": _(TYPE_NAMES[table.columns[name].column_type]),
            "missing_count": table.columns[name].missing_count,
            "is_used": name in used_names,
        }
        for name in names
    ]
    rows = [
        (
            line,
            [
                format_cell(value, table.columns[name].column_type)
                for name, value in zip(names, values, strict=True)
            ],
        )
        for line, *values in table.preview[names].itertuples()
    ]
    caption = _(
        "{shown} of {n:,} rows, in {n_columns:,} columns",
        shown=len(rows),
        n=table.row_count,
        n_columns=len(table.columns),
    )
    render_markup(
        render_macro(TEMPLATE, "render_cells", _("What was read"), columns, rows, caption), "table_preview"
    )
