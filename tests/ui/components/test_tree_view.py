"""The tree view's selection and geometry, for any tree."""

from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes, load_digits

from dtree import DecisionTreeClassifier, DecisionTreeRegressor
from dtree.tree.export.captions import Captions
from dtree.tree.export.fitted import FittedNodes
from dtree.tree.export.nodes import Node, build_class_counts, count_leaves, flatten_tree
from dtree.ui.components.tree_view import (
    MAX_OVERFLOW,
    NARROW_SIZE,
    WIDE_SIZE,
    assign_steps,
    compute_layout,
    render_class_counts,
    render_tree_svg,
    resolve_step,
)


def build_complete_tree(depth, branch_count=2):
    """Its nodes are numbered in breadth-first order."""
    return flatten_tree(
        depth,
        lambda height: {str(position): height - 1 for position in range(branch_count) if height},
        lambda height: Node("x", build_class_counts("a", [branch_count**height])),
    )


def fit_nodes(estimator_class, load_dataset):
    model = estimator_class().fit(*load_dataset(return_X_y=True))
    return FittedNodes(Captions.from_estimator(model)), model.tree_


labels = st.text("ab W决", max_size=40)
class_weights = st.lists(st.integers(0, 1000), min_size=3, max_size=3)
nested_trees = st.recursive(
    st.tuples(labels, class_weights, st.just({})),
    lambda subtrees: st.tuples(labels, class_weights, st.dictionaries(labels, subtrees, max_size=4)),
    max_leaves=20,
)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("0", [0]),
        ("2", [0, 2, 5]),
        ("99", [0, 2, 5, 12]),
        ("1.1.0", [0, 2, 6, 13]),
        ("1.1.0.0.0", [0, 2, 6, 13]),
        ("1.7", [0, 2]),
        ("1.x.0", [0, 2]),
        ("-1", [0]),
        ("", [0]),
        ("9" * 5000, [0, 2, 5, 12]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_step_resolves_to_the_nearest_node_that_exists(step, expected):
    assert resolve_step(build_complete_tree(3), [0, 2, 5, 12], step) == expected


@pytest.mark.parametrize("path", [[], [0, 2, 7]])
def test_every_assigned_step_resolves_to_its_node(path):
    nodes = build_complete_tree(2, branch_count=3)
    for index, step in assign_steps(nodes, path, range(len(nodes))).items():
        assert resolve_step(nodes, path, step)[-1] == index


@settings(max_examples=40, deadline=None, derandomize=True)
@given(nested_trees, st.booleans(), st.sampled_from([WIDE_SIZE, NARROW_SIZE]))
def test_nodes_are_disjoint_ordered_and_within_bounds(root, use_column, size):
    nodes = flatten_tree(
        root, lambda item: item[2], lambda item: Node(item[0], build_class_counts("abc", item[1]))
    )
    path = [0]
    while nodes[path[-1]].branches:
        path.append(nodes[path[-1]].children[-1])
    layout = compute_layout(nodes, path, path, size, use_column)
    assert set(path) <= layout.nodes.keys()
    for view in layout.nodes.values():
        assert 0 < view.x - view.width / 2 < view.x + view.width / 2 < layout.width
        assert 0 < view.y <= view.y + view.height + view.fan_height < layout.height
    for first, second in combinations(layout.nodes.values(), 2):
        if first.y == second.y:
            assert first.x + first.width / 2 < second.x - second.width / 2


@pytest.mark.parametrize("size", [WIDE_SIZE, NARROW_SIZE])
@pytest.mark.parametrize(
    ("estimator_class", "load_dataset"),
    [(DecisionTreeClassifier, load_digits), (DecisionTreeRegressor, load_diabetes)],
)
def test_any_selection_in_a_large_tree_fits_and_accounts_for_every_leaf(estimator_class, load_dataset, size):
    nodes, tree = fit_nodes(estimator_class, load_dataset)
    for index in [0, *np.random.default_rng(0).choice(tree.node_count, 12).tolist()]:
        layout = compute_layout(nodes, [], tree.get_node_path(index), size, use_column=False)
        assert layout.width <= MAX_OVERFLOW * size[0]
        assert {index, *nodes[index].children} <= layout.nodes.keys()
        collapsed_sizes = [
            int(view.subtree_label.split()[0]) for view in layout.nodes.values() if view.subtree_label
        ]
        visible_leaves = [view for view in layout.nodes.values() if not view.node.branches]
        assert sum(collapsed_sizes) + len(visible_leaves) == tree.n_leaves


def test_fitted_leaf_counts_match_the_generic_traversal():
    nodes, _tree = fit_nodes(DecisionTreeClassifier, load_digits)
    node_list = list(nodes)
    assert all(
        count_leaves(nodes, index) == count_leaves(node_list, index) for index in range(0, len(nodes), 7)
    )


def test_a_small_tree_is_shown_whole():
    nodes = build_complete_tree(3)
    for use_column in (False, True):
        assert len(compute_layout(nodes, [0, 1, 3, 7], [0], WIDE_SIZE, use_column).nodes) == len(nodes)


def test_ribbons_grow_with_the_sample_count_and_divide_by_class():
    nodes, tree = fit_nodes(DecisionTreeClassifier, load_digits)
    layout = compute_layout(nodes, [], [0], WIDE_SIZE, use_column=False)
    views = sorted(layout.nodes.values(), key=lambda view: tree.n_node_samples[view.index])
    assert all(smaller.ribbon_width <= larger.ribbon_width for smaller, larger in pairwise(views))
    assert views[0].ribbon_width < views[-1].ribbon_width / 2
    for view in views:
        fractions = tree.class_fractions[view.index]
        widths = [segment.right - segment.left for segment in view.get_segments(1)]
        assert widths == pytest.approx(fractions[fractions > 0])


def test_titles_and_class_names_are_escaped():
    nodes = [Node("<b>&", build_class_counts(["<i>"], [3]))]
    svg = render_tree_svg(compute_layout(nodes, [], [0], WIDE_SIZE, use_column=False), [], {0: "0"}, None)
    assert "<b>&" in "".join(ElementTree.fromstring(svg.strip()).itertext())
    assert "<i>" not in render_class_counts(nodes, 0)
