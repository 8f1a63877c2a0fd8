"""Widgets that edit a table's choices, and the two places where choices are kept.

A built-in dataset's choices are in the URL, so that a link shares them. Those of a user's table are stored
with that table, so that Back cannot apply them to another, and a link never reveals a column's name.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import streamlit as st

from dtree.i18n import get_language
from dtree.tables.analysis import Choices
from dtree.tables.datasets import BUILTIN_DATASETS, classic
from dtree.tables.learners import (
    CLASSIFICATION_CRITERIA,
    MAX_MULTIWAY_DEPTH,
    REGRESSION_CRITERIA,
    Algorithm,
    TreeSettings,
)
from dtree.ui import query_params
from dtree.ui.table.state import Binding, PageChoices, TableState

CHOICE_PARAMETERS = (
    "target",
    "classes",
    "swap",
    "algorithm",
    "levels",
    "impurity",
    "balanced",
    "leaf",
    "alpha",
    "branch",
)
LEAF_SIZES = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500)
BRANCH_SIZES = range(1, 11)


@cache
def _get_builtin_columns(name: str, language: str) -> list[str]:
    return list(classic(name, language).columns)


def _read_query_choices(saved: PageChoices, columns: list[str]) -> PageChoices:
    get_option = query_params.get_option
    target_position = get_option("target", range(len(columns)), None)
    has_classes = get_option("classes", (False, True), None)
    excluded_positions = st.query_params.get("swap", "").split("-")
    try:
        ccp_alpha = max(0.0, float(st.query_params.get("alpha", "0")))
    except ValueError:
        ccp_alpha = 0.0
    settings = TreeSettings(
        get_option("algorithm", list(Algorithm), Algorithm.CART),
        get_option("impurity", (*CLASSIFICATION_CRITERIA, *REGRESSION_CRITERIA), None),
        "balanced" if get_option("balanced", (False, True), False) else None,
        get_option("leaf", LEAF_SIZES, 1),
        min(ccp_alpha, 1e300),
        get_option("branch", BRANCH_SIZES, 1),
    )
    analysis = Choices(
        target=None if target_position is None else columns[target_position],
        is_regression=None if has_classes is None else not has_classes,
        excluded_columns=tuple(
            name for position, name in enumerate(columns) if str(position) in excluded_positions
        ),
        settings=settings,
    )
    return replace(
        saved, analysis=analysis, depth=get_option("levels", range(1, MAX_MULTIWAY_DEPTH + 1), None)
    )


def _format_query(choices: PageChoices, columns: list[str]) -> dict[str, object]:
    """A default is None, which drops its parameter."""
    analysis, settings = choices.analysis, choices.analysis.settings
    return {
        "target": columns.index(analysis.target) if analysis.target in columns else None,
        "classes": None if analysis.is_regression is None else not analysis.is_regression,
        "swap": "-".join(
            str(position) for position, name in enumerate(columns) if name in analysis.excluded_columns
        ),
        "algorithm": None if settings.algorithm == Algorithm.CART else settings.algorithm,
        "levels": choices.depth,
        "impurity": settings.criterion,
        "balanced": True if settings.class_weight else None,
        "leaf": None if settings.min_samples_leaf == 1 else settings.min_samples_leaf,
        "alpha": settings.ccp_alpha or None,
        "branch": None if settings.min_branch_size == 1 else settings.min_branch_size,
    }


@dataclass
class ChoiceEditor:
    """The choices of the table that is shown."""

    state: TableState
    table_id: str

    @property
    def choices(self) -> PageChoices:
        saved = self.state.get_choices(self.table_id)
        if self.table_id in BUILTIN_DATASETS:
            return _read_query_choices(saved, _get_builtin_columns(self.table_id, get_language()))
        return saved

    def save(self, choices: PageChoices) -> None:
        if self.table_id in BUILTIN_DATASETS:
            columns = _get_builtin_columns(self.table_id, get_language())
            if (query := _format_query(choices, columns)) != _format_query(self.choices, columns):
                query_params.set_values(**query)
        self.state.choices[self.table_id] = choices

    def collect_changes(self) -> None:
        """Apply the widgets' new values. Unlike a callback, this is not lost if the run is interrupted."""
        for name, binding in list(self.state.bindings.items()):
            if binding.table_id != self.table_id or binding.key not in st.session_state:
                del self.state.bindings[name]
            elif (value := st.session_state[binding.key]) != binding.value:
                self.save(binding.apply(self.choices, value))
                binding.value = value

    def bind(
        self,
        widget: Callable[..., Any],
        label: str,
        name: str,
        value: Any,
        apply: Callable[[PageChoices, Any], PageChoices],
        options: Sequence[Any] | None = None,
        **widget_options: Any,
    ) -> None:
        """Show `widget` with `value`. When the user changes it, `apply` gives the new choices."""
        signature = get_language(), options, widget_options.get("max_value")
        binding = self.state.bindings.get(name)
        # A value that was changed from outside gets a new widget, so a late report of the old is ignored.
        if binding is None or (binding.signature, binding.value) != (signature, value):
            binding = Binding(f"table_{secrets.token_hex(4)}", self.table_id, signature, value, apply)
            self.state.bindings[name] = binding
        binding.apply = apply
        if options is not None:
            widget_options["options"] = options
        if widget == st.selectbox:
            widget_options["index"] = None if value is None else list(options or ()).index(value)
        else:
            widget_options["default" if widget in (st.segmented_control, st.multiselect) else "value"] = value
        widget(label, key=binding.key, **widget_options)
