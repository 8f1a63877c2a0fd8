"""Altair charts and Streamlit tables, each under a title row with PNG and CSV downloads.

Building an Altair chart takes tens of milliseconds. Each Vega-Lite specification is therefore cached, and
the data is sent separately. That also lets the browser update a chart without redrawing it.
"""

import copy
import textwrap
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
import pandas as pd  # not lazy: Altair fails if it finds pandas half imported by another thread
import streamlit as st
lazy import altair as alt
lazy import vl_convert

from dtree.i18n import _
from dtree.ui.components.download import format_csv, render_download_button

type Spec = dict[str, Any]
type Numbers = Sequence[float] | np.ndarray

# Each has enough contrast on the light and the dark theme.
GREEN = "#159a7c"
VIOLET = "#9467d6"
GRAY = "#8a9094"
ORANGE = "#e09a10"
TEXT_COLOR = "currentColor"

DEFAULT_HEIGHT = 260
BAR_HEIGHT = 28
SPEC_CACHE_SIZE = 128
PNG_WIDTH = 640
PNG_HEIGHT = 360
PNG_SCALE = 2
PNG_NOTE_COLUMNS = 110
PNG_MAX_TABLE_ROWS = 120
PNG_MAX_CELL_CHARACTERS = 40
PNG_ROW_HEIGHT = 20
PNG_CHARACTER_WIDTH = 7.5

# Category keys are an index followed by the label, so that any labels are distinct and keep their order.
CATEGORY_LABEL_EXPRESSION = "slice(datum.value, 7)"
_CONFIG = {
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "titleFontSize": 12},
    "legend": {
        "orient": "top",
        "offset": 18,
        "labelFontSize": 12,
        "symbolType": "stroke",
        "symbolSize": 400,
        "symbolStrokeWidth": 2,
        "columns": {"expr": "width < 460 ? 2 : 4"},
    },
}


class Chart(Protocol):
    @property
    def title(self) -> str: ...

    def build_spec(self) -> Spec:
        """The Vega-Lite specification, without data. It may be shared, and must not be modified."""

    def build_data(self) -> pd.DataFrame:
        """The rows that the specification plots."""

    def build_table(self) -> pd.DataFrame:
        """The values for the CSV file."""


@dataclass(frozen=True)
class Axis:
    title: str
    format: str = "~g"  # a d3-format specifier, such as ".0%"
    domain: tuple[float, float] | None = None  # lines are clipped to it
    log_constant: float | None = None  # makes the scale logarithmic above this value, and linear below
    ticks: tuple[float, ...] | None = None


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    x: Numbers
    y: Numbers
    color: str = GREEN
    is_dashed: bool = False


@dataclass(frozen=True)
class Marker:
    """A labeled point: a diamond, or a ring if `is_current`."""

    x: float
    y: float
    label: str
    is_current: bool = False
    is_label_below: bool = False


@dataclass(frozen=True, eq=False)
class LineChart:
    title: str
    x_axis: Axis
    y_axis: Axis
    series: Sequence[Series]
    markers: Sequence[Marker] = ()

    def build_spec(self) -> Spec:
        styles = tuple((series.name, series.color, series.is_dashed) for series in self.series)
        # The y domain travels with the data, so that a slider can change it without a new specification.
        is_y_domain_exact = self.y_axis.domain is not None
        return _build_line_spec(self.x_axis, replace(self.y_axis, domain=None), is_y_domain_exact, styles)

    def build_data(self) -> pd.DataFrame:
        rows = [
            ("line", series.name, float(x), float(y))
            for series in self.series
            for x, y in zip(series.x, series.y, strict=True)
        ]
        for marker in self.markers:
            position = float(marker.x), float(marker.y)
            rows.append(("current" if marker.is_current else "peak", "", *position))
            rows.append(("label_below" if marker.is_label_below else "label_above", marker.label, *position))
        y_values = np.concatenate([series.y for series in self.series])
        y_domain = self.y_axis.domain or (np.nanmin(y_values), np.nanmax(y_values))
        rows += [("y_domain", "", float(self.series[0].x[0]), float(y)) for y in y_domain]
        return pd.DataFrame(rows, columns=["layer", "name", "x", "y"])

    def build_table(self) -> pd.DataFrame:
        columns = {series.name: pd.Series(series.y, index=series.x) for series in self.series}
        return pd.DataFrame(columns).rename_axis(self.x_axis.title).reset_index()


