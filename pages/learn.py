"""Decision trees, as a course of short steps for a beginner."""

import streamlit as st

from dtree.i18n import _
from dtree.ui.learn import algorithms, course, four_rows, playground, regression
from dtree.ui.session import get_session

playground_state = get_session().get_page_state(playground.PlaygroundState)

st.title(_("Learn"))
step_id = course.render_step_header()
with st.container(key="step-content"):
    match step_id:
        case "rows":
            four_rows.render_four_rows()
        case "split":
            playground.render_playground(playground.draw_split_step, playground_state)
        case "grow":
            playground.render_playground(playground.draw_growth_step, playground_state)
        case "overfit":
            playground.render_playground(playground.draw_overfitting_step, playground_state)
        case "prune":
            playground.render_playground(playground.draw_pruning_step, playground_state)
        case "algorithms":
            algorithms.render_algorithms()
        case "id":
            algorithms.render_id_trap()
        case "curve":
            regression.render_regression()
course.render_quiz(step_id)
course.render_navigation(step_id)
