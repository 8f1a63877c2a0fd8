"""Keep pasted rows, ordinary files and each table's choices in the browser's IndexedDB.

Both sides send their whole state, so a lost message is repaired by the next. Contents travel only until the
other side has them.
"""

import base64
from typing import Any

import streamlit as st

from dtree.ui.components.mounting import get_component_state, mount_script
from dtree.ui.table.state import PASTE_ID, StoredEntry, TableState, Upload, get_new_rows_id

COMPONENT_KEY = "table_storage"
# In base64, a file must fit in one websocket message of 25 MB. For a larger one, only the choices are kept.
MAX_STORED_BYTES = 10 * 10**6


def read_report(state: TableState) -> Any:
    """Update `state` from the browser's last report, and return that report."""
    report = get_component_state(COMPONENT_KEY)
    # Streamlit repeats the last report to a restarted server, and its choices may be out of date.
    if not isinstance(report, dict) or report.get("token") != state.token:
        return report
    if report.get("cleared") != state.clear_request and state.clear_request is not None:
        return report
    state.clear_request = None
    state.has_storage_failed = bool(report["failed"])
    state.entries = {
        entry["id"]: StoredEntry(entry["name"], entry["digest"], entry["hasContent"], entry["choices"])
        for entry in report["entries"]
    }
    if restored := report.get("restored"):
        _restore_content(state, restored["id"], restored["content"])
    return report


def _restore_content(state: TableState, entry_id: str, content: str) -> None:
    entry = (state.entries or {}).get(entry_id)
    if entry_id == PASTE_ID:
        if state.pasted_text is None:
            state.pasted_text = content
    elif entry and entry_id == state.requested_id:
        upload = Upload(entry_id, entry.name, entry.digest, base64.b64decode(content))
        if entry_id == entry.digest:
            state.file = upload
        else:
            state.new_rows = upload


def _find_missing_content(state: TableState, table_id: str) -> str | None:
    """The id of a stored content that the page needs, and the session lacks."""
    held_ids = {upload.entry_id for upload in (state.file, state.new_rows) if upload}
    if state.pasted_text is not None:
        held_ids.add(PASTE_ID)
    for entry_id in table_id, get_new_rows_id(table_id):
        entry = (state.entries or {}).get(entry_id)
        if entry and entry.has_content and entry_id not in held_ids:
            return entry_id
    return None


def _find_unsaved_upload(state: TableState, table_id: str) -> dict[str, Any] | None:
    if state.entries is None or state.has_storage_failed:
        return None
    for upload in state.file, state.new_rows:
        if upload is None or upload.entry_id not in (table_id, get_new_rows_id(table_id)):
            continue
        entry = state.entries.get(upload.entry_id)
        if entry is None or (entry.digest, entry.name) != (upload.digest, upload.name):
            is_small = len(upload.content) <= MAX_STORED_BYTES
            content = base64.b64encode(upload.content).decode() if is_small else None
            return {"id": upload.entry_id, "name": upload.name, "digest": upload.digest, "content": content}
    return None


def mount_storage(state: TableState, table_id: str, report: Any) -> None:
    """Have the browser save what it lacks, and send what the session lacks."""
    state.requested_id = _find_missing_content(state, table_id)
    choices = state.choices.get(table_id)
    data = {
        "token": state.token,
        "clear": state.clear_request,
        "choices": choices and {"id": table_id, "choices": choices.to_document()},
        "upload": _find_unsaved_upload(state, table_id),
        "request": state.requested_id,
    }
    with st.container(key="hidden-table-storage"):
        if mount_script("ui/table/storage.js", COMPONENT_KEY, data) != report:
            st.rerun()  # a new session learns of a report only once the component is mounted
