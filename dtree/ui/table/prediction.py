"""Predict new data: one row that is typed in, or every row of a second file."""

import math
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from dtree.i18n import InputError, _, ngettext, strip_traceback
from dtree.tables import dates
from dtree.tables.analysis import ColumnSummary, TableSummary
from dtree.tables.cart_export import format_estimate
from dtree.tables.learners import CartLearner
from dtree.tables.model import PredictionSummary, TableModel, export_predictions, summarize_predictions
from dtree.tables.options import ColumnType
from dtree.tables.parsing.grid import MAX_MEGABYTES
from dtree.templates import render_macro
from dtree.ui.components.download import render_download_button
from dtree.ui.components.labels import escape_label
from dtree.ui.components.mounting import render_error, render_markup
from dtree.ui.components.tree_view import show_tree_view
from dtree.ui.components.uploader import receive_uploads
from dtree.ui.job_queue import JOB_QUEUE, run_job
from dtree.ui.table.bindings import ChoiceEditor
from dtree.ui.table.import_panel import format_cell
from dtree.ui.table.results import render_notes
from dtree.ui.table.source import TEMPLATE, is_small
from dtree.ui.table.state import PageChoices, TableState, Upload, compute_digest, get_new_rows_id

VISIBLE_FIELD_COUNT = 8
MAX_FIELDS = 60
FIELDS_PER_ROW = 4


def render_row_tab(editor: ChoiceEditor, table: TableSummary, model: TableModel) -> None:
    """The row starts as one of the table's. Only the features that the tree uses get a field."""
    line = table.example_row.index[0]
    st.caption(_("The row starts as line {line} of the table. Change any of its values.", line=line))
    values = {name: table.example_row.at[line, name] for name in model.feature_types}
    names = list(model.learner.compute_importances().nlargest(MAX_FIELDS).index)
    values |= _render_fields(editor, table, names[:VISIBLE_FIELD_COUNT], values)
    if names[VISIBLE_FIELD_COUNT:]:
        with st.expander(_("Columns that matter less")):
            values |= _render_fields(editor, table, names[VISIBLE_FIELD_COUNT:], values)
    missing_names = [name for name in editor.choices.missing_features if name in names]
    editor.bind(
        st.multiselect,
        _("What if these were missing?"),
        "missing_features",
        missing_names,
        lambda choices, selected_names: replace(choices, missing_features=tuple(selected_names)),
        names,
        placeholder=_("Choose columns"),
        select_all=False,
    )
    values |= dict.fromkeys(missing_names)
    row = pd.DataFrame(
        {
            name: pd.Series(
                [value], dtype=object if table.columns[name].column_type == ColumnType.TEXT else float
            )
            for name, value in values.items()
        }
    )
    _render_path(table, model, row)


def _render_fields(
    editor: ChoiceEditor, table: TableSummary, names: list[str], defaults: dict[str, Any]
) -> dict[str, Any]:
    names = [name for name in table.columns if name in names]
    values = {}
    for start in range(0, len(names), FIELDS_PER_ROW):
        for slot, name in zip(st.columns(FIELDS_PER_ROW), names[start:], strict=False):
            with slot:
                default = None if pd.isna(defaults[name]) else defaults[name]
                values[name] = _render_field(editor, name, table.columns[name], default)
    return values


def _render_field(editor: ChoiceEditor, name: str, column: ColumnSummary, default: Any) -> Any:
    def apply(choices: PageChoices, value: Any) -> PageChoices:
        return replace(choices, row_values={**choices.row_values, name: value})

    bind = partial(
        editor.bind, label=escape_label(name), name=f"row_{name}", apply=apply, placeholder=_("missing")
    )
    typed_values = editor.choices.row_values
    value = typed_values.get(name, default)
    if column.column_type == ColumnType.NUMBER:
        value = default if isinstance(value, str) else value  # typed while the column had another type
        value = None if value is None else float(value)
        step = 10.0 ** math.floor(math.log10(min(column.value_range / 10, 1e300) or 1))
        bind(st.number_input, value=value, step=step, format="%g")
    elif column.column_type == ColumnType.TEXT:
        options = sorted({*column.categories, default} - {None})
        value = value if value is None or value in options else default
        bind(st.selectbox, value=value, options=options)
    else:
        text = value if isinstance(value, str) else format_cell(default, column.column_type) or ""
        bind(st.text_input, value=text)
        value = dates.parse_value(text, column.column_type)
        if text.strip() and math.isnan(value):
            st.caption(
                _(
                    "Write it like {example}. Until then it is missing.",
                    example=dates.format_value(default or 0, column.column_type),
                )
            )
    return value


