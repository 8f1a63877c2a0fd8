"""A file uploader that hands over its files once, and reports those that never arrive."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dtree.i18n import InputError
from dtree.ui import streamlit_internals
from dtree.ui.browser_state import FileInfo, FileSelection
from dtree.ui.session import Session, get_session

BYTES_PER_MEGABYTE = 10**6


@dataclass
class _UploaderState:
    generation: int = 0  # part of the widget's key: a new key gives an empty uploader
    max_bytes: int = 0  # of the uploader that was shown last
    selection_id: str = ""
    files_in_flight: list[FileInfo] = field(default_factory=list)


@contextmanager
def receive_uploads(
    label: str, name: str, max_bytes: int, *, release_files: bool = True, **uploader_options: Any
) -> Iterator[list[UploadedFile]]:
    """Yields the files that have just arrived, usually none. Keep what you need of them in the session.

    Streamlit's own list of files empties when the page is left, and holds every byte until then. So once the
    block has run, the uploader is replaced by an empty one and the page reruns. Unless `release_files`, the
    caller must call `streamlit_internals.release_uploads` itself.
    """
    state = get_session().get_page_state(_UploaderState)
    state.max_bytes = max_bytes
    key = f"{name}-{state.generation}"
    max_megabytes = max_bytes // BYTES_PER_MEGABYTE
    value = st.file_uploader(label, key=key, max_upload_size=max_megabytes, **uploader_options)
    files = [value] if isinstance(value, UploadedFile) else value or []
    yield files
    if files:
        state.generation += 1
        state.files_in_flight = []
        if release_files:
            streamlit_internals.release_uploads(file.file_id for file in files)
        del st.session_state[key]
        st.rerun()


def notify_file_error(session: Session, file_name: str, error: ValueError) -> None:
    session.notifications[secrets.token_hex(8)] = (file_name, error)


def check_file_selection(page: str) -> None:
    """Notify the user of files that the browser refused to send, or stopped sending at a page switch."""
    session = get_session()
    state = session.get_page_state(_UploaderState)
    selection = session.browser_state.file_selection
    if selection is None or session.browser_state.session_token != session.token:
        return
    if selection["id"] != state.selection_id:
        _register_selection(session, state, selection)
    if page != selection["page"] and state.files_in_flight:
        names = ", ".join(file["name"] for file in state.files_in_flight)
        error = InputError("not received, because the page was left during the upload. Please try again")
        notify_file_error(session, names, error)
        state.files_in_flight = []


def _register_selection(session: Session, state: _UploaderState, selection: FileSelection) -> None:
    state.selection_id = selection["id"]
    if not state.files_in_flight:
        session.notifications.clear()  # they were about the previous upload
    for file in selection["files"]:
        if file["size"] > state.max_bytes:
            limit = state.max_bytes // BYTES_PER_MEGABYTE
            error = InputError("the file is over the limit of {limit} MB", limit=limit)
            notify_file_error(session, file["name"], error)
        else:
            state.files_in_flight.append(file)
    if not state.files_in_flight:
        state.generation += 1  # removes the uploader's own message, which is in English
