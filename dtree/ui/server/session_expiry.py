"""Free a session's data two minutes after it disconnects.

Streamlit has a time to live for that, but checks it only when another session connects or disconnects.
"""

import asyncio
import ctypes
import gc
import logging
import sys
import time

import streamlit as st

from dtree.ui import streamlit_internals

# Fractions of Streamlit's time to live. Their sum is below 1, since a session that Streamlit has expired
# can no longer be closed, and its uploads would stay in memory.
EXPIRY_FRACTION = 0.8
CHECK_INTERVAL_FRACTION = 0.1

_last_connected_times: dict[str, float] = {}  # by session id


def register_session() -> None:
    if session_id := streamlit_internals.get_session_id():
        _last_connected_times[session_id] = time.monotonic()


async def expire_sessions_periodically() -> None:
    time_to_live = st.get_option("server.disconnectedSessionTTL")
    while True:
        await asyncio.sleep(CHECK_INTERVAL_FRACTION * time_to_live)
        try:
            expire_sessions(EXPIRY_FRACTION * time_to_live)
        except Exception:
            logging.getLogger("dtree").exception("Expiring sessions failed, and will be retried.")


def expire_sessions(max_idle_seconds: float) -> None:
    now = time.monotonic()
    expired_ids = []
    for session_id, last_connected_time in list(_last_connected_times.items()):
        if streamlit_internals.is_session_connected(session_id):
            _last_connected_times[session_id] = now
        elif now - last_connected_time > max_idle_seconds:
            expired_ids.append(session_id)
    for session_id in expired_ids:
        del _last_connected_times[session_id]
        streamlit_internals.close_session(session_id)
    if expired_ids:
        # A session holds reference cycles, and may have been frozen along with the libraries.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
    _release_free_memory()


def _release_free_memory() -> None:
    """glibc's allocator would retain the memory of a burst of uploads."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
