"""Helpers that start the app and operate it in Chromium."""

import io
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
import psutil
from PIL import Image, ImageColor
from playwright.sync_api import Browser, BrowserType, Locator, Page, expect, sync_playwright

from dtree.digits.evaluation.mnist_features import load_mnist_features
from dtree.ui.components.canvas import INK_COLOR, STROKE_WIDTH, WIDTH
from dtree.ui.server.warm_up import FIRST_PAGE_SECONDS

ROOT = Path(__file__).resolve().parents[2]
DESKTOP = {"viewport": {"width": 1280, "height": 860}}
PHONE = {"viewport": {"width": 390, "height": 750}, "has_touch": True, "is_mobile": True}
PAGES = {
    "": "Draw",
    "path": "Decision path",
    "accuracy": "Accuracy",
    "trade_off": "Trade-off",
    "learn": "Learn",
    "teach": "Teach",
    "table": "Your table",
}


def _make_arc(
    x: float, y: float, radius_x: float, radius_y: float, start_angle: float = -90, sweep: float = -360
) -> list:
    angles = np.radians(np.linspace(start_angle, start_angle + sweep, 16))
    return np.column_stack([x + radius_x * np.cos(angles), y + radius_y * np.sin(angles)]).tolist()


# Plain digits, 100 high, of lines and arcs. They are independent of the generator's styles.
DIGITS = {
    0: [_make_arc(30, 50, 30, 50)],
    1: [[(30, 0), (30, 100)]],
    2: [[*_make_arc(30, 26, 27, 26, 190, 210), (0, 100), (62, 100)]],
    3: [[*_make_arc(26, 24, 28, 24, 210, 240), *_make_arc(26, 74, 32, 26, -90, 240)]],
    4: [[(14, 0), (2, 58), (66, 58)], [(48, 8), (48, 100)]],
    5: [[(10, 0), *_make_arc(27, 69, 31, 31, -130, 270)], [(10, 0), (58, 0)]],
    6: [[(46, 0), (20, 18), (4, 48), *_make_arc(30, 74, 28, 26, 180)]],
    7: [[(0, 0), (60, 0), (22, 100)]],
    8: [_make_arc(30, 23, 23, 23), _make_arc(30, 73, 28, 27)],
    9: [[*_make_arc(28, 25, 26, 25, 0), (52, 100)]],
}


def make_strokes(text: str, height: float = 200, left: float = 100, top: float = 60) -> list[np.ndarray]:
    return [
        (np.add(stroke, (90 * index, 0)) * height / 100 + (left, top))
        for index, digit in enumerate(text)
        for stroke in DIGITS[int(digit)]
    ]


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"


@contextmanager
def run_server(
    command: Sequence[str] = (sys.executable, "-m", "dtree", "--no-browser", "--port"),
    port: int = 0,
    **options,
) -> Iterator[Server]:
    """`command` is followed by the port."""
    load_mnist_features()  # fills the disk cache, or every short-lived server would begin the extraction
    if not port:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
    process = subprocess.Popen([*command, str(port)], **{"cwd": ROOT, "stdout": subprocess.DEVNULL} | options)
    try:
        for _ in range(2400):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if process.poll() is not None:
                raise RuntimeError("the server exited before it listened")
            time.sleep(0.025)
        yield Server(port, process)
    finally:
        for member in list_process_tree(process.pid) if process.poll() is None else []:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def list_process_tree(pid: int) -> list[psutil.Process]:
    """A server with its job workers and its compiler."""
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def wait_for_warm_up(server: Server) -> None:
    """Wait until the server is idle for longer than the pause within its warm-up."""
    process = psutil.Process(server.process.pid)
    while process.cpu_percent(interval=FIRST_PAGE_SECONDS + 1) > 2:
        pass


def find_chromium(browser_type: BrowserType) -> str | None:
    names = (
        os.environ.get("CHROMIUM", "chromium-headless-shell"),  # opens a page faster than the full browser
        "chromium",
        "chromium-browser",
        "google-chrome",
        browser_type.executable_path,
    )
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        if (path := find_chromium(playwright.chromium)) is None:
            raise FileNotFoundError(
                "no Chromium found: put it on PATH, set CHROMIUM, or run `playwright install chromium`"
            )
        yield playwright.chromium.launch(executable_path=path)


def wait_until_idle(page: Page) -> None:
    """Wait until the page has finished running, and stays so."""
    page.wait_for_function(
        """() => {
            const idle = window.dtree
                && document.querySelector('[data-testid=stApp][data-test-script-state=notRunning] h1')
                && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]');
            window.idleSince = idle ? window.idleSince ?? performance.now() : null;
            if (idle && performance.now() - window.idleSince > 250) return !(window.idleSince = null);
        }""",
        timeout=90_000,
    )


