"""A minimal WebDriver BiDi client for Firefox. Playwright needs its own build of that browser."""

import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from websockets.sync.client import ClientConnection, connect

TIMEOUT_SECONDS = 90
LISTENING_PREFIX = "WebDriver BiDi listening on "


class FirefoxTab:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._command_ids = count()
        self._send_command("session.new", capabilities={})
        self._context = self._send_command("browsingContext.create", type="tab")["context"]
        viewport = {"width": 1280, "height": 860}
        self._send_command("browsingContext.setViewport", context=self._context, viewport=viewport)

    def _send_command(self, method: str, **params: object) -> Any:
        self._socket.send(json.dumps({"id": next(self._command_ids), "method": method, "params": params}))
        response = json.loads(self._socket.recv(TIMEOUT_SECONDS))
        assert response["type"] == "success", response
        return response["result"]

    def open_url(self, url: str) -> None:
        self._send_command("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression: str) -> Any:
        response = self._send_command(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert response["type"] == "success", response
        return json.loads(response["result"]["value"])

    def wait_until(self, expression: str) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self.evaluate(f"Boolean({expression})"):
            assert time.monotonic() < deadline, f"timed out waiting for {expression}"
            time.sleep(0.1)

    def drag_mouse(self, points: Sequence[Sequence[float]]) -> None:
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0} for x, y in points]
        actions = [
            moves[0],
            {"type": "pointerDown", "button": 0},
            *moves[1:],
            {"type": "pointerUp", "button": 0},
        ]
        source = {"type": "pointer", "id": "mouse", "actions": actions}
        self._send_command("input.performActions", context=self._context, actions=[source])


@contextmanager
def launch_firefox(executable: str, profile_directory: Path) -> Iterator[FirefoxTab]:
    command = [
        executable,
        "--headless",
        "--no-remote",
        "--profile",
        profile_directory,
        "--remote-debugging-port=0",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if line.startswith(LISTENING_PREFIX))
            url = line.removeprefix(LISTENING_PREFIX).strip()
            with connect(f"{url}/session", proxy=None, open_timeout=TIMEOUT_SECONDS) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()
