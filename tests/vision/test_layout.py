"""A drawing and an image of it give the same lines."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtree import DigitReader
from dtree.vision.segmentation.pipeline import segment_ink
from tests.support import layouts
from tests.support.browser import make_strokes

READER = DigitReader.default()
ROWS = ["2057", "8364", "7902"]


def make_digits(text):
    return [make_strokes(digit) for digit in text]


def place_number(text, left, top=0, height=100):
    return layouts.translate_strokes(
        [s * height / 100 for s in layouts.arrange_rows([make_digits(text)])], left, top
    )


def make_circle(x, y, radius):
    angles = np.linspace(0, 2 * np.pi, 40)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


@pytest.fixture(params=["drawn", "image"])
def read_lines(request):
    def read_strokes(strokes):
        strokes = [np.array(stroke, float) for stroke in strokes]
        return list(
            READER.read(strokes if request.param == "drawn" else layouts.render_strokes(strokes)).lines
        )

    return read_strokes


@pytest.mark.parametrize(
    "layout",
    [
        {"row_spacing": 12},
        {"spacing": 70, "row_spacing": 15},
        {"amplitude": 35},
        {"slope": 0.65},
        {"slope": -0.3},
    ],
    ids=str,
)
def test_close_wavy_and_sloping_rows(read_lines, layout):
    assert read_lines(layouts.arrange_rows(list(map(make_digits, ROWS)), **layout)) == ROWS


@pytest.mark.parametrize("degrees", [4, -20, 35])
def test_rotated_page_is_deskewed(read_lines, degrees):
    assert (
        read_lines(
            layouts.rotate_strokes(
                layouts.arrange_rows(list(map(make_digits, ROWS)), row_spacing=25), degrees
            )
        )
        == ROWS
    )


@pytest.mark.parametrize("text", ["3725", "0001"])
def test_column_is_read_as_rows(read_lines, text):
    assert read_lines(layouts.arrange_rows(list(map(make_digits, text)), row_spacing=15)) == list(text)


def test_grid_of_100_digits(read_lines):
    rows = [("0123456789" * 2)[start : start + 10] for start in range(10)]
    assert read_lines(layouts.arrange_rows(list(map(make_digits, rows)), spacing=40, row_spacing=30)) == rows


def test_small_row_between_large_rows(read_lines):
    assert read_lines(
        place_number("205", 0) + place_number("8364", 0, 125, 40) + place_number("790", 0, 190)
    ) == ["205", "8364", "790"]


@pytest.mark.parametrize(
    ("text", "ink"),
    [
        ("3.5", make_circle(85, 96, 2)),
        ("3,5", [(90, 90), (88, 105), (80, 118)]),
        ("3-5", [(72, 52), (102, 50)]),
        ("3?5", [(82, 30), (108, 62), (108, 30), (82, 62)]),
    ],
)
def test_sign_between_digits(read_lines, text, ink):
    assert read_lines([*place_number("3", 0), ink, *place_number("5", 130)]) == [text]


def test_leading_minus_and_point(read_lines):
    assert read_lines([[(-60, 52), (-20, 50)], *place_number("7", 0)]) == ["-7"]
    assert read_lines([make_circle(-16, 97, 2), *place_number("25", 0)]) == [".25"]


def test_only_wide_spacing_is_a_space(read_lines):
    assert read_lines(place_number("12", 0) + place_number("34", 280)) == ["12 34"]
    assert read_lines(layouts.arrange_rows([make_digits("2134")], spacing=90)) == ["2134"]


@pytest.mark.parametrize(
    ("text", "strokes"),
    [
        ("8", [make_circle(30, 22, 22), make_circle(30, 78, 26)]),
        ("4", [[(14, 0), (0, 58), (42, 58)], [(50, 10), (50, 100)]]),
        ("5", [[(10, 5), (6, 45), (35, 42), (52, 65), (35, 97), (0, 95)], [(28, 0), (80, -6)]]),
    ],
)
def test_disconnected_strokes_are_merged(read_lines, text, strokes):
    assert read_lines(strokes) == [text]
    assert read_lines(place_number("3", -95) + strokes + place_number("2", 105)) == [f"3{text}2"]


@pytest.mark.parametrize("text", ["20", "57", "78"])
def test_touching_digits(read_lines, text):
    assert read_lines(layouts.arrange_touching(make_digits(text))) == [text]


@pytest.mark.parametrize(
    "line", [[(-30, 120), (180, 122)], make_circle(70, 50, 120), make_circle(400, 300, 1)]
)
def test_underline_circle_and_distant_dot_are_ignored_and_reported(read_lines, line):
    strokes = [np.array(line, float), *place_number("25", 0)]
    assert read_lines(strokes) == ["25"]
    assert READER.read(strokes).writing.ignored_stroke_indices == (0,)


def test_low_small_digit_is_not_skipped(read_lines):
    assert read_lines(
        place_number("9", 0) + place_number("3", 100, 50, height=70) + place_number("6", 180)
    ) == ["936"]


def test_short_1_beside_a_tall_digit_is_not_a_sign(read_lines):
    one = [[(195, 25), (193, 90)]]
    assert read_lines(
        place_number("64", 0) + one + place_number("9", 215, -10, height=130) + place_number("3", 340)
    ) == ["64193"]


def test_stroke_groups_are_not_split():
    strokes = [make_circle(0, 0, 30), make_circle(300, 0, 30)]
    assert len(segment_ink(strokes, cost_function=lambda _: 0).skeletons) == 2
    assert len(segment_ink(strokes, cost_function=lambda _: 0, stroke_groups=[[0, 1]]).skeletons) == 1


def test_component_of_zero_height():
    flat = np.full((60, 90), 255, np.uint8)
    flat[20, 30:55] = 0
    assert READER.read(flat).text == "?"
    assert READER.read([[(0, 5), (50, 5)], [(55, 5), (55, 5)], [(90, 5), (200, 5)]]).digits


def test_collinear_strokes_that_rotate_to_zero_height(read_lines):
    lines = read_lines([[(0, 200), (100, 100)], [(200, 0), (300, -100)], [(400, -200), (500, -300)]])
    assert set("".join(lines)) <= set("1? ")


COORDINATES = st.integers(-3, 3).map(lambda value: 50 * value)


@given(
    st.lists(st.lists(st.tuples(COORDINATES, COORDINATES), min_size=1, max_size=3), max_size=8),
    st.sampled_from([1e-9, 1, 1e6]),
)
def test_degenerate_strokes_give_a_consistent_reading(strokes, scale):
    reading = READER.read([np.multiply(stroke, scale) for stroke in strokes])
    assert sorted("".join(map("".join, reading.table))) == sorted(reading.text.replace(" ", ""))


def test_short_minus_before_a_tall_digit(read_lines):
    assert read_lines([[(-60, 120), (-27, 120)], *place_number("7", 0, height=235)]) == ["-7"]


# Vertices in a box of 10 × 10. A bar separates two strokes.
STRAIGHT_LETTERS = {
    "A": "0,10 4,0 8,10|2,6 6,6",
    "E": "0,0 0,10|0,0 6,0|0,5 5,5|0,10 6,10",
    "F": "0,0 0,10|0,0 6,0|0,5 5,5",
    "H": "0,0 0,10|7,0 7,10|0,5 7,5",
    "K": "0,0 0,10|6,0 0,5|0,5 7,10",
    "M": "0,10 0,0|0,0 4,7|4,7 9,0|9,0 9,10",
    "N": "0,10 0,0|0,0 7,10|7,10 7,0",
    "V": "0,0 4,10|4,10 8,0",
    "W": "0,0 3,10|3,10 6,2|6,2 9,10|9,10 12,0",
    "X": "0,0 7,10|7,0 0,10",
    "Y": "0,0 4,5|8,0 4,5|4,5 4,10",
}


@pytest.mark.parametrize("letter", STRAIGHT_LETTERS)
def test_letter_of_straight_strokes_is_rejected(read_lines, letter):
    polylines = STRAIGHT_LETTERS[letter].split("|")
    strokes = [15 * np.array([point.split(",") for point in line.split()], float) for line in polylines]
    assert read_lines(strokes) == ["?"]


@pytest.mark.parametrize("text", ["11", "14", "17", "41", "111"])
def test_close_straight_digits_are_not_a_letter(read_lines, text):
    assert read_lines(layouts.arrange_rows([make_digits(text)], spacing=12)) == [text]


@pytest.mark.parametrize(("extent", "stroke_length"), [(100, 20), (500, 5)])
def test_cost_evaluations_are_bounded_for_2000_strokes(extent, stroke_length):
    rng = np.random.default_rng(0)
    strokes = [rng.uniform(0, extent, 2) + rng.normal(0, stroke_length, (2, 2)) for _ in range(2000)]
    cost_function = Mock(return_value=1)
    assert segment_ink(strokes, cost_function=cost_function).lines
    assert cost_function.call_count < 4000
