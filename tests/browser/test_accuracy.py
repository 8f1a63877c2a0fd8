import os
import re
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from dtree import DigitReader
from dtree.digits.evaluation.datasets import load_test_digit_inputs
from dtree.digits.evaluation.scoring import evaluate_reader, summarize_accuracy
from dtree.digits.samples import Sample, dump_samples
from dtree.ui.accuracy.overview import MAX_TILE_COUNT
from tests.support.browser import (
    PHONE,
    draw_strokes,
    make_strokes,
    open_page,
    open_tab,
    run_server,
    upload_files,
)

LAPTOP_VIEWPORT = {"width": 1366, "height": 768}


def get_headline(page):
    return page.locator(".st-key-headline")


def get_tiles(page):
    return page.locator(".digit-tiles a")


def click_error_cell(page, label):
    """Click the first non-empty error cell in the row of `label`. Returns its prediction and tile count."""
    cell = (
        page.locator(".st-key-chart-confusion-matrix")
        .get_by_label(re.compile(rf"^{label} predicted as \d: [1-9]"))
        .first
    )
    _label, prediction, count = re.findall(r"\d+", cell.get_attribute("aria-label"))
    cell.click()
    return prediction, min(int(count), MAX_TILE_COUNT)


def make_file(drawn, labels, writer):
    samples = [
        Sample(int(label), make_strokes(text), writer=writer)
        for text, label in zip(drawn, labels, strict=True)
    ]
    return dump_samples(samples).encode()


def store_taught_samples(page, data):
    page.evaluate("text => localStorage['dtree.samples'] = text", data.decode())


def test_opens_complete_on_real_handwriting_within_the_first_screen(open_app):
    page = open_app("accuracy", viewport=LAPTOP_VIEWPORT)
    expected = summarize_accuracy(DigitReader.default()).accuracy
    expect(get_headline(page)).to_contain_text(f"of 3,000 digits correctly: {expected:.1%}")
    expect(page.locator(".st-key-chart-trees-mnist .mark-rect path")).to_have_count(4)
    for selector in (".st-key-chart-trees-test", ".st-key-chart-confusion-matrix", ".digit-tiles"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME sets the cache directory only on Linux")
def test_first_start_draws_at_once_and_fills_in_the_scores(open_app, tmp_path):
    expected = f"{summarize_accuracy(DigitReader.default()).accuracy:.1%}"
    with run_server(env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}) as server:
        draw_page = open_app("", server.url)
        sidebar_accuracy = draw_page.locator(".st-key-accuracy")
        draw_strokes(draw_page, make_strokes("7"))
        expect(draw_page.locator(".st-key-answer")).to_have_text("7")
        expect(sidebar_accuracy).to_contain_text("Scoring")
        accuracy_page = draw_page.context.new_page()
        accuracy_page.goto(server.url + "accuracy")
        expect(accuracy_page.get_by_text("Preparing 5,000")).to_be_visible()
        expect(get_headline(accuracy_page)).to_contain_text(expected, timeout=300_000)
        expect(accuracy_page.locator(".st-key-accuracy")).to_contain_text(expected)
        expect(sidebar_accuracy).to_contain_text(expected)
        expect(draw_page.locator(".st-key-answer")).to_have_text("7")
    assert len(list(tmp_path.glob("dtree/mnist-*.npz"))) == 1


def test_no_other_tree_stands_in_for_shapes_on_the_grids(open_app):
    page = open_app("accuracy?digits=test&tree=Shapes")
    expect(get_headline(page)).to_contain_text("The Shapes tree cannot read these digits")
    expect(page.locator(".st-key-chart-trees .mark-rect path")).to_have_count(3)
    expect(page.locator(".st-key-chart-confusion-matrix")).to_have_count(0)


def test_every_tab_handles_a_tree_pruned_to_its_root(open_app):
    page = open_app("accuracy?digits=test&tree=Textbook&node_size=5000")
    accuracy = re.search(r"[\d.]+%", get_headline(page).inner_text())[0]
    open_tab(page, "Digit by digit")
    expect(page.locator(".st-key-chart-digits")).to_be_visible()
    open_tab(page, "What it relies on")
    expect(page.get_by_text("asks no questions")).to_be_visible()
    open_tab(page, "Beside scikit-learn")
    with page.expect_download() as download:
        page.locator(".st-key-chart-learners").get_by_role("button", name="CSV").click(timeout=60_000)
    name, baseline_accuracy, *_others = download.value.path().read_text("utf-8").splitlines()[1].split(",")
    assert (name, f"{float(baseline_accuracy):.1%}") == ("Our Textbook tree", accuracy)


