"""The steps of the course: their order, their opening sentences and the quiz that ends each."""

from dataclasses import dataclass

import streamlit as st

from dtree.i18n import N_, _, get_language
from dtree.templates import render_macro
from dtree.ui import query_params
from dtree.ui.components.mounting import render_markup
from dtree.ui.learn.figures import STEP_MACROS


@dataclass(frozen=True)
class CourseStep:
    """Every text is an untranslated message."""

    title: str
    introduction: str
    question: str
    choices: tuple[str, ...]
    correct_index: int
    explanation: str


# In order, by the value of the query parameter `step`.
STEPS = {
    "rows": CourseStep(
        N_("Four rows"),
        N_("A decision tree asks the question that sorts its examples best: here, one is enough."),
        N_("Which group has the highest entropy?"),
        (N_("4 dogs"), N_("3 dogs and 1 cat"), N_("2 dogs and 2 cats")),
        2,
        N_("An even mix is the hardest to guess. Its entropy is 1."),
    ),
    "split": CourseStep(
        N_("Drag a split"),
        N_("A question is a straight cut: drag it to where the information gain is highest."),
        N_("A cut leaves every point on the same side. What does it gain?"),
        (N_("Nothing"), N_("Half of the entropy"), N_("All of the entropy")),
        0,
        N_("The group is as mixed after the cut as it was before."),
    ),
    "grow": CourseStep(
        N_("Grow a tree"),
        N_(
            "The tree is greedy: it always takes the cut that gains most now. "
            "Each leaf is a piece of the plane."
        ),
        N_("A tree has made 5 splits. How many leaves has it?"),
        (N_("5 leaves"), N_("6 leaves"), N_("32 leaves")),
        1,
        N_("It starts as one leaf, and each split turns one leaf into two."),
    ),
    "overfit": CourseStep(
        N_("Overfit"),
        N_("A deep tree can fence off every wrong label. Limiting its depth is called pre-pruning."),
        N_("Which of these tells you that a tree overfits?"),
        (
            N_("It has many leaves"),
            N_("It does worse on new points than a shallower tree"),
            N_("It gets every training point right"),
        ),
        1,
        N_("A large tree can be right. Only points that it has not learned from can tell."),
    ),
    "prune": CourseStep(
        N_("Prune"),
        N_("Post-pruning grows the tree first, then turns each subtree that does not help into a leaf."),
        N_("Which points give a fair score for the pruned tree?"),
        (N_("The training points"), N_("The validation points"), N_("New test points")),
        2,
        N_(
            "The training points chose the splits and the validation points chose the pruning, "
            "so both flatter it."
        ),
    ),
    "algorithms": CourseStep(
        N_("ID3, C4.5, CART"),
        N_("Tennis or not? Three classic algorithms score each column, and ask first about the best."),
        N_("Why does no tree ask anything more on an overcast day?"),
        (N_("No column is left"), N_("The tree is too deep"), N_("All those days have the same label")),
        2,
        N_("That group is pure, so there is nothing left to gain."),
    ),
    "id": CourseStep(
        N_("The ID trap"),
        N_(
            "Number the days, and ID3 is fooled: it learns the rows by heart, "
            "and knows nothing about tomorrow."
        ),
        N_("Which column would fool ID3 in the same way?"),
        (N_("A phone number"), N_("A blood group"), N_("Smoker or not")),
        0,
        N_("It is different in every row, so it sorts the table perfectly and predicts nothing."),
    ),
    "curve": CourseStep(
        N_("Fit a curve"),
        N_("A tree can predict numbers too: each leaf answers with the mean of its points."),
        N_("What would this tree predict at x = 100, far beyond its points?"),
        (N_("The value of the wave there"), N_("The value of its last step"), N_("Zero")),
        1,
        N_("Every x past the last threshold reaches the same leaf. A tree cannot continue a trend."),
    ),
}


def render_step_header() -> str:
    """Render the tabs and the current step's introduction, and return that step's id."""
    labels = {step_id: f"{number} {_(step.title)}" for number, (step_id, step) in enumerate(STEPS.items(), 1)}
    step_id = query_params.render_tabs("step", labels)
    step = STEPS[step_id]
    header = render_macro(
        STEP_MACROS,
        "draw_step_header",
        number=list(STEPS).index(step_id) + 1,
        step_count=len(STEPS),
        title=_(step.title),
        introduction=_(step.introduction),
    )
    render_markup(header, "step-header")
    return step_id


def render_quiz(step_id: str) -> None:
    step = STEPS[step_id]
    choices = [_(choice) for choice in step.choices]
    with st.container(border=True, key="quiz"):
        key = f"quiz-{step_id}-{get_language()}"
        selected = st.radio(f"**{_(step.question)}**", choices, index=None, horizontal=True, key=key)
        if selected == choices[step.correct_index]:
            st.success(_("Right. {explanation}", explanation=_(step.explanation)))
        elif selected is not None:
            st.warning(_("Not quite. Look again, and try another answer."))


def render_navigation(step_id: str) -> None:
    step_ids = list(STEPS)
    index = step_ids.index(step_id)
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if index > 0:
            _render_step_button(_("Back"), step_ids[index - 1], is_primary=False)
        if index + 1 < len(step_ids):
            _render_step_button(_("Next"), step_ids[index + 1], is_primary=True)
        else:
            query_params.render_page_link("trade_off", _("Next: overfitting on digits"), tab="overfitting")


def _render_step_button(label: str, step_id: str, *, is_primary: bool) -> None:
    # The key names the target, so that the second click of a double click cannot skip a step.
    if st.button(label, key=f"open-step-{step_id}", type="primary" if is_primary else "secondary"):
        query_params.set_values(step=step_id)
        st.rerun()
