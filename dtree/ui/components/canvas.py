"""The drawing canvas: streamlit-drawable-canvas, which browser/canvas.js connects to the tab's state."""

import streamlit as st
lazy from streamlit_drawable_canvas import st_canvas  # its import fails outside a Streamlit run

from dtree.templates import render
from dtree.ui.components.mounting import render_markup

WIDTH, HEIGHT = 520, 340  # in the strokes' coordinates: the stylesheet scales it to fit
STROKE_WIDTH = 12
INK_COLOR = "#159a7c"  # visible on both themes


def render_canvas(name: str, *, buttons: str = "", overlay: str = "") -> None:
    """Its strokes arrive in `session.browser_state.drawings[name]`.

    `buttons` is markup to put beside Undo and Clear. `overlay` is SVG, in the strokes' coordinates.
    """
    with st.container(key="canvas", gap=None):
        # Its own updates wait 200 ms after each stroke, and are lost while the connection is down.
        st_canvas(
            stroke_width=STROKE_WIDTH,
            stroke_color=INK_COLOR,
            width=WIDTH,
            height=HEIGHT,
            update_streamlit=False,
            key="canvas-surface",
        )
        values = {"name": name, "width": WIDTH, "height": HEIGHT, "buttons": buttons, "overlay": overlay}
        render_markup(render("ui/components/canvas.html", **values), "canvas-controls")
