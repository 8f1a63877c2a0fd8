"""A button for each digit of a number, which selects the one to explain."""

from dataclasses import dataclass

from markupsafe import Markup

from dtree.digits.reading import DigitReading, Reading
from dtree.templates import render_macro
from dtree.ui.components.digit_cards import get_outline
from dtree.ui.components.figures import draw_strokes
from dtree.vision.segmentation.result import Sign

MAX_BUTTONS = 200  # twice a 10×10 sheet


@dataclass(frozen=True)
class _DigitButton:
    index: int  # in reading order
    digit: DigitReading
    thumbnail: Markup


def render_digit_selector(reading: Reading, selected_digit: DigitReading | None) -> Markup:
    """Line by line, with the signs between them. The buttons are one size, so a finger can hit a 1."""
    if reading.writing is None or len(reading.digits) < 2:
        return Markup()
    buttons: dict[object, _DigitButton] = {}
    for index, digit in enumerate(reading.digits[:MAX_BUTTONS]):
        thumbnail = draw_strokes(get_outline(digit.glyph), "", "")
        buttons[digit.skeleton] = _DigitButton(index, digit, thumbnail)
    lines = [
        [buttons.get(item, item) for item in line if item in buttons or isinstance(item, Sign)]
        for line in reading.writing.lines
        if any(item in buttons for item in line)
    ]
    limit = MAX_BUTTONS if len(reading.digits) > MAX_BUTTONS else None
    return render_macro(
        "ui/draw/draw.html", "render_digit_selector", lines=lines, selected_digit=selected_digit, limit=limit
    )
