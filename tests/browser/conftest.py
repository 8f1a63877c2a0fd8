import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, launch_chromium, open_page, run_server

expect.set_options(timeout=12_000)


@pytest.fixture(scope="session")
def browser():
    with ExitStack() as stack:
        try:
            yield stack.enter_context(launch_chromium())
        except FileNotFoundError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "errors.log"
    with log.open("w") as file, run_server(stderr=file) as running:
        yield running
    assert "Traceback" not in log.read_text()


@pytest.fixture
def open_app(browser, server):
    """Opens a page in a new browser context. No page may raise an error or request an external URL."""
    pages = []
    errors = []

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")):
            errors.append(request.url)

    def open_in_new_context(path="", url=server.url, **device):
        page = browser.new_context(**DESKTOP | device).new_page()
        page.on("request", check_request)
        page.on("pageerror", errors.append)
        pages.append(page)
        return open_page(page, url + path)

    yield open_in_new_context
    for page in pages:
        errors += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert errors == []
