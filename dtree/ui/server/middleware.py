"""What a request passes before it reaches Streamlit: the host check and the upload queue."""

import asyncio
import time
from collections import Counter

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from dtree.ui.streamlit_internals import list_sessions_with_uploads

MAX_UPLOADING_SESSIONS = 2  # sessions whose files are in flight, or not yet processed
MAX_UNQUEUED_BYTES = 200_000
QUEUE_TIMEOUT_SECONDS = 60  # so that a stalled upload cannot block everyone else
POLL_INTERVAL_SECONDS = 0.1


def add_host_check(app: ASGIApp) -> ASGIApp:
    """Streamlit checks the host of the websocket only, so a wrong host would get a blank page."""
    return TrustedHostMiddleware(app, st.get_option("server.allowedHosts") or None, www_redirect=False)


class UploadQueue:
    """Admits uploads as fast as they are processed, and no faster.

    Streamlit holds each file in memory, in several copies, until its page has released it.
    A file that waits here stays on the user's device instead.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.in_flight_counts: Counter[str] = Counter()  # by session id

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "PUT" or "/upload_file/" not in scope["path"]:
            await self.app(scope, receive, send)
            return
        session_id = scope["path"].split("/")[-2]
        is_large = int(Headers(scope=scope).get("content-length", 0)) > MAX_UNQUEUED_BYTES
        deadline = time.monotonic() + QUEUE_TIMEOUT_SECONDS
        while is_large and self._must_wait(session_id) and time.monotonic() < deadline:
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
        upload = Counter([session_id])
        self.in_flight_counts += upload
        try:
            await self.app(scope, receive, send)
        finally:
            self.in_flight_counts -= upload

    def _must_wait(self, session_id: str) -> bool:
        uploading_ids = list_sessions_with_uploads() | self.in_flight_counts.keys()
        # A page processes nothing until all its files have arrived, so the remaining ones must never wait.
        return session_id not in uploading_ids and len(uploading_ids) >= MAX_UPLOADING_SESSIONS


MIDDLEWARE = [Middleware(add_host_check), Middleware(UploadQueue)]