@dataclass(frozen=True, eq=False)
class BarChart:
    """Horizontal bars for fractions from 0 to 1, each followed by its percentage."""

    title: str
    category_title: str
    value_title: str
    labels: Sequence[str]
    values: Numbers
    highlighted_index: int | None = None  # the other bars are gray
    is_scaled_to_max: bool = True  # if not, the full width stands for 100%

    @property
    def height(self) -> int:
        return BAR_HEIGHT * len(self.labels) + 10

    def build_spec(self) -> Spec:
        return _build_bar_spec(self.is_scaled_to_max)

    def build_data(self) -> pd.DataFrame:
        colors = [
            GREEN if self.highlighted_index in (None, index) else GRAY for index in range(len(self.labels))
        ]
        return pd.DataFrame(
            {
                "category": build_category_keys(self.labels),
                "label": self.labels,
                "value": np.asarray(self.values, float),
                "color": colors,
            }
        )

    def build_table(self) -> pd.DataFrame:
        rows = zip(self.labels, self.values, strict=True)
        return pd.DataFrame(rows, columns=[self.category_title, self.value_title])


def build_category_keys(labels: Sequence[str]) -> list[str]:
    return [f"{index:06d} {label}" for index, label in enumerate(labels)]


def build_depth_chart(
    title: str, y_axis: Axis, training: Numbers, validation: Numbers, current_depth: int
) -> LineChart:
    """Scores at depths 1, 2, 3 and so on. A `current_depth` beyond the last is marked at the last."""
    depths = range(1, len(validation) + 1)
    format_score = ("{:.1%}" if y_axis.format.endswith("%") else "{:.3f}").format
    peak_index = int(np.argmax(validation))
    current_index = min(current_depth, len(depths)) - 1
    peak_label = _("peak: {score}", score=format_score(validation[peak_index]))
    current_label = _("now: {score}", score=format_score(validation[current_index]))
    return LineChart(
        title,
        Axis(_("Depth"), "d", (1, max(len(depths), 2))),
        y_axis,
        [
            Series(_("validation"), depths, validation),
            Series(_("training"), depths, training, is_dashed=True),
        ],
        [
            Marker(depths[peak_index], validation[peak_index], peak_label),
            Marker(
                depths[current_index],
                validation[current_index],
                current_label,
                is_current=True,
                is_label_below=True,
            ),
        ],
    )


def render_chart(
    chart: Chart,
    key: str,
    note: str,
    height: int | None = None,
    *,
    has_legend: bool = True,
    plot_key: str | None = None,
    on_select: Callable[[], None] | None = None,
) -> None:
    """`key` names the files. `note` states the split, folds and seed, in both files.

    The container's key is "chart-KEY". `plot_key` and `on_select` go to `st.vega_lite_chart`.
    """
    spec = chart.build_spec()
    if not has_legend:
        spec = spec | {"config": spec["config"] | {"legend": {"disable": True}}}
    with st.container(key=f"chart-{key}", gap=None):
        _render_title_row(chart.title, key, note, lambda: export_chart_png(chart, note), chart.build_table)
        st.vega_lite_chart(
            chart.build_data(),
            copy.deepcopy(spec),  # Streamlit modifies it
            width="stretch",
            height=height or getattr(chart, "height", DEFAULT_HEIGHT),
            key=plot_key,
            alt=chart.title,
            on_select=on_select or "ignore",
        )


def render_table(
    title: str,
    table: pd.DataFrame,
    key: str,
    note: str,
    percent_columns: Collection[str] = (),
    decimals: int = 1,
    height: int | None = None,
) -> None:
    """`percent_columns` hold fractions. Floats are rounded to `decimals`, except in the CSV."""
    displayed = table.assign(**{column: 100 * table[column] for column in percent_columns})
    formats = {
        column: f"%.{decimals}f%%" if column in percent_columns else f"%.{decimals}f"
        for column, dtype in displayed.dtypes.items()
        if dtype.kind == "f"
    }

    def create_png() -> bytes:
        texts = {
            column: displayed[column].map(template.__mod__, na_action="ignore")
            for column, template in formats.items()
        }
        return export_table_png(title, displayed.assign(**texts), note)

    with st.container(key=f"chart-{key}", gap=None):
        _render_title_row(title, key, note, create_png, lambda: table)
        st.dataframe(
            displayed,
            height=height or "content",
            hide_index=True,
            column_config={
                column: st.column_config.NumberColumn(format=template) for column, template in formats.items()
            },
            row_height=BAR_HEIGHT,
            placeholder="–",
            alt=title,
        )


