"""The canvas. These tests also guard each use of streamlit-drawable-canvas's markup in canvas.js."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    PHONE,
    assert_canvas_shows,
    click_button,
    dispatch_touches,
    draw_strokes,
    get_canvas_strokes,
    locate_answer,
    locate_canvas,
    make_strokes,
    navigate_to,
    select_option,
    to_screen_coordinates,
    wait_until_idle,
)


@pytest.mark.parametrize(
    ("height", "left", "top", "theme"),
    [(290, 160, 25, "light"), (55, 230, 160, "dark"), (120, 415, 210, "light")],
)
def test_reads_all_ten_digits_each_begun_right_after_clear(open_app, height, left, top, theme):
    page = open_app(color_scheme=theme)
    for digit in "0123456789":
        page.get_by_role("button", name="Clear").click()
        draw_strokes(page, make_strokes(digit, height, left, top))
        expect(locate_answer(page)).to_have_text(digit)
    expect(locate_answer(page)).to_have_attribute("role", "status")
    assert_canvas_shows(page, make_strokes("9", height, left, top))


def test_every_undo_counts_and_undo_survives_clear_and_a_reload(open_app):
    page = open_app()
    strokes = make_strokes("2027", 130, 20)
    draw_strokes(page, strokes)
    expect(locate_answer(page)).to_have_text("2027")
    page.get_by_role("button", name="Undo").click(click_count=3)
    expect(locate_answer(page)).to_have_text("2")
    assert_canvas_shows(page, strokes[:1])
    page.reload()
    expect(locate_answer(page)).to_have_text("2")
    page.get_by_role("button", name="Clear").dblclick()
    expect(locate_answer(page)).to_have_text("")
    assert_canvas_shows(page, [])
    page.reload()
    click_button(page, "Undo")
    expect(locate_answer(page)).to_have_text("2")
    assert_canvas_shows(page, strokes[:1])


def test_each_page_restores_its_own_drawing(open_app):
    page = open_app()
    draw_strokes(page, make_strokes("7"))
    navigate_to(page, "Teach")
    assert_canvas_shows(page, [])
    draw_strokes(page, make_strokes("1", left=300))
    navigate_to(page, "Draw")
    assert_canvas_shows(page, make_strokes("7"))
    expect(locate_answer(page)).to_have_text("7")


def test_keeps_every_point_and_none_outside_the_canvas(open_app):
    page = open_app()
    draw_strokes(page, [[(100, 60), (220, 60), (144, 260)]])
    assert np.allclose(get_canvas_strokes(page), [[(100, 60), (220, 60), (144, 260)]], atol=1)
    click_button(page, "Clear")
    draw_strokes(page, [[(300, 100), (300, 400), (600, 400), (600, 200), (480, 200)]])
    assert np.allclose(get_canvas_strokes(page), [[(300, 100), (300, 340)], [(520, 200), (480, 200)]], atol=1)
    click_button(page, "Undo")
    assert get_canvas_strokes(page) == []


def test_cancelled_touch_and_resting_thumb_leave_no_ink(open_app):
    page = open_app(**PHONE)
    seven, (thumb,) = to_screen_coordinates(page, [*make_strokes("7"), [(470, 300)]])
    dispatch_touches(page, [thumb, (thumb[0] - 60, thumb[1])], end="touchCancel")
    dispatch_touches(page, [thumb] * len(seven), seven)
    expect(locate_answer(page)).to_have_text("7")
    assert len(get_canvas_strokes(page)) == 1
    assert_canvas_shows(page, make_strokes("7"))


def test_invalid_url_and_a_scribble_are_handled(open_app):
    page = open_app(
        "?depth=-5&tree=%3Cb%3E&criterion=&node_size=1e99&pruning=nan&x=%00#ink=zz!.&subject=a&mark=x"
    )
    expect(page.get_by_role("alert")).to_contain_text("The linked digit")
    draw_strokes(page, [np.random.default_rng(0).uniform(30, 330, (150, 2))])
    expect(locate_answer(page)).to_have_text("?")
    click_button(page, "Clear")
    draw_strokes(page, make_strokes("3"))
    expect(locate_answer(page)).to_have_text("3")


def test_touch_on_a_phone_keeps_the_canvas_and_the_answer_on_screen(open_app):
    page = open_app(**PHONE, device_scale_factor=3)
    initial_bounds = locate_canvas(page).bounding_box()
    strokes = make_strokes("5", 290, 330, 20)
    for stroke in to_screen_coordinates(page, strokes):
        dispatch_touches(page, stroke)
    expect(locate_answer(page)).to_have_text("5")
    wait_until_idle(page)
    assert locate_canvas(page).bounding_box() == initial_bounds
    for element in (locate_canvas(page), locate_answer(page)):
        expect(element).to_be_in_viewport(ratio=1)
    assert_canvas_shows(page, strokes)


def test_examples_work_by_keyboard(open_app):
    page = open_app()
    for digit in "29":
        page.get_by_role("button", name="Try an example").press("Enter")
        expect(locate_answer(page)).to_have_text(digit)
    assert_canvas_shows(page, get_canvas_strokes(page))
    click_button(page, "Clear")
    select_option(page, "Tree", "Expert")
    page.get_by_role("button", name="Try a test digit").press("Enter")
    expect(locate_answer(page)).not_to_have_text("")
    page.get_by_role("button", name="Your drawing").click()
    expect(locate_answer(page)).to_have_text("")
