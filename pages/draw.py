"""Draw a digit, or upload an image, and see how the tree reads it."""

import streamlit as st

from dtree.i18n import _, get_language
from dtree.ui.components.canvas import render_canvas
from dtree.ui.draw.examples import render_example_button
from dtree.ui.draw.images import render_image_uploader
from dtree.ui.draw.result import render_result
from dtree.ui.session import get_session
from dtree.ui.sidebar import render_sidebar

session = get_session()
render_sidebar()  # first, or its arrival would move the canvas under the pen
st.title(_("dtree: draw a digit, and see one decision tree read it"), anchor=False)
with st.container(key="draw"):
    render_canvas("draw", buttons=render_example_button(session))
    render_result(get_language())
    with st.container(key="image-uploader"):
        render_image_uploader(session)
