import pytest

from dtree.ui.components.labels import escape_label


@pytest.mark.parametrize("text", ["bill_length_mm", "petal length (cm)", "含糖率", "cholesterol / HDL"])
def test_plain_text_is_unchanged(text):
    assert escape_label(text) == text


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("_a_", "` _a_ `"),
        ("www.a.org", "` www.a.org `"),
        ("a -- b", "` a -- b `"),
        ("`` ![a](b)", "``` `` ![a](b) ```"),
    ],
)
def test_possible_markdown_becomes_a_code_span(text, label):
    assert escape_label(text) == label
