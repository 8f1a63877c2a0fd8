"""Fine-tune the tree on the user's own handwriting."""

import streamlit as st

from dtree.i18n import _
from dtree.ui.session import get_session
from dtree.ui.sidebar import render_sidebar
from dtree.ui.teach.practice import render_practice_canvas, render_practice_result
from dtree.ui.teach.sample_files import render_sample_download, render_sample_upload
from dtree.ui.teach.sample_list import render_sample_list

session = get_session()
st.title(_("Teach it your handwriting"), anchor=False)

canvas_column, result_column = st.columns([6, 5], gap="medium")
with canvas_column:
    render_practice_canvas(session)
with result_column:
    render_practice_result(session)
render_sample_list(session)

download_column, upload_column = st.columns([6, 5], gap="medium")
with download_column:
    render_sample_download(session)
with upload_column:
    render_sample_upload(session)
render_sidebar()
