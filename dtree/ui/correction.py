"""Buttons that give a digit its label, and the report on what the tree learned from that."""

from markupsafe import Markup

from dtree.digits.fine_tuning import MAX_SAMPLES
from dtree.digits.fine_tuning_report import FineTuningReport
from dtree.digits.samples import Sample
from dtree.templates import render_macro
from dtree.ui.browser_state import StoredSamples
from dtree.ui.sidebar import build_settings_href

DEFAULT_WRITER = "me"
MIN_SAMPLE_EXTENT = 24  # in canvas pixels, two stroke widths: smaller ink is a dot, not a digit
_MACROS = "ui/correction.html"


def render_label_buttons(prompt: str, sample: Sample, stored_samples: StoredSamples) -> Markup:
    """A button for each digit, which stores `sample` with that label."""
    stored_sample = stored_samples.find_by_identity(sample)
    if stored_sample is None and len(stored_samples.samples) >= MAX_SAMPLES:
        return render_sample_limit()
    button_data = {"line": sample.json_line.strip(), "remove": stored_samples.get_lines(sample)}
    stored_label = stored_sample.label if stored_sample else None
    return render_macro(
        _MACROS, "render_label_buttons", prompt=prompt, button_data=button_data, stored_label=stored_label
    )


def render_sample_limit() -> Markup:
    return render_macro(_MACROS, "render_sample_limit", limit=MAX_SAMPLES)


def render_fine_tuning_report(report: FineTuningReport, stored_samples: StoredSamples) -> Markup:
    settings_href = report.suggested_settings and build_settings_href(report.suggested_settings)
    delete_change = stored_samples.build_delete_change(report.sample)
    return render_macro(
        _MACROS, "render_report", report=report, settings_href=settings_href, delete_change=delete_change
    )
