"""A tree as Graphviz source, with the labels and colours of the diagram."""

from itertools import batched
from os import PathLike
from pathlib import Path
from typing import IO, Any

from dtree.tree.export.captions import Captions, validate_optional_integer
from dtree.tree.export.fitted import FittedNodes
from dtree.tree.export.nodes import Node, select_top_levels

_COUNTS_PER_LINE = 3
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})


def export_graphviz(
    decision_tree: Any,
    out_file: str | PathLike[str] | IO[str] | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int | None = None,
    fontname: str = "helvetica",
    fill_colors: Any = None,
) -> str | None:
    """Return the source, or write it to `out_file`. The arguments are those of scikit-learn's function.

    `special_characters` has no effect: every character is always preserved.
    """
    validate_optional_integer("max_depth", max_depth)
    captions = Captions.from_estimator(decision_tree, feature_names, class_names, precision)
    nodes = FittedNodes(
        captions,
        label=label,
        impurity=impurity,
        node_ids=node_ids,
        proportion=proportion,
        fill_colors=fill_colors,
    )
    styles = [style for style, is_enabled in (("filled", filled), ("rounded", rounded)) if is_enabled]
    lines = [
        "digraph Tree {",
        f"graph [ordering=out, rankdir={'LR' if rotate else 'TB'}];",
        f'node [shape=box, style="{", ".join(styles)}", fontname={_quote_string(fontname)}];',
        f"edge [fontname={_quote_string(fontname)}];",
    ]
    expanded = select_top_levels(nodes, max_depth)
    queue = [0]
    for index in queue:
        node = nodes[index]
        is_collapsed = bool(node.branches) and index not in expanded
        fill = f', fillcolor="{_blend_with_white(*node.fill)}"' if filled else ""
        lines.append(f"{index} [label={_quote_string(_format_label(node, is_collapsed))}{fill}];")
        if not is_collapsed:
            lines += [f"{index} -> {child} [label={_quote_string(text)}];" for text, child in node.branches]
            queue += node.children
    if leaves_parallel:
        leaves = "; ".join(str(index) for index in queue if index not in expanded)
        lines.append(f"{{rank=same; {leaves}}};")
    source = "\n".join([*lines, "}\n"])

    if out_file is None:
        return source
    if isinstance(out_file, str | PathLike):
        Path(out_file).write_text(source, encoding="utf-8")
    else:
        out_file.write(source)
    return None


def _quote_string(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def _format_label(node: Node, is_collapsed: bool) -> str:
    count_rows = batched((count.text for count in node.counts), _COUNTS_PER_LINE, strict=False)
    lines = [node.title, *(", ".join(row) for row in count_rows), *node.notes]
    if is_collapsed:
        lines.append("(...)")
    return "\n".join(lines)


def _blend_with_white(colour: str, opacity: float) -> str:
    channels = bytes.fromhex(colour.removeprefix("#"))
    return "#" + bytes(round(255 + opacity * (channel - 255)) for channel in channels).hex()
