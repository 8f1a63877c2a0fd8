"""What Draw shows for a reading, and the settings beside it."""

import re

import numpy as np
from playwright.sync_api import expect

from dtree import DigitReader
from dtree.digits.data import load_test_digits
from dtree.digits.settings import Settings
from dtree.digits.specs import TEXTBOOK
from tests.support.browser import (
    PHONE,
    click_button,
    correct_label,
    draw_strokes,
    get_canvas_strokes,
    get_stored_labels,
    locate_answer,
    make_strokes,
    navigate_to,
    press_slider_key,
    select_option,
    wait_until_idle,
)

LAPTOP = {"viewport": {"width": 1366, "height": 768}}


def read_tested_pixels(page):
    """The pixel index for each step number on the grid."""
    badges = page.locator(".tested-pixel").evaluate_all(
        "groups => groups.map(group => [group.transform.baseVal[0].matrix, group.textContent.trim()])"
        ".map(([matrix, text]) => [Math.floor(matrix.f / 40) * 8 + Math.floor(matrix.e / 40), text])"
    )
    return {int(number): pixel for pixel, text in badges for number in text.split(",")}


def test_first_screen_has_a_marked_example_and_an_empty_answer(open_app):
    page = open_app(**LAPTOP)
    expect(page.locator("h1")).to_contain_text("dtree")
    expect(locate_answer(page)).to_have_text("")
    for selector in (".example-badge", ".st-key-pixel-grid svg", ".st-key-pixel-prediction", ".reason"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    draw_strokes(page, make_strokes("5"))
    expect(locate_answer(page)).to_have_text("5")
    expect(page.locator(".example-badge, .result-overlay.example")).to_have_count(0)
    expect(page.get_by_text("A 5, because")).to_be_in_viewport(ratio=1)


def test_grid_shows_the_values_and_the_path_of_the_pixel_tree(open_app):
    page = open_app(**LAPTOP)
    draw_strokes(page, make_strokes("5"))
    expect(locate_answer(page)).to_have_text("5")
    strokes = [np.array(stroke) for stroke in get_canvas_strokes(page)]
    (digit,) = DigitReader.default("Practised").read(strokes).digits
    assert page.locator(".st-key-pixel-grid svg").bounding_box()["width"] >= 200
    values = page.locator(".st-key-pixel-grid .values text").all_text_contents()
    assert list(map(int, values)) == digit.grid.ravel().tolist()
    assert read_tested_pixels(page) == {
        number: step.question.feature for number, step in enumerate(digit.path, 1)
    }
    expect(page.locator(".st-key-pixel-prediction")).to_have_text(digit.text)


def test_last_selected_pixel_tree_stays_beside_shapes_after_a_reload(open_app):
    page = open_app()
    draw_strokes(page, make_strokes("7"))
    page.get_by_role("link", name="7 Practised tree").click()
    page.wait_for_url("**tree=Practised")
    wait_until_idle(page)
    select_option(page, "Tree", "Textbook")
    expect(page.get_by_role("radio", checked=True)).to_have_count(2)  # one tree and one criterion
    select_option(page, "Tree", "Shapes")
    assert "tree=" not in page.url
    page.reload()
    expect(locate_answer(page)).to_have_text("7")
    expect(page.locator(".prediction").first).to_contain_text("Textbook tree")


def test_formula_and_correction_are_each_behind_one_click(open_app):
    page = open_app()
    draw_strokes(page, make_strokes("3"))
    expect(locate_answer(page)).to_have_text("3")
    formula = page.get_by_text("+ 1) ÷")
    expect(formula).to_be_hidden()
    expect(page.get_by_role("button", name="8", exact=True)).to_be_hidden()
    page.get_by_text(re.compile("% sure")).click()
    expect(formula).to_be_visible()
    for label in (8, 9):
        correct_label(page, label)
        expect(locate_answer(page)).to_have_text(str(label))
        assert get_stored_labels(page) == [label]


def test_dot_has_no_correction_buttons(open_app):
    page = open_app()
    draw_strokes(page, [[(200, 100), (203, 102)]])
    expect(page.locator(".example-badge")).to_have_count(0)
    expect(page.locator("#correction")).to_have_count(0)


def test_low_confidence_answer_is_not_bold(open_app):
    page = open_app("?tree=Textbook&depth=1")
    draw_strokes(page, make_strokes("3"))
    expect(locate_answer(page).get_by_text(re.compile(r"\d"))).to_have_css("font-weight", "300")


def test_letter_is_explained_as_not_a_digit(open_app):
    page = open_app()
    draw_strokes(page, [[(100, 60), (260, 60)], [(180, 60), (180, 260)]])
    expect(locate_answer(page)).to_have_text("?")
    expect(page.get_by_text("Not a digit, because")).to_be_visible()


def test_selected_digit_is_kept_across_pages(open_app):
    page = open_app()
    draw_strokes(page, make_strokes("2027", 130, 20))
    click_button(page, "Digit 2, read as 0")
    expect(page.get_by_text("A 0, because")).to_be_visible()
    navigate_to(page, "Decision path")
    expect(page.get_by_role("button", name="Digit 2, read as 0")).to_have_attribute("aria-current", "true")


def test_ignored_strokes_are_grayed(open_app):
    page = open_app()
    draw_strokes(page, [*make_strokes("2075", 130, 20), [(10, 215), (450, 218)]])
    expect(page.get_by_text("The grey ink was left out.")).to_be_visible()
    expect(locate_answer(page)).to_have_text("2075")
    expect(page.locator(".result-overlay path")).to_have_attribute("d", re.compile(r"^M10 21\d"))


def test_depth_changes_the_accuracy_the_leaf_count_and_the_grid(open_app):
    page = open_app("?tree=Textbook", **LAPTOP)
    summary = page.locator(".st-key-accuracy")
    expect(summary).to_be_in_viewport(ratio=1)
    press_slider_key(page, "Depth", "Home")
    expect(summary).to_contain_text("2 leaves")
    expect(summary).to_contain_text("360")
    expect(page.locator(".tested-pixel")).to_have_count(1)
    test_set = load_test_digits()
    model = DigitReader.from_settings(Settings(TEXTBOOK, max_depth=1)).model
    expect(summary).to_contain_text(f"{np.mean(model.predict(test_set.X) == test_set.y):.1%} accuracy")


def test_phone_has_depth_and_criterion_outside_the_drawer(open_app):
    page = open_app(**PHONE)
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    for selector in (".st-key-depth", ".st-key-criterion", ".st-key-accuracy", "h1"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    page.get_by_text("Gini").tap()
    press_slider_key(page, "Depth", "Home")
    wait_until_idle(page)
    assert page.url.endswith("?criterion=gini&depth=1")
