"""Select a table: upload a file, paste rows, or pick a built-in dataset."""

import secrets
from dataclasses import replace

import streamlit as st

from dtree.i18n import InputError, _, get_language
from dtree.tables.analysis import Analysis, analyze
from dtree.tables.datasets import BUILTIN_DATASETS
from dtree.tables.learners import Algorithm
from dtree.tables.options import ImportOptions, truncate_text
from dtree.tables.parsing.grid import MAX_CELLS, MAX_MEGABYTES
from dtree.tables.parsing.workbook import is_workbook
from dtree.tables.sources import BuiltinSource, FileSource, PastedSource, Source
from dtree.templates import render_macro
from dtree.ui import query_params
from dtree.ui.components.mounting import render_error, render_markup
from dtree.ui.components.uploader import receive_uploads
from dtree.ui.job_queue import JOB_QUEUE, run_job
from dtree.ui.table import storage
from dtree.ui.table.bindings import CHOICE_PARAMETERS, ChoiceEditor
from dtree.ui.table.state import PASTE_ID, PageChoices, TableState, Upload, compute_digest

TEMPLATE = "ui/table/table.html"
DEFAULT_DATASET = "penguins"
MAX_LISTED_FILES = 2
# Smaller inputs take about 100 ms, and do not wait for a worker.
MAX_INLINE_BYTES = 100_000
MAX_INLINE_MULTIWAY_BYTES = 2_000
_TABLE_PARAMETERS = ("data", "file", "step", *CHOICE_PARAMETERS)
_PASTE_KEY = "table_paste"


def open_table(state: TableState) -> ChoiceEditor:
    """Find the table that the URL names, and bring its choices and the browser's storage up to date."""
    _restore_query(state)
    report = storage.read_report(state)
    editor = ChoiceEditor(state, _get_table_id(state))
    editor.collect_changes()
    if editor.table_id == PASTE_ID:
        _collect_pasted_text(editor)
    state.last_query = {name: st.query_params[name] for name in _TABLE_PARAMETERS if name in st.query_params}
    storage.mount_storage(state, editor.table_id, report)
    if state.entries is not None:
        JOB_QUEUE.start_workers()  # the page has loaded in a browser, and an upload may follow
    return editor


def _restore_query(state: TableState) -> None:
    # If these were written before `st.rerun`, that rerun would pass for the browser's confirmation,
    # and a request still in flight would then bring back the old URL.
    if state.pending_query:
        query_params.set_values(**state.pending_query)
    has_just_arrived = storage.COMPONENT_KEY not in st.session_state
    if (
        has_just_arrived
        and state.last_query
        and not any(name in st.query_params for name in _TABLE_PARAMETERS)
    ):
        query_params.set_values(**state.last_query)


def _finish_pending_query(state: TableState) -> None:
    """An interrupted run overlaps with its successor, so either one may have received the upload."""
    if any(st.query_params.get(name) != value for name, value in state.pending_query.items()):
        st.rerun()
    state.pending_query = {}


def _list_files(state: TableState) -> dict[str, str]:
    """The names of the files that the session or the browser knows, by id, newest first."""
    names = {
        entry_id: entry.name for entry_id, entry in (state.entries or {}).items() if entry_id == entry.digest
    }
    if state.file is None:
        return names
    names.pop(state.file.entry_id, None)
    return {state.file.entry_id: state.file.name} | names


def _get_table_id(state: TableState) -> str:
    data = query_params.get_option("data", ["file", PASTE_ID, *BUILTIN_DATASETS], DEFAULT_DATASET)
    if data != "file":
        return data
    requested_id = st.query_params.get("file", "")
    is_digest = requested_id.isalnum() and requested_id not in (PASTE_ID, *BUILTIN_DATASETS)
    return requested_id if is_digest else next(iter(_list_files(state)), "unknown")


def _build_query(table_id: str) -> dict[str, str | None]:
    is_file = table_id not in (PASTE_ID, *BUILTIN_DATASETS)
    return dict.fromkeys(_TABLE_PARAMETERS) | (
        {"data": "file", "file": table_id} if is_file else {"data": table_id}
    )


