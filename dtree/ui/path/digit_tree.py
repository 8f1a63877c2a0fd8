"""A digit's path in the tree view, with a card for each node."""

from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from markupsafe import Markup

from dtree.digits.confidence import REJECTED, predict_nodes
from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.explanations import Explainer, format_with_article, get_class_names
from dtree.digits.model_spec import ModelSpec
from dtree.digits.reader import DigitReader
from dtree.digits.reading import DigitReading
from dtree.i18n import _, get_language
from dtree.templates import render_macro
from dtree.tree.export.captions import Captions
from dtree.tree.export.fitted import FittedNodes
from dtree.tree.export.nodes import NEUTRAL_COLOUR, Node
from dtree.tree.structure import Tree
from dtree.ui.components.digit_cards import create_card, draw_glyph, draw_split, get_legend
from dtree.ui.components.tree_view import render_class_counts, show_tree_view
from dtree.ui.draw.explanation import render_explanation
from dtree.ui.path import TEMPLATE

EXAMPLE_COUNT = 6
MAX_LISTED_CLASSES = 3


@dataclass(frozen=True)
class DigitNodes(FittedNodes):
    """A digit tree's nodes, with the explainer's labels. Non-digits are grey, and rejected leaves are "?"."""

    explainer: Explainer = field(kw_only=True)

    @staticmethod
    def from_reader(reader: DigitReader) -> DigitNodes:
        explainer = reader.explainer
        captions = Captions.from_estimator(reader.model, class_names=get_class_names(explainer.tree))
        return DigitNodes(captions, explainer.format_split_label, NOT_A_DIGIT + 1, explainer=explainer)

    def _get_class_colour(self, label: int) -> str:
        return NEUTRAL_COLOUR if label == NOT_A_DIGIT else super()._get_class_colour(label)

    def _create_node(self, index: int) -> Node:
        node = super()._create_node(index)
        if not node.branches:
            return replace(node, title="?") if predict_nodes(self.captions.tree, index) == REJECTED else node
        labels = [self.explainer.format_branch(index, goes_right) for goes_right in (False, True)]
        return replace(node, branches=list(zip(labels, node.children, strict=True)))


def show_digit_tree(digit: DigitReading, reader: DigitReader) -> None:
    """`reader` is the one that read `digit`."""
    nodes = DigitNodes.from_reader(reader)
    show_tree_view(
        nodes,
        digit.tree.get_node_path(digit.leaf),
        partial(render_node_card, digit, nodes),
        marker=draw_glyph(digit.explainer, digit.glyph),
        use_column=True,
    )


def render_node_card(digit: DigitReading, nodes: DigitNodes, index: int) -> Markup:
    """What the node asks of the digit or predicts, then its training samples."""
    tree, explainer = digit.tree, digit.explainer
    step = next((step for step in digit.path if step.node == index), None)
    if step is not None:
        heading = _("Question {number} of {count}", number=tree.depth[index] + 1, count=len(digit.path))
        body = render_macro(
            TEMPLATE, "render_step", card=create_card(digit, step), legend=get_legend(explainer)
        )
    elif index == digit.leaf:
        heading = _("The answer")
        body = render_explanation(digit)
    elif nodes[index].branches:
        heading = _("A question that this digit was not asked")
        image = draw_split(explainer, index, digit.glyph)
        body = render_macro(
            TEMPLATE, "render_other_split", question=explainer.format_split(index), image=image
        )
    else:
        heading = _("A leaf that this digit did not reach")
        body = render_macro(TEMPLATE, "render_other_leaf", prediction=nodes[index].title)

    captions = nodes.captions
    return render_macro(
        TEMPLATE,
        "render_node_card",
        heading=heading,
        body=body,
        sample_count=round(nodes[index].total_weight),
        class_counts=render_class_counts(nodes, index, MAX_LISTED_CLASSES),
        examples=_draw_examples(digit, captions.criterion, index),
        is_gini=captions.criterion == "gini",
        impurity=captions.format_number(tree.impurity[index]),
        gain=captions.format_number(tree.gain[index]) if nodes[index].branches else None,
    )


def _draw_examples(digit: DigitReading, criterion: str, node: int) -> list[Markup]:
    tree = digit.tree
    if digit.base is not None:  # a fine-tuned tree is one user's data, so it stays out of the shared cache
        return _draw_node_examples(digit.spec, criterion, tree, node)
    branches = tuple((tree.branch_sign[tree.get_node_path(node)[1:]] > 0).tolist())
    return _draw_pretrained_examples(digit.spec, criterion, branches, get_language())


@lru_cache(maxsize=512)
def _draw_pretrained_examples(
    spec: ModelSpec, criterion: str, branches: tuple[bool, ...], language: str
) -> list[Markup]:
    """Pruning renumbers nodes but keeps the branches that lead to them, so one entry serves every setting."""
    tree, node = spec.load_model(criterion).tree_, 0
    for goes_right in branches:
        node = tree.get_child(node, goes_right)
    return _draw_node_examples(spec, criterion, tree, node)


def _draw_node_examples(spec: ModelSpec, criterion: str, tree: Tree, node: int) -> list[Markup]:
    explainer = spec.explainer_class(tree)
    return [
        draw_glyph(
            explainer, glyph, "small", _("A training example of {digit}", digit=format_with_article(label))
        )
        for glyph, label in spec.get_node_examples(tree, node, criterion, EXAMPLE_COUNT)
    ]
