"""Fit a tree on the user's own table."""

import streamlit as st

from dtree.i18n import _
from dtree.tables.script import build_script
from dtree.tables.sources import Source
from dtree.ui import query_params
from dtree.ui.session import get_session
from dtree.ui.table import prediction, results
from dtree.ui.table.bindings import ChoiceEditor
from dtree.ui.table.controls import render_controls
from dtree.ui.table.import_panel import render_import_panel, render_question
from dtree.ui.table.source import get_analysis, open_table, render_source_picker
from dtree.ui.table.state import TableState


def render_table(editor: ChoiceEditor, source: Source) -> None:
    # The controls depend on the analysis, but stand above its status line and its messages.
    controls_slot = st.container()
    with st.container():
        analysis = get_analysis(editor.state, source, editor.choices)
        with controls_slot:
            depth = render_controls(editor, analysis) if analysis.task else None
        results.render_messages(analysis)
        render_question(editor, analysis)
        if depth is None or analysis.table is None:
            render_import_panel(editor, source, analysis)
            return
        model = analysis.build_model(depth)
        results.render_scores(analysis, model, depth)

    labels = {
        "tree": _("The tree"),
        "import": _("Import"),
        "row": _("Try a row"),
        "predict": _("New rows"),
        "download": _("Download"),
    }
    match query_params.render_tabs("tab", labels):
        case "tree":
            results.render_tree_tab(analysis, model, depth)
        case "import":
            render_import_panel(editor, source, analysis)
        case "row":
            prediction.render_row_tab(editor, analysis.table, model)
        case "predict":
            prediction.render_new_rows_tab(editor.state, editor.table_id, model, (analysis, depth))
        case "download":
            results.render_downloads(model, build_script(source, analysis, depth))


st.title(_("Your table"))
editor = open_table(get_session().get_page_state(TableState))
if source := render_source_picker(editor):
    render_table(editor, source)
