"""ID3, C4.5 and CART on the weather table, and the effect of an ID column on the first two.

Trees order classes and break ties alphabetically, so they are fitted on English labels in every language.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import streamlit as st

from dtree.i18n import _, use_language
from dtree.tables import multiway
from dtree.tables.datasets import load_weather
from dtree.templates import render_macro
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier
from dtree.tree.export.captions import Captions
from dtree.tree.export.fitted import FittedNodes
from dtree.tree.export.nodes import Node, build_class_counts, flatten_tree
from dtree.ui.components.frame_player import render_frames
from dtree.ui.components.mounting import render_markup
from dtree.ui.learn.figures import ELEMENT_SCRIPTS, STEP_MACROS, draw_diagram, render_code_panel
from dtree.ui.learn.split_gain import format_gain, format_ratio, format_weighted_mean

DECIMALS = 4


@dataclass(frozen=True, eq=False)
class WeatherData:
    table: pd.DataFrame  # in the page's language, with the target last
    y: np.ndarray  # in English

    @property
    def X(self) -> pd.DataFrame:
        return self.table.iloc[:, :-1]

    @property
    def class_names(self) -> dict[str, str]:
        """The translation of each English label, in the trees' class order."""
        return dict(sorted(zip(self.y, self.table.iloc[:, -1], strict=True)))


def load_weather_data() -> WeatherData:
    with use_language("en"):
        y = load_weather().iloc[:, -1].to_numpy()
    return WeatherData(load_weather(), y)


def render_algorithms() -> None:
    data = load_weather_data()
    splits = multiway.compute_splits(data.X, data.y)
    binary_splits = [find_binary_split(data.X[column], data.y) for column in data.X]

    table_column, score_column = st.columns(2, gap="large")
    with table_column, st.container(key="weather-table"):
        st.table(data.table, hide_index=True, border="horizontal")
    with score_column:
        _render_scores(splits, binary_splits)
        st.write(
            _(
                "ID3 and C4.5 take the highest score, and grow a branch for each value. "
                "CART asks only yes or no, and takes the lowest Gini index."
            )
        )
        st.caption(_("The weather table is from J. R. Quinlan, “Induction of Decision Trees” (1986)."))
    _render_trees(build_multiway_trees(data) | {"CART": build_cart_tree(data)})

    with st.expander(_("The arithmetic")):
        formulas = {
            split.column: list_formulas(split, binary_split)
            for split, binary_split in zip(splits, binary_splits, strict=True)
        }
        render_markup(
            render_macro(STEP_MACROS, "draw_weather_arithmetic", splits=splits, formulas=formulas),
            "arithmetic",
        )
    render_code_panel(
        multiway, multiway.Split, multiway.id3, multiway.c45, multiway.is_allowed_by_c45, multiway.grow
    )


def render_id_trap() -> None:
    data = load_weather_data()
    data.table.insert(0, _("day"), [str(day) for day in range(1, len(data.y) + 1)])
    splits = multiway.compute_splits(data.X, data.y)
    id_split = splits[0]

    score_column, text_column = st.columns(2, gap="large")
    with score_column:
        _render_scores(splits)
    with text_column:
        st.write(
            _(
                "A branch with one row is always pure, "
                "so an ID column gains all the entropy there is: {gain:.4f}.",
                gain=id_split.gain,
            )
        )
        st.write(
            _(
                "C4.5 divides that by the split information, {bits:.4f}. On so small a table the ratio still "
                "comes first, and a second rule saves C4.5: "
                "at least two branches must have two rows or more.",
                bits=id_split.split_information,
            )
        )
    _render_trees(build_multiway_trees(data))
    with st.expander(_("The table")), st.container(key="weather-table"):
        st.table(data.table, hide_index=True, border="horizontal")


def build_multiway_trees(data: WeatherData) -> dict[str, list[Node]]:
    class_names = data.class_names

    def describe_node(node: multiway.Node) -> Node:
        title = _("{column}?", column=node.split.column) if node.split else class_names[node.label]
        class_counts = [np.sum(node.y == label) for label in class_names]
        return Node(title, build_class_counts(list(class_names.values()), class_counts))

    return {
        name: flatten_tree(
            multiway.grow(data.X, data.y, select_split), lambda node: node.children, describe_node
        )
        for name, select_split in (("ID3", multiway.id3), ("C4.5", multiway.c45))
    }


def build_cart_tree(data: WeatherData) -> list[Node]:
    indicators = {
        _("{column} = {value}?", column=column, value=value): data.X[column] == value
        for column in data.X
        for value in data.X[column].unique()
    }
    questions = list(indicators)
    tree = DecisionTreeClassifier().fit(pd.DataFrame(indicators).astype(int), data.y).tree_
    nodes = FittedNodes(Captions(tree, questions, list(data.class_names.values())))
    return [
        replace(node, title=questions[tree.feature[index]] if node.branches else node.title, notes=())
        for index, node in enumerate(nodes)
    ]


def find_binary_split(column: pd.Series, y: np.ndarray) -> multiway.Split:
    """No column has over three values, so every binary partition sets one value apart. It names the split."""
    splits = (multiway.split_by_column((column == value).rename(value), y) for value in column.unique())
    return min(splits, key=lambda split: round(split.gini, multiway.SCORE_DECIMALS))


def list_formulas(split: multiway.Split, binary_split: multiway.Split) -> dict[str, str]:
    sizes = [len(branch.y) for branch in split.branches]
    entropies = [(len(branch.y), branch.entropy) for branch in split.branches]
    information_terms = " + ".join(f"{size}/{sum(sizes)} × log₂({sum(sizes)}/{size})" for size in sizes)
    return {
        _("information gain"): format_gain(split.entropy_before, entropies, split.gain, DECIMALS),
        _("split information"): f"{information_terms} = {split.split_information:.{DECIMALS}f}",
        _("gain ratio"): format_ratio(split.gain, split.split_information, DECIMALS),
        _("Gini index"): _format_gini_index(split),
        _("Gini index, {value} or not", value=binary_split.column): _format_gini_index(binary_split),
    }


def _format_gini_index(split: multiway.Split) -> str:
    return format_weighted_mean(
        [(len(branch.y), branch.gini) for branch in split.branches], split.gini, DECIMALS
    )


def _render_scores(splits: list[multiway.Split], binary_splits: list[multiway.Split] | None = None) -> None:
    def format_score(score: float, is_selected: bool) -> str:
        text = f"{score:.{DECIMALS}f}"
        return f":primary-background[**{text}**]" if is_selected else text

    id3_split, c45_split = multiway.id3(splits), multiway.c45(splits)
    columns = {
        _("Feature"): [split.column for split in splits],
        _("ID3: information gain"): [format_score(split.gain, split is id3_split) for split in splits],
        _("C4.5: gain ratio"): [format_score(split.gain_ratio, split is c45_split) for split in splits],
    }
    if binary_splits:
        cart_split = min(binary_splits, key=lambda split: split.gini)
        columns[_("CART: Gini index")] = [
            format_score(split.gini, split is cart_split) for split in binary_splits
        ]
    with st.container(key="scores"):
        st.table(pd.DataFrame(columns), hide_index=True, border="horizontal")


def _render_trees(trees: Mapping[str, list[Node]]) -> None:
    diagrams = {name: draw_diagram(nodes) for name, nodes in trees.items()}
    markup = render_macro(STEP_MACROS, "draw_named_trees", diagrams=diagrams)
    render_frames(markup, "trees", extra_scripts=ELEMENT_SCRIPTS)  # which scroll a wide tree to its root
