"""The Decision path page's node cards, edits and downloads."""

import re

import numpy as np
import pytest

from dtree import DigitReader
from dtree.digits.specs import MODEL_SPECS
from dtree.ui.path.digit_tree import DigitNodes, render_node_card
from dtree.ui.path.editors import apply_pixel_edits, find_changed_step
from dtree.ui.path.path_figure import build_path_figure
from tests.support.browser import make_strokes


def read_digit(spec, text="5"):
    return DigitReader.default(spec).read(make_strokes(text)).digits[0]


@pytest.mark.parametrize("spec", MODEL_SPECS)
def test_a_node_card_has_its_position_counts_impurity_and_examples(spec):
    digit, nodes = read_digit(spec), DigitNodes.from_reader(DigitReader.default(spec))
    tree = digit.tree
    for number, step in enumerate(digit.path, 1):
        assert f"Question {number} of {len(digit.path)}" in render_node_card(digit, nodes, step.node)
        for index in nodes[step.node].children:
            card = str(render_node_card(digit, nodes, index)).replace(",", "")
            total = int(re.search(r"(\d+) training examples? here", card)[1])
            assert (
                total == sum(map(int, re.findall(r": (\d+)</span>", card))) == tree.node_values[index].sum()
            )
            fractions = tree.class_fractions[index][tree.class_fractions[index] > 0]
            impurity = float(re.search(r"log₂ p = ([\d.e-]+)\.\s", card)[1])
            assert impurity == pytest.approx(-fractions @ np.log2(fractions), abs=6e-4)
            assert 'aria-label="A training example of' in card


def test_an_oblique_branch_is_labelled_with_one_side_of_its_question():
    digit, nodes = read_digit("Expert"), DigitNodes.from_reader(DigitReader.default("Expert"))
    for step in digit.path:
        (left_label, _), (right_label, _) = nodes[step.node].branches
        assert nodes[step.node].title == f"More like {left_label} or like {right_label}?"
        assert "/" not in nodes[step.node].title


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ("key_1.16_2.0", [5, 16, 0]),
        ("other_1.16", [5, 5, 5]),
        ("key_1.99_63.4_x.1_2.-3_0.123", [5, 16, 5]),
        ("", [5, 5, 5]),
    ],
)
def test_pixel_edits_apply_only_to_their_own_grid_and_ignore_invalid_parts(edit, expected):
    assert apply_pixel_edits(np.full(3, 5), "key", edit).tolist() == expected


def test_the_step_shown_for_a_suggested_stroke_changes_its_branch():
    reader, digit = DigitReader.default("Shapes"), read_digit("Shapes")
    counterfactuals = digit.explainer.find_counterfactuals(digit.glyph)
    assert counterfactuals
    for counterfactual in counterfactuals:
        step = find_changed_step(digit, reader.read_glyph(counterfactual.glyph))
        assert (digit.row[step.question.feature] > step.question.threshold) != step.answer


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("name", ["Shapes", "Expert", "Textbook"])
def test_the_path_figure_has_a_caption_for_every_step(name):
    digit = read_digit(name)
    figure = build_path_figure(digit)
    captions = [axes.get_xlabel().replace("\n", " ") for axes in figure.axes]
    expected = [f"{number}. {sentence}" for number, sentence in enumerate(digit.why(), 1)]
    assert captions == [*expected, f"Answer: {digit.text}"]
    assert figure.to_png().startswith(b"\x89PNG")
