import asyncio
import io
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import PurePosixPath
from unittest.mock import Mock

import pytest
import segno
from streamlit import runtime
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from dtree.cli import main
from dtree.ui import streamlit_internals
from dtree.ui.server import session_expiry
from dtree.ui.server.addresses import DEFAULT_PORT, ServerAddress, find_free_port
from tests.support.browser import ROOT, make_strokes, run_server
from tests.support.client import connect_client

# The command, with one mock network. Any attempt to reach another host is printed and blocked.
AUDITED_COMMAND = """
import socket, sys, types, webbrowser
import psutil
from dtree.cli import main

def audit(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host not in ("127.0.0.1", "0.0.0.0", "localhost"):
            print("contacted", host, flush=True)
            raise OSError

interfaces = {"lo": "127.0.0.1", "wifi": "192.0.2.7", "off": "192.0.2.8"}
psutil.net_if_addrs = lambda: {
    name: [types.SimpleNamespace(family=socket.AF_INET, address=address)]
    for name, address in interfaces.items()
}
psutil.net_if_stats = lambda: {name: types.SimpleNamespace(isup=name != "off") for name in interfaces}
webbrowser.open = lambda url: print("opened", url, flush=True)
sys.addaudithook(audit)
sys.audit("socket.getaddrinfo", "canary.invalid") if "--canary" in sys.argv else main()
"""


@contextmanager
def run_audited_app(*flags):
    command = [sys.executable, "-u", "-c", AUDITED_COMMAND, *flags, "--port"]
    with run_server(command, stdout=subprocess.PIPE, encoding="utf-8") as server, server.process.stdout:
        yield server


def get_status(port, path, headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def opens_websocket(port, host, base_path="", origin_host=None):
    headers = {
        "Host": f"{host}:{port}",
        "Origin": f"http://{origin_host or host}:{port}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "a" * 22 + "==",
    }
    return get_status(port, f"{base_path}/_stcore/stream", headers) == 101


def test_audit_hook_detects_a_lookup():
    command = [sys.executable, "-c", AUDITED_COMMAND, "--canary"]
    assert "contacted canary.invalid" in subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.parametrize("flags", [[], ["--share"], ["--no-browser"]], ids=str)
def test_server_prints_its_url_checks_the_host_and_contacts_nobody(flags):
    is_shared = "--share" in flags
    with run_audited_app(*flags) as server:
        assert opens_websocket(server.port, "127.0.0.1")
        assert opens_websocket(server.port, "192.0.2.7") == is_shared
        assert not opens_websocket(server.port, "class.invalid")
        assert not opens_websocket(server.port, "127.0.0.1", origin_host="class.invalid")
        assert get_status(server.port, "/", {"Host": "class.invalid"}) == 400
        server.process.kill()
        output = server.process.stdout.read()
    network_url = f"http://192.0.2.7:{server.port}"
    segno.make_qr(network_url).terminal(qr_code := io.StringIO(), compact=True)
    assert f"URL: http://127.0.0.1:{server.port}" in output
    assert (f"opened http://127.0.0.1:{server.port}" in output) == ("--no-browser" not in flags)
    assert (f"can open: {network_url}\n{qr_code.getvalue()}" in output) == is_shared
    assert "contacted" not in output


def test_public_url_sets_the_allowed_host_and_base_path():
    with run_audited_app("--no-browser", "--public-url", "https://class.invalid/dtree/") as server:
        assert opens_websocket(server.port, "class.invalid", "/dtree")
        assert not opens_websocket(server.port, "other.invalid", "/dtree")
        assert not opens_websocket(server.port, "class.invalid")


@pytest.mark.parametrize(
    ("url", "expected"),
    [("https://a.invalid", "none"), ("http://localhost:9", "none"), ("http://a.invalid", None)],
)
def test_cross_site_cookies_are_used_only_where_browsers_accept_them(url, expected):
    config = ServerAddress("127.0.0.1", 1, url).build_streamlit_config()
    assert config.get("server.xsrfCookieSameSite") == expected


@pytest.mark.parametrize("url", ["example.org", "ftp://a.invalid", "https://*", "https://a.invalid/?x=1"])
def test_invalid_public_url_is_refused(url, capsys):
    with pytest.raises(SystemExit):
        main(["--public-url", url])
    assert url in capsys.readouterr().err


def test_busy_requested_port_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(OSError, match=f"port {port}"):
            find_free_port("127.0.0.1", port)


def test_fallback_port_says_where_earlier_samples_are():
    with ExitStack() as stack:
        with suppress(OSError):  # already busy
            stack.enter_context(socket.create_server(("127.0.0.1", DEFAULT_PORT)))
        command = [sys.executable, "-m", "dtree", "--no-browser"]
        process = stack.enter_context(subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        assert f":{DEFAULT_PORT}" not in process.stdout.readline()
        assert f"earlier are at http://127.0.0.1:{DEFAULT_PORT}/teach" in process.stdout.readline()


# The command, which prints when a session is freed.
TRACED_COMMAND = """
from dtree.cli import main
from dtree.ui.session import Session

Session.__del__ = lambda _: print("freed", flush=True)
main()
"""


def test_last_session_expires_although_no_other_disconnects(tmp_path):
    command = [sys.executable, "-c", TRACED_COMMAND, "--no-browser", "--port"]
    log = tmp_path / "log"
    environment = os.environ | {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "2"}
    with log.open("w") as file, run_server(command, stdout=file, env=environment) as server:
        with connect_client(server) as client:
            assert client.draw_strokes(make_strokes("7")) == "7"
            assert "freed" not in log.read_text()
        deadline = time.monotonic() + 30
        while "freed" not in log.read_text() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert "freed" in log.read_text()


def test_expiry_task_logs_an_error_and_continues(monkeypatch, caplog):
    expire_sessions = Mock(side_effect=[RuntimeError("first call"), asyncio.CancelledError])
    monkeypatch.setattr(session_expiry, "expire_sessions", expire_sessions)
    monkeypatch.setattr(session_expiry, "CHECK_INTERVAL_FRACTION", 0)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(session_expiry.expire_sessions_periodically())
    assert expire_sessions.call_count == 2
    assert "first call" in caplog.text


@pytest.mark.parametrize("is_retained", [True, False])
def test_download_survives_other_sessions_runs(is_retained, monkeypatch):
    storage = MemoryMediaFileStorage("/media")
    manager = MediaFileManager(storage)
    monkeypatch.setattr(runtime, "get_instance", lambda: Mock(media_file_mgr=manager))
    if is_retained:
        streamlit_internals.retain_deferred_downloads()
    url = manager.execute_deferred(manager.add_deferred(lambda: "text", "text/plain", "button"))
    for _ in range(2):
        manager.remove_orphaned_files()
    assert (PurePosixPath(url).stem in storage._files_by_id) == is_retained
