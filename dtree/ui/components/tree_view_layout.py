"""The geometry of the tree view, in which each class flows down the branches as a ribbon of its colour.

There are two layouts. The box layout puts each split's text in its node. The column layout, for a deep path,
has one row for each split on the path, and lists their texts beside the tree.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from dtree.i18n import _, ngettext
from dtree.tree.export.layout import BOLD_WIDTH_RATIO, Extent, VisibleTree, measure_text, wrap_text
from dtree.tree.export.nodes import CLASS_COLOURS, Node, Nodes, count_leaves

FONT_SIZE = 13
SMALL_FONT_SIZE = 11
LINE_HEIGHT = 15
MARGIN = 8
MIN_RIBBON_WIDTH = 3
_COLOUR_ORDER = {colour: position for position, colour in enumerate(CLASS_COLOURS)}

# The box layout.
_BOX_ROOT_RIBBON_WIDTH = 72
_BOX_TEXT_WIDTH = 124
_BOX_PADDING = 7
_BOX_ROW_SPACING = 44
_BOX_MAX_DRIFT = 260

# The column layout.
# The root ribbon's width and the path's drift, as fractions of the tree's width. The first that fits is used.
_ROOT_RIBBON_FRACTIONS = 0.42, 0.36, 0.3, 0.22
_LAST_ROW_OFFSET = 12  # room for the prediction's larger circle
_TOP_MARGIN = 21
_BOTTOM_MARGIN = 26
_MIN_ROW_SPACING = 20
_MAX_ROW_SPACING = 130
_BASE_ROW_WEIGHT = 0.25  # relative to the weight that the root's ribbon adds
_MAX_FAN_HEIGHT = 22
_LEAF_RADIUS = 9
_PREDICTION_RADIUS = 15
_MAX_CIRCLE_TEXT_LENGTH = 2
_MIN_LABEL_COLUMN_WIDTH = 310
_MAX_LABEL_COLUMN_WIDTH = 360
_LABEL_COLUMN_SPACING = 10
_LABEL_FONT_WIDTH = 12.2  # of an em at FONT_SIZE: the page's font is narrower than Arial
_LABEL_LINE_HEIGHT = 13
_MAX_LABEL_HEIGHT = 32


@dataclass(frozen=True)
class Segment:
    """One colour's part of a node's or a ribbon's width."""

    colour: str
    opacity: float
    left: float
    right: float


@dataclass
class ViewNode:
    """A visible node, whose top centre is at (x, y)."""

    index: int
    node: Node
    ribbon_width: float
    subtree_label: str  # the size of its subtree if it is collapsed, or else empty
    is_left: bool
    branch_label: str
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    fan_height: float = 0  # of the shape that stands for its collapsed subtree
    lines: list[str] = field(default_factory=list)  # of its title, if that is inside it
    side_label: str = ""  # text on its outer side

    def get_segments(self, width: float) -> list[Segment]:
        return _split_width(_get_colour_weights([self.node]), self.x, width, _get_opacity(self.node))


@dataclass(frozen=True)
class Ribbon:
    """The samples that go from a node to `child`."""

    child: int
    stripes: list[tuple[Segment, str]]  # each with its SVG path


@dataclass(frozen=True)
class Row:
    """One node's line in the label column."""

    index: int
    y: float
    height: float
    lines: list[str]
    branch_label: str
    guide_x: float  # where the guide line from the tree starts


@dataclass(frozen=True)
class TreeLayout:
    has_boxes: bool
    width: float
    height: float
    nodes: dict[int, ViewNode]
    ribbons: list[Ribbon]
    rows: list[Row] = field(default_factory=list)
    label_x: float = 0

    def trace_path(self, path: Sequence[int]) -> str:
        """An SVG path along the centres of the ribbons between these nodes."""
        commands = []
        for parent, child in pairwise(self.nodes[index] for index in path):
            top = parent.y + parent.height
            commands.append(f"M{parent.x:.1f} {top:.1f}{_format_curve(parent.x, top, child.x, child.y)}")
        return "".join(commands)


def lay_out_boxes(nodes: Nodes, expanded: Collection[int], path: Sequence[int]) -> TreeLayout:
    tree = VisibleTree.from_nodes(nodes, expanded)
    view_nodes = _create_view_nodes(nodes, tree, _BOX_ROOT_RIBBON_WIDTH)
    extents = {}
    for index, view in view_nodes.items():
        view.lines = [view.subtree_label] if view.subtree_label else _wrap_title(view.node.title)
        text_width = max(map(measure_text, view.lines)) * FONT_SIZE * BOLD_WIDTH_RATIO
        view.width = round(max(text_width, view.ribbon_width) + 2 * _BOX_PADDING)
        view.height = len(view.lines) * LINE_HEIGHT + 2 * _BOX_PADDING
        half_width = max(view.width, measure_text(view.branch_label) * FONT_SIZE) / 2
        extents[index] = -half_width, half_width
    row_heights = tree.compute_row_heights({index: view.height for index, view in view_nodes.items()})
    row_tops = list(accumulate((height + _BOX_ROW_SPACING for height in row_heights), initial=MARGIN))
    width = _position_nodes(view_nodes, tree, extents, row_tops, path, _BOX_MAX_DRIFT)
    height = row_tops[-1] - _BOX_ROW_SPACING + MARGIN
    return TreeLayout(True, width, height, view_nodes, list(_create_ribbons(view_nodes, tree)))


