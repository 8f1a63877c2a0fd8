"""What depth, pruning and the criterion gain in accuracy, and what they cost."""

import streamlit as st

from dtree.i18n import _
from dtree.ui import query_params
from dtree.ui.mnist_loader import require_mnist
from dtree.ui.session import get_session
from dtree.ui.sidebar import render_sidebar
from dtree.ui.trade_off.best_setting import render_best_setting
from dtree.ui.trade_off.overfitting import render_noise_experiment

settings = get_session().settings
st.title(_("Trade-off"))
tabs = {"best": _("Depth and criterion"), "overfitting": _("Experiment: learning from wrong labels")}
match query_params.render_tabs("tab", tabs):
    case "best":
        render_sidebar()
        if not settings.spec.uses_generated_data or require_mnist():
            render_best_setting(settings)
    case "overfitting":
        render_noise_experiment()
