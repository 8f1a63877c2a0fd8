"""Slow, silent and broken connections, and servers that restart."""

import pytest
from playwright.sync_api import expect

from dtree.digits.samples import Sample, dump_samples, parse_samples
from tests.support.browser import (
    click_button,
    correct_label,
    draw_strokes,
    expect_sample_count,
    get_stored_labels,
    locate_answer,
    locate_canvas,
    make_strokes,
    navigate_to,
    open_page,
    press_slider_key,
    run_server,
    upload_files,
    wait_until_idle,
)
from tests.support.proxy import run_proxy

ELEVEN_SAMPLES = dump_samples(Sample(n % 10, make_strokes(str(n % 10), 100 + n)) for n in range(11))


@pytest.fixture
def proxy(server):
    with run_proxy(server.port) as running_proxy:
        yield running_proxy


def wait_for_connection(page, *, is_connected):
    connected = page.locator("[data-test-connection-state=CONNECTED]")
    expect(connected).to_have_count(int(is_connected), timeout=70_000)
    if is_connected:
        wait_until_idle(page)


def teach_digit(page, digit):
    draw_strokes(page, make_strokes(digit))
    page.get_by_role("button", name="Teach this").click()


def test_samples_from_two_tabs_merge_although_messages_were_dropped(open_app, proxy):
    first = open_app("teach", proxy.url)
    second = open_page(first.context.new_page(), proxy.url + "teach")
    proxy.is_silent = True
    for digit in "012":
        teach_digit(first, digit)
    teach_digit(second, "3")
    proxy.disconnect()
    proxy.reconnect()
    for page in (first, second):
        expect_sample_count(page, 4)


def test_disconnection_during_page_load_loses_no_sample(open_app, proxy):
    page = open_app("teach", proxy.url)
    page.evaluate("text => localStorage['dtree.samples'] = text", ELEVEN_SAMPLES)
    proxy.delay = 0.1
    page.reload()
    locate_canvas(page).wait_for()
    proxy.disconnect()
    wait_for_connection(page, is_connected=False)
    teach_digit(page, "7")
    proxy.delay = 0
    proxy.reconnect()
    expect_sample_count(page, 12)
    assert len(get_stored_labels(page)) == 12


def test_slow_connection_loses_and_repeats_nothing(open_app, proxy):
    page = open_app("?depth=15", proxy.url)
    draw_strokes(page, make_strokes("3", left=40))
    expect(locate_answer(page)).to_have_text("3")
    wait_until_idle(page)
    page.get_by_text("Wrong? Correct it").click()
    proxy.delay = 0.2
    page.get_by_role("group", name="It was a").get_by_text("8").click()
    for left in (230, 330, 430):
        press_slider_key(page, "Depth", "ArrowRight")
        draw_strokes(page, make_strokes("1", left=left))
    proxy.delay = 0
    page.wait_for_url("**depth=18")
    expect(locate_answer(page)).to_contain_text("111")
    wait_until_idle(page)
    assert page.url.endswith("depth=18")
    assert get_stored_labels(page) == [8]


def test_first_action_on_a_restarted_server_works(open_app):
    with run_server() as server:
        drawing = open_app("", server.url)
        draw_strokes(drawing, make_strokes("3", left=40))
        correct_label(drawing, 8)
        teaching, loading, scoring = (
            open_page(drawing.context.new_page(), server.url + path)
            for path in ("teach", "teach", "accuracy")
        )
    pages = drawing, teaching, loading, scoring
    wait_for_connection(drawing, is_connected=False)
    expect(locate_answer(drawing)).to_have_css("opacity", "0.25")  # it no longer follows the drawing
    with run_server(port=server.port):
        for page in pages:
            wait_for_connection(page, is_connected=True)
        expect(locate_answer(drawing)).to_have_text("8")
        click_button(drawing, "Clear")
        draw_strokes(drawing, make_strokes("7"))
        expect(locate_answer(drawing)).to_have_text("7")
        with teaching.expect_download() as download:
            click_button(teaching, "Download samples")
        assert [sample.label for sample in parse_samples(download.value.path().read_bytes())] == [8]
        upload_files(loading, {"mine.jsonl": ELEVEN_SAMPLES.encode()})
        expect_sample_count(loading, 12)
        press_slider_key(scoring, "Depth", "Home")
        scoring.wait_for_url("**depth=1")
        for page in pages:
            expect(page.get_by_test_id("stException")).to_have_count(0)
            page.goto("about:blank")


def test_offline_dialog_does_not_cover_the_canvas(open_app, proxy):
    page = open_app("", proxy.url)
    page.evaluate(
        """() => new MutationObserver(() => {
            window.hasSeenDialog ||= Boolean(document.querySelector("[data-testid=stDialog]"));
        }).observe(document.body, {childList: true, subtree: true})"""
    )
    proxy.disconnect()
    page.wait_for_function("window.hasSeenDialog", timeout=70_000)
    expect(page.get_by_test_id("stDialog")).to_have_count(0)
    draw_strokes(page, make_strokes("7"))
    proxy.reconnect()
    wait_for_connection(page, is_connected=True)
    expect(locate_answer(page)).to_have_text("7")


def test_last_stroke_before_a_page_switch_is_kept(open_app, proxy):
    page = open_app("", proxy.url)
    proxy.delay = 0.1
    draw_strokes(page, make_strokes("17", left=40))
    navigate_to(page, "Decision path")
    expect(page.get_by_role("button", name="Digit 2, read as 7")).to_be_visible()
