"""An ID3 or C4.5 tree as diagram nodes, as rules and as JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from dtree.i18n import _, ngettext
from dtree.tables import multiway
from dtree.tables.cart_export import MAX_NAME_LENGTH, format_class_rule, format_rate
from dtree.tree.export.nodes import Node, build_class_counts, flatten_tree, to_single_line
from dtree.tree.plain import entropy


def _count_classes(node: multiway.Node) -> dict[Any, int]:
    labels, counts = np.unique(node.y, return_counts=True)
    return dict(zip(labels.tolist(), counts.tolist(), strict=True))


def build_diagram_nodes(tree: multiway.Node, target: str | None = None) -> list[Node]:
    """With `target`, a leaf's title has that name and the rate of the predicted class."""
    classes = np.unique(tree.y)
    names = [to_single_line(label, MAX_NAME_LENGTH) for label in classes]

    def format_title(node: multiway.Node) -> str:
        if node.split:
            return _("{column} = ?", column=to_single_line(node.split.column, 2 * MAX_NAME_LENGTH))
        label = to_single_line(node.label, MAX_NAME_LENGTH)
        if target is None:
            return label
        detail = format_rate(float(np.mean(node.y == node.label))) if len(node.y) else _("no samples")
        return f"{to_single_line(target, MAX_NAME_LENGTH)} = {label} ({detail})"

    def create_node(node: multiway.Node) -> Node:
        notes = [ngettext("{n:,} sample", "{n:,} samples", len(node.y))]
        if len(node.y):
            notes.append(_("entropy {impurity}", impurity=format(round(entropy(node.y), 3), "g")))
        else:
            notes.append(_("takes its parent's majority class"))
        counts = build_class_counts(names, [np.sum(node.y == label) for label in classes])
        return Node(format_title(node), counts, notes)

    return flatten_tree(tree, lambda node: node.children, create_node)


def format_condition(split: multiway.Split, branch_value: str) -> str:
    if split.threshold is None or branch_value == multiway.MISSING:
        return f"{split.column} = {branch_value}"
    return f"{split.column} {branch_value}"


def rules(tree: multiway.Node, target: str = "class") -> str:
    """The tree as rules, indented as `export_text` does it."""

    def format_lines(node: multiway.Node, indent: str) -> Iterator[str]:
        if node.split is None:
            yield f"{indent}|--- {format_class_rule(target, node.label, _count_classes(node))}\n"
            return
        for value, child in node.children.items():
            yield f"{indent}|--- {format_condition(node.split, value)}\n"
            yield from format_lines(child, indent + "|   ")

    return "".join(format_lines(tree, ""))


def to_document(node: multiway.Node) -> dict[str, Any]:
    """Nested dicts for JSON. docs/tables.md describes the keys."""
    document: dict[str, Any] = {"answer": str(node.label), "counts": _count_classes(node)}
    if node.split:
        document["column"] = node.split.column
        if node.split.threshold is not None:
            document["threshold"] = node.split.threshold
        document["branches"] = {value: to_document(child) for value, child in node.children.items()}
    return document


def from_document(document: Mapping[str, Any]) -> multiway.Node:
    """A tree that predicts as the saved one did. It has no training labels or scores."""
    no_labels = np.array([])
    label = str(document["answer"])
    if "column" not in document:
        return multiway.Node(no_labels, label)
    threshold = float(document["threshold"]) if "threshold" in document else None
    split = multiway.Split(str(document["column"]), (), 0.0, threshold)
    children = {value: from_document(child) for value, child in document["branches"].items()}
    return multiway.Node(no_labels, label, split, children)