def render_headline(text: str) -> None:
    with st.container(key="headline"):
        st.text(text, width="stretch")


def render_footnote(text: str, key: str = "") -> None:
    """Unlike `st.caption`, this does not parse Markdown, so `text` may include a user's file name."""
    with st.container(key=f"footnote-{key}"):
        st.text(text, width="stretch")


def _render_title_row(
    title: str, key: str, note: str, create_png: Callable[[], bytes], build_table: Callable[[], pd.DataFrame]
) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", key=f"chart-title-{key}"):
        st.text(title, width="stretch")
        render_download_button("PNG", f"{key}.png", create_png, key=f"{key}-png", type="tertiary")
        render_download_button(
            "CSV", f"{key}.csv", lambda: format_csv(build_table(), note), key=f"{key}-csv", type="tertiary"
        )


def export_chart_png(chart: Chart, note: str) -> bytes:
    size = {"width": PNG_WIDTH, "height": getattr(chart, "height", PNG_HEIGHT)}
    return _export_png(chart.build_spec() | size, chart.build_data(), chart.title, note)


def export_table_png(title: str, table: pd.DataFrame, note: str) -> bytes:
    if len(table) > PNG_MAX_TABLE_ROWS:
        title = _("{title} (first {n} rows)", title=title, n=PNG_MAX_TABLE_ROWS)
    cells = []
    right_edge = 0.0
    for name, column in table.head(PNG_MAX_TABLE_ROWS).items():
        texts = ["–" if pd.isna(value) else str(value)[:PNG_MAX_CELL_CHARACTERS] for value in [name, *column]]
        right_edge += PNG_CHARACTER_WIDTH * (max(map(_count_columns, texts)) + 2)
        cells += [(right_edge, PNG_ROW_HEIGHT * (row + 0.5), text) for row, text in enumerate(texts)]
    data = pd.DataFrame(cells, columns=["x", "y", "text"])
    is_header = f"datum.y < {PNG_ROW_HEIGHT}"
    chart = (
        alt.Chart(width=right_edge, height=data["y"].max() + PNG_ROW_HEIGHT)
        .mark_text(align="right", fontSize=13, fontWeight=alt.expr(f"{is_header} ? 'bold' : 'normal'"))
        .encode(x=alt.X("x:Q", scale=None), y=alt.Y("y:Q", scale=None), text="text:N")
    )
    return _export_png(to_spec(chart), data, title, note)


def _export_png(spec: Spec, data: pd.DataFrame, title: str, note: str) -> bytes:
    # A Chinese character is twice as wide as a Latin one.
    line_length = PNG_NOTE_COLUMNS * len(note) // _count_columns(note) if note else PNG_NOTE_COLUMNS
    heading = {"text": title, "subtitle": textwrap.wrap(note, line_length), "anchor": "start", "offset": 12}
    rows = data.astype(object).where(data.notna(), None).to_dict("records")
    complete_spec = spec | {"data": {"values": rows}, "title": heading, "padding": 16}
    png: bytes = vl_convert.vegalite_to_png(complete_spec, scale=PNG_SCALE, allowed_base_urls=[])
    return png


def _count_columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def to_spec(chart: alt.TopLevelMixin) -> Spec:
    """The chart's Vega-Lite specification in the shared style, without Altair's placeholder data."""
    spec = chart.to_dict(validate=False)
    for unit in [spec, *spec.get("layer", ())]:
        unit.pop("data", None)
    spec.pop("datasets", None)
    spec["config"] = _CONFIG
    spec["padding"] = {"top": 4, "right": 8, "bottom": 4, "left": 0}
    return spec


def _build_position_options(axis: Axis, is_domain_exact: bool, **axis_options: Any) -> dict[str, Any]:
    scale: dict[str, Any] = {"zero": False, "nice": not is_domain_exact}
    if axis.domain:
        scale["domain"] = list(axis.domain)
    if axis.log_constant:
        scale |= {"type": "symlog", "constant": axis.log_constant}
    if axis.ticks:
        axis_options |= {"values": list(axis.ticks), "labelOverlap": "greedy"}
    if axis.format == "d":
        axis_options["tickMinStep"] = 1
    return {"scale": scale, "axis": {"format": axis.format, "titlePadding": 4, **axis_options}}


