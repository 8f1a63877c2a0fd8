"""Practice: the user draws each requested digit, and the tree predicts it before it is fine-tuned on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import streamlit as st
from markupsafe import Markup

from dtree.digits.fine_tuning import MAX_SAMPLES
from dtree.digits.fine_tuning_report import verify_fine_tuning
from dtree.digits.reader import DigitReader
from dtree.digits.samples import Sample
from dtree.digits.settings import Settings
from dtree.i18n import _
from dtree.templates import render_macro
from dtree.ui.browser_state import StateChange
from dtree.ui.components.canvas import render_canvas
from dtree.ui.components.mounting import render_markup
from dtree.ui.correction import (
    DEFAULT_WRITER,
    MIN_SAMPLE_EXTENT,
    render_fine_tuning_report,
    render_sample_limit,
)
from dtree.ui.session import Session
from dtree.ui.sidebar import build_settings_href
from dtree.ui.teach.sample_list import MACROS, draw_sample

MAX_SHOWN_ATTEMPTS = 10


@dataclass(frozen=True)
class Attempt:
    sample: Sample
    prediction: str

    @property
    def is_correct(self) -> bool:
        return self.prediction == str(self.sample.label)


@dataclass
class PracticeState:
    # As they were in the previous run of the page.
    reader: DigitReader | None = None
    sample_hashes: frozenset[str] = frozenset()
    predictions: dict[str, str] = field(default_factory=dict)  # by the sample's content hash

    def update(self, submitted: Sample | None, samples: Sequence[Sample], reader: DigitReader) -> None:
        if submitted and self.reader and submitted.content_hash not in self.sample_hashes:
            self.predictions[submitted.content_hash] = self.reader.read(submitted).text
        self.reader = reader
        self.sample_hashes = frozenset(sample.content_hash for sample in samples)

    def list_attempts(self, samples: Sequence[Sample]) -> list[Attempt]:
        return [
            Attempt(sample, self.predictions[sample.content_hash])
            for sample in samples
            if sample.content_hash in self.predictions
        ]


def render_practice_canvas(session: Session) -> None:
    labels = [sample.label for sample in session.stored_samples.samples]
    rarest_label = min(range(10), key=labels.count)
    st.subheader(_("Draw the digit {digit}, as you usually do", digit=rarest_label), anchor=False)
    button = _render_submit_button(rarest_label) if len(labels) < MAX_SAMPLES else render_sample_limit()
    render_canvas("teach", buttons=button)


def _render_submit_button(label: int) -> Markup:
    change = StateChange(canvas="teach", label=label, writer=DEFAULT_WRITER, min_extent=MIN_SAMPLE_EXTENT)
    return render_macro(MACROS, "render_submit_button", change)


def render_practice_result(session: Session) -> None:
    stored = session.stored_samples
    submission = session.browser_state.last_submission
    submitted = stored.by_line.get(submission["line"] or "") if submission else None
    state = session.get_page_state(PracticeState)
    state.update(submitted, stored.samples, session.get_reader())
    attempts = state.list_attempts(stored.samples)

    markup = Markup()
    if submission and submission["line"] is None:
        markup += render_macro(MACROS, "render_refusal", is_empty=submission["stroke_count"] == 0)
    if submitted and attempts and attempts[-1].sample is submitted:
        report = verify_fine_tuning(submitted, session.settings, session.get_reader_for_settings)
        markup += render_macro(MACROS, "render_attempt", attempts[-1])
        markup += render_fine_tuning_report(report, stored)
    else:
        default_tree = replace(session.settings, spec=Settings().spec)
        markup += render_macro(
            MACROS,
            "render_introduction",
            session.settings.spec,
            default_tree.spec,
            build_settings_href(default_tree),
        )
    if attempts:
        markup += render_macro(MACROS, "render_score", attempts, attempts[-MAX_SHOWN_ATTEMPTS:], draw_sample)
    render_markup(markup, "practice")
