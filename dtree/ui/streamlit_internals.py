"""Every use of Streamlit's Python internals. The version is pinned, and tests cover each."""

import secrets
import threading
from collections.abc import Iterable
from pathlib import PurePosixPath

from streamlit import net_util, runtime
from streamlit.runtime import forward_msg_queue
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

DOWNLOAD_RETENTION_SECONDS = 60


def disable_ip_lookup() -> None:
    """Streamlit would ask outside hosts for this machine's IP address, to check a request's origin."""
    for function_name in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, function_name, lambda: None)


def retain_deferred_downloads() -> None:
    """Keep a file that a download button has created until the browser has had time to fetch it.

    Streamlit deletes it at the end of the second run of any session, which in a class is at once.
    """
    manager = runtime.get_instance().media_file_mgr
    execute_deferred = manager.execute_deferred

    def execute_and_retain(file_id: str) -> str:
        url = execute_deferred(file_id)
        owner_id = secrets.token_hex(8)  # stands in for a session that refers to the file
        with manager._lock:
            manager._files_by_session_and_coord[owner_id]["download"] = PurePosixPath(url).stem
        timer = threading.Timer(DOWNLOAD_RETENTION_SECONDS, release_file, [owner_id])
        timer.daemon = True
        timer.start()
        return url

    def release_file(owner_id: str) -> None:
        manager.clear_session_refs(owner_id)
        manager.remove_orphaned_files()  # marks the file
        manager.remove_orphaned_files()  # deletes it

    manager.execute_deferred = execute_and_retain  # type: ignore[method-assign]


def retain_upload_responses() -> None:
    """A starting run clears the unsent messages. An upload hangs if the reply with its URL is one of them."""
    forward_msg_queue._LIFECYCLE_MSG_TYPES |= {"file_urls_response"}


def get_session_id() -> str | None:
    context = get_script_run_ctx()
    return context.session_id if context else None


def is_session_connected(session_id: str) -> bool:
    return runtime.get_instance().is_active_session(session_id)


def close_session(session_id: str) -> None:
    """Free a session's state, uploads and downloads. Call it on the server's event loop."""
    server = runtime.get_instance()
    # Streamlit's message loop keeps a reference to the last session that it served, even after it is closed.
    if session_info := server._session_mgr.get_session_info(session_id):
        session_info.session.session_state.clear()
    server.close_session(session_id)


def release_uploads(file_ids: Iterable[str]) -> None:
    """Free files of the current session. Changing an uploader's key leaves their bytes in memory."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for file_id in file_ids:
            context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def list_sessions_with_uploads() -> set[str]:
    """The ids of the connected sessions that have uploaded files which are not released yet."""
    manager = runtime.get_instance().uploaded_file_mgr
    assert isinstance(manager, MemoryUploadedFileManager)
    return {
        session_id
        for session_id, files in list(manager.file_storage.items())
        if files and is_session_connected(session_id)
    }


def is_history_navigation() -> bool:
    """Whether Back or Forward requested this run. If not, an old URL means a request in flight."""
    context = get_script_run_ctx()
    return bool(context and context.is_history_navigation)
