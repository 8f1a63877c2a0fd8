"""A sentence must state what the tree did, on every path."""

import re

import numpy as np
import pytest

from dtree import DecisionTreeClassifier, DigitReader, ObliqueTreeClassifier
from dtree.digits.data import load_test_digits
from dtree.digits.explanations import ShapeExplainer
from dtree.digits.glyph import Glyph
from dtree.digits.settings import Settings
from dtree.digits.specs import MODEL_SPECS, TEXTBOOK
from dtree.digits.training.generator import generate_digit
from dtree.vision.shape_features import SHAPE_FEATURES, Band, Shape, ShapeFeature, Side

GLYPHS = [Glyph.from_strokes(generate_digit(seed % 10, np.random.default_rng(seed))) for seed in range(200)]


def fit_explainer(feature, *values):
    """An explainer for a tree with a leaf for each of these values of one feature, and the rows."""
    rows = np.zeros((len(values), len(SHAPE_FEATURES)))
    rows[:, SHAPE_FEATURES.index(feature)] = values
    return ShapeExplainer(DecisionTreeClassifier().fit(rows, range(len(values))).tree_), rows


def test_every_shape_has_complete_sentences():
    for feature in SHAPE_FEATURES[::3]:
        explainer, rows = fit_explainer(feature, 0, 1, 3, 12, 60, 90)
        for row in rows:
            path = explainer.tree.path(row)
            sentences = [explainer.format_step(step) for step in path]
            sentences += [explainer.format_split_label(step.node) for step in path]
            sentences += [explainer.explain_prediction(path), explainer.format_added_split(path[-1].node)]
            for sentence in sentences:
                assert re.fullmatch(r"[A-Z][^{}]+[.?]", sentence)
                assert not re.search(r" [ ,?.]", sentence)


@pytest.mark.parametrize("values", [(0, 1), (4, 5)])
def test_different_features_have_different_questions(values):
    questions = {fit_explainer(feature, *values)[0].format_split(0) for feature in SHAPE_FEATURES}
    assert len(questions) == len(SHAPE_FEATURES)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("shape", [Shape.FLAT, Shape.ENCLOSED])
def test_a_question_states_its_threshold_with_a_unit_and_agrees_with_the_value(shape):
    explainer, rows = fit_explainer(ShapeFeature(shape, Band.TOP, Side.WHOLE), *range(256))
    tree = explainer.tree
    assert len({explainer.format_split(node) for node in tree.internal_nodes}) == 255
    assert len({explainer.format_split_label(node) for node in tree.internal_nodes}) == 255
    for row in rows[1:]:
        step = tree.path(row)[-1]
        percentages = re.findall(r"([\d.]+)% of the digit's (?:height|area)", explainer.format_step(step))
        threshold, value = map(float, percentages) if step.question.threshold > 1 else (0, 1)
        assert (value > threshold) == step.answer


def test_lengths_are_percentages_of_the_height():
    explainer, rows = fit_explainer(ShapeFeature(Shape.FLAT, Band.TOP, Side.WHOLE), 0, 24)
    assert explainer.format_step(explainer.tree.path(rows[1])[0]) == (
        "Is there a flat stroke at the top, longer than 25% of the digit's height? Yes. "
        "Its length is 50% of the digit's height."
    )


@pytest.mark.parametrize(
    ("shape", "values", "expected_reason"),
    [
        (Shape.ENDS, (0, 1), "no loose end at the top"),
        (Shape.ENDS, (1, 2), "only one loose end at the top"),
        (Shape.ENDS, (2, 3), "2 loose ends at the top"),
        (Shape.FLAT, (0, 9), "no flat stroke at the top"),
        (Shape.FLAT, (4, 9), "no long flat stroke at the top"),
        (Shape.FLAT, (20, 28), "a flat stroke at the top of at most 50% of its height"),
    ],
)
def test_a_left_branch_never_denies_a_shape_that_is_present(shape, values, expected_reason):
    explainer, rows = fit_explainer(ShapeFeature(shape, Band.TOP, Side.WHOLE), *values)
    assert (
        explainer.explain_prediction(explainer.tree.path(rows[0]))
        == f"A 0, because it has {expected_reason}."
    )


def test_the_explanation_of_a_six_names_the_loop_that_its_path_found():
    digits = [DigitReader.default("Shapes").read_glyph(glyph) for glyph in GLYPHS[6::10]]
    sixes = [digit for digit in digits if digit.text == "6"]
    with_loop = [digit for digit in sixes if re.search(r"loop[^?]*\? Yes", " ".join(digit.why()))]
    assert len(with_loop) > len(sixes) / 2
    for digit in with_loop:
        assert re.search(r"it has (a|\d) [a-z ]*loop", digit.explainer.explain_prediction(digit.path))


@pytest.mark.parametrize("spec", MODEL_SPECS)
def test_the_explanation_names_the_prediction(spec):
    for glyph in GLYPHS:
        digit = DigitReader.default(spec).read_glyph(glyph)
        expected_start = {8: "An 8", 10: "Not a digit"}.get(digit.digit, f"A {digit.digit}")
        assert digit.explainer.explain_prediction(digit.path).startswith(f"{expected_start}, because ")


def test_a_tree_without_splits_explains_its_majority_class():
    digit = DigitReader.from_settings(Settings(TEXTBOOK, min_samples_split=5000)).read_glyph(GLYPHS[0])
    assert digit.explainer.explain_prediction(digit.path).endswith("the commonest answer in its training.")


def test_an_oblique_step_follows_from_its_printed_numbers_and_names_the_winning_side():
    for grid in load_test_digits().X[:120]:
        digit = DigitReader.default("Expert").read_grid(grid)
        for step, sentence in zip(digit.path, digit.why(), strict=True):
            pattern = r".+ more than (\S+)\? (Yes|No)\. It comes to (\S+), so it is more like (.+)\."
            threshold, answer, value, classes = re.fullmatch(pattern, sentence.replace("−", "-")).groups()
            assert float(threshold) == step.question.threshold
            assert (float(value) > float(threshold)) == (answer == "Yes") == step.answer
            fractions, sibling = digit.tree.class_fractions, digit.tree.get_child(step.node, not step.answer)
            for label in map(int, re.findall(r"\d", classes)):
                assert fractions[step.child, label] >= fractions[sibling, label]


def test_a_pixel_step_follows_from_the_grid():
    for grid in load_test_digits().X[:60]:
        for sentence in DigitReader.default("Textbook").read_grid(grid).why():
            row, column = map(int, re.search(r"row (\d), column (\d)", sentence).groups())
            if match := re.search(r"more than (\d+)/16", sentence):
                threshold = int(match[1])
            else:
                threshold = 0 if "any ink" in sentence else 15
            assert (grid[8 * (row - 1) + column - 1] > threshold) == ("? Yes." in sentence)


def test_an_oblique_tree_on_shape_features_does_not_speak_of_pixels():
    X = np.array([glyph.shape_features for glyph in GLYPHS])
    reader = DigitReader(ObliqueTreeClassifier(max_depth=1).fit(X, np.arange(len(X)) % 10))
    assert reader.read_glyph(GLYPHS[0]).why()[0].startswith("Is a weighted sum of the shape features")
