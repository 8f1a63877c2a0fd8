"""The tree, its scores, its charts and its downloads."""

from collections.abc import Iterator

import numpy as np
import streamlit as st

from dtree.i18n import _, ngettext
from dtree.tables import multiway
from dtree.tables.analysis import Analysis
from dtree.tables.cart_export import format_estimate
from dtree.tables.evaluation import RANDOM_SEED, CrossValidationResult
from dtree.tables.learners import MultiwayLearner
from dtree.tables.model import TableModel
from dtree.tables.multiway_export import format_condition
from dtree.tables.options import truncate_text
from dtree.templates import render_macro
from dtree.tree.export.diagram import Diagram
from dtree.tree.export.nodes import count_leaves
from dtree.ui.components.charts import Axis, BarChart, build_depth_chart, render_chart
from dtree.ui.components.confusion_matrix import ConfusionMatrix, render_confusion_matrix
from dtree.ui.components.download import render_download_button
from dtree.ui.components.mounting import render_error, render_markup
from dtree.ui.components.tree_view import show_tree_view
from dtree.ui.table.source import TEMPLATE

MAX_BARS = 8
MAX_CHARTED_CLASSES = 30
MAX_GAIN_TABLES = 60
MAX_DIAGRAM_LEAVES = 64  # a larger diagram would be illegible
MAX_SHOWN_SCRIPT_LENGTH = 10_000
MIN_USEFUL_AUC = 0.6
LOW_RECALL = 0.5


def render_messages(analysis: Analysis) -> None:
    if analysis.table is None:
        render_error(_("This table could not be read: {cause}.", cause=analysis.error))
        return
    if analysis.error:
        render_error(_("No tree can be grown: {cause}.", cause=analysis.error))
    render_notes(analysis.list_notes())


def render_notes(notes: list[str], key: str = "table_notes") -> None:
    if notes:
        render_markup(render_macro(TEMPLATE, "render_notes", notes), key)


def _compute_recalls(result: CrossValidationResult, depth: int) -> np.ndarray:
    assert result.confusion_matrices is not None
    matrix = result.confusion_matrices[depth - 1]
    return matrix.diagonal() / matrix.sum(axis=1)


def render_scores(analysis: Analysis, model: TableModel, depth: int) -> None:
    result = analysis.result
    assert result
    score = result.validation_scores[depth - 1]
    method = _("{k}-fold cross-validation on {n:,} rows", k=result.fold_count, n=analysis.sample_count)
    if result.class_sizes is None:
        mean = format_estimate(float(str(result.baseline_prediction)))
        cards = [
            (f"R² {score:.2f}", _("on rows it did not learn from (1 is perfect)"), method),
            (f"R² {result.baseline_score:.2f}", _("by always guessing the mean, {guess}", guess=mean), ""),
        ]
    elif result.settings.is_balanced:
        cards = [
            (f"{score:.1%}", _("balanced accuracy: the mean recall of the classes"), method),
            (f"{result.baseline_score:.1%}", _("by always guessing one class"), ""),
        ]
    else:
        majority_class = truncate_text(str(result.baseline_prediction))
        cards = [
            (f"{score:.1%}", _("right on rows it did not learn from"), method),
            (
                f"{result.baseline_score:.1%}",
                _("right by always guessing the commonest, “{guess}”", guess=majority_class),
                "",
            ),
        ]
    if result.rare_class_aucs is not None:
        text = _("AUC for “{label}”", label=truncate_text(str(result.rare_class)))
        cards.append(
            (f"{result.rare_class_aucs[depth - 1]:.2f}", text, _("0.5 is guessing, and 1 is perfect"))
        )
    leaf_count = count_leaves(model.build_nodes(), 0)
    cards.append((f"{leaf_count:,}", ngettext("leaf", "leaves", leaf_count), ""))
    with st.container(key="accuracy"):
        render_markup(
            render_macro(TEMPLATE, "render_scores", cards, _explain_score(result, depth)), "table_scores"
        )