def render_source_picker(editor: ChoiceEditor) -> Source | None:
    """Return the selected table's source, or None while there is nothing to read."""
    state, table_id = editor.state, editor.table_id
    upload_column, links_column = st.columns([2, 3], vertical_alignment="bottom")
    label = _("A CSV or Excel file, up to {size} MB and {n:,} cells", size=MAX_MEGABYTES, n=MAX_CELLS)
    with upload_column, receive_uploads(label, "table_file", MAX_MEGABYTES * 10**6) as files:
        for file in files:
            _open_upload(state, file.name, file.getvalue())
    file_names = _list_files(state)
    listed_ids = [*file_names][:MAX_LISTED_FILES]
    labels = {
        file_id: truncate_text(name)
        for file_id, name in file_names.items()
        if file_id in (*listed_ids, table_id)
    }
    labels |= {PASTE_ID: _("Paste rows")} | {name: _(title) for name, title in BUILTIN_DATASETS.items()}
    links = [
        (text, query_params.build_href(**_build_query(link_id)), link_id == table_id)
        for link_id, text in labels.items()
    ]
    with links_column:
        render_markup(render_macro(TEMPLATE, "render_source_links", links), "table_sources")
    _finish_pending_query(state)

    if table_id in BUILTIN_DATASETS:
        return BuiltinSource(table_id, get_language())
    if table_id == PASTE_ID:
        return _render_paste_box(state)
    if state.file and state.file.entry_id == table_id:
        return FileSource(state.file.name, state.file.content)
    if state.entries is None or state.requested_id == table_id:
        st.caption(_("Opening the table that this browser has stored…"))
    elif table_id in file_names:
        message = _(
            "“{name}” is too large for the browser to store. Upload it again, and its choices will return.",
            name=file_names[table_id],
        )
        render_error(message)
    else:
        render_error(_("This link is for a file that this browser does not have. Upload it again."))
    return None


def _open_upload(state: TableState, name: str, content: bytes) -> None:
    digest = compute_digest(content)
    earlier_ids = [file_id for file_id, earlier_name in _list_files(state).items() if earlier_name == name]
    if earlier_ids and digest not in earlier_ids and digest not in (*state.choices, *(state.entries or ())):
        # An edited file keeps the choices that name columns. Its lines and format may have changed.
        choices = state.get_choices(earlier_ids[0])
        old_options = choices.analysis.options
        options = ImportOptions(
            missing_values=old_options.missing_values, column_types=old_options.column_types
        )
        state.choices[digest] = choices.update_analysis(options=options)
    state.file = Upload(digest, name, digest, content)
    state.pending_query = _build_query(digest)


def _collect_pasted_text(editor: ChoiceEditor) -> None:
    state = editor.state
    text = st.session_state.get(_PASTE_KEY)
    if text is not None and text != state.shown_pasted_text:
        state.pasted_text = text
    if not (state.pasted_text or "").strip():
        return
    first_line = (state.pasted_text or "").strip().partition("\n")[0]
    header_digest = compute_digest("".join(first_line.split()).encode(errors="replace"))
    choices = editor.choices
    if choices.header_digest != header_digest:
        # Choices that name columns are ignored where they do not fit. The import options would be misapplied.
        editor.save(
            replace(choices.update_analysis(options=ImportOptions()), header_digest=header_digest, depth=None)
        )


def _render_paste_box(state: TableState) -> PastedSource | None:
    text = state.pasted_text or ""
    if st.session_state.get(_PASTE_KEY, "") != text:
        st.session_state[_PASTE_KEY] = text
    state.shown_pasted_text = text
    st.text_area(
        _("Rows from a spreadsheet, with the names of the columns first"), key=_PASTE_KEY, height=140
    )
    st.button(_("Grow the tree"), type="primary")  # the text is sent when the box loses focus
    return PastedSource(text) if text.strip() else None


def is_small(content: bytes | str, max_bytes: int = MAX_INLINE_BYTES) -> bool:
    """A workbook's size says little about its number of cells."""
    return len(content) <= max_bytes and not (isinstance(content, bytes) and is_workbook(content))


def get_analysis(state: TableState, source: Source, choices: PageChoices) -> Analysis:
    """The last result is kept, so that the depth, the tab and Try a row repeat no work."""
    inputs = source, choices.analysis
    if state.analysis is None or state.analysis[0] != inputs:
        state.analysis = None
        is_cart = choices.analysis.settings.algorithm == Algorithm.CART
        max_bytes = MAX_INLINE_BYTES if is_cart else MAX_INLINE_MULTIWAY_BYTES
        if isinstance(source, BuiltinSource) or is_small(source.content, max_bytes):
            analysis = analyze(source, choices.analysis, False)
        else:
            try:
                analysis = run_job(analyze, source, choices.analysis, False)
            except InputError as error:
                analysis = Analysis(choices.analysis.options, error)
        state.analysis = inputs, analysis
    return state.analysis[1]


def clear_stored_tables(state: TableState) -> None:
    state.file = state.new_rows = state.analysis = state.predictions = state.pasted_text = None
    state.choices, state.entries, state.bindings = {}, {}, {}
    state.clear_request = secrets.token_hex(4)
    state.pending_query = _build_query(DEFAULT_DATASET) | {"tab": None}
