"""The input of every diagram: labelled nodes, each with any number of labelled branches."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import singledispatch

# Mid tones, which show on light and dark backgrounds. The first three are safe for colour blindness.
CLASS_COLOURS = (
    *("#e8912d", "#3f8fdc", "#b467c9", "#49ad6b", "#e0565f"),
    *("#2cb5bd", "#b9ad2b", "#a67c5b", "#ee86b7", "#7d7fe0"),
    *("#8bc34a", "#b5527e"),
)
NEUTRAL_COLOUR = "#8a9199"
_MAX_FILL_OPACITY = 0.42  # of a pure node; text is hard to read on a stronger fill
_WHITESPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\ud800-\udfff\ufffe\uffff]+")  # most are invalid in XML


@dataclass(frozen=True)
class Count:
    """One class's weight in a node."""

    text: str  # such as "cat: 12"
    weight: float
    colour: str
    name: str = ""  # such as "cat"


@dataclass(frozen=True)
class Node:
    """A split or a leaf. A tree is a sequence of nodes, with the root first."""

    title: str
    counts: Sequence[Count] = ()
    notes: Sequence[str] = ()
    branches: Sequence[tuple[str, int]] = ()  # (label, child index), from left to right
    tint: tuple[str, float] | None = None  # (colour, strength from 0 to 1); by default from `counts`
    weight: float | None = None  # of the node's samples; by default the sum of `counts`

    @property
    def children(self) -> list[int]:
        return [child for _label, child in self.branches]

    @property
    def total_weight(self) -> float:
        return sum(count.weight for count in self.counts) if self.weight is None else self.weight

    @property
    def fill(self) -> tuple[str, float]:
        """The colour and opacity of the node's box."""
        colour, strength = self.tint or compute_purity_tint(self.counts)
        return colour, _MAX_FILL_OPACITY * strength


type Nodes = Sequence[Node]


def to_single_line(text: object, max_length: int | None = None) -> str:
    line = _WHITESPACE_OR_CONTROL.sub(" ", str(text)).strip()
    if max_length is None or len(line) <= max_length:
        return line
    return line[: max_length - 1] + "…"


def get_class_colour(class_index: int) -> str:
    return CLASS_COLOURS[class_index % len(CLASS_COLOURS)]


def compute_purity_tint(counts: Sequence[Count]) -> tuple[str, float]:
    """The majority class's colour, with a strength from 0 for a tie to 1 for a pure node."""
    if not counts:
        return NEUTRAL_COLOUR, 0.0
    majority, *others = sorted(counts, key=lambda count: -count.weight)
    second_weight = others[0].weight if others else 0
    total_weight = sum(count.weight for count in counts)
    return majority.colour, (majority.weight - second_weight) / (total_weight - second_weight)


def format_weight(weight: float) -> str:
    """A sample count, or a sum of sample weights."""
    if 0.1 <= weight < 1e15:
        return f"{weight:,.3f}".rstrip("0").removesuffix(".")
    return f"{weight:.3g}"


def build_class_counts(classes: Sequence[object], weights: Sequence[float]) -> list[Count]:
    """The classes present in a node. Pass all of the tree's classes: their order assigns the colours."""
    return [
        Count(f"{name}: {format_weight(weight)}", weight, get_class_colour(index), str(name))
        for index, (name, weight) in enumerate(zip(classes, weights, strict=True))
        if weight > 0
    ]


def flatten_tree[T](
    root: T, get_children: Callable[[T], Mapping[str, T]], create_node: Callable[[T], Node]
) -> list[Node]:
    """A nested tree's nodes in breadth-first order. `get_children` maps branch labels to children."""
    queue, nodes = [root], []
    for item in queue:
        children = get_children(item)
        branches = [(label, index) for index, label in enumerate(children, len(queue))]
        nodes.append(replace(create_node(item), branches=branches))
        queue += children.values()
    return nodes


@singledispatch
def count_leaves(nodes: Nodes, index: int) -> int:
    """The number of leaves in the subtree at `index`."""
    subtree = [index]
    for descendant in subtree:
        subtree += nodes[descendant].children
    return sum(1 for descendant in subtree if not nodes[descendant].branches)


def select_top_levels(nodes: Nodes, max_depth: int | None = None, max_leaves: int | None = None) -> set[int]:
    """The internal nodes of as many whole levels as the limits allow. `max_leaves` never hides the root's."""
    expanded: set[int] = set()
    level, leaf_count, depth = [0], 1, 0
    while level and depth != max_depth:
        internal_nodes = [index for index in level if nodes[index].branches]
        level = [child for index in internal_nodes for child in nodes[index].children]
        leaf_count += len(level) - len(internal_nodes)
        if depth > 0 and max_leaves is not None and leaf_count > max_leaves:
            break
        expanded.update(internal_nodes)
        depth += 1
    return expanded
