"""The controls for the target and the tree."""

from dataclasses import replace

import streamlit as st

from dtree.i18n import N_, _
from dtree.tables.analysis import Analysis
from dtree.tables.learners import CLASSIFICATION_CRITERIA, MAX_MULTIWAY_CELLS, REGRESSION_CRITERIA, Algorithm
from dtree.ui.table.bindings import BRANCH_SIZES, LEAF_SIZES, ChoiceEditor
from dtree.ui.table.state import PageChoices

# For a regression these are multiplied by the target's impurity, since alpha has the same unit.
RELATIVE_ALPHAS = (0, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
CRITERION_NAMES = {
    "gini": N_("Gini"),
    "entropy": N_("Entropy"),
    "gain_ratio": N_("Gain ratio"),
    "squared_error": N_("Squared error"),
    "absolute_error": N_("Absolute error"),
}


def render_controls(editor: ChoiceEditor, analysis: Analysis) -> int | None:
    """Return the depth, or None if no tree could be fitted."""
    depth = None
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="table_controls"):
        _render_target(editor, analysis)
        if analysis.result:
            if analysis.supports_multiway:
                _render_algorithm(editor, analysis.result.settings.algorithm)
            depth = _render_depth(
                editor, analysis.result.default_depth, len(analysis.result.validation_scores)
            )
            if analysis.result.rare_class is not None:
                _render_class_weight(editor, analysis)
            if analysis.result.settings.algorithm == Algorithm.C45:
                _render_branch_size(editor)
        with st.popover(_("More settings")), st.container(key="table_settings"):
            _render_excluded_columns(editor, analysis)
            if analysis.result and analysis.result.settings.algorithm == Algorithm.CART:
                _render_cart_settings(editor, analysis)
    return depth


def _reset_tree(choices: PageChoices) -> PageChoices:
    """The depth and alpha that suited one target do not suit another."""
    return replace(choices.update_settings(ccp_alpha=0.0), depth=None)


def _render_target(editor: ChoiceEditor, analysis: Analysis) -> None:
    assert analysis.table and analysis.task  # noqa: PT018
    editor.bind(
        st.selectbox,
        _("Predict"),
        "target",
        analysis.task.target,
        lambda choices, target: _reset_tree(choices.update_analysis(target=target, is_regression=None)),
        list(analysis.table.columns),
    )
    if analysis.target_can_be_classes:
        editor.bind(
            st.toggle,
            _("Its numbers stand for classes"),
            "classes",
            not analysis.task.is_regression,
            lambda choices, has_classes: _reset_tree(choices.update_analysis(is_regression=not has_classes)),
        )


def _render_algorithm(editor: ChoiceEditor, algorithm: Algorithm) -> None:
    editor.bind(
        st.segmented_control,
        _("Algorithm"),
        "algorithm",
        algorithm,
        lambda choices, value: replace(choices.update_settings(algorithm=Algorithm(value)), depth=None),
        list(Algorithm),
        required=True,
    )


def _render_depth(editor: ChoiceEditor, default_depth: int, max_depth: int) -> int:
    depth = min(editor.choices.depth or default_depth, max_depth)
    if max_depth > 1:
        editor.bind(
            st.slider,
            _("Depth"),
            "depth",
            depth,
            lambda choices, value: replace(choices, depth=value),
            min_value=1,
            max_value=max_depth,
        )
    return depth


def _render_class_weight(editor: ChoiceEditor, analysis: Analysis) -> None:
    if analysis.result and analysis.result.settings.algorithm == Algorithm.CART:
        editor.bind(
            st.toggle,
            _("Balanced class weights"),
            "class_weight",
            analysis.result.settings.is_balanced,
            lambda choices, is_on: choices.update_settings(class_weight="balanced" if is_on else None),
        )


def _render_branch_size(editor: ChoiceEditor) -> None:
    editor.bind(
        st.select_slider,
        _("Minimum branch size"),
        "min_branch_size",
        editor.choices.analysis.settings.min_branch_size,
        lambda choices, size: replace(choices.update_settings(min_branch_size=size), depth=None),
        BRANCH_SIZES,
        help=_(
            "A split needs two branches with this many rows. Textbooks use 1, and Quinlan's program uses 2."
        ),
    )


def _render_excluded_columns(editor: ChoiceEditor, analysis: Analysis) -> None:
    assert analysis.table and analysis.task  # noqa: PT018
    names = [name for name in analysis.table.columns if name != analysis.task.target]
    features = set(analysis.task.features)
    default_names = {name for name in names if analysis.table.columns[name].exclusion_reason}

    def apply(choices: PageChoices, selected_names: list[str]) -> PageChoices:
        return choices.update_analysis(
            included_columns=tuple(sorted(default_names.difference(selected_names))),
            excluded_columns=tuple(name for name in selected_names if name not in default_names),
        )

    excluded_names = [name for name in names if name not in features]
    editor.bind(
        st.multiselect,
        _("Columns left out"),
        "excluded",
        excluded_names,
        apply,
        names,
        placeholder=_("None"),
        select_all=False,
    )


def _render_cart_settings(editor: ChoiceEditor, analysis: Analysis) -> None:
    assert analysis.result and analysis.task  # noqa: PT018
    settings = analysis.result.settings
    criteria = REGRESSION_CRITERIA if analysis.task.is_regression else CLASSIFICATION_CRITERIA
    impurity = analysis.target_variance or 1
    if settings.criterion == "absolute_error":
        impurity **= 0.5
    alphas = sorted({settings.ccp_alpha, *(float(f"{alpha * impurity:.2g}") for alpha in RELATIVE_ALPHAS)})
    editor.bind(
        st.selectbox,
        _("Criterion"),
        "criterion",
        settings.criterion or criteria[0],
        lambda choices, criterion: choices.update_settings(criterion=criterion),
        criteria,
        format_func=lambda criterion: _(CRITERION_NAMES[criterion]),
    )
    editor.bind(
        st.select_slider,
        _("Minimum leaf size"),
        "min_samples_leaf",
        settings.min_samples_leaf,
        lambda choices, size: choices.update_settings(min_samples_leaf=size),
        LEAF_SIZES,
    )
    editor.bind(
        st.select_slider,
        _("Pruning (ccp_alpha)"),
        "ccp_alpha",
        settings.ccp_alpha,
        lambda choices, alpha: choices.update_settings(ccp_alpha=alpha),
        alphas,
        format_func="{:g}".format,
    )
    if not analysis.task.is_regression and analysis.result.rare_class is None:
        _render_class_weight(editor, analysis)
    if not (analysis.supports_multiway or analysis.task.is_regression):
        st.caption(
            _(
                "ID3 and C4.5 are offered for up to {limit:,} cells, without dates or times.",
                limit=MAX_MULTIWAY_CELLS,
            )
        )
