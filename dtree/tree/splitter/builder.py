"""The loop that grows a tree, shared by axis-aligned and oblique trees.

The rows are kept in one list, ordered so that each node's rows are a contiguous range of it. The tree
grows a level at a time. A `split_level` function supplies the type of split: it chooses one for each node
of the level, if it can, and moves the rows that go left to the front of the node's range.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtree.jit import kernel
from dtree.tree.structure import LEAF, UNDEFINED

NODE = np.dtype(
    [
        ("priority", np.float64),  # the smallest impurity decrease of any split on the node's path
        ("start", np.int32),
        ("middle", np.int32),  # where the right child's rows start
        ("end", np.int32),
        ("feature", np.int32),  # UNDEFINED in a leaf
        ("last_left", np.int32),  # the two codes, or rows, between which the threshold lies
        ("first_right", np.int32),
        ("missing_direction", np.int32),
    ],
    align=True,
)
NO_THRESHOLD = -1  # `first_right` of a split on categories or on missingness

_PRIORITY_TOLERANCE = 1e-6


class GrowthLimits(NamedTuple):
    """The stopping rules, named as the estimators' parameters are. The sample counts are integers."""

    max_depth: int
    min_samples_split: int
    min_samples_leaf: int
    min_weight_fraction_leaf: float
    min_impurity_decrease: float
    max_leaf_nodes: int | None = None


def grow_nodes(split_level: Callable[[np.ndarray], None], n_rows: int, limits: GrowthLimits) -> np.ndarray:
    """All the nodes of a tree, in depth-first order."""
    max_leaf_count = min(n_rows, 2 ** min(limits.max_depth, 31))
    nodes = np.zeros(2 * max_leaf_count, NODE)
    nodes[0] = (np.inf, 0, 0, n_rows, UNDEFINED, 0, 0, 0)
    level_start, level_end = 0, 1
    top_priorities = np.empty(0)
    for _ in range(limits.max_depth):
        level = nodes[level_start:level_end]
        split_level(level)
        if limits.max_leaf_nodes:
            top_priorities = _revert_unreachable_splits(level, top_priorities, limits.max_leaf_nodes - 1)
        level_start, level_end = level_end, _append_children(nodes, level_start, level_end)
        if level_start == level_end:
            break
    sorted_nodes = np.empty(level_end, NODE)
    _sort_depth_first(nodes[:level_end], np.zeros(n_rows + 1, np.int32), sorted_nodes)
    return sorted_nodes


@kernel
def _sort_depth_first(nodes: np.ndarray, offsets: np.ndarray, sorted_nodes: np.ndarray) -> None:
    """A stable counting sort by start. Among nodes with the same start, parents already come first."""
    for index in range(len(nodes)):
        offsets[nodes[index]["start"] + 1] += 1
    for start in range(len(offsets) - 1):
        offsets[start + 1] += offsets[start]
    for index in range(len(nodes)):
        start = nodes[index]["start"]
        sorted_nodes[offsets[start]] = nodes[index]
        offsets[start] += 1


def _revert_unreachable_splits(level: np.ndarray, top_priorities: np.ndarray, max_splits: int) -> np.ndarray:
    """Undo the splits that best-first growth can never reach. Returns the highest priorities so far.

    Best-first growth makes every split of a higher priority before any of a lower one. Some surplus
    splits remain here, near ties among them, and pruning.py removes those.
    """
    priorities = np.concatenate([top_priorities, level["priority"][level["feature"] != UNDEFINED]])
    if len(priorities) > max_splits:
        priorities = np.partition(priorities, -max_splits)[-max_splits:]
        level["feature"][level["priority"] < priorities[0] * (1 - _PRIORITY_TOLERANCE)] = UNDEFINED
    return priorities


@kernel
def _append_children(nodes: np.ndarray, level_start: int, level_end: int) -> int:
    """Append the children of nodes[level_start:level_end]. Returns the new node count."""
    node_count = level_end
    for index in range(level_start, level_end):
        node = nodes[index]
        if node["feature"] == UNDEFINED:
            continue
        left = nodes[node_count]
        right = nodes[node_count + 1]
        left["start"], left["end"] = node["start"], node["middle"]
        right["start"], right["end"] = node["middle"], node["end"]
        left["feature"] = right["feature"] = UNDEFINED
        left["priority"] = right["priority"] = node["priority"]
        node_count += 2
    return node_count


def link_nodes(nodes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's left and right child, and each row's leaf."""
    starts = nodes["start"]
    is_leaf = nodes["feature"] == UNDEFINED
    children_left = np.arange(1, len(nodes) + 1)
    children_right = starts.searchsorted(nodes["middle"])
    children_left[is_leaf] = children_right[is_leaf] = LEAF
    leaves = is_leaf.nonzero()[0]
    leaf_of_row = np.empty(len(rows), np.intp)
    leaf_of_row[rows] = leaves.repeat((nodes["end"] - starts)[leaves])
    return children_left, children_right, leaf_of_row
