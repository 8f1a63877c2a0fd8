"""A fitted tree as the nodes of a diagram."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
lazy from matplotlib.colors import to_hex

from dtree.i18n import N_, _, ngettext
from dtree.tree.export.captions import Captions, validate_optional_integer
from dtree.tree.export.diagram import Diagram
from dtree.tree.export.nodes import (
    NEUTRAL_COLOUR,
    Count,
    Node,
    compute_purity_tint,
    count_leaves,
    format_weight,
    get_class_colour,
    to_single_line,
)
from dtree.tree.structure import LEAF, Tree

_IMPURITY_MESSAGES = {
    "gini": N_("Gini {impurity}"),
    "entropy": N_("entropy {impurity}"),
    "log_loss": N_("entropy {impurity}"),
    "gain_ratio": N_("entropy {impurity}"),
    "squared_error": N_("squared error {impurity}"),
    "absolute_error": N_("absolute error {impurity}"),
}
_MAX_CLASS_NAME_LENGTH = 28
_AUTO_MAX_LEAVES = 10  # boxes that are legible side by side in a notebook


@dataclass(frozen=True)
class FittedNodes(Sequence[Node]):
    """Creates each node on first access, so that a large tree costs only what is displayed.

    A node's text is in the language that was current then: do not share an instance between sessions.
    """

    captions: Captions
    format_split: Callable[[int], str] | None = None  # replaces `captions.format_split`
    max_classes: int = 10  # beyond this, the rarest classes are merged into "others"

    # As in scikit-learn's plot_tree.
    label: str = "all"
    impurity: bool = True
    node_ids: bool = False
    proportion: bool = False
    fill_colors: Sequence[Any] | None = None

    _cache: dict[int, Node] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.label not in ("all", "root", "none"):
            raise ValueError(f'label must be "all", "root" or "none", not {self.label!r}')

    def __len__(self) -> int:
        return self.captions.tree.node_count

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]  # raises IndexError, and resolves a negative index
        if index not in self._cache:
            self._cache[index] = self._create_node(index)
        return self._cache[index]

    def _get_class_colour(self, label: int) -> str:
        return get_class_colour(label)

    @cached_property
    def _class_colours(self) -> list[str]:
        class_count = self.captions.tree.node_values.shape[1]
        if self.fill_colors is None:
            return [self._get_class_colour(label) for label in range(class_count)]
        if len(self.fill_colors) != class_count:
            raise ValueError(
                f"fill_colors has {len(self.fill_colors)} colours, but the tree needs {class_count}"
            )
        return [to_hex(colour) for colour in self.fill_colors]

    @cached_property
    def _normalized_values(self) -> np.ndarray:
        """A regression tree's node values, scaled to the range from 0 to 1."""
        values = self.captions.tree.node_values[:, 0] / 2  # halved so that their range cannot overflow
        return (values - values.min()) / (np.ptp(values) or 1)

    def _create_node(self, index: int) -> Node:
        tree, class_names = self.captions.tree, self.captions.class_names
        is_leaf = tree.children_left[index] == LEAF
        if is_leaf:
            title = self._format_prediction(index)
            branches = []
        else:
            title = (self.format_split or self.captions.format_split)(index)
            branches = [(_("no"), tree.get_child(index, False)), (_("yes"), tree.get_child(index, True))]
        notes = self._format_notes(index, is_leaf)
        weight = float(tree.weighted_n_node_samples[index])
        if class_names is None:
            tint = self._class_colours[0], self._normalized_values[index]
            return Node(title, (), notes, branches, tint, weight)
        counts = self._create_counts(index, class_names)
        return Node(
            title, self._merge_rare_classes(counts), notes, branches, compute_purity_tint(counts), weight
        )

    def _format_prediction(self, index: int) -> str:
        tree, class_names = self.captions.tree, self.captions.class_names
        if class_names is None:
            return self.captions.format_number(tree.node_values[index, 0])
        return to_single_line(class_names[tree.majority_class[index]], 2 * _MAX_CLASS_NAME_LENGTH)

    def _create_counts(self, index: int, class_names: list[str]) -> list[Count]:
        weights = self.captions.tree.node_values[index]
        total_weight = weights.sum()
        return [
            self._create_count(class_names[label], weights[label], total_weight, self._class_colours[label])
            for label in np.flatnonzero(weights).tolist()
        ]

    def _create_count(self, name: str, weight: float, total_weight: float, colour: str) -> Count:
        name = to_single_line(name, _MAX_CLASS_NAME_LENGTH)
        size = (
            self.captions.format_number(weight / total_weight) if self.proportion else format_weight(weight)
        )
        return Count(f"{name}: {size}", float(weight), colour, name)

    def _merge_rare_classes(self, counts: list[Count]) -> list[Count]:
        if len(counts) <= self.max_classes:
            return counts
        ranked = sorted(counts, key=lambda count: -count.weight)
        rare_weight = sum(count.weight for count in ranked[self.max_classes - 1 :])
        total_weight = sum(count.weight for count in counts)
        others = self._create_count(_("others"), rare_weight, total_weight, NEUTRAL_COLOUR)
        return [*ranked[: self.max_classes - 1], others]

    def _format_notes(self, index: int, is_leaf: bool) -> list[str]:
        tree, criterion = self.captions.tree, self.captions.criterion
        sample_count = int(tree.n_node_samples[index])
        notes = []  # (the value alone, the value with its label)
        if self.node_ids:
            notes.append((f"#{index}", _("node #{index}", index=index)))
        if self.captions.class_names is None and not is_leaf:
            value = self._format_prediction(index)
            message = N_("median {value}") if criterion == "absolute_error" else N_("mean {value}")
            notes.append((value, _(message, value=value)))
        if self.proportion:
            percent = f"{sample_count / tree.n_node_samples[0]:.1%}"
            notes.append((percent, _("{percent} of samples", percent=percent)))
        else:
            notes.append((f"{sample_count:,}", ngettext("{n:,} sample", "{n:,} samples", sample_count)))
            if tree.weighted_n_node_samples[index] != sample_count:  # the class counts are then weights
                weight = format_weight(tree.weighted_n_node_samples[index])
                notes.append((weight, _("weight {weight}", weight=weight)))
        if self.impurity:
            impurity = self.captions.format_number(tree.impurity[index])
            notes.append((impurity, _(_IMPURITY_MESSAGES[criterion], impurity=impurity)))
        has_labels = self.label == "all" or (self.label == "root" and index == 0)
        return [labelled if has_labels else bare for bare, labelled in notes]


def get_level_sizes(tree: Tree, node: int) -> list[int]:
    """The number of nodes at each depth of the subtree at `node`."""
    sizes, level = [], np.array([node])
    while len(level):
        sizes.append(len(level))
        children = np.concatenate([tree.children_left[level], tree.children_right[level]])
        level = children[children != LEAF]
    return sizes


@count_leaves.register
def _count_fitted_leaves(nodes: FittedNodes, index: int) -> int:
    """Counts on the tree's arrays, without creating the subtree's nodes."""
    return (sum(get_level_sizes(nodes.captions.tree, index)) + 1) // 2


def build_diagram(captions: Captions, max_depth: Any) -> Diagram:
    if max_depth == "auto":
        return Diagram.from_nodes(FittedNodes(captions), max_leaves=_AUTO_MAX_LEAVES)
    validate_optional_integer("max_depth", max_depth)
    return Diagram.from_nodes(FittedNodes(captions), max_depth=max_depth)
