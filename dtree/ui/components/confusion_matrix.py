"""A confusion matrix for any classes, as an Altair heatmap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import streamlit as st
lazy import altair as alt
lazy import pandas as pd

from dtree.i18n import _
from dtree.ui.components.charts import (
    CATEGORY_LABEL_EXPRESSION,
    GRAY,
    GREEN,
    ORANGE,
    TEXT_COLOR,
    Spec,
    build_category_keys,
    render_chart,
    to_spec,
)

type Cell = tuple[int, int]  # row and column

EMPTY_OPACITY = 0.08
MIN_ERROR_OPACITY = 0.25  # a single error must still be visible
MAX_OPACITY = 0.6  # the count must stay legible
MAX_UPRIGHT_LABEL_LENGTH = 2
SELECTION_NAME = "cell"


@dataclass(frozen=True, eq=False)
class ConfusionMatrix:
    """`counts` has a row for each true class and a column for each prediction, in the order of `labels`.

    There may be more columns than rows, such as one for rejected inputs.
    """

    title: str
    counts: np.ndarray
    labels: Sequence[str]
    selected_cell: Cell | None = None

    @property
    def height(self) -> int:
        return min(36 * len(self.counts), 560) + (50 if self._has_short_labels else 110)

    @property
    def _has_short_labels(self) -> bool:
        return max(map(len, self.labels)) <= MAX_UPRIGHT_LABEL_LENGTH

    def build_spec(self) -> Spec:
        return _build_spec(_("True label"), _("Prediction"), self._has_short_labels)

    def build_data(self) -> pd.DataFrame:
        rows, columns = np.indices(self.counts.shape).reshape(2, -1)
        counts = self.counts.ravel()
        is_error = rows != columns
        error_weights = counts / counts[is_error].max(initial=1)
        recalls = counts / np.maximum(self.counts.sum(axis=1), 1)[rows]
        error_opacities = MIN_ERROR_OPACITY + (MAX_OPACITY - MIN_ERROR_OPACITY) * error_weights
        opacities = np.where(is_error, error_opacities, np.maximum(MAX_OPACITY * recalls, EMPTY_OPACITY))
        keys = np.array(build_category_keys(self.labels), object)
        return pd.DataFrame(
            {
                "row": rows,
                "column": columns,
                "true_label": keys[rows],
                "prediction": keys[columns],
                "count": counts,
                "color": np.select([counts == 0, is_error], [GRAY, ORANGE], GREEN),
                "opacity": np.where(counts == 0, EMPTY_OPACITY, opacities),
                "is_selected": [cell == self.selected_cell for cell in zip(rows, columns, strict=True)],
                "description": list(map(self.describe_cell, rows, columns, strict=True)),
            }
        )

    def describe_cell(self, row: int, column: int) -> str:
        count = int(self.counts[row, column])
        if row == column:
            return _("{label} predicted correctly: {n:,}", label=self.labels[row], n=count)
        return _(
            "{label} predicted as {prediction}: {n:,}",
            label=self.labels[row],
            prediction=self.labels[column],
            n=count,
        )

    def build_table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.counts, columns=list(self.labels))
        table.insert(0, _("True label"), self.labels[: len(table)], allow_duplicates=True)
        with np.errstate(invalid="ignore"):
            recalls = self.counts.diagonal() / self.counts.sum(axis=1)
        table.insert(table.shape[1], _("Recall"), recalls, allow_duplicates=True)
        return table


def render_confusion_matrix(
    matrix: ConfusionMatrix,
    key: str,
    note: str,
    height: int | None = None,
    on_select: Callable[[Cell | None], None] | None = None,
) -> None:
    """`on_select` is called before the rerun with the clicked cell, or None if it was the selected one."""
    if on_select is None:
        render_chart(matrix, key, note, height)
        return

    # A new key resets Vega's own selection, which would ignore a click on the cell that it holds.
    plot_key = f"{key}-plot-{matrix.selected_cell}"

    def handle_selection() -> None:
        if points := st.session_state[plot_key].selection.get(SELECTION_NAME):
            cell = int(points[0]["row"]), int(points[0]["column"])
            on_select(None if cell == matrix.selected_cell else cell)

    render_chart(matrix, key, note, height, plot_key=plot_key, on_select=handle_selection)


@cache
def _build_spec(row_title: str, column_title: str, has_short_labels: bool) -> Spec:
    axis_options = {
        "labelExpr": CATEGORY_LABEL_EXPRESSION,
        "labelColor": TEXT_COLOR,
        "labelFontSize": 15 if has_short_labels else 12,
        "labelLimit": 110,
        "titlePadding": 4,
        "ticks": False,
        "domain": False,
        "aria": False,
    }
    column_axis = axis_options | {"orient": "top", "labelAngle": 0 if has_short_labels else -40}
    base = alt.Chart().encode(
        x=alt.X("prediction:O", title=column_title, axis=column_axis, scale={"paddingInner": 0.07}),
        y=alt.Y("true_label:O", title=row_title, axis=axis_options, scale={"paddingInner": 0.07}),
    )
    # Long counts shrink to fit a narrow cell.
    font_size = alt.expr("min(17, 0.8 * bandwidth('y'), 1.6 * bandwidth('x') / length('' + datum.count))")
    counts = (
        base.transform_filter("datum.count > 0")
        .mark_text(color=TEXT_COLOR, fontSize=font_size, aria=False)
        .encode(text="count:Q")
    )
    cells = base.mark_rect(
        cornerRadius=3, stroke=TEXT_COLOR, strokeWidth=alt.expr("datum.is_selected ? 2 : 0")
    ).encode(
        fill=alt.Fill("color:N", scale=None),
        fillOpacity=alt.FillOpacity("opacity:Q", scale=None),
        description="description:N",
        tooltip="description:N",
    )
    selection = alt.selection_point(SELECTION_NAME, fields=["row", "column"], toggle=False, clear=False)
    return to_spec(alt.layer(cells.add_params(selection), counts))
