"""What every page must do. Each page's own behaviour has a file of its own."""

import re
import sys

import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import PAGES, PHONE, draw_strokes, make_strokes, run_server, wait_until_idle

STREAMLIT_COMMAND = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.port")


def test_deep_link_works_as_a_new_servers_first_request(open_app):
    with run_server(STREAMLIT_COMMAND) as server:
        page = open_app("trade_off?depth=3", server.url)
        expect(page.locator("h1")).to_contain_text("Trade-off")
        expect(page.get_by_role("slider", name="Depth")).to_have_value("3")
        connections = psutil.Process(server.process.pid).net_connections()
        assert {connection.laddr.ip for connection in connections} == {"127.0.0.1"}
        page.goto("about:blank")


@pytest.mark.parametrize("path", PAGES)
@pytest.mark.parametrize(
    ("device", "settings"),
    [(PHONE, "?tree=Expert&lang=zh"), ({"color_scheme": "dark"}, "")],
    ids=["phone", "dark"],
)
def test_every_tab_fits_and_is_accessible(open_app, path, device, settings):
    page = open_app(path + settings, **device)
    if not path:
        draw_strokes(page, make_strokes("42", left=30))
        wait_until_idle(page)
    for tab in page.get_by_role("tab").all() or [None]:
        if tab:
            tab.click()
            wait_until_idle(page)
        expect(page.get_by_test_id("stException")).to_have_count(0)
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth"), (
            page.url
        )
        violations = Axe().run(page, ".view, .error-message, .st-key-answer").response["violations"]
        serious = [
            (v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")
        ]
        assert serious == [], page.url


def test_chinese_page_has_no_english_chrome(open_app):
    page = open_app("?lang=zh")
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    expect(page.get_by_test_id("stMainMenu")).to_have_count(0)
    assert not re.search("[A-Za-z]", page.locator(".st-key-navigation").inner_text())
