import html
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtree import DecisionTreeClassifier, DigitReader
from dtree.digits.data import load_test_digits, load_training_digits
from dtree.digits.finding import find
from dtree.digits.settings import Settings
from dtree.digits.specs import MODEL_SPECS, TEXTBOOK
from tests.support import non_digits, scenes
from tests.support.browser import make_strokes

READER = DigitReader.default()


@pytest.mark.parametrize("text", [*"0123456789", "2027", "11", "45", "9876543210"])
def test_digits_and_numbers_are_read_confidently(text):
    reading = READER.read([stroke.tolist() for stroke in make_strokes(text)])
    assert reading.text == text
    assert all(not digit.is_weak and digit.grid.shape == (8, 8) for digit in reading.digits)


@pytest.mark.parametrize(
    ("text", "strokes"),
    [
        ("7", [[(0, 0), (60, 0), (25, 100)], [(15, 52), (70, 50)]]),
        ("1", [[(10, 25), (35, 0), (35, 88)], [(5, 100), (65, 100)]]),
        ("4", [[(14, 0), (0, 58), (40, 58)], [(47, 15), (47, 100)]]),
        ("5", [[(10, 5), (6, 45), (35, 42), (52, 65), (35, 97), (0, 95)], [(24, 2), (75, -2)]]),
    ],
)
def test_multi_stroke_digit_is_one_glyph(text, strokes):
    assert READER.read(strokes).text == text
    number = make_strokes("3", 100, -95, 0) + strokes + make_strokes("0", 100, 100, 0)
    assert READER.read(number).text == f"3{text}0"


@pytest.mark.parametrize("strokes", [[], [[]], ()])
def test_empty_input_gives_empty_reading(strokes):
    reading = READER.read(strokes)
    assert (reading.text, reading.digits) == ("", ())


@pytest.mark.parametrize("category", non_digits.GENERATORS)
def test_non_digits_are_rejected_but_keep_their_path(category):
    readings = [
        READER.read(strokes)
        for strokes in non_digits.generate_drawings(category, 200, np.random.default_rng(1))
    ]
    assert np.mean([reading.text == "?" for reading in readings]) > 0.9
    assert all(reading.digits[0].path for reading in readings)


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
@settings(max_examples=40)
@given(st.lists(st.lists(st.tuples(st.integers(-50, 400), st.integers(-50, 400)), max_size=8), max_size=7))
def test_reading_always_matches_the_models_prediction(spec, strokes):
    reader = DigitReader.default(tree=spec.name)
    reading = reader.read(strokes)
    assert reading.text == " ".join(reading.lines)
    assert re.sub(r"\D", "", reading.text) == "".join(digit.text for digit in reading.digits).replace("?", "")
    for digit in reading.digits:
        assert reader.model.predict([digit.row])[0] == digit.digit
        assert digit.text in ("?", str(digit.digit))
        assert digit.path[-1].child == reader.model.apply([digit.row])[0]
        assert len(digit.why()) == len(digit.path)
        assert (digit.grid.shape, digit.chances.shape) == ((8, 8), (10,))


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
def test_confidence_is_the_laplace_smoothed_leaf_fraction(spec):
    reader = DigitReader.default(spec)
    (digit,) = reader.read(make_strokes("7")).digits
    counts = reader.model.tree_.node_values[digit.leaf]
    assert digit.confidence == pytest.approx((counts[digit.digit] + 1) / (counts.sum() + len(counts)))
    assert digit.class_counts.probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("seven_count", "one_count", "non_digit_count", "text", "rejection_reason", "is_weak"),
    [
        (200, 0, 0, "7", None, False),
        (2, 0, 0, "7", None, True),
        (100, 99, 0, "7", None, True),
        (100, 0, 99, "?", "unsure", False),
        (10, 0, 99, "?", "not_a_digit", False),
    ],
)
def test_leaf_counts_determine_text_and_rejection(
    seven_count, one_count, non_digit_count, text, rejection_reason, is_weak
):
    labels = [7] * seven_count + [1] * one_count + [10] * non_digit_count
    rows = np.repeat([[0] * 64, [1] * 64], [len(labels), 11], axis=0)
    digit = DigitReader(DecisionTreeClassifier().fit(rows, [*labels, *range(11)])).read_grid(rows[0])
    assert (digit.text, digit.withheld, digit.is_weak) == (text, rejection_reason, is_weak)
    assert (digit.confidence == 0) == (text == "?")


def test_segmented_input_is_reused_without_extracting_features_again(monkeypatch):
    segmented = find(scenes.render_clean_image(make_strokes("2027"), np.random.default_rng(0)))
    expected = [DigitReader.default(spec).read(segmented).text for spec in MODEL_SPECS]
    for name in ("glyph.compute_pixel_grid", "glyph.extract_features", "finding.segment_ink"):
        monkeypatch.setattr(f"dtree.digits.{name}", None)
    readers = [DigitReader.from_settings(Settings(spec, max_depth=29)) for spec in MODEL_SPECS]
    assert [reader.read(segmented).text for reader in readers] == expected


def test_shapes_cannot_read_a_bare_grid():
    with pytest.raises(ValueError, match="no line"):
        DigitReader.default("Shapes").read_grid(load_test_digits().X[0])


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
def test_notebook_html_has_the_image_and_the_path(spec):
    image = scenes.render_clean_image(make_strokes("27"), np.random.default_rng(0))
    reading = DigitReader.default(spec).read(image)
    markup = html.unescape(reading._repr_html_())
    assert "<img" in markup
    assert all(sentence in markup for digit in reading.digits for sentence in digit.why())
    assert len(repr(reading) + repr(reading.digits)) < 200


@pytest.mark.parametrize(
    ("strokes", "message"),
    [
        (None, "list of strokes"),
        ([(1, 2), (3, 4)], r"stroke 1 has shape \(2,\)"),
        ([[(1, 2), (3,)]], "list of strokes"),
        ([[(1, np.nan)]], "stroke 1 has a coordinate"),
        ([[(0, 0)]] * 2001, "too much ink"),
    ],
)
def test_invalid_strokes_raise_error(strokes, message):
    with pytest.raises(ValueError, match=message):
        READER.read(strokes)


def test_missing_file_raises_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        READER.read(tmp_path / "missing.png")


def test_expert_accuracy_on_test_digits():
    reader, digits = DigitReader.default("Expert"), load_test_digits()
    predictions = [reader.read_grid(grid).text for grid in digits.X]
    assert np.mean(np.array(predictions) == digits.y.astype(str)) >= 0.97


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    ("max_depth", "min_samples_split", "ccp_alpha"), [(3, 2, 0), (10, 50, 0), (6, 10, 0.01)]
)
def test_pruned_tree_equals_tree_grown_with_the_same_parameters(
    criterion, max_depth, min_samples_split, ccp_alpha
):
    pruned = DigitReader.from_settings(
        Settings(TEXTBOOK, criterion, max_depth, min_samples_split, ccp_alpha)
    ).model
    digits = load_training_digits()
    assert pruned.to_json() == DecisionTreeClassifier(**pruned.get_params()).fit(digits.X, digits.y).to_json()
