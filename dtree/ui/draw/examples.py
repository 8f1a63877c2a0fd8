"""Examples: one that is shown before the first stroke, and more for a user who cannot or will not draw."""

from functools import cache
from pathlib import Path

from markupsafe import Markup

from dtree.digits.data import load_test_digits
from dtree.digits.samples import Sample, parse_samples
from dtree.i18n import _
from dtree.templates import render_macro
from dtree.ui.browser_state import StateChange
from dtree.ui.reader_input import ReaderInput
from dtree.ui.session import Session

WORKED_EXAMPLE_INDEX = 6  # an upright 6 with a closed loop
FIRST_EXAMPLE_INDEX = 2
EXAMPLE_STRIDE = 7  # coprime to the numbers of examples and of test digits, so it reaches them all


@cache
def load_examples() -> list[Sample]:
    """Synthetic handwriting that fits the canvas. It is stored, since the generator needs more kernels."""
    return parse_samples(Path(__file__).with_suffix(".jsonl").read_bytes())


@cache
def load_worked_example() -> ReaderInput:
    return ReaderInput.from_ink(lambda: _("An example"), load_examples()[WORKED_EXAMPLE_INDEX].strokes)


@cache
def _list_example_strokes() -> list[list[list[list[int]]]]:
    return [[stroke.astype(int).tolist() for stroke in sample.strokes] for sample in load_examples()]


def render_example_button(session: Session) -> Markup:
    """Selects the next test digit or, for a tree that cannot read a bare grid, draws the next example."""
    if session.settings.spec.features.requires_skeleton:
        examples = _list_example_strokes()
        current_strokes = session.browser_state.drawings.get("draw")
        index = FIRST_EXAMPLE_INDEX
        if current_strokes in examples:
            index = (examples.index(current_strokes) + EXAMPLE_STRIDE) % len(examples)
        label = _("Try an example")
        change = StateChange(canvas="draw", clear=True, strokes=examples[index])
    else:
        input_id = session.selection.input_id
        index = (int(input_id) + EXAMPLE_STRIDE) % len(load_test_digits()) if input_id.isdecimal() else 0
        label = _("Try a test digit")
        change = StateChange(input_id=str(index))
    return render_macro("ui/draw/draw.html", "render_button", label=label, change=change)