@lru_cache(maxsize=SPEC_CACHE_SIZE)
def _build_line_spec(
    x_axis: Axis, y_axis: Axis, is_y_domain_exact: bool, styles: tuple[tuple[str, str, bool], ...]
) -> Spec:
    names, colors, dashed_flags = map(list, zip(*styles, strict=True))
    dashes = [[5, 4] if is_dashed else [1, 0] for is_dashed in dashed_flags]
    base = alt.Chart().encode(
        x=alt.X(
            "x:Q", title=x_axis.title, **_build_position_options(x_axis, bool(x_axis.domain), grid=False)
        ),
        y=alt.Y(
            "y:Q",
            title=y_axis.title or None,
            **_build_position_options(y_axis, is_y_domain_exact, tickCount=4),
        ),
    )
    y_domain = base.transform_filter("datum.layer == 'y_domain'").mark_point(opacity=0, aria=False)
    # A position given as an expression does not extend the scale's domain.
    curves = base.transform_filter("datum.layer == 'line'").encode(
        y=alt.value(alt.expr("scale('y', datum.y)"))
    )
    lines = curves.mark_line(clip=True, orient="vertical", strokeWidth=2.2).encode(
        color=alt.Color("name:N", scale={"domain": names, "range": colors}, title=None),
        strokeDash=alt.StrokeDash("name:N", scale={"domain": names, "range": dashes}, title=None),
    )
    tooltip_targets = curves.mark_circle(size=150, opacity=0, clip=True, aria=False).encode(
        tooltip=[
            alt.Tooltip("name:N", title=" "),
            alt.Tooltip("x:Q", title=x_axis.title, format=x_axis.format),
            alt.Tooltip("y:Q", title=y_axis.title or "y", format=".1%" if "%" in y_axis.format else ",.5~r"),
        ]
    )
    peak = base.transform_filter("datum.layer == 'peak'").mark_point(
        shape="diamond", size=110, filled=True, opacity=1, color=ORANGE, aria=False
    )
    current = base.transform_filter("datum.layer == 'current'").mark_point(
        size=150, strokeWidth=2, filled=False, opacity=1, color=TEXT_COLOR, aria=False
    )
    # A label near an edge of the plot moves inward.
    margin = "max(45, 3.6 * length(datum.name))"
    x_pixel = "scale('x', datum.x)"
    labels = (
        base.transform_filter("datum.layer == 'label_above' || datum.layer == 'label_below'")
        .mark_text(
            color=TEXT_COLOR,
            fontSize=13,
            fontWeight="bold",
            align=alt.expr(
                f"{x_pixel} > width - {margin} ? 'right' : {x_pixel} < {margin} ? 'left' : 'center'"
            ),
            dy=alt.expr("datum.layer == 'label_below' && scale('y', datum.y) < height - 20 ? 18 : -16"),
        )
        .encode(text="name:N")
    )
    return to_spec(alt.layer(y_domain, lines, tooltip_targets, peak, current, labels))


@lru_cache(maxsize=2)
def _build_bar_spec(is_scaled_to_max: bool) -> Spec:
    value_scale: dict[str, Any] = {"nice": False, "range": [0, {"expr": "width - 50"}]}
    if not is_scaled_to_max:
        value_scale["domain"] = [0, 1]
    category_axis = alt.Axis(
        title=None,
        labelExpr=CATEGORY_LABEL_EXPRESSION,
        labelColor=TEXT_COLOR,
        labelFontSize=14,
        labelLimit=alt.expr("max(110, (containerSize()[0] || 640) / 2)"),
        ticks=False,
        domain=False,
        labelPadding=6,
        aria=False,
    )
    base = (
        alt.Chart()
        .transform_calculate(description="datum.label + ': ' + format(datum.value, '.1%')")
        .encode(
            x=alt.X("value:Q", axis=None, scale=value_scale),
            y=alt.Y("category:O", axis=category_axis, scale={"paddingInner": 0.3}),
        )
    )
    bars = base.mark_bar(cornerRadiusEnd=3).encode(
        color=alt.Color("color:N", scale=None), description="description:N", tooltip="description:N"
    )
    percentages = base.mark_text(align="left", dx=5, fontSize=14, color=TEXT_COLOR, aria=False).encode(
        text=alt.Text("value:Q", format=".1%")
    )
    return to_spec(alt.layer(bars, percentages))
