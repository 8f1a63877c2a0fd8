"""Tune the server process when it starts, and run its background tasks."""

import asyncio
import socket
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import psutil
from threadpoolctl import threadpool_limits

from dtree.jit import compile_in_background
from dtree.ui import streamlit_internals
from dtree.ui.server.session_expiry import expire_sessions_periodically
from dtree.ui.server.warm_up import warm_up

SERVER_STARTED = threading.Event()
# A page releases the GIL at every NumPy call, and by default waits 5 ms to get it back from a busy thread.
GIL_SWITCH_INTERVAL_SECONDS = 0.001


@asynccontextmanager
async def manage_lifespan(_app: object) -> AsyncIterator[None]:
    streamlit_internals.disable_ip_lookup()
    streamlit_internals.retain_deferred_downloads()
    streamlit_internals.retain_upload_responses()
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
    _disable_nagle_algorithm()
    threadpool_limits(1)  # our matrices are small, and BLAS threads spin while they wait for a busy core
    expiry_task = asyncio.create_task(expire_sessions_periodically())
    with compile_in_background():
        threading.Thread(target=warm_up, daemon=True).start()
        SERVER_STARTED.set()
        yield
    expiry_task.cancel()


def _disable_nagle_algorithm() -> None:
    """A page is many small messages, and the last would be held back for 40 ms.

    Connections inherit the option from the listening socket, which Streamlit has bound by now.
    """
    for listener in psutil.Process().net_connections("tcp"):
        if listener.fd >= 0:  # Windows does not report the descriptor
            with suppress(OSError), socket.fromfd(listener.fd, listener.family, listener.type) as duplicate:
                duplicate.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
