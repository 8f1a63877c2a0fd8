"""The input that the page explains."""

from dtree.digits.reading import DigitReading, Reading
from dtree.i18n import _
from dtree.templates import render_macro
from dtree.ui.components.mounting import render_error, render_markup
from dtree.ui.draw.digit_selector import render_digit_selector
from dtree.ui.draw.examples import load_worked_example
from dtree.ui.path import TEMPLATE
from dtree.ui.reader_input import ReaderInput

MAX_QUOTED_DIGITS = 30  # of a longer reading, only the selected digit is quoted


def show_header(reader_input: ReaderInput, reading: Reading, digit: DigitReading | None) -> None:
    if reader_input.error is not None:
        render_error(_("{input}: {cause}.", input=reader_input.caption, cause=reader_input.error))
        return
    caption = reader_input.caption
    if reader_input is load_worked_example():
        caption = _("An example, since nothing is drawn yet")
    if digit is None:
        summary = _("{input}: no digit was found, so there is no path to show.", input=caption)
    else:
        summary = _(
            "{input}: the {tree} tree reads {text}.",
            input=caption,
            tree=_(digit.spec.name),
            text=reading.text if len(reading.digits) <= MAX_QUOTED_DIGITS else digit.text,
        )
    markup = render_macro(
        TEMPLATE, "render_header", summary=summary, digit_selector=render_digit_selector(reading, digit)
    )
    render_markup(markup, "path-header")
