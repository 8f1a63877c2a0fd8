"""Numbers are assigned to rows and columns, and blank cells are kept."""

import io

import numpy as np
import pytest

from dtree import DigitReader
from tests.support import layouts, scenes
from tests.support.browser import make_strokes

SCORES = [
    ["87", "92", "", "70"],
    ["", "65", "100", "8"],
    ["54", "", "", "93"],
    ["76", "48", "39", ""],
    ["9", "25", "61", "80"],
]


def make_cells(table):
    return [[[make_strokes(digit) for digit in text] for text in row] for row in table]


def read_photo(table, style, degrees=0):
    photo = scenes.render_table_photo(make_cells(table), np.random.default_rng(0), style, degrees)
    return DigitReader.default().read(photo)


@pytest.mark.parametrize("style", scenes.TABLE_STYLES)
@pytest.mark.parametrize("degrees", [-10, 6])
def test_photo_gives_its_table(style, degrees):
    assert read_photo(SCORES, style, degrees).table == SCORES


@pytest.mark.parametrize("paper", ["ruled", "squared"])
def test_hand_drawn_grid_over_the_ruling_of_the_paper(paper):
    rng = np.random.default_rng(1)
    digits, rules = layouts.arrange_table(make_cells(SCORES), rng, is_ruled=True, wobble=6)
    options = {"size": (1000, 750), "height": (0.8, 0.8), "stroke_width": (0.006, 0.006)}
    photo = scenes.render_photo(layouts.rotate_strokes(digits + rules, 7), rng, paper=paper, **options)
    assert DigitReader.default().read(photo).table == SCORES


@pytest.mark.parametrize("is_ruled", [False, True])
def test_drawing_gives_its_table(is_ruled):
    digits, rules = layouts.arrange_table(
        make_cells(SCORES), np.random.default_rng(0), is_ruled=is_ruled, wobble=4
    )
    assert DigitReader.default().read(digits + rules).table == SCORES


@pytest.mark.parametrize("style", ["printed grid", "hand-drawn grid"])
def test_rules_preserve_a_blank_column(style):
    table = [[row[0], "", row[1], row[3], ""] for row in SCORES]
    assert read_photo(table, style).table == table


@pytest.mark.parametrize("style", ["plain", "hand-drawn grid"])
def test_text_separates_the_cells_and_omits_blank_ones(style):
    reading = read_photo(SCORES, style)
    assert reading.lines == [" ".join(filter(None, row)) for row in SCORES]
    assert reading.text == " ".join(reading.lines)


def test_signs_stay_in_their_cell():
    def place(text, left, top):
        return make_strokes(text, height=100, left=left, top=top)

    strokes = [*place("3", 0, 0), [(85, 98)], *place("5", 110, 0), *place("42", 500, 0)]
    strokes += [*place("70", 0, 180), [(440, 230), (480, 230)], *place("6", 500, 180)]
    assert DigitReader.default().read(strokes).table == [["3.5", "42"], ["70", "-6"]]


@pytest.mark.parametrize("quarter_turns", range(4))
def test_each_box_crops_its_number_from_the_original(quarter_turns):
    digits, _ = layouts.arrange_table(make_cells(SCORES), np.random.default_rng(0), is_ruled=False)
    page = scenes.render_clean_image(
        digits, np.random.default_rng(0), size=(4000, 3000), stroke_width=(0.007, 0.007)
    )
    page = page.rotate(90 * quarter_turns, expand=True)
    reading = DigitReader.default().read(io.BytesIO(scenes.encode_image(page, "JPEG")))
    assert reading.table == SCORES
    for number in reading.numbers[::4]:
        crop = page.crop(np.add(number.box, (-20, -20, 20, 20)).tolist()).rotate(
            -90 * quarter_turns, expand=True
        )
        assert DigitReader.default().read(crop).text == number.text == SCORES[number.row][number.column]


def test_one_number_is_one_cell_and_not_a_table():
    reading = DigitReader.default().read(make_strokes("2027"))
    [number] = reading.numbers
    assert (reading.table, reading.is_table) == ([["2027"]], False)
    assert number.confidence == pytest.approx(np.prod([digit.confidence for digit in reading.digits]))
    assert DigitReader.default().read([]).table == []
