"""Drawing and storage in a second browser engine."""

import os
import shutil

import pytest

from dtree.ui.components.canvas import WIDTH
from tests.support.browser import make_strokes
from tests.support.firefox import launch_firefox

ANSWER = "document.querySelector('.st-key-answer')?.textContent"
PAINTED_CANVAS = (
    "[...document.querySelectorAll('.st-key-canvas-surface *')].find(element => element.shadowRoot)"
    "?.shadowRoot.querySelector('.dc-canvas.lower-canvas')"
)


@pytest.fixture
def tab(tmp_path):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Firefox found on PATH")
    with launch_firefox(executable, tmp_path) as firefox_tab:
        yield firefox_tab


def wait_for_ink(tab, point, *, is_present):
    x, y = map(round, point)
    alpha = f"{PAINTED_CANVAS}?.getContext('2d').getImageData({x}, {y}, 1, 1).data[3]"
    tab.wait_until(f"{alpha} === {255 if is_present else 0}")


def test_drawing_and_samples_survive_a_reload(server, tab):
    tab.open_url(server.url)
    tab.wait_until(f"{PAINTED_CANVAS} && document.querySelector('.example-badge')")
    bounds = tab.evaluate(f"{PAINTED_CANVAS}.getBoundingClientRect()")
    three, seven = make_strokes("37", left=40)
    for stroke in (three, seven):
        tab.drag_mouse(stroke * bounds["width"] / WIDTH + (bounds["x"], bounds["y"]))
    tab.wait_until(f"{ANSWER} === '37'")
    wait_for_ink(tab, seven[0], is_present=True)

    tab.evaluate("document.querySelector('[data-change*=undo]').click()")
    tab.wait_until(f"{ANSWER} === '3'")
    wait_for_ink(tab, seven[0], is_present=False)
    tab.evaluate("document.querySelector('[data-relabel=\"8\"]').click()")

    tab.open_url(server.url + "?depth=30")
    tab.wait_until(f"{ANSWER} === '8'")
    wait_for_ink(tab, three[5], is_present=True)
    assert tab.evaluate("JSON.parse(localStorage['dtree.samples']).label") == 8
