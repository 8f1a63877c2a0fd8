"""How often the trees are right, and which digits they misread."""

import streamlit as st

from dtree.i18n import _
from dtree.ui import query_params
from dtree.ui.accuracy import details, overview
from dtree.ui.accuracy.report import Report, build_report
from dtree.ui.accuracy.source_picker import UploadState, render_uploader, select_source
from dtree.ui.mnist_loader import require_mnist
from dtree.ui.session import get_session
from dtree.ui.sidebar import render_sidebar


def render_report(report: Report, is_uploaded: bool) -> None:
    if not len(report.evaluation):
        overview.render_unreadable_notice(report)
        return
    tabs = {
        "mistakes": _("Overview"),
        "digits": _("Digit by digit"),
        "importance": _("What it relies on"),
        "others": _("Beside scikit-learn"),
    }
    match query_params.render_tabs("tab", tabs):
        case "mistakes":
            overview.render_overview(report, session.get_reader, is_uploaded)
        case "digits":
            details.render_digit_table(report)
        case "importance":
            details.render_importances(report.reader)
        case "others":
            details.render_baselines(report, session.settings, session.get_page_state(details.BaselineState))


session = get_session()
uploads = session.get_page_state(UploadState)
render_sidebar()
st.title(_("Accuracy"))
with st.container():  # the uploader below must keep its position, or it would drop an upload in progress
    source, is_uploaded = select_source(session.settings.spec, uploads)
    if source and (is_uploaded or require_mnist()):
        render_report(build_report(source, session.get_reader, session.settings.spec), is_uploaded)
if is_uploaded:
    render_uploader(uploads)
