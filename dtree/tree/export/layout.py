"""Lay out a diagram: the text within each box, then the boxes as a tidy tree. Lengths are in pixels."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise, zip_longest
from unicodedata import east_asian_width

from dtree.tree.export.nodes import Node, Nodes, to_single_line

MARGIN = 12
ELLIPSIS_OFFSET = 6  # from a collapsed node down to the dots that stand for its subtree
BOLD_WIDTH_RATIO = 1.06

_FONT_SIZE = 12
_TITLE_FONT_SIZE = 13
_LINE_HEIGHT = 14
_MAX_TEXT_WIDTH = 164
_MIN_BOX_WIDTH = 56
_PADDING = 6
_RIGHT_PADDING = 10  # larger, because text widths are estimates
_BAR_HEIGHT = 3
_SWATCH_SIZE = 7
_SWATCH_INDENT = 10
_ITEM_SPACING = 8

_ROW_SPACING = 26
_SIBLING_SPACING = 14
_EDGE_CORNER_RADIUS = 6
_EDGE_DROP = 14  # from an edge's horizontal part down to the child's box
_LABEL_OFFSET = 5
_MAX_LABEL_LENGTH = 32
_MAX_PATH_WIDTH = 400  # of the boxes on a highlighted path, so that all of it fits a phone
_MIN_PATH_DRIFT = 50

# A line may break after a space or a Chinese character, but not between an operator and its number.
_WORD = re.compile(r"(?:[>≤=] )?(?:[^\s\u2e80-\uffef]{1,24}|\S)[，。、？：）]?\s*")

type Point = tuple[float, float]
type Extent = tuple[float, float]  # left and right limits, relative to a node's centre
type Contour = list[Extent]  # a subtree's extent at each depth, relative to its root's centre


@dataclass(frozen=True)
class Text:
    x: float
    y: float  # of the baseline
    text: str
    font_size: int = _FONT_SIZE
    is_bold: bool = False

    @property
    def width(self) -> float:
        return measure_text(self.text) * self.font_size * (BOLD_WIDTH_RATIO if self.is_bold else 1)


@dataclass(frozen=True)
class Patch:
    """A rectangle in a class's colour: a swatch beside its count, or its segment of the bar."""

    x: float
    y: float
    width: float
    height: float
    colour: str


@dataclass(frozen=True)
class Box:
    """A node's contents, relative to its top left corner."""

    width: float
    height: float
    texts: list[Text]
    patches: list[Patch]


@dataclass(frozen=True)
class Edge:
    """A polyline whose corner `points[3]` is the control point of a quadratic curve."""

    points: tuple[Point, Point, Point, Point, Point, Point]
    label: Text
    is_left: bool  # the label is then right-aligned


@dataclass(frozen=True)
class PlacedNode:
    index: int
    node: Node
    box: Box
    x: float
    y: float
    edge: Edge | None  # from its parent
    is_collapsed: bool

    @property
    def bottom_centre(self) -> Point:
        return self.x + self.box.width / 2, self.y + self.box.height


@lru_cache(maxsize=4096)
def _measure_character(character: str) -> float:
    if east_asian_width(character) in "WF" or character in "mMW@%…":
        return 0.9 if character.isascii() else 1.0
    if character in " iIjlft.,:;'!|()[]/r-·":
        return 0.3
    return 0.72 if character.isupper() or character == "w" else 0.56


def measure_text(text: str) -> float:
    """The approximate width in ems of `text` in Arial. The viewer's own font cannot be measured here."""
    return sum(map(_measure_character, text))


def wrap_text(text: str, max_ems: float) -> list[str]:
    lines = [""]
    for word in _WORD.findall(to_single_line(text)):
        if lines[-1] and measure_text(lines[-1] + word.rstrip()) > max_ems:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