def lay_out_column(
    nodes: Nodes,
    expanded: Collection[int],
    path: Sequence[int],
    labelled_path: Sequence[int],
    size: tuple[float, float],
) -> TreeLayout:
    """Fills about `size`. Labels the nodes on `labelled_path`, unless that is empty."""
    target_width, target_height = size
    tree = VisibleTree.from_nodes(nodes, expanded)
    max_tree_width = target_width - _MIN_LABEL_COLUMN_WIDTH if labelled_path else target_width
    available_height = target_height - _TOP_MARGIN - _LAST_ROW_OFFSET - _BOTTOM_MARGIN
    for fraction in _ROOT_RIBBON_FRACTIONS:
        view_nodes = _create_view_nodes(nodes, tree, fraction * max_tree_width)
        spacings = _compute_row_spacings(view_nodes, tree, available_height)
        row_tops = list(accumulate(spacings[:-1], initial=_TOP_MARGIN))
        row_tops[-1] += _LAST_ROW_OFFSET
        extents = {
            index: _size_column_node(view, spacings[tree.depths[index]], index in path)
            for index, view in view_nodes.items()
        }
        tree_width = _position_nodes(view_nodes, tree, extents, row_tops, path, fraction * max_tree_width)
        if tree_width <= max_tree_width:
            break
    ribbons = list(_create_ribbons(view_nodes, tree))
    height = row_tops[-1] + _BOTTOM_MARGIN
    if not labelled_path:
        return TreeLayout(False, tree_width, height, view_nodes, ribbons)

    label_x = max(tree_width + _LABEL_COLUMN_SPACING, target_width - _MAX_LABEL_COLUMN_WIDTH)
    width = max(target_width, label_x + _MIN_LABEL_COLUMN_WIDTH)
    rows = []
    for depth, index in enumerate(labelled_path):
        view = view_nodes[index]
        text = view.node.title if view.node.branches else _("Answer: {answer}", answer=view.node.title)
        branch_label = tree.branch_labels[labelled_path[depth + 1]] if index != labelled_path[-1] else ""
        max_ems = (width - label_x - MARGIN) / _LABEL_FONT_WIDTH - measure_text(branch_label) - 1
        row_height = min(spacings[depth], _MAX_LABEL_HEIGHT)
        lines = _limit_lines(wrap_text(text, max_ems), int(row_height // _LABEL_LINE_HEIGHT))
        guide_x = view.x + view.width / 2
        rows.append(Row(index, view.y, round(row_height, 1), lines, branch_label, guide_x))
    return TreeLayout(False, width, height, view_nodes, ribbons, rows, label_x)


def _compute_row_spacings(view_nodes: dict[int, ViewNode], tree: VisibleTree, height: float) -> list[float]:
    """The space below each row. Wide ribbons get more of `height`, because they move further sideways."""
    ribbon_widths = tree.compute_row_heights({index: view.ribbon_width for index, view in view_nodes.items()})
    weights = [_BASE_ROW_WEIGHT + width / ribbon_widths[0] for width in ribbon_widths]
    spare_height = max(height - _MIN_ROW_SPACING * (len(weights) - 1), 0)
    spare_per_weight = spare_height / (sum(weights[:-1]) or 1)
    return [min(_MIN_ROW_SPACING + spare_per_weight * weight, _MAX_ROW_SPACING) for weight in weights]


def _wrap_title(title: str) -> list[str]:
    return wrap_text(title, _BOX_TEXT_WIDTH / FONT_SIZE)


def _limit_lines(lines: list[str], max_count: int) -> list[str]:
    if len(lines) <= max_count:
        return lines
    return [*lines[: max_count - 1], lines[max_count - 1] + "…"]


def _create_view_nodes(nodes: Nodes, tree: VisibleTree, root_ribbon_width: float) -> dict[int, ViewNode]:
    view_nodes = {}
    for index, children in tree.children.items():
        node = nodes[index]
        # Proportional widths would be hairlines after five splits, so they follow the square root.
        relative_width = math.sqrt(node.total_weight / (nodes[0].total_weight or 1))
        subtree_label = ""
        if node.branches and not children:
            subtree_label = ngettext("{n:,} leaf", "{n:,} leaves", count_leaves(nodes, index))
        view_nodes[index] = ViewNode(
            index,
            node,
            max(root_ribbon_width * relative_width, MIN_RIBBON_WIDTH),
            subtree_label,
            index in tree.left_children,
            tree.branch_labels[index],
        )
    return view_nodes


def _size_column_node(view: ViewNode, row_spacing: float, is_on_path: bool) -> Extent:
    """Set the size and text of a node in the column layout, and return its extent."""
    view.width = view.ribbon_width
    if view.subtree_label:
        view.fan_height = round(min(0.55 * row_spacing, _MAX_FAN_HEIGHT), 1)
        view.width += view.fan_height
        view.side_label = view.subtree_label
    elif not view.node.branches:
        radius = _PREDICTION_RADIUS if is_on_path else _LEAF_RADIUS
        view.width = max(2 * radius, view.ribbon_width)
        if len(view.node.title) <= _MAX_CIRCLE_TEXT_LENGTH:
            view.lines = [view.node.title]
        else:
            view.side_label = view.node.title
    label_width = measure_text(view.side_label) * SMALL_FONT_SIZE
    if view.subtree_label and label_width <= view.width:
        view.lines, view.side_label, label_width = [view.subtree_label], "", 0
    half_width = view.width / 2
    return (
        (-half_width - label_width, half_width) if view.is_left else (-half_width, half_width + label_width)
    )


def _position_nodes(
    view_nodes: dict[int, ViewNode],
    tree: VisibleTree,
    extents: dict[int, Extent],
    row_tops: Sequence[float],
    path: Sequence[int],
    max_drift: float,
) -> float:
    """Set each node's x and y, and return the width of the tree."""
    for index, centre in tree.compute_centres(extents, path, max_drift).items():
        view_nodes[index].x = round(MARGIN + centre, 1)
        view_nodes[index].y = round(row_tops[tree.depths[index]], 1)
    return math.ceil(max(view.x + extents[index][1] for index, view in view_nodes.items()) + MARGIN)


def _get_colour_weights(nodes: Sequence[Node]) -> dict[str, float]:
    """The nodes' total weight for each colour, in palette order. A regression node has its tint alone."""
    weights: dict[str, float] = {}
    for node in nodes:
        pairs = [(count.colour, count.weight) for count in node.counts] or [(node.fill[0], node.total_weight)]
        for colour, weight in pairs:
            weights[colour] = weights.get(colour, 0) + weight
    order = sorted(weights, key=lambda colour: _COLOUR_ORDER.get(colour, len(_COLOUR_ORDER)))
    return {colour: weights[colour] for colour in order}


def _get_opacity(node: Node) -> float:
    """A regression node is the more opaque, the higher its value."""
    if node.counts or node.tint is None:
        return 1
    return round(0.35 + 0.65 * node.tint[1], 2)


def _split_width(weights: dict[str, float], centre: float, width: float, opacity: float = 1) -> list[Segment]:
    total_weight = sum(weights.values())
    segments, left = [], centre - width / 2
    for colour, weight in weights.items():
        right = left + (width * weight / total_weight if total_weight else width)
        segments.append(Segment(colour, opacity, left, right))
        left = right
    return segments


def _create_ribbons(view_nodes: dict[int, ViewNode], tree: VisibleTree) -> Iterator[Ribbon]:
    """Each colour's segment of a parent is divided among its children, from left to right."""
    for index, children in tree.children.items():
        parent = view_nodes[index]
        weights = _get_colour_weights([view_nodes[child].node for child in children])
        pixels_per_weight = parent.ribbon_width / (sum(weights.values()) or 1)
        cursors = {part.colour: part.left for part in _split_width(weights, parent.x, parent.ribbon_width)}
        top = parent.y + parent.height
        for child in (view_nodes[child] for child in children):
            child_weights = _get_colour_weights([child.node])
            stripes = []
            for segment in child.get_segments(child.ribbon_width):
                left = cursors[segment.colour]
                right = cursors[segment.colour] = left + child_weights[segment.colour] * pixels_per_weight
                if segment.right - segment.left >= 0.1:  # a thinner stripe would be invisible
                    outline = (
                        f"M{left:.1f} {top:.1f}{_format_curve(left, top, segment.left, child.y)}"
                        f"H{segment.right:.1f}{_format_curve(segment.right, child.y, right, top)}z"
                    )
                    stripes.append((segment, outline))
            yield Ribbon(child.index, stripes)


def _format_curve(start_x: float, start_y: float, end_x: float, end_y: float) -> str:
    """An SVG cubic curve that is vertical at both ends."""
    middle_y = (start_y + end_y) / 2
    return f"C{start_x:.1f} {middle_y:.1f} {end_x:.1f} {middle_y:.1f} {end_x:.1f} {end_y:.1f}"
