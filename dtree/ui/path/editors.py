"""Edit a digit to change the tree's prediction: set pixels of its grid, or draw on its strokes."""

import re
import zlib
from collections.abc import Mapping
from functools import singledispatch
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import streamlit as st
from markupsafe import Markup

from dtree.digits.confidence import REJECTED
from dtree.digits.explanations import (
    Counterfactual,
    Explainer,
    PixelExplainer,
    ShapeExplainer,
    format_pixel_name,
    format_with_article,
)
from dtree.digits.explanations.stroke_search import add_strokes, get_editor_transform
from dtree.digits.reader import DigitReader
from dtree.digits.reading import DigitReading
from dtree.i18n import _
from dtree.templates import render_macro
from dtree.tree.structure import Step
from dtree.ui import query_params
from dtree.ui.browser_state import StateChange
from dtree.ui.components import canvas
from dtree.ui.components.digit_cards import draw_split, get_outline, render_digit_cards
from dtree.ui.components.figures import Transform
from dtree.ui.components.mounting import mount_script, render_markup
from dtree.ui.draw.explanation import render_explanation
from dtree.ui.path import TEMPLATE
from dtree.vision.pixel_grid import MAX_INTENSITY

COLUMN_WIDTHS = 6, 5
CANVAS_CENTRE = np.array([canvas.WIDTH // 2, canvas.HEIGHT // 2])  # the origin of editor coordinates
_PIXEL_EDIT = re.compile(r"_(\d{1,2})\.(\d{1,2})(?!\d)")
# The keys are weak, so that a result does not outlive the user's digit.
_COUNTERFACTUALS: WeakKeyDictionary[DigitReading, list[Counterfactual]] = WeakKeyDictionary()


@singledispatch
def show_editor(
    explainer: Explainer, digit: DigitReading, reader: DigitReader, drawings: Mapping[str, Any]
) -> None:
    """`reader` read `digit`, and `drawings` holds the strokes on each canvas. `digit` is never modified."""
    raise TypeError(f"no editor is registered for {type(explainer).__name__}")


@show_editor.register
def _show_grid_editor(
    explainer: PixelExplainer, digit: DigitReading, reader: DigitReader, drawings: Mapping[str, Any]
) -> None:
    counterfactual = _select_counterfactual(digit)
    editor_column, result_column = st.columns(COLUMN_WIDTHS, gap="medium")
    original, edit_key = digit.grid.ravel(), compute_edit_key(digit)
    pixels = apply_pixel_edits(original, edit_key, query_params.get_text("edit"))
    edited = digit if np.array_equal(pixels, original) else reader.read_grid(pixels)
    with editor_column:
        markup = render_macro(
            TEMPLATE,
            "render_grid_editor",
            pixel_names=[format_pixel_name(index) for index in range(len(original))],
            prediction=counterfactual and format_with_article(counterfactual.prediction),
            reached_text=edited.text
            if counterfactual and edited.text == _format_prediction(counterfactual)
            else "",
        )
        data = {
            "markup": markup,
            "edit_key": edit_key,
            "original": original.tolist(),
            "target": counterfactual and counterfactual.glyph.grid.ravel().tolist(),
        }
        mount_script(["ui/components/morph.js", "ui/path/grid_editor.js"], "grid-editor", data)
    with result_column:
        render_markup(_render_result(digit, edited), "edit-result")
    _show_edited_path(digit, edited)


def compute_edit_key(digit: DigitReading) -> str:
    """Identifies the tree and the grid that an edit was made for."""
    return f"{zlib.crc32(digit.spec.name.encode() + digit.glyph.grid.tobytes()):x}"


def apply_pixel_edits(original: np.ndarray, edit_key: str, edit: str) -> np.ndarray:
    """`edit` is a key, then "_INDEX.INTENSITY" for each pixel. It is ignored unless its key is `edit_key`."""
    pixels = original.copy()
    if edit.partition("_")[0] == edit_key:
        for index, intensity in _PIXEL_EDIT.findall(edit):
            if int(index) < len(pixels):
                pixels[int(index)] = min(int(intensity), MAX_INTENSITY)
    return pixels


@show_editor.register
def _show_stroke_editor(
    explainer: ShapeExplainer, digit: DigitReading, reader: DigitReader, drawings: Mapping[str, Any]
) -> None:
    assert digit.skeleton is not None
    counterfactual = _select_counterfactual(digit)
    editor_column, result_column = st.columns(COLUMN_WIDTHS, gap="medium")
    canvas_name = f"on-{digit.glyph.content_hash}"
    edited = digit
    if strokes := drawings.get(canvas_name):
        edited = reader.read_glyph(add_strokes(digit.glyph, [stroke - CANVAS_CENTRE for stroke in strokes]))

    origin, scale = get_editor_transform(digit.skeleton)
    outline = Transform(scale, CANVAS_CENTRE - origin * scale).to_svg_path(get_outline(digit.glyph))
    hint, button = "", Markup()
    if counterfactual and _format_prediction(counterfactual) != edited.text:
        stroke = counterfactual.stroke + CANVAS_CENTRE
        hint = Transform(1, np.zeros(2)).to_svg_path([stroke])
        change = StateChange(canvas=canvas_name, clear=True, strokes=[stroke.tolist()])
        button = render_macro(TEMPLATE, "render_draw_button", change=change)
    with editor_column:
        overlay = render_macro(TEMPLATE, "render_overlay", outline=outline, hint=hint)
        canvas.render_canvas(canvas_name, buttons=button, overlay=overlay)
    with result_column:
        if edited is digit:
            render_markup(_render_stroke_suggestion(digit, counterfactual, reader), "edit-result")
        else:
            render_markup(_render_result(digit, edited), "edit-result")
    _show_edited_path(digit, edited)


def _render_stroke_suggestion(
    digit: DigitReading, counterfactual: Counterfactual | None, reader: DigitReader
) -> Markup:
    if counterfactual is None:
        return render_macro(TEMPLATE, "render_no_stroke")
    explainer, edited = digit.explainer, reader.read_glyph(counterfactual.glyph)
    step = find_changed_step(digit, edited)
    return render_macro(
        TEMPLATE,
        "render_stroke_suggestion",
        prediction=format_with_article(counterfactual.prediction),
        question=explainer.format_split(step.node),
        image_before=draw_split(explainer, step.node, digit.glyph),
        image_after=draw_split(explainer, step.node, edited.glyph),
        goes_right=step.answer,
    )


def find_changed_step(original: DigitReading, edited: DigitReading) -> Step:
    """A step of `edited` that `original` would take the other way: if possible, one that finds a shape."""
    changed_steps = [
        step
        for step in edited.path
        if step.answer != step.question.evaluate(step.question.compute_value(original.row))
    ]
    return max(changed_steps, key=lambda step: step.answer)


def _format_prediction(counterfactual: Counterfactual) -> str:
    return "?" if counterfactual.prediction == REJECTED else str(counterfactual.prediction)


def _select_counterfactual(digit: DigitReading) -> Counterfactual | None:
    """Offer the predictions that an edit reaches, and return the selected one: by default the nearest."""
    if digit not in _COUNTERFACTUALS:
        _COUNTERFACTUALS[digit] = digit.explainer.find_counterfactuals(digit.glyph)
    by_text = {_format_prediction(found): found for found in _COUNTERFACTUALS[digit]}
    nearest = next(iter(by_text), None)
    if nearest is None:
        return None
    return by_text[
        query_params.bind_widget(
            st.pills, _("Make it read"), "target", sorted(by_text), nearest, required=True
        )
    ]


def _find_divergence(original: DigitReading, edited: DigitReading) -> int | None:
    """The index of the first step at which the two paths take different branches."""
    pairs = enumerate(zip(original.path, edited.path, strict=False))
    return next((index for index, (before, after) in pairs if before.child != after.child), None)


def _render_result(original: DigitReading, edited: DigitReading) -> Markup:
    return render_macro(
        TEMPLATE,
        "render_edit_result",
        digit=edited,
        explanation=render_explanation(edited),
        is_edited=edited is not original,
        divergence=_find_divergence(original, edited),
    )


def _show_edited_path(original: DigitReading, edited: DigitReading) -> None:
    render_markup(render_digit_cards(edited, _find_divergence(original, edited)), "edited-path")
