"""Run app.py at an address, and tell the user where it is."""

import importlib.util
import sys
import threading
import webbrowser
from pathlib import Path

import segno
import streamlit as st

from dtree.ui.server.addresses import DEFAULT_PORT, LOOPBACK, ServerAddress, find_free_port
from dtree.ui.server.lifespan import SERVER_STARTED

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[2]


def serve(host: str, requested_port: int | None, public_url: str | None, *, open_browser: bool) -> None:
    address = ServerAddress(host, find_free_port(host, requested_port), public_url)
    app = _load_app()
    print(f"dtree is running. URL: {address.url}")
    if requested_port is None and address.port != DEFAULT_PORT:
        print(
            f"Port {DEFAULT_PORT} is busy. A browser keeps samples separately for each port, so those taught "
            f"earlier are at http://{LOOPBACK}:{DEFAULT_PORT}/teach. Download them there, or free that port "
            "and start dtree again."
        )
    if address.is_shared:
        _print_network_urls(address)
    sys.stdout.flush()
    if open_browser:
        threading.Thread(target=_open_browser, args=[address.url], daemon=True).start()
    app.run(config=address.build_streamlit_config() | {"logger.hideWelcomeMessage": True})


def _load_app() -> st.App:
    # A wheel carries the app inside the package. A checkout has it beside the package.
    script = _PACKAGE_DIRECTORY / "_app" / "app.py"
    if not script.exists():
        script = _PACKAGE_DIRECTORY.parent / "app.py"
    sys.argv = [str(script)]  # App.run looks for .streamlit/config.toml beside this path
    spec = importlib.util.spec_from_file_location("dtree_app", script)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.app


def _print_network_urls(address: ServerAddress) -> None:
    if not address.network_addresses:
        print("This machine is on no network. Join one, and start dtree again.")
    for network_address in address.network_addresses:
        url = f"http://{network_address}:{address.port}"
        print(f"Anyone on your network can open: {url}")
        segno.make_qr(url).terminal(compact=True)


def _open_browser(url: str) -> None:
    SERVER_STARTED.wait()
    webbrowser.open(url)