def _render_path(table: TableSummary, model: TableModel, row: pd.DataFrame) -> None:
    nodes = model.build_nodes()
    path = model.learner.find_path(row)
    steps = []
    for position, index in enumerate(path):
        if not nodes[index].branches:
            break
        if isinstance(model.learner, CartLearner):
            name = row.columns[model.learner.estimator.tree_.feature[index]]
        else:
            split = model.learner.nodes[index].split
            assert split
            name = split.column
        value = format_cell(row[name].iloc[0], table.columns[name].column_type)
        finding = _("It is missing.") if value is None else _("It is {value}.", value=value)
        branches = [
            label for label, child in nodes[index].branches if child in path[position + 1 : position + 2]
        ]
        steps.append((nodes[index].title, finding, branches[0] if branches else None))
    prediction = model.learner.get_node_predictions()[path[-1]]
    text = format_estimate(prediction) if isinstance(prediction, float) else str(prediction)
    render_markup(render_macro(TEMPLATE, "render_path", text, steps), "table_path")
    show_tree_view(nodes, path)


def render_new_rows_tab(state: TableState, table_id: str, model: TableModel, model_key: object) -> None:
    """`model_key` is equal for equal models."""
    entry_id = get_new_rows_id(table_id)
    label = _("A file of new rows, with the same column names")
    with receive_uploads(label, "table_new_rows", MAX_MEGABYTES * 10**6) as files:
        for file in files:
            state.new_rows = Upload(entry_id, file.name, compute_digest(file.getvalue()), file.getvalue())
    upload = state.new_rows
    if upload is None or upload.entry_id != entry_id:
        st.caption(_("You get the file back with a column of predictions. Its other cells do not change."))
        return
    summary = _get_summary(state, upload, model, model_key)
    if isinstance(summary, ValueError):
        render_error(_("“{name}” could not be predicted: {cause}.", name=upload.name, cause=summary))
        return
    notes = list(map(str, summary.notes))
    if summary.has_formula_text:
        notes.append(
            _(
                "Some cells could be taken for formulas. "
                "The CSV puts an apostrophe before them; the Excel file keeps them as they are."
            )
        )
    render_notes(notes, "table_prediction_notes")
    stem = PurePath(upload.name).stem
    with st.container(horizontal=True):
        for suffix, button_label in ("csv", _("Predictions (CSV)")), ("xlsx", _("Predictions (Excel)")):
            if suffix == "csv" or summary.fits_workbook:
                create_file = partial(_create_download, model, upload.content, suffix)
                render_download_button(button_label, f"{stem}-predictions.{suffix}", create_file)
    columns = [{"name": name, "is_used": True} for name in summary.header]
    caption = ngettext("{n:,} row was predicted.", "{n:,} rows were predicted.", summary.row_count)
    render_markup(
        render_macro(TEMPLATE, "render_cells", upload.name, columns, summary.rows, caption),
        "table_predictions",
    )


def _get_summary(
    state: TableState, upload: Upload, model: TableModel, model_key: object
) -> PredictionSummary | ValueError:
    inputs = upload.digest, model_key
    if state.predictions is None or state.predictions[0] != inputs:
        try:
            if is_small(upload.content):
                state.predictions = inputs, summarize_predictions(model, upload.content)
            else:
                state.predictions = inputs, run_job(summarize_predictions, model, upload.content)
        except InputError as error:
            state.predictions = inputs, strip_traceback(error)
    return state.predictions[1]


def _create_download(model: TableModel, content: bytes, suffix: str) -> bytes:
    """A download is created outside the page's run, where `run_job` cannot show its status."""
    if is_small(content):
        return export_predictions(model, content, suffix)
    job = JOB_QUEUE.submit(export_predictions, model, content, suffix)
    while not JOB_QUEUE.poll(job, 1):
        pass
    return JOB_QUEUE.get_result(job)
