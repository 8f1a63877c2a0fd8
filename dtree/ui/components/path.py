"""A row's path through any tree, as a card for each split."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from dtree.i18n import _
from dtree.templates import render_macro
from dtree.tree.candidates import count_decisive_steps, get_candidate_classes
from dtree.tree.structure import Step, Tree

TEMPLATE = "ui/components/path.html"


@dataclass(frozen=True)
class Gauge:
    """The positions of the threshold and the row's value, as percentages of the gauge's length."""

    threshold: float
    value: float

    @staticmethod
    def from_step(step: Step, low: float, high: float) -> Gauge:
        """A gauge from `low` to `high`. A value outside them is clamped."""

        def to_percent(value: float) -> float:
            fraction = (value - low) / (high - low)
            return round(100 * min(max(fraction, 0), 1), 1)

        return Gauge(to_percent(step.question.threshold), to_percent(step.measure))


@dataclass(frozen=True)
class Card:
    step: Step
    question: str
    finding: str = ""  # the row's value, as a sentence
    image: Markup | None = None
    gauge: Gauge | None = None
    note: str = ""  # the origin of the split, if it is not the training set


def render_path_cards(
    tree: Tree, cards: Sequence[Card], class_names: Sequence[str] | None, highlighted_index: int | None = None
) -> Markup:
    """With `class_names`, each card lists the classes that are still candidates, and the cards after the
    last decisive step are collapsed. The card at `highlighted_index` is never collapsed."""
    path = [card.step for card in cards]
    candidate_texts = [""] * len(cards)
    expanded_count = len(cards)
    if class_names is not None:
        candidate_texts = [
            _(", ").join(class_names[label] for label in labels)
            for labels in get_candidate_classes(tree, path)
        ]
        expanded_count = count_decisive_steps(tree, path)
        if highlighted_index is not None:
            expanded_count = max(expanded_count, highlighted_index + 1)
    return render_macro(
        TEMPLATE,
        "render_cards",
        cards=cards,
        candidate_texts=candidate_texts,
        expanded_count=expanded_count,
        highlighted_index=highlighted_index,
    )
