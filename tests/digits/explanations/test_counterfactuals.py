"""A suggested edit must give the prediction that it promises."""

import numpy as np
import pytest

from dtree import DigitReader
from dtree.digits.data import load_test_digits
from dtree.digits.explanations.stroke_search import add_strokes, get_editor_transform
from dtree.digits.glyph import Glyph
from dtree.digits.settings import Settings
from dtree.digits.specs import EXPERT, PRACTISED, TEXTBOOK
from dtree.vision.shape_features import SHAPE_FEATURES, Band, Shape, ShapeFeature, Side
from tests.support.browser import make_strokes

GRIDS = load_test_digits().X


@pytest.mark.parametrize("spec", [TEXTBOOK, PRACTISED, EXPERT])
def test_grid_edits_reach_every_other_digit_and_the_first_is_small(spec):
    reader = DigitReader.default(spec)
    for grid in GRIDS[:6]:
        digit = reader.read_grid(grid)
        counterfactuals = digit.explainer.find_counterfactuals(digit.glyph)
        texts = [reader.read_grid(found.glyph.grid).text for found in counterfactuals]
        assert texts == [str(found.prediction) for found in counterfactuals]
        assert set(texts) == set("0123456789") - {digit.text}
        assert np.count_nonzero(counterfactuals[0].glyph.grid != digit.grid) <= 6


@pytest.mark.parametrize(("min_samples_split", "expected_count"), [(2, 1), (5000, 0)])
def test_only_predictions_that_a_leaf_gives_are_offered(min_samples_split, expected_count):
    settings = Settings(TEXTBOOK, max_depth=1, min_samples_split=min_samples_split)
    digit = DigitReader.from_settings(settings).read_grid(GRIDS[0])
    assert len(digit.explainer.find_counterfactuals(digit.glyph)) == expected_count


@pytest.mark.parametrize("text", "0123456789")
def test_a_suggested_stroke_in_integer_coordinates_gives_its_prediction(text):
    reader, strokes = DigitReader.default("Shapes"), make_strokes(text)
    digit = reader.read_glyph(Glyph.from_strokes(strokes))
    origin, scale = get_editor_transform(digit.skeleton)
    counterfactuals = digit.explainer.find_counterfactuals(digit.glyph)
    assert counterfactuals
    for found in counterfactuals:
        edited = reader.read_glyph(Glyph.from_strokes([*strokes, np.rint(found.stroke) / scale + origin]))
        assert edited.text == "0123456789?"[found.prediction] != digit.text


def test_a_stroke_can_close_a_loop_in_a_glyph_from_an_image():
    open_box = Glyph(Glyph.from_strokes([np.array([(0, 0), (0, 100), (60, 100), (60, 0)])]).skeleton)
    closed_box = add_strokes(open_box, [np.array([(-72, -120), (72, -120)])])
    loop_count_index = SHAPE_FEATURES.index(ShapeFeature(Shape.LOOPS, Band.WHOLE, Side.WHOLE))
    assert open_box.shape_features[loop_count_index] == 0
    assert closed_box.shape_features[loop_count_index] == 1