def lay_out_box(node: Node) -> Box:
    """The title, then the class counts and the notes, above a bar of the class fractions."""
    title_lines = wrap_text(node.title, _MAX_TEXT_WIDTH / _TITLE_FONT_SIZE / BOLD_WIDTH_RATIO)
    texts = [
        Text(_PADDING, _PADDING // 2 + _LINE_HEIGHT * line_number, line, _TITLE_FONT_SIZE, is_bold=True)
        for line_number, line in enumerate(title_lines, 1)
    ]
    count_items = [(to_single_line(count.text), count.colour) for count in node.counts]
    note_items = [(line, "") for note in node.notes for line in wrap_text(note, _MAX_TEXT_WIDTH / _FONT_SIZE)]
    patches = []
    y = texts[-1].y
    for items in (count_items, note_items):
        x = float("inf")  # each group starts a new line
        for text, colour in items:
            indent = _SWATCH_INDENT if colour else 0
            item_width = indent + measure_text(text) * _FONT_SIZE
            if x + item_width > _PADDING + _MAX_TEXT_WIDTH:
                x = _PADDING
                y += _LINE_HEIGHT
            if colour:
                patches.append(Patch(x, y - _SWATCH_SIZE - 1, _SWATCH_SIZE, _SWATCH_SIZE, colour))
            texts.append(Text(x + indent, y, text))
            x += round(item_width + _ITEM_SPACING)

    width = round(max(_MIN_BOX_WIDTH, *(text.x + text.width + _RIGHT_PADDING for text in texts)))
    if not node.counts:
        return Box(width, y + _PADDING + 1, texts, patches)
    x, bar_y = _PADDING, y + _PADDING
    total_weight = sum(count.weight for count in node.counts)
    for count in node.counts:
        segment_width = (width - 2 * _PADDING) * count.weight / total_weight
        patches.append(Patch(x, bar_y, segment_width, _BAR_HEIGHT, count.colour))
        x += segment_width
    return Box(width, bar_y + _BAR_HEIGHT + _PADDING - 1, texts, patches)


@dataclass(frozen=True)
class VisibleTree:
    """The root and the children of each visible expanded node. The keys are in breadth-first order."""

    children: dict[int, list[int]]
    depths: dict[int, int]
    branch_labels: dict[int, str]  # of the branch into each node
    left_children: set[int]  # the nodes in the left half of their siblings

    @staticmethod
    def from_nodes(nodes: Nodes, expanded: Collection[int]) -> VisibleTree:
        tree = VisibleTree({}, {0: 0}, {0: ""}, set())
        queue = [0]
        for index in queue:
            branches = nodes[index].branches if index in expanded else ()
            tree.children[index] = [child for _label, child in branches]
            for position, (label, child) in enumerate(branches):
                tree.depths[child] = tree.depths[index] + 1
                tree.branch_labels[child] = to_single_line(label, _MAX_LABEL_LENGTH)
                if 2 * position + 1 < len(branches):
                    tree.left_children.add(child)
            queue += tree.children[index]
        return tree

    def compute_row_heights(self, heights: Mapping[int, float]) -> list[float]:
        """The greatest of `heights` at each depth."""
        row_heights = [0.0] * (max(self.depths.values()) + 1)
        for index, depth in self.depths.items():
            row_heights[depth] = max(row_heights[depth], heights[index])
        return row_heights

    def compute_centres(
        self, extents: Mapping[int, Extent], path: Sequence[int], max_drift: float
    ) -> dict[int, float]:
        """Each node's x, with sibling subtrees as close as their contours allow. The layout starts at x = 0.

        A parent is centred over its children, except that the nodes of `path` span at most `max_drift`.
        """
        path_children = {parent: child for parent, child in pairwise(path) if self.children.get(parent)}
        turns = [-1 if child in self.left_children else 1 for child in path_children.values()]
        drifts = list(accumulate(turns, initial=0))
        max_offset = max_drift / (max(drifts) - min(drifts) or 1)

        offsets: dict[int, float] = {}  # from the parent's centre
        contours: dict[int, Contour] = {}
        for index, children in reversed(self.children.items()):
            positions, merged_contour = _pack_contours([contours.pop(child) for child in children])
            centre = positions[-1] / 2 if positions else 0
            if index in path_children:
                child_position = positions[children.index(path_children[index])]
                centre = min(max(centre, child_position - max_offset), child_position + max_offset)
            for child, position in zip(children, positions, strict=True):
                offsets[child] = position - centre
            contours[index] = [extents[index], *_shift_contour(merged_contour, -centre)]

        centres = {0: -min(left for left, _right in contours[0])}
        for index, children in self.children.items():
            for child in children:
                centres[child] = centres[index] + offsets[child]
        return centres


def _shift_contour(contour: Contour, dx: float) -> Contour:
    return [(left + dx, right + dx) for left, right in contour]


def _pack_contours(contours: list[Contour]) -> tuple[list[float], Contour]:
    """The position of each subtree's root relative to the first one's, and the contour of all of them."""
    positions: list[float] = []
    merged: Contour = []
    for contour in contours:
        shared_rows = zip(merged, contour, strict=False)
        position = max((right + _SIBLING_SPACING - left for (_, right), (left, _) in shared_rows), default=0)
        rows = zip_longest(merged, _shift_contour(contour, position))
        merged = [((first or last)[0], (last or first)[1]) for first, last in rows]
        positions.append(position)
    return positions, merged


def lay_out_diagram(nodes: Nodes, expanded: Collection[int], path: Sequence[int]) -> list[PlacedNode]:
    """The visible nodes, parents first."""
    tree = VisibleTree.from_nodes(nodes, expanded)
    boxes = {index: lay_out_box(nodes[index]) for index in tree.children}
    row_heights = tree.compute_row_heights({index: box.height for index, box in boxes.items()})
    row_tops = list(accumulate((height + _ROW_SPACING for height in row_heights), initial=MARGIN))
    extents = {
        index: _compute_extent(box, tree.branch_labels[index], index in tree.left_children)
        for index, box in boxes.items()
    }
    path_box_width = max((boxes[index].width for index in path if index in boxes), default=0)
    centres = tree.compute_centres(extents, path, max(_MAX_PATH_WIDTH - path_box_width, _MIN_PATH_DRIFT))

    def place_node(index: int, parent: PlacedNode | None) -> PlacedNode:
        x, y = MARGIN + centres[index], row_tops[tree.depths[index]]
        edge = None
        if parent is not None:
            label = tree.branch_labels[index]
            edge = _route_edge(parent.bottom_centre, (x, y), label, index in tree.left_children)
        is_collapsed = bool(nodes[index].branches) and not tree.children[index]
        return PlacedNode(
            index, nodes[index], boxes[index], x - boxes[index].width / 2, y, edge, is_collapsed
        )

    placed_nodes = [place_node(0, None)]
    for parent in placed_nodes:
        placed_nodes += [place_node(child, parent) for child in tree.children[parent.index]]
    return placed_nodes


def _compute_extent(box: Box, branch_label: str, is_left: bool) -> Extent:
    half_width = box.width / 2
    label_extent = max(half_width, _LABEL_OFFSET + Text(0, 0, branch_label, is_bold=True).width)
    return (-label_extent, half_width) if is_left else (-half_width, label_extent)


def _route_edge(start: Point, end: Point, label: str, is_left: bool) -> Edge:
    start_x, (end_x, end_y) = start[0], end
    horizontal_y = end_y - _EDGE_DROP
    corner_dx = min(max(end_x - start_x, -_EDGE_CORNER_RADIUS), _EDGE_CORNER_RADIUS)
    points = (
        start,
        (start_x, horizontal_y),
        (end_x - corner_dx, horizontal_y),
        (end_x, horizontal_y),
        (end_x, horizontal_y + _EDGE_CORNER_RADIUS),
        end,
    )
    # The label is on the outer side of the edge, where no other edge runs.
    label_x = end_x - _LABEL_OFFSET if is_left else end_x + _LABEL_OFFSET
    return Edge(points, Text(label_x, end_y - 4, label), is_left)
