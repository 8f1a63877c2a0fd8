"""The Decision path page: the tree view, the editors and the downloads."""

import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

from dtree import DecisionTreeClassifier
from tests.support.browser import (
    PHONE,
    click_button,
    draw_strokes,
    make_strokes,
    navigate_to,
    open_page,
    open_tab,
    select_option,
    wait_until_idle,
)

LAPTOP = {"viewport": {"width": 1366, "height": 768}}


def locate_node(page, step):
    return page.locator(f'[data-step="{step}"]')


def expect_selected(page, step):
    expect(page.locator(".tree-node.selected")).to_have_attribute("data-step", step)


def locate_prediction(page):
    return page.locator(".edited-prediction")


def copy_link(page):
    page.get_by_role("button", name="Copy link").click()
    return page.get_by_role("textbox", name="The link").input_value()


@pytest.mark.parametrize("tree", ["Shapes", "Practised", "Expert", "Textbook"])
def test_the_whole_path_and_the_card_fit_a_laptop_screen_when_nothing_is_drawn(open_app, tree):
    page = open_app(f"path?tree={tree}", **LAPTOP, reduced_motion="reduce")
    expect(page.locator(".st-key-tree-view svg").first).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".tree-panel")).to_be_in_viewport(ratio=0.99)
    split_count = page.locator(".tree-row:not(.leaf)").count()
    expect(page.locator(".node-heading")).to_have_text(f"Question 1 of {split_count}")
    expect(page.locator(".tree-node.on-path")).to_have_count(split_count + 1)
    prediction = page.locator(".tree-node.on-path.leaf text").text_content()
    expect(page.locator(".path-summary")).to_have_text(
        re.compile(rf"An example.* reads {re.escape(prediction)}\.$")
    )


def test_the_digit_travels_to_its_leaf_without_a_click(open_app):
    page = open_app("path?depth=2", **LAPTOP)
    expect(page.locator(".node-heading")).to_have_text("The answer")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    marker, leaf = page.locator(".tree-marker").bounding_box(), locate_node(page, "2").bounding_box()
    assert marker["y"] < leaf["y"] + leaf["height"] / 2 < marker["y"] + marker["height"]


def test_the_selection_follows_mouse_and_keyboard_and_survives_a_reload_and_a_link(open_app):
    page = open_app("path?step=1", **LAPTOP)
    click_button(page, "Next")
    expect_selected(page, "2")
    page.reload()
    expect_selected(page, "2")
    expect_selected(open_app(url=copy_link(page)), "2")
    page.keyboard.press("Escape")

    collapsed = page.locator(".tree-node.collapsed").first
    step = collapsed.get_attribute("data-step")
    collapsed.click()
    expect_selected(page, step)
    expect(page.locator(".node-heading")).to_have_text("A question that this digit was not asked")
    for key, expected_step in [("ArrowDown", f"{step}.0"), ("ArrowRight", f"{step}.1"), ("ArrowUp", step)]:
        page.keyboard.press(key)
        expect_selected(page, expected_step)
    page.go_back()
    expect_selected(page, f"{step}.1")
    page.locator(".tree-node.on-path.leaf").click()
    expect(page.locator(".node-heading")).to_have_text("The answer")


def test_the_tree_fits_a_phone_and_responds_to_a_tap(open_app):
    page = open_app("path?tree=Practised&step=0", **PHONE)
    box = page.locator(".tree-diagram").bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= PHONE["viewport"]["width"]
    locate_node(page, "3").tap()
    expect(page.locator(".node-heading")).to_contain_text("Question 4 of")


def test_an_input_without_a_digit_is_not_replaced_by_the_example(open_app):
    page = open_app("path#subject=mnist:999999")
    expect(page.get_by_role("alert")).to_contain_text("The linked digit")
    expect(page.locator(".tree-diagram")).to_have_count(0)


def test_the_suggested_stroke_gives_its_prediction_and_leaves_the_drawing_unchanged(open_app):
    page = open_app("?tree=Shapes")
    draw_strokes(page, make_strokes("7"))
    navigate_to(page, "Decision path")
    open_tab(page, "Change its mind")
    suggestion = page.get_by_text(
        re.compile(r"^Add the dotted stroke, and it will read an? \d\.$")
    ).inner_text()
    click_button(page, "Draw it for me")
    expect(locate_prediction(page)).to_have_text(suggestion[-2])
    expect(page.locator(".path-cards > .highlighted")).to_be_visible()
    expect(page.get_by_text("the Shapes tree reads 7.")).to_be_visible()
    expect(locate_prediction(open_app(url=copy_link(page)))).to_have_text(suggestion[-2])
    page.keyboard.press("Escape")
    click_button(page, "Undo")
    expect(page.get_by_text(suggestion)).to_be_visible()
    draw_strokes(page, [[(200, 290), (330, 290)]])
    expect(page.get_by_text("The path now turns off at question")).to_be_visible()


@pytest.mark.parametrize("tree", ["Expert", "Practised"])
def test_clicking_the_marked_pixels_gives_the_promised_digit(open_app, tree):
    page = open_app(f"path?tree={tree}&tab=change")
    original = locate_prediction(page).inner_text()
    marked_pixels = page.locator("[data-pixel]", has_text="→")
    # Each target starts from the previous target's edit.
    for target in sorted(set("0268") - {original})[:3]:
        select_option(page, "Make it read", target)
        expect(marked_pixels.first).to_be_visible()
        for _pixel in range(marked_pixels.count()):
            marked_pixels.first.click()
        expect(marked_pixels).to_have_count(0)
        expect(locate_prediction(page)).to_have_text(target)
    click_button(page, "Start again")
    expect(locate_prediction(page)).to_have_text(original)


def test_a_grid_edit_survives_a_tab_change_and_a_link_but_not_a_tree_change(open_app):
    page = open_app("path?tree=Textbook&tab=change&target=2")
    click_button(page, "Do it for me")
    open_tab(page, "Download")
    open_tab(page, "Change its mind")
    expect(locate_prediction(page)).to_have_text("2")
    link = copy_link(page)
    expect(locate_prediction(open_app(url=link))).to_have_text("2")
    open_page(page, link.replace("Textbook", "Expert"))
    expect(locate_prediction(page)).to_be_visible()
    expect(page.get_by_text(re.compile("The path (now turns off|is unchanged)"))).to_have_count(0)


def test_the_grid_editor_loses_no_quick_clicks(open_app):
    page = open_app("path?tree=Textbook&tab=change")
    page.locator("[data-pixel]").evaluate_all("buttons => buttons.forEach((button) => button.click())")
    page.wait_for_url(lambda url: len(re.findall(r"_\d+\.\d+", url)) == 64)
    expect(page.get_by_text(re.compile("The path (now turns off|is unchanged)"))).to_be_visible()


def test_the_downloads_hold_the_tree_and_the_path(open_app):
    page, files = open_app("path?tab=download&tree=Shapes&depth=4"), {}
    for name in ("PNG", "SVG", "text rules", "JSON"):
        with page.expect_download() as download:
            page.get_by_role("button", name=re.compile(name)).click()
        files[name] = download.value.path()
        wait_until_idle(page)
    model, svg = DecisionTreeClassifier.load(files["JSON"]), ElementTree.parse(files["SVG"]).getroot()
    assert model.get_depth() == 4
    assert Image.open(files["PNG"]).format == "PNG"
    assert float(svg.get("width")) <= 1200
    assert len(svg.findall(".//*[@class='on-path']")) == 5
    assert files["text rules"].read_text().count("class:") == model.get_n_leaves()