def test_misread_digit_survives_a_reload_and_back_returns_to_its_cell(open_app):
    page = open_app("accuracy?tree=Practised")
    prediction, count = click_error_cell(page, 8)
    expect(get_tiles(page)).to_have_text([f"8 → {prediction}"] * count)
    number = re.search(r"\d+$", get_tiles(page).first.get_attribute("href"))[0]
    get_tiles(page).first.click()
    caption = page.get_by_text(f"MNIST digit {number}, labelled 8").first
    expect(caption).to_be_visible()
    page.reload()
    expect(caption).to_be_visible()
    page.go_back()
    expect(get_tiles(page)).to_have_count(count)


def test_cell_selection_follows_clicks_the_selector_and_back(open_app):
    page = open_app("accuracy?digits=test&tree=Textbook")
    total_count = get_tiles(page).count()
    _prediction, count = click_error_cell(page, 8)
    expect(get_tiles(page)).to_have_count(count)
    page.go_back()
    expect(get_tiles(page)).to_have_count(total_count)
    click_error_cell(page, 8)
    expect(get_tiles(page)).to_have_count(count)
    page.get_by_role("combobox", name="Digits to show").fill("All misread")
    page.keyboard.press("Enter")
    expect(get_tiles(page)).to_have_count(total_count)
    assert "cell=" not in page.url


def test_tapped_cells_digits_are_on_screen_on_a_phone(open_app):
    page = open_app("accuracy?tree=Textbook", **PHONE)
    _prediction, count = click_error_cell(page, 8)
    expect(get_tiles(page)).to_have_count(count)
    expect(get_tiles(page).first).to_be_in_viewport(ratio=1)
    get_tiles(page).first.click(trial=True)


def test_correcting_the_misread_test_digits_does_not_raise_the_score(open_app, server):
    digits = load_test_digit_inputs()
    before = evaluate_reader(DigitReader.default("Expert"), digits.extract_features())
    samples = [
        Sample.from_glyph(digits.inputs[row], digits.labels[row])
        for row in np.flatnonzero(~before.is_correct)
    ]
    page = open_app("accuracy?digits=file")
    store_taught_samples(page, dump_samples(samples).encode())
    open_page(page, server.url + "accuracy?digits=test&tree=Expert")
    expect(page.get_by_text(f"You have taught {len(samples)} of them")).to_be_visible()
    expect(get_headline(page)).to_contain_text(f"{before.accuracy:.1%}")


def test_taught_file_is_scored_with_the_trees_before_teaching(open_app):
    data = make_file("1234", "1235", "me")
    page = open_app("accuracy?digits=file")
    store_taught_samples(page, data)
    open_page(page, page.url)
    upload_files(page, {"samples.jsonl": data})
    expect(get_headline(page)).to_contain_text("reads 3 of 4 digits correctly")
    expect(page.get_by_text("as they were before teaching")).to_be_visible()


def test_class_files_give_writer_scores_and_a_wall_of_misread_digits(open_app):
    page = open_app("accuracy?digits=file&tree=Expert")
    files = {
        "a.jsonl": make_file("123", "123", "张三"),
        "*b*.jsonl": make_file("47", "57", "=<i>x"),
        "bad.jsonl": b"{",
    }
    upload_files(page, files)
    writers = page.locator(".st-key-chart-writers")
    expect(get_headline(page)).to_contain_text("reads 4 of 5 digits correctly")
    expect(page.get_by_text("bad.jsonl was not read: line 1")).to_be_visible()
    expect(writers.get_by_label("张三: 100.0%")).to_be_visible()
    expect(get_tiles(page)).to_have_text([re.compile(r"5 → 4\s*=<i>x")])
    with page.expect_download() as download:
        writers.get_by_role("button", name="CSV").click()
    assert download.value.path().read_text("utf-8").splitlines()[1].startswith("'=<i>x,0.5,2,")

    upload_files(page, {"late.jsonl": make_file("0", "0", "me")})
    expect(writers.get_by_label("late: 100.0%")).to_be_visible()
    get_tiles(page).first.click()
    caption = page.get_by_text("Sample by =<i>x, labelled 5").first
    expect(caption).to_be_visible()
    page.go_back()
    expect(get_headline(page)).to_contain_text("reads 5 of 6 digits correctly")
    get_tiles(page).first.click()
    expect(caption).to_be_visible()
    page.reload()
    expect(caption).to_be_visible()


def test_removing_the_files_clears_the_report(open_app):
    page = open_app("accuracy?digits=file")
    upload_files(page, {"a.jsonl": make_file("1", "1", "me")})
    page.get_by_role("button", name="Remove these files").click()
    expect(get_headline(page)).to_have_count(0)