def open_page(page: Page, url: str) -> Page:
    page.goto(url)
    wait_until_idle(page)
    return page


def navigate_to(page: Page, title: str) -> None:
    page.locator(".st-key-navigation").get_by_role("link", name=title, exact=True).click()
    wait_until_idle(page)


def open_tab(page: Page, name: str) -> None:
    page.get_by_role("tab", name=name, exact=True).click()
    wait_until_idle(page)


def locate_canvas(page: Page) -> Locator:
    return page.locator("canvas.upper-canvas")


def to_screen_coordinates(page: Page, strokes: Sequence[np.ndarray]) -> list[list[list[float]]]:
    """Canvas coordinates as screen coordinates. The canvas may be shown shrunk."""
    canvas = locate_canvas(page)
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    scale = box["width"] / WIDTH
    return [(np.asarray(stroke) * scale + (box["x"], box["y"])).tolist() for stroke in strokes]


def draw_strokes(page: Page, strokes: Sequence[np.ndarray]) -> None:
    page.bring_to_front()  # a background tab takes a second for each mouse event
    for first, *rest in to_screen_coordinates(page, strokes):
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point)
        page.mouse.up()


def dispatch_touches(page: Page, *fingers: Sequence[Sequence[float]], end: str = "touchEnd") -> None:
    """Move one or more fingers, in step, through these points on the screen."""
    session = page.context.new_cdp_session(page)
    for step, positions in enumerate(zip(*fingers, strict=True)):
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(positions)]
        session.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if step else "touchStart", "touchPoints": points},
        )
    session.send("Input.dispatchTouchEvent", {"type": end, "touchPoints": []})
    session.detach()


def locate_answer(page: Page) -> Locator:
    return page.locator(".st-key-answer")


def click_button(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()
    wait_until_idle(page)


def select_option(page: Page, group: str, option: str) -> None:
    """Select an option of a radio, or of a row of pills or segments."""
    page.get_by_label(group).get_by_text(option, exact=True).click()
    wait_until_idle(page)


def press_slider_key(page: Page, name: str, key: str) -> None:
    page.get_by_role("slider", name=name).press(key)


def correct_label(page: Page, label: int, prompt: str = "It was a …") -> None:
    wait_until_idle(page)
    for summary in page.locator("#correction:not([open]) > summary").all():
        summary.click()
    page.get_by_role("group", name=prompt).get_by_role("button", name=str(label)).click()
    wait_until_idle(page)


def upload_files(page: Page, files: dict[str, bytes]) -> None:
    payloads = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.locator("input[type=file]:enabled").set_input_files(payloads)


def get_stored_labels(page: Page) -> list[int]:
    """The labels of the samples in localStorage."""
    lines = page.evaluate("localStorage['dtree.samples'] ?? ''").splitlines()
    return [json.loads(line)["label"] for line in lines]


def get_canvas_strokes(page: Page, canvas_name: str = "draw") -> list:
    gestures = page.evaluate("JSON.parse(sessionStorage['dtree.tab']).pads")[canvas_name]
    since_clear = reversed(list(takewhile(bool, reversed(gestures))))
    return [stroke for gesture in since_clear for stroke in gesture]


def expect_sample_count(page: Page, n_samples: int, suffix: str = "") -> None:
    """Wait until the Teach page gives this count."""
    name = f"Your samples ({n_samples}{suffix})"
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible(timeout=90_000)


def assert_canvas_shows(page: Page, strokes: Sequence[np.ndarray]) -> None:
    """The ink in a screenshot of the canvas has the bounding box of `strokes`, and covers their points."""
    wait_until_idle(page)
    image = Image.open(io.BytesIO(locate_canvas(page).screenshot())).convert("RGB")
    is_ink = np.abs(np.asarray(image, int) - ImageColor.getrgb(INK_COLOR)).max(axis=2) < 10
    if not strokes:
        assert not is_ink.any()
        return
    scale = image.width / WIDTH
    points = np.concatenate(strokes)
    columns, rows = np.rint(points * scale).astype(int).T
    assert is_ink[rows, columns].all()
    ink_points = np.argwhere(is_ink)[:, ::-1] / scale
    assert np.allclose(ink_points.min(axis=0), points.min(axis=0), atol=STROKE_WIDTH)
    assert np.allclose(ink_points.max(axis=0), points.max(axis=0), atol=STROKE_WIDTH)
