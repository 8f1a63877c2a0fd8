"""A tree as indented rules."""

from typing import Any

from dtree.tree.export.captions import Captions, validate_optional_integer
from dtree.tree.export.fitted import get_level_sizes
from dtree.tree.structure import LEAF

MAX_INDENT = 40  # deeper rules state their depth as a number, so the text stays linear in the node count


def export_text(
    decision_tree: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = 10,
    spacing: int = 3,
    decimals: int | None = None,
    show_weights: bool = False,
    precision: int | None = None,
) -> str:
    """The tree as rules, with the arguments of scikit-learn's function. `precision` means `decimals`."""
    validate_optional_integer("max_depth", max_depth)
    validate_optional_integer("spacing", spacing, minimum=1)
    if decimals is None:
        decimals = precision
    captions = Captions.from_estimator(decision_tree, feature_names, class_names, decimals)
    tree = captions.tree
    lines = []

    def append_line(depth: int, rule: str) -> None:
        indent = ("|" + " " * spacing) * min(depth, MAX_INDENT)
        depth_label = f"[depth {depth}] " if depth > MAX_INDENT else ""
        lines.append(f"{indent}|{'-' * spacing} {depth_label}{rule}\n")

    stack = [0]
    while stack:
        node = stack.pop()
        parent, depth = tree.parent[node], tree.depth[node]
        if node != 0:
            append_line(depth - 1, captions.format_rule(parent, node == tree.children_right[parent]))
        if tree.children_left[node] == LEAF:
            append_line(depth, _format_leaf(captions, node, show_weights))
        elif max_depth is not None and depth > max_depth:
            append_line(depth, f"truncated branch of depth {len(get_level_sizes(tree, node))}")
        else:
            stack += [tree.children_right[node], tree.children_left[node]]
    return "".join(lines)


def _format_leaf(captions: Captions, leaf: int, show_weights: bool) -> str:
    values, decimals = captions.tree.node_values[leaf].tolist(), captions.decimals
    if captions.class_names is None:
        return f"value: {values[0]!r}" if decimals is None else f"value: [{values[0]:.{decimals}f}]"
    prediction = f"class: {captions.class_names[captions.tree.majority_class[leaf]]}"
    if not show_weights:
        return prediction
    weights = ", ".join(f"{weight:.{2 if decimals is None else decimals}f}" for weight in values)
    return f"weights: [{weights}] {prediction}"