def _explain_score(result: CrossValidationResult, depth: int) -> str:
    if result.rare_class_aucs is not None and result.class_sizes is not None:
        recall = _compute_recalls(result, depth)[result.class_sizes.argmin()]
        if result.rare_class_aucs[depth - 1] >= MIN_USEFUL_AUC:
            if recall >= LOW_RECALL or result.settings.is_balanced:
                return ""
            return _(
                "“{label}” is rare, and the tree finds {recall:.0%} of those rows. "
                "Its leaves still show where “{label}” is likelier. "
                "With CART, balanced class weights find more.",
                label=truncate_text(str(result.rare_class)),
                recall=recall,
            )
    if result.validation_scores[depth - 1] <= result.baseline_score:
        return _(
            "This tree does no better than guessing. It may need more rows, other columns or another depth."
        )
    return ""


def render_tree_tab(analysis: Analysis, model: TableModel, depth: int) -> None:
    result = analysis.result
    assert result
    show_tree_view(model.build_nodes())
    if isinstance(model.learner, MultiwayLearner):
        _render_gain_tables(model.learner.root)
    note = _(
        "{k}-fold cross-validation on {n:,} rows, shuffled with seed {seed}.",
        k=result.fold_count,
        n=analysis.sample_count,
        seed=RANDOM_SEED,
    )
    if result.class_sizes is not None and len(result.class_sizes) <= MAX_CHARTED_CLASSES:
        _render_class_charts(result, depth, note)
    depth_column, importance_column = st.columns(2, gap="medium")
    y_axes = {
        "r2": Axis("R²", ".2f"),
        "accuracy": Axis(_("Accuracy"), ".0%"),
        "balanced_accuracy": Axis(_("Balanced accuracy"), ".0%"),
    }
    with depth_column:
        title = _("How deep should it be?")
        chart = build_depth_chart(
            title, y_axes[result.metric], result.training_scores, result.validation_scores, depth
        )
        render_chart(chart, "depth-curve", note)
    importances = model.learner.compute_importances().nlargest(MAX_BARS)
    if importances.any():
        labels = list(map(truncate_text, importances.index))
        bars = BarChart(
            _("The columns that matter"), _("Feature"), _("Importance"), labels, importances.to_numpy()
        )
        with importance_column:
            render_chart(
                bars,
                "importances",
                _("Each column's share of the impurity that this tree's questions remove."),
            )


def _render_class_charts(result: CrossValidationResult, depth: int, note: str) -> None:
    assert result.class_sizes is not None and result.confusion_matrices is not None  # noqa: PT018
    labels = [truncate_text(str(label)) for label in result.class_sizes.index]
    matrix_column, recall_column = st.columns(2, gap="medium")
    with matrix_column:
        matrix = ConfusionMatrix(_("Confusion matrix"), result.confusion_matrices[depth - 1], labels)
        render_confusion_matrix(matrix, "confusion-matrix", note)
    with recall_column:
        title = _("Recall: how much of each class is found")
        render_chart(
            BarChart(title, _("Class"), _("Recall"), labels, _compute_recalls(result, depth)), "recall", note
        )


def _render_gain_tables(root: multiway.Node) -> None:
    def list_internal_nodes(
        node: multiway.Node, conditions: list[str]
    ) -> Iterator[tuple[str, multiway.Node]]:
        if node.split:
            yield _(", ").join(conditions) or _("All rows"), node
            for value, child in node.children.items():
                yield from list_internal_nodes(child, [*conditions, format_condition(node.split, value)])

    if nodes := list(list_internal_nodes(root, [])):
        markup = render_macro(TEMPLATE, "render_gain_tables", nodes[:MAX_GAIN_TABLES], len(nodes))
        render_markup(markup, "table_gains")


def render_downloads(model: TableModel, script: str) -> None:
    diagram = Diagram.from_nodes(model.build_nodes(), max_leaves=MAX_DIAGRAM_LEAVES)
    with st.container(horizontal=True):
        render_download_button(_("Rules (text)"), "rules.txt", model.format_rules)
        render_download_button(_("Picture (SVG)"), "tree.svg", diagram.svg)
        render_download_button(_("Model (JSON)"), "tree.json", model.to_json)
        render_download_button(_("Python lines"), "make_tree.py", lambda: script)
    if any(node.is_collapsed for node in diagram.placed_nodes):
        st.caption(_("The picture has the top of this large tree. The rules and the model have all of it."))
    st.caption(_("To use the model on the command line: `dtree predict tree.json new.csv`"))
    if len(script) <= MAX_SHOWN_SCRIPT_LENGTH:
        st.caption(_("These lines make the same tree. If they read a file, run them in its folder."))
        st.code(script, None)  # Streamlit's colours for Python have too little contrast on a light page
