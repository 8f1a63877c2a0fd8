import re

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from dtree.ui.learn.course import STEPS
from tests.support.browser import PHONE, click_button, dispatch_touches, wait_until_idle


def get_status(page):
    return page.locator(".frame-status:visible")


def get_accuracies(page):
    return [float(text) for text in re.findall(r"([\d.]+)%", get_status(page).inner_text())]


def select_segment(page, name):
    page.locator(".st-key-step-content").get_by_text(name, exact=True).click()
    wait_until_idle(page)


def to_screen(page, x, y):
    page.locator(".plane").wait_for()
    # One call, since new markup may replace the element between locating and measuring it.
    box = page.evaluate("document.querySelector('.plot-area > rect').getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] * (x + 0.5) / 100, box["y"] + box["height"] * (99.5 - y) / 100


def test_next_leads_through_every_step_with_its_title_and_quiz_on_a_phone(open_app):
    page = open_app("learn", **PHONE)
    expect(page.get_by_text("“Does it bark?” has an information gain of 1.")).to_be_visible()
    quiz = page.locator(".st-key-quiz")
    for number, step in enumerate(STEPS.values(), 1):
        expect(page.get_by_text(f"Step {number} of {len(STEPS)}: {step.title}")).to_be_in_viewport()
        quiz.get_by_text(step.choices[step.correct_index - 1], exact=True).click()
        expect(quiz).to_contain_text("Not quite.")
        quiz.get_by_text(step.choices[step.correct_index], exact=True).click()
        expect(quiz).to_contain_text(f"Right. {step.explanation}")
        if number < len(STEPS):
            click_button(page, "Next")
    page.get_by_role("link", name="Next: overfitting on digits").click()
    expect(page.locator("h1")).to_contain_text("Trade-off")


def test_split_follows_the_pointer_while_the_server_is_suspended(open_app, server):
    page = open_app("learn?step=split&axis=y")
    process = psutil.Process(server.process.pid)
    process.suspend()
    try:
        page.mouse.move(*to_screen(page, 30, 80.5))
        page.mouse.down()
        expect(get_status(page)).to_contain_text("“y > 80.5?”")
        page.mouse.move(*to_screen(page, 60, 48.5), steps=4)
        expect(get_status(page)).to_have_text("“y > 48.5?” gains 0.412. No cut gains more!")
        handle = page.locator(".split-line:visible circle").bounding_box()
        assert handle["y"] + handle["height"] / 2 == pytest.approx(to_screen(page, 0, 48.5)[1], abs=1)
        page.mouse.up()
        page.locator(".plane").press("ArrowUp")
    finally:
        process.resume()
    page.reload()
    expect(get_status(page)).to_contain_text("“y > 49.5?”")


def test_touch_drags_the_split(open_app):
    page = open_app("learn?step=split", **PHONE)
    dispatch_touches(page, [to_screen(page, x, 50) for x in np.linspace(20.5, 70.5, 8)])
    expect(get_status(page)).to_contain_text("“x > 70.5?”")
    expect(get_status(page)).to_be_in_viewport()


def test_rapid_clicks_all_add_points_which_persist_across_steps(open_app):
    page = open_app("learn?step=split&points=blank")
    for name, x in (("Add A", 20), ("Add C", 80)):
        page.get_by_role("radio", name=name).check()
        for y in (10, 40, 70):
            page.mouse.click(*to_screen(page, x, y))
    expect(page.get_by_text("With 6 points of yours")).to_be_visible()
    expect(page.get_by_role("radio", name="Add C")).to_be_checked()
    click_button(page, "Next")
    expect(get_status(page)).to_contain_text("6 of the 6 points")
    expect(page.locator(".tree-split:visible")).to_have_text("x > 50?")
    page.locator(".plane").press("Enter")
    expect(get_status(page)).to_contain_text("of the 7 points")
    page.get_by_role("button", name="Undo").dblclick()
    expect(get_status(page)).to_contain_text("of the 5 points")


def test_added_points_stay_with_their_dataset(open_app):
    page = open_app("learn?step=grow&points=blobs")
    expect(get_status(page)).to_contain_text("The whole tree has 2 splits.")
    page.mouse.click(*to_screen(page, 66, 72))
    expect(get_status(page)).to_contain_text("of the 121 points")
    expect(get_status(page)).not_to_contain_text("has 2 splits")
    select_segment(page, "Moons")
    expect(get_status(page)).to_contain_text("of the 120 points")
    select_segment(page, "Blobs")
    expect(get_status(page)).to_contain_text("of the 121 points")
    page.go_back()
    expect(get_status(page)).to_contain_text(
        "120 points lie in their own colour. The whole tree has 11 splits."
    )


def test_regions_and_tree_grow_together_to_the_last_split(open_app):
    page = open_app("learn?step=grow&points=moons")
    page.get_by_role("button", name="Let it grow").click()
    expect(page.locator(".leaf-region:visible")).to_have_count(3)
    page.get_by_role("slider", name="Splits").press("End")
    expect(get_status(page)).to_contain_text("120 of the 120")
    expect(page.locator(".leaf-region:visible")).to_have_count(12)
    expect(page.locator(".tree-leaf:visible")).to_have_count(12)
    select_segment(page, "Oblique")
    expect(page.locator(".tree-split:visible").first).to_contain_text(re.compile("·x.*·y|·y.*·x"))
    page.go_back()
    expect(page.locator(".tree-split:visible").first).to_have_text("y > 48.5?")


def test_crosses_mark_the_validation_errors(open_app):
    page = open_app("learn?step=overfit")
    page.get_by_role("slider", name="Depth").press("End")
    training, validation = get_accuracies(page)
    cross_count = page.locator(".misclassified:visible").get_attribute("d").count("M")
    assert training > validation + 10
    assert validation == pytest.approx(100 * (1 - cross_count / 120), abs=0.05)


def test_subtrees_collapse_as_validation_accuracy_rises(open_app):
    page = open_app("learn?step=prune")
    expect(page.locator(".tree-leaf:visible")).to_have_count(16)
    expect(page.locator(".subtree-marker:visible")).to_have_count(1)
    initial_validation = get_accuracies(page)[1]
    page.get_by_role("slider", name="Pruned").press("End")
    leaf_count = page.locator(".tree-leaf:visible").count()
    expect(get_status(page)).to_contain_text(f"16 at the start, {leaf_count} now")
    expect(page.locator(".leaf-region:visible")).to_have_count(leaf_count)
    assert get_accuracies(page)[1] > initial_validation


@pytest.mark.parametrize("language", ["en", "zh"])
def test_weather_scores_are_quinlans_and_fit_a_phone_with_the_trees(open_app, language):
    page = open_app(f"learn?step=algorithms&lang={language}", **PHONE)
    gains = page.locator(".st-key-scores tbody td:nth-child(2)").all_inner_texts()
    assert list(map(float, gains)) == pytest.approx([0.246, 0.029, 0.151, 0.048], abs=0.001)
    results = page.locator(".st-key-step-content table:visible, .lesson-diagram > svg")
    expect(results).to_have_count(5)
    for result in results.all():
        box = result.bounding_box()
        assert 0 <= box["x"] <= box["x"] + box["width"] <= PHONE["viewport"]["width"] - 15


def test_id_column_misleads_id3_but_not_c45(open_app):
    page = open_app("learn?step=id")
    expect(page.locator(".named-trees [data-node='0']")).to_contain_text(["day", "outlook"])


def test_code_panel_and_its_download_have_chinese_comments(open_app):
    page = open_app("learn?lang=zh")
    page.get_by_text("代码", exact=True).click()
    expect(page.locator("code")).to_contain_text("平均需要问多少个是非题")
    with page.expect_download() as download:
        page.get_by_role("button", name="plain.py").click()
    assert "# 第 6 步：后剪枝" in download.value.path().read_text("utf-8")
