"""The smallest example: one split of four samples, with its arithmetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from dtree.i18n import _
from dtree.templates import render_macro
from dtree.tree import plain
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier
from dtree.tree.export.captions import Captions
from dtree.tree.export.fitted import FittedNodes
from dtree.ui.components.charts import VIOLET, Axis, LineChart, Series, render_chart
from dtree.ui.components.mounting import render_markup
from dtree.ui.learn.figures import STEP_MACROS, draw_diagram, render_code_panel
from dtree.ui.learn.split_gain import evaluate_thresholds

X = np.array([[1, 1], [1, 0], [0, 1], [0, 0]])
Y = np.array([1, 1, 0, 0])
CURVE_SAMPLE_COUNT = 100


def render_four_rows() -> None:
    questions = [_("Does it bark?"), _("Is it brown?")]
    class_names = [_("cat"), _("dog")]
    impurities = {_("Entropy"): plain.entropy, _("Gini"): plain.gini}
    evaluations = {
        name: [evaluate_thresholds(column, Y, [0.5], impurity)[0] for column in X.T]
        for name, impurity in impurities.items()
    }

    table_column, tree_column = st.columns(2, gap="large")
    with table_column:
        table = pd.DataFrame(np.where(X, _("yes"), _("no")), columns=questions)
        table[_("Pet")] = np.take(class_names, Y)
        st.table(table, hide_index=True, border="horizontal")
        st.write(_("Impurity says how mixed a group is. Entropy and Gini are two ways to measure it."))
        st.write(_("The entropy that a question takes away is its information gain."))
        for question, evaluation in zip(questions, evaluations[_("Entropy")], strict=True):
            st.write(
                _(
                    "“{question}” has an information gain of {gain:g}.",
                    question=question,
                    gain=evaluation.gain,
                )
            )
    with tree_column:
        _render_tree(questions, class_names)
        _render_impurity_curves()

    with st.expander(_("The arithmetic")):
        arithmetic = render_macro(
            STEP_MACROS,
            "draw_four_rows_arithmetic",
            questions=questions,
            class_names=class_names,
            evaluations=evaluations,
        )
        render_markup(arithmetic, "arithmetic")
    render_code_panel(
        plain,
        plain.entropy,
        plain.gini,
        plain.gain,
        plain.iter_splits,
        plain.best_split,
        plain.grow,
        plain.find_leaf,
    )


def _render_tree(questions: list[str], class_names: list[str]) -> None:
    tree = DecisionTreeClassifier(criterion="entropy").fit(X, Y).tree_
    root, *leaves = FittedNodes(Captions(tree, questions, class_names, "entropy"))
    render_markup(draw_diagram([replace(root, title=questions[tree.feature[0]]), *leaves]), "pet-tree")


def _render_impurity_curves() -> None:
    groups = [np.arange(CURVE_SAMPLE_COUNT) < dog_count for dog_count in range(CURVE_SAMPLE_COUNT + 1)]
    dog_fractions = [group.mean() for group in groups]
    chart = LineChart(
        _("Impurity is highest for an even mix"),
        Axis(_("share of dogs in a group"), ".0%"),
        Axis(_("impurity"), ticks=(0, 0.5, 1)),
        [
            Series(_("Entropy"), dog_fractions, [plain.entropy(group) for group in groups]),
            Series(_("Gini"), dog_fractions, [plain.gini(group) for group in groups], VIOLET),
        ],
    )
    render_chart(chart, "impurity", note=_("A group of two classes."), height=210)
