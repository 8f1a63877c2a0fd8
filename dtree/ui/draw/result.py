"""Everything on Draw that a stroke changes."""

import numpy as np
import streamlit as st
from markupsafe import Markup

from dtree.digits.explanations import get_class_names
from dtree.digits.fine_tuning_report import verify_fine_tuning
from dtree.digits.reading import DigitReading, Reading
from dtree.digits.samples import Sample
from dtree.i18n import _, use_language
from dtree.templates import render_macro
from dtree.tree.candidates import count_decisive_steps
from dtree.ui import correction, query_params
from dtree.ui.components import canvas
from dtree.ui.components.digit_cards import create_card, get_legend
from dtree.ui.components.figures import Transform, draw_grid, draw_image, draw_strokes
from dtree.ui.components.mounting import get_component_state, render_markup
from dtree.ui.components.path import render_path_cards
from dtree.ui.draw.digit_selector import render_digit_selector
from dtree.ui.draw.examples import load_worked_example
from dtree.ui.draw.explanation import render_explanation
from dtree.ui.draw.pipeline import render_pipeline
from dtree.ui.draw.sheet import show_sheet
from dtree.ui.reader_input import ReaderInput
from dtree.ui.selection import DRAWING_ID
from dtree.ui.session import Session, get_session

MAX_PARTS_OF_ONE_DIGIT = 4
_MACROS = "ui/draw/draw.html"
_IDENTITY = Transform(1, np.zeros(2))


@st.fragment
def render_result(language: str) -> None:
    """A stroke reruns only this fragment. Its cost grows with each element, so it has just two."""
    session = get_session()
    session.update_from_browser(get_component_state("result"))
    with use_language(language):
        reading = session.get_reading()
        st.container(key="answer").text(reading.text)
        render_markup(_render_details(session, reading), "result")
        show_sheet(reading, key=session.selection.input_id)


def _render_details(session: Session, reading: Reading) -> Markup:
    reader_input = session.selected_input
    is_example = session.selection.input_id == DRAWING_ID and not session.browser_state.drawings.get("draw")
    if is_example:
        reader_input = load_worked_example()
        digit = next(iter(session.get_reading(reader_input).digits), None)
    else:
        digit = session.get_selected_digit()
    preview = reading.writing.preview if reading.writing else None
    return render_macro(
        _MACROS,
        "render_result",
        reader_input=reader_input,
        reading=reading,
        digit=digit,
        is_example=is_example,
        is_other_tree=digit is not None and digit.spec is not session.settings.spec,
        overlay=_render_overlay(session, reader_input, is_example),
        pipeline=render_pipeline(session, digit) if digit else "",
        digit_selector=render_digit_selector(reading, digit),
        explanation=render_explanation(digit) if digit else "",
        correction=_render_correction(session, digit) if digit and not is_example else "",
        input_selector=_render_input_selector(session),
        ink_image=draw_image(preview.ink, _("The ink. Grey was ignored.")) if preview else "",
        cards=_render_decisive_cards(digit) if digit else "",
    )


def _render_decisive_cards(digit: DigitReading) -> Markup:
    """The later steps only confirm the prediction, and their cards would be a third of a stroke's cost."""
    steps = digit.path[: count_decisive_steps(digit.tree, digit.path)]
    cards = [create_card(digit, step) for step in steps]
    return render_macro(
        _MACROS,
        "render_questions",
        tree_name=_(digit.spec.name),
        cards=render_path_cards(digit.tree, cards, get_class_names(digit.tree)),
        remaining_count=len(digit.path) - len(steps),
        legend=get_legend(digit.explainer),
        path_href=query_params.build_href("path"),
    )


def _render_overlay(session: Session, reader_input: ReaderInput, is_example: bool) -> Markup:
    """To lay over the canvas: another input, the worked example, or gray on the strokes that were ignored."""
    if session.selection.input_id != DRAWING_ID:
        return render_macro(_MACROS, "render_input_overlay", _draw_input(reader_input), reader_input.caption)
    strokes = reader_input.segmented_input.strokes
    if not is_example:
        segmentation = reader_input.segmented_input.segmentation
        strokes = [strokes[index] for index in segmentation.ignored_stroke_indices] if segmentation else []
    path = _IDENTITY.to_svg_path(strokes)
    return render_macro(_MACROS, "render_stroke_overlay", path, is_example, canvas.WIDTH, canvas.HEIGHT)


def _draw_input(reader_input: ReaderInput) -> Markup:
    segmented_input = reader_input.segmented_input
    label = _("The original")
    if segmented_input.segmentation and segmented_input.segmentation.preview:
        return draw_image(segmented_input.segmentation.preview.thumbnail, label)
    if segmented_input.strokes:
        return draw_strokes(segmented_input.strokes, "wide", label)
    return draw_grid(segmented_input.glyphs[0].grid, "wide", label) if segmented_input.glyphs else Markup()


def _render_input_selector(session: Session) -> Markup:
    selection = session.selection
    if not selection.images and selection.input_id == DRAWING_ID:
        return Markup()
    inputs = {DRAWING_ID: selection.drawing} | selection.images
    items = [(input_id, item.caption, session.get_reading(item).text) for input_id, item in inputs.items()]
    return render_macro(_MACROS, "render_input_selector", items=items, selected_id=selection.input_id)


def _render_correction(session: Session, digit: DigitReading) -> Markup:
    """Label buttons for the selected digit and, if the drawing has more ink, for all of it as one digit."""
    writer = session.browser_state.writer or correction.DEFAULT_WRITER
    samples = {_("It was a …"): digit.to_sample(0, writer)}
    segmented_input = session.selected_input.segmented_input
    all_strokes = segmented_input.strokes
    has_more_ink = sum(map(len, all_strokes)) > sum(map(len, digit.strokes))
    if has_more_ink and len(segmented_input.glyphs) <= MAX_PARTS_OF_ONE_DIGIT:
        samples[_("Or all of it is one digit, a …")] = Sample(0, all_strokes, writer=writer)

    stored_samples = session.stored_samples
    button_groups = []
    reports = []
    for prompt, sample in samples.items():
        if _is_dot(sample):
            continue
        button_groups.append(correction.render_label_buttons(prompt, sample, stored_samples))
        if stored_sample := stored_samples.find_by_identity(sample):
            report = verify_fine_tuning(stored_sample, session.settings, session.get_reader_for_settings)
            reports.append(correction.render_fine_tuning_report(report, stored_samples))
    return render_macro(_MACROS, "render_correction", button_groups=button_groups, reports=reports)


def _is_dot(sample: Sample) -> bool:
    if not sample.strokes:
        return False
    return bool(np.ptp(np.concatenate(sample.strokes), axis=0).max() < correction.MIN_SAMPLE_EXTENT)
