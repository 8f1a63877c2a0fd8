import csv

import numpy as np
from playwright.sync_api import expect

from tests.support import scenes
from tests.support.browser import click_button, locate_answer, make_strokes, navigate_to, upload_files

TABLE = [["87", "", "5"], ["", "42", "60"], ["39", "70", "?"]]
LETTER_X = [np.array([(0, 0), (70, 100)]), np.array([(70, 0), (0, 100)])]


def encode_table_photo():
    cells = [
        [[LETTER_X if digit == "?" else make_strokes(digit) for digit in text] for text in row]
        for row in TABLE
    ]
    photo = scenes.render_table_photo(cells, np.random.default_rng(0), "hand-drawn grid", degrees=4)
    return scenes.encode_image(photo, "JPEG")


def download_table(page):
    with page.expect_download() as download:
        click_button(page, "Download the table (CSV)")
    return list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))


def test_sheet_marks_low_confidence_and_downloads_its_edits_without_formulas(open_app):
    page = open_app()
    upload_files(page, {"scores.jpg": encode_table_photo()})
    expect(locate_answer(page)).to_have_text("87 5 42 60 39 70 ?")
    expect(page.get_by_label("Row 1, column 1")).to_be_in_viewport()
    assert download_table(page) == TABLE
    rejected_cell = page.get_by_label("Row 3, column 3")
    expect(rejected_cell).to_have_accessible_description("Low confidence")

    page.locator(".sheet rect").last.click()
    expect(rejected_cell).to_be_focused()
    page.keyboard.type("-12.5")
    page.get_by_label("Row 1, column 2").fill('=HYPERLINK("a","b")')
    expected = [["87", '\'=HYPERLINK("a","b")', "5"], TABLE[1], ["39", "70", "-12.5"]]
    assert download_table(page) == expected

    navigate_to(page, "Learn")
    navigate_to(page, "Draw")
    assert download_table(page) == expected
