"""A card's image, gauge and text must agree with its step."""

import re

import numpy as np
import pytest

from dtree import DigitReader
from dtree.digits.glyph import Glyph
from dtree.digits.specs import MODEL_SPECS, SHAPES
from dtree.digits.training.generator import generate_digit
from dtree.ui.components.digit_cards import create_card, render_digit_cards
from tests.support.browser import make_strokes

GLYPHS = [Glyph.from_strokes(generate_digit(seed % 10, np.random.default_rng(seed))) for seed in range(30)]


def create_cards(spec, glyphs=GLYPHS):
    digits = [DigitReader.default(spec).read_glyph(glyph) for glyph in glyphs]
    return [create_card(digit, step) for digit in digits for step in digit.path]


@pytest.mark.parametrize("spec", MODEL_SPECS)
def test_the_gauge_value_is_on_the_side_of_the_branch_taken(spec):
    cards = [card for card in create_cards(spec) if card.gauge and card.gauge.value != card.gauge.threshold]
    assert len(cards) > 30
    assert all((card.gauge.value > card.gauge.threshold) == card.step.answer for card in cards)


def test_a_shape_is_highlighted_unless_the_card_says_that_there_is_none():
    for card in create_cards(SHAPES):
        assert ('class="detected"' in card.image) == (card.finding != "There is none.")


def test_a_vertical_stroke_stays_vertical_in_the_image():
    strokes = [np.array([(60, 0), (0, 60), (80, 60)]), np.array([(60, 0), (60, 100)])]
    for card in create_cards(SHAPES, [Glyph.from_strokes(strokes)]):
        top_x, bottom_x = re.search(r'class="ink" d="[^"]*M(\d+) \d+ (\d+) \d+h0"', card.image).groups()
        assert top_x == bottom_x


def test_candidate_classes_are_separated_by_commas():
    digit = DigitReader.default("Shapes").read(make_strokes("7")).digits[0]
    candidate_lists = re.findall(r"Could be: ([^<]+)", render_digit_cards(digit))
    assert "," in candidate_lists[0]
    assert all(re.fullmatch(r"\d(, \d)*(, not a digit)?", text) for text in candidate_lists)


def test_a_split_from_fine_tuning_has_a_note():
    strokes = make_strokes("7")
    digit = DigitReader.default("Shapes").taught([(strokes, 1)]).read(strokes).digits[0]
    assert "From your lesson" in [create_card(digit, step).note for step in digit.path]
