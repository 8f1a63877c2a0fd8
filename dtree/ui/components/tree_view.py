"""A diagram of any tree, beside a card about the selected node. Subtrees that do not fit are collapsed.

The selection is the query parameter `step`: a position on the path, then the branches taken from there.
"2" is the path's third node, and "2.0.1" the second child of its first child. So a link keeps its meaning
when the tree is pruned. Moving along the path needs no server; any other selection reruns the page.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile

from markupsafe import Markup

from dtree.templates import render_macro
from dtree.tree.export.nodes import Nodes
from dtree.ui import query_params
from dtree.ui.components.figures import format_percent
from dtree.ui.components.mounting import mount_script
from dtree.ui.components.tree_view_layout import TreeLayout, lay_out_boxes, lay_out_column

STEP_PARAMETER = "step"
# In pixels, for a laptop and for a phone. The script shows the layout that suits its container.
WIDE_SIZE = 720, 500
NARROW_SIZE = 360, 340
MAX_OVERFLOW = 1.25  # a box layout that exceeds its size by more than this factor would be illegible
MAX_COLUMN_LEAVES = 8  # a tree is shown whole, where it fits, if it has at most this many leaves
MAX_LEGEND_CLASSES = 12
_TEMPLATE = "ui/components/tree_view.html"


def resolve_step(nodes: Nodes, path: Sequence[int], step: str) -> list[int]:
    """The nodes from the root to the one that `step` selects, ignoring any part that does not exist."""
    numbers = [int(part[:9]) for part in takewhile(str.isdecimal, step.split("."))] or [0]
    selection = list(path[: numbers[0] + 1]) or [0]
    for position in numbers[1:]:
        children = nodes[selection[-1]].children
        if position >= len(children):
            break
        selection.append(children[position])
    return selection


def assign_steps(nodes: Nodes, path: Sequence[int], visible: Sequence[int]) -> dict[int, str]:
    """The value of `step` for each of the `visible` nodes, which are listed parents first."""
    steps = {0: "0"} | {index: str(position) for position, index in enumerate(path)}
    for index in visible:
        for position, child in enumerate(nodes[index].children):
            steps.setdefault(child, f"{steps[index]}.{position}")
    return {index: steps[index] for index in visible}


def compute_layout(
    nodes: Nodes, path: Sequence[int], selection: Sequence[int], size: tuple[int, int], use_column: bool
) -> TreeLayout:
    """A layout of about `size`, in which `path` and `selection` are expanded."""
    required = {*path, *selection}
    if not use_column and len(nodes) < 2 * MAX_COLUMN_LEAVES:
        layout = lay_out_boxes(nodes, set(range(len(nodes))), path)
        if layout.width <= MAX_OVERFLOW * size[0] and layout.height <= size[1]:
            return layout
    if not use_column:
        layout = _fill_boxes(nodes, {0, *path}, path, 0, size)
        if not required <= {index for index, view in layout.nodes.items() if not view.subtree_label}:
            layout = _fill_boxes(nodes, required, selection, selection[-1], size)
        if layout.width <= MAX_OVERFLOW * size[0] or len(required) <= 3:
            return layout
    if len(nodes) < 2 * MAX_COLUMN_LEAVES:
        required = set(range(len(nodes)))
    labelled_path = path if selection[-1] in path else selection
    has_labels = size == WIDE_SIZE
    return lay_out_column(nodes, required, path or selection, labelled_path if has_labels else (), size)


def _fill_boxes(
    nodes: Nodes, required: set[int], path: Sequence[int], focus: int, size: tuple[int, int]
) -> TreeLayout:
    """Expand `required`, then as many nodes as fit: those below `focus` first, and larger ones first."""
    expanded, tried, below_focus = set(required), set(required), {focus, *nodes[focus].children}
    layout = lay_out_boxes(nodes, expanded, path)
    if layout.height > size[1]:  # a deep path is easier to follow alone
        return layout
    max_width = max(size[0], layout.width)
    while candidates := [index for index in layout.nodes if nodes[index].branches and index not in tried]:
        index = max(candidates, key=lambda index: (index in below_focus, nodes[index].total_weight))
        tried.add(index)
        larger_layout = lay_out_boxes(nodes, expanded | {index}, path)
        if larger_layout.width <= max_width and larger_layout.height <= size[1]:
            layout = larger_layout
            expanded.add(index)
            if index in below_focus:
                below_focus.update(nodes[index].children)
    return layout


def render_tree_svg(
    layout: TreeLayout, path: Sequence[int], steps: dict[int, str], marker: Markup | None
) -> Markup:
    return render_macro(_TEMPLATE, "render_tree", layout=layout, path=path, steps=steps, marker=marker)


def render_class_counts(nodes: Nodes, index: int, max_classes: int = 12) -> Markup:
    """A bar for each of a node's most frequent classes, with its count and percentage."""
    node = nodes[index]
    counts = sorted(node.counts, key=lambda count: -count.weight)
    return render_macro(
        _TEMPLATE,
        "render_class_counts",
        counts=counts[:max_classes],
        other_counts=counts[max_classes:],
        format_percent=format_percent,
    )


def show_tree_view(
    nodes: Nodes,
    path: Sequence[int] = (),
    render_card: Callable[[int], Markup] | None = None,
    *,
    marker: Markup | None = None,
    use_column: bool = False,
) -> int:
    """Show the view, once on a page, and return the selected node as of this run.

    `path` runs from the root, and is highlighted. `render_card` gives a node's card: by default its title,
    class counts and notes. `marker` is a square SVG that travels down the path when the view opens.
    `use_column` lists the path's splits beside the tree, which suits deep paths and long texts.
    """
    path = [int(index) for index in path]
    default_step = "0" if marker or not path else str(len(path) - 1)
    selection = resolve_step(nodes, path, query_params.get_text(STEP_PARAMETER) or default_step)

    def render_default_card(index: int) -> Markup:
        return render_macro(
            _TEMPLATE, "render_node_card", node=nodes[index], class_counts=render_class_counts(nodes, index)
        )

    trees = {}
    steps: dict[int, str] = {}
    for name, size in (("wide", WIDE_SIZE), ("narrow", NARROW_SIZE)):
        layout = compute_layout(nodes, path, selection, size, use_column)
        steps |= assign_steps(nodes, path, list(layout.nodes))
        trees[name] = render_tree_svg(layout, path, steps, marker)
    card_nodes = path if selection[-1] in path else selection[-1:]
    root_counts = [count for count in nodes[0].counts if count.name][:MAX_LEGEND_CLASSES]
    data = {
        "frame": render_macro(
            _TEMPLATE, "render_frame", legend_counts=root_counts, has_controls=bool(marker)
        ),
        "trees": trees,
        "cards": {steps[index]: (render_card or render_default_card)(index) for index in card_nodes},
        "step": steps[selection[-1]],
        "path_length": len(path),
    }
    mount_script(["ui/components/morph.js", "ui/components/tree_view.js"], "tree-view", data)
    return selection[-1]
