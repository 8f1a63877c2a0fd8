"""The URL, the history, "Copy link" and its QR code."""

import sys

import pytest
import segno
from playwright.sync_api import expect

from tests.support.browser import (
    PAGES,
    click_button,
    draw_strokes,
    locate_answer,
    locate_canvas,
    make_strokes,
    navigate_to,
    press_slider_key,
    run_server,
    wait_until_idle,
)

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
IFRAME = '<iframe src="{}demo/" width="1250" height="800"></iframe>'


def copy_link(page):
    click_button(page, "Copy link")
    return page.get_by_role("textbox", name="The link").input_value()


def test_drawing_and_settings_survive_every_page_and_back_retraces_each_step(open_app):
    page = open_app("?tree=Practised&depth=12")
    draw_strokes(page, make_strokes("7", left=40))
    press_slider_key(page, "Depth", "ArrowLeft")
    page.wait_for_url("**depth=11")
    wait_until_idle(page)
    titles = [*list(PAGES.values())[1:], "Draw"]
    for title in titles:
        navigate_to(page, title)
        assert page.url.endswith("?tree=Practised&depth=11")
    expect(locate_answer(page)).to_have_text("7")
    page.evaluate("steps => history.go(-steps)", len(titles) + 1)
    expect(page.get_by_role("slider", name="Depth")).to_have_value("12")


def test_links_in_markup_add_one_history_step_and_do_not_reload(open_app):
    page = open_app("?depth=12")
    page.evaluate("window.isSameDocument = true")
    page.get_by_role("link", name="Practised tree").click()
    page.wait_for_url("**/?depth=12&tree=Practised")
    wait_until_idle(page)
    page.get_by_role("link", name="See them in the tree").click()
    page.wait_for_url("**/path?tree=Practised&depth=12")
    wait_until_idle(page)
    page.evaluate("history.go(-2)")
    expect(page.get_by_role("radio", name="Shapes")).to_be_checked()
    wait_until_idle(page)
    assert page.url.endswith("/?depth=12")
    assert page.evaluate("window.isSameDocument")


def test_tabs_follow_the_url_and_back(open_app):
    page = open_app("trade_off")
    first_tab, second_tab, *_ = page.get_by_role("tab").all()
    second_tab.click()
    page.wait_for_url("**tab=*")
    page.reload()
    expect(second_tab).to_have_attribute("aria-selected", "true")
    wait_until_idle(page)
    page.go_back()
    expect(first_tab).to_have_attribute("aria-selected", "true")


def test_pending_query_values_are_in_the_link_and_survive_a_reload(open_app):
    page = open_app()
    page.evaluate("dtree.setQueryParams({depth: 4}, {rerun: false})")
    assert copy_link(page).endswith("?depth=4")
    page.reload()
    page.wait_for_url("**depth=4")


def test_copied_link_opens_the_same_view_with_the_drawing(open_app):
    page = open_app("?tree=Expert&criterion=gini", **CLIPBOARD)
    draw_strokes(page, make_strokes("42", left=30))
    click_button(page, "Copy link")
    expect(page.get_by_text("Copied.")).to_be_visible()
    other_page = open_app("", page.evaluate("navigator.clipboard.readText()"))
    expect(locate_answer(other_page)).to_have_text("42")
    expect(other_page.get_by_role("radio", name="Gini")).to_be_checked()
    click_button(other_page, "Clear")
    other_page.reload()
    wait_until_idle(other_page)
    expect(locate_answer(other_page)).to_have_text("")


@pytest.mark.parametrize(("fragment", "text"), [("ink=2s1o641o4078", "7"), ("subject=0", "6")])
def test_links_of_version_0_2_keep_opening(open_app, fragment, text):
    expect(locate_answer(open_app(f"?tree=Expert#{fragment}"))).to_have_text(text)


def test_qr_code_fills_the_screen_and_encodes_the_link(open_app):
    page = open_app("?depth=5")
    expect(page.locator("dialog:visible, [popover]")).to_have_count(0)
    draw_strokes(page, make_strokes("7"))
    link = copy_link(page)
    click_button(page, "Show QR code")
    code = page.locator("#qr-dialog svg")
    assert code.bounding_box()["height"] > 0.75 * page.viewport_size["height"]
    assert code.locator("path").last.get_attribute("d") in segno.make_qr(link, error="L").svg_inline(
        light="#fff"
    )
    expect(page.get_by_text("works only on this computer")).to_be_visible()
    click_button(page, "Close")
    expect(page.locator("dialog:visible")).to_have_count(0)


def test_app_works_under_a_base_path_in_an_iframe(open_app):
    command = (
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "app.py",
        "--server.baseUrlPath=demo",
        "--server.port",
    )
    with run_server(command) as server:
        page = open_app("demo/", server.url)
        page.route(
            "**/course", lambda route: route.fulfill(content_type="text/html", body=IFRAME.format(server.url))
        )
        page.goto(f"{server.url}course")
        frame = page.frame_locator("iframe")
        expect(frame.locator(".example-badge")).to_be_visible()
        box = locate_canvas(frame).bounding_box()
        page.mouse.move(box["x"] + 100, box["y"] + 40)
        page.mouse.down()
        page.mouse.move(box["x"] + 100, box["y"] + 200)
        page.mouse.up()
        expect(locate_answer(frame)).to_have_text("1")
        frame.get_by_role("link", name="See them in the tree").click()
        expect(frame.locator("h1")).to_contain_text("Decision path")
        frame.get_by_role("button", name="Copy link").click()
        assert (
            frame.get_by_role("textbox", name="The link")
            .input_value()
            .startswith(f"{server.url}demo/path#ink=")
        )
        page.goto("about:blank")
