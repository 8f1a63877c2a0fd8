"""Why the tree gave its prediction."""

import streamlit as st

from dtree.i18n import _
from dtree.ui import query_params
from dtree.ui.draw.examples import load_worked_example
from dtree.ui.path.digit_tree import show_digit_tree
from dtree.ui.path.downloads import show_downloads
from dtree.ui.path.editors import show_editor
from dtree.ui.path.header import show_header
from dtree.ui.session import get_session
from dtree.ui.sidebar import render_sidebar

session = get_session()
render_sidebar()
st.title(_("Decision path"))

reader_input, reading, digit = session.selected_input, session.get_reading(), session.get_selected_digit()
if reader_input is session.selection.drawing and not session.browser_state.drawings.get("draw"):
    reader_input = load_worked_example()
    reading = session.get_reading(reader_input)
    digit = reading.digits[0]
show_header(reader_input, reading, digit)

if digit is not None:
    reader = session.get_reader(digit.spec)
    tabs = {"tree": _("The tree"), "change": _("Change its mind"), "download": _("Download")}
    match query_params.render_tabs("tab", tabs):
        case "tree":
            show_digit_tree(digit, reader)
        case "change":
            show_editor(digit.explainer, digit, reader, session.browser_state.drawings)
        case "download":
            show_downloads(digit, reader)
