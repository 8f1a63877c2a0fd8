"""The figures and panels that Learn's steps share."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Literal

import numpy as np
import streamlit as st
from markupsafe import Markup

from dtree.code_comments import get_translated_source
from dtree.i18n import _
from dtree.templates import render_macro
from dtree.tree.export.diagram import Diagram
from dtree.tree.export.nodes import Nodes

FIGURE_MACROS = "ui/learn/figures.html"
STEP_MACROS = "ui/learn/steps.html"
ELEMENT_SCRIPTS = ["ui/learn/elements.js"]

type Numbers = Sequence[float] | np.ndarray


@dataclass(frozen=True, eq=False)
class ChartAxis:
    title: str
    ticks: Numbers  # the first and the last are the axis's limits
    tick_format: str = "{:g}"

    def to_percent(self, values: Numbers | float) -> np.ndarray:
        return np.round(np.interp(values, (self.ticks[0], self.ticks[-1]), (0, 100)), 2)


@dataclass(frozen=True, eq=False)
class ChartSeries:
    name: str
    x: Numbers
    y: Numbers
    style: Literal["solid", "dashed", "dots"] = "solid"


def draw_frame_chart(x_axis: ChartAxis, y_axis: ChartAxis, series: Sequence[ChartSeries]) -> Markup:
    """Draw a line chart as SVG. Unlike an Altair chart, it can be a frame of the frame player."""
    return render_macro(FIGURE_MACROS, "draw_chart", x_axis=x_axis, y_axis=y_axis, all_series=series)


def draw_diagram(nodes: Nodes) -> Markup:
    return render_macro(FIGURE_MACROS, "draw_diagram", diagram=Diagram.from_nodes(nodes))


def render_code_panel(module: ModuleType, *definitions: Callable[..., object]) -> None:
    """Show `definitions`, and offer all of `module`, with the comments in the page's language."""
    with st.expander(_("The code")):
        st.code("\n\n".join(map(get_translated_source, definitions)), wrap_lines=True)
        file_name = Path(inspect.getfile(module)).name
        st.download_button(
            _("Download all of {file_name}", file_name=file_name),
            get_translated_source(module),
            file_name,
            on_click="ignore",
        )
