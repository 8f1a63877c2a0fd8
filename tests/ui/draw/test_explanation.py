"""The explanation's numbers must follow from each other."""

import re

import numpy as np
import pytest

from dtree import DigitReader
from dtree.digits.glyph import Glyph
from dtree.digits.specs import MODEL_SPECS
from dtree.digits.training.generator import generate_digit
from dtree.ui.draw.explanation import render_explanation
from tests.support.browser import make_strokes

GLYPHS = [Glyph.from_strokes(generate_digit(seed % 10, np.random.default_rng(seed))) for seed in range(30)]


def read_glyphs(spec):
    return [DigitReader.default(spec).read_glyph(glyph) for glyph in GLYPHS]


@pytest.mark.parametrize("spec", MODEL_SPECS)
def test_confidence_equals_the_formula_shown(spec):
    accepted_digits = [digit for digit in read_glyphs(spec) if not digit.withheld]
    assert accepted_digits
    for digit in accepted_digits:
        text = render_explanation(digit).striptags().replace(",", "")
        count, total, n_classes, percent = re.search(
            r"\((\d+) \+ 1\) ÷ \((\d+) \+ (\d+)\) = (\S+)%", text
        ).groups()
        result = (int(count) + 1) / (int(total) + int(n_classes))
        assert result == pytest.approx(digit.confidence, abs=1e-3)
        assert float(percent) == round(100 * result, len(percent.partition(".")[2])) < 100
        assert f"{percent}% sure Of {total} training" in text
        assert ("Only a guess" in text) == digit.is_weak


def test_fine_tuning_is_named_as_the_reason():
    strokes = make_strokes("7")
    digit = DigitReader.default("Shapes").taught([(strokes, 1)]).read(strokes).digits[0]
    assert "It reads “1” because of what you taught it. Untaught, it reads “7”." in render_explanation(digit)
