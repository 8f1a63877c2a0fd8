"""The diagram's layout, and its SVG and matplotlib renderings."""

import io
import warnings
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.datasets import load_digits, load_iris

from dtree import DecisionTreeClassifier, DecisionTreeRegressor, plot_tree
from dtree.tree.export.captions import Captions
from dtree.tree.export.diagram import Diagram
from dtree.tree.export.figure import find_font_families
from dtree.tree.export.fitted import FittedNodes
from dtree.tree.export.nodes import Node, build_class_counts, flatten_tree

X, Y = [[1, 1], [1, 0], [0, 1], [0, 0]], [1, 1, 0, 0]
labels = st.text("ab W决", max_size=40)
nested_trees = st.recursive(
    st.tuples(labels, st.just({})),
    lambda subtrees: st.tuples(labels, st.dictionaries(labels, subtrees, max_size=4)),
    max_leaves=15,
)


def get_svg_texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(nested_trees)
def test_boxes_are_disjoint_ordered_and_within_bounds(root):
    nodes = flatten_tree(root, lambda item: item[1], lambda item: Node(item[0]))
    path = [0]
    while nodes[path[-1]].branches:
        path.append(nodes[path[-1]].branches[-1][1])
    diagram = Diagram.from_nodes(nodes, path)
    placed_by_index = {placed.index: placed for placed in diagram.placed_nodes}
    assert sorted(placed_by_index) == list(range(len(nodes)))
    for a, b in combinations(diagram.placed_nodes, 2):
        assert a.x + a.box.width < b.x if a.y == b.y else a.bottom_centre[1] < b.y
    for placed in diagram.placed_nodes:
        assert 0 < placed.x < placed.x + placed.box.width < diagram.width
        assert placed.bottom_centre[1] < diagram.height
        assert all(
            placed_by_index[a].x < placed_by_index[b].x for (_, a), (_, b) in pairwise(placed.node.branches)
        )


def test_a_path_of_any_depth_fits_a_phone():
    model = DecisionTreeClassifier().fit(np.arange(1200)[:, None], np.arange(1200) % 2)
    path = model.tree_.get_node_path(model.tree_.depth.argmax())
    diagram = Diagram.from_nodes(FittedNodes(Captions.from_estimator(model)), path, max_depth=0)
    path_nodes = [placed for placed in diagram.placed_nodes if placed.index in path]
    assert len(path_nodes) == 1200
    assert (
        max(placed.x + placed.box.width for placed in path_nodes) - min(placed.x for placed in path_nodes)
        <= 401
    )


def test_a_node_shows_its_split_counts_and_impurity():
    model = DecisionTreeClassifier().fit(X, Y)
    assert get_svg_texts(model.diagram(["barks", "brown"], ["cat", "dog"])._repr_svg_()) == [
        *("no", "yes"),
        *("barks > 0.5?", "cat: 2", "dog: 2", "4 samples", "Gini 0.5"),
        *("cat", "cat: 2", "2 samples", "Gini 0"),
        *("dog", "dog: 2", "2 samples", "Gini 0"),
    ]


@pytest.mark.parametrize("max_classes", [3, 10])
def test_class_counts_sum_to_the_sample_count(max_classes):
    model = DecisionTreeClassifier(max_depth=4).fit(*load_digits(return_X_y=True))
    nodes = FittedNodes(Captions.from_estimator(model), max_classes=max_classes)
    assert len(nodes[0].counts) == max_classes
    totals = [sum(int(count.text.split(": ")[1].replace(",", "")) for count in node.counts) for node in nodes]
    assert totals == model.tree_.n_node_samples.tolist()


def test_a_purer_node_has_a_more_opaque_fill():
    opacities = [
        Node("", build_class_counts("ab", counts)).fill[1] for counts in ([5, 5], [3, 7], [1, 9], [0, 10])
    ]
    assert opacities[0] == 0
    assert all(a < b for a, b in pairwise(opacities))


def test_names_are_escaped():
    model, names = DecisionTreeClassifier().fit(X, Y), ["<b>&\x00$x^$", "c"]
    assert "<b>& $x^$ > 0.5?" in get_svg_texts(model.diagram(names).svg())
    figure = model.export_figure(names)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.axes[0].texts[0].get_text() == "<b>& $x^$ > 0.5?"


def test_a_wide_svg_file_is_scaled_down(tmp_path):
    diagram = DecisionTreeClassifier().fit(*load_digits(return_X_y=True)).diagram(max_depth=None)
    diagram.save(tmp_path / "tree.svg")
    svg = ElementTree.parse(tmp_path / "tree.svg").getroot()
    assert float(svg.get("width")) <= 1200 < float(svg.get("viewBox").split()[2])


@pytest.mark.parametrize("size", [(3, 2), (20, 10)])
def test_plotted_text_stays_in_its_box_on_any_axes(size):
    model = DecisionTreeClassifier(max_depth=3).fit(*load_iris(return_X_y=True, as_frame=True))
    axes = Figure(size, dpi=200).add_subplot()
    text_artists = plot_tree(model, ax=axes, filled=True, max_depth=2)
    axes.figure.savefig(io.BytesIO())
    box = axes.collections[0].get_paths()[0].get_extents(axes.transData)
    title = text_artists[0].get_window_extent()
    assert text_artists[0].get_text() == "petal length (cm) > 2.45?"
    assert box.x0 < title.x0 < box.x0 + box.width / 2 < title.x1 < box.x1


@pytest.mark.skipif(len(find_font_families()) == 1, reason="no Chinese font is installed")
def test_chinese_names_have_glyphs():
    with warnings.catch_warnings(action="error"):
        figure = DecisionTreeClassifier().fit(X, Y).export_figure(["会叫", "棕色"], ["猫", "狗"])
        assert figure._repr_png_()


def test_too_many_leaves_for_a_figure_raise_value_error():
    with pytest.raises(ValueError, match="lower max_depth"):
        DecisionTreeRegressor().fit(np.arange(600)[:, None], np.arange(600)).export_figure(max_depth=None)
