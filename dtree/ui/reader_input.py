"""What the pages read and explain: a drawing, an image or a digit from a dataset."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from dtree.digits.evaluation.sources import resolve_digit_id
from dtree.digits.finding import Readable, SegmentedInput, find
from dtree.digits.model_spec import ModelSpec
from dtree.digits.reader import DigitReader
from dtree.digits.reading import Reading
from dtree.i18n import InputError, _, strip_traceback


@dataclass(frozen=True, eq=False)
class ReaderInput:
    """Segmented once. Another setting or tree only repeats the prediction."""

    format_caption: Callable[[], str]  # called when shown, so that it follows the language
    segmented_input: SegmentedInput
    error: ValueError | None = None  # why the ink could not be segmented
    _readings: WeakKeyDictionary[DigitReader, Reading] = field(default_factory=WeakKeyDictionary)

    @staticmethod
    def from_ink(format_caption: Callable[[], str], ink: Readable) -> ReaderInput:
        """Never raises, so that one bad input does not stop a batch."""
        try:
            return ReaderInput(format_caption, find(ink))
        except ValueError as error:
            return ReaderInput.from_error(format_caption, strip_traceback(error))
        except Exception:
            logging.getLogger("dtree").exception("Segmenting an input failed.")
            error_message = InputError("it could not be read, because of an error in dtree")
            return ReaderInput.from_error(format_caption, error_message)

    @staticmethod
    def from_error(format_caption: Callable[[], str], error: ValueError) -> ReaderInput:
        return ReaderInput(format_caption, SegmentedInput(()), error)

    @property
    def caption(self) -> str:
        return self.format_caption()

    def is_readable_by(self, spec: ModelSpec) -> bool:
        return all(map(spec.can_read, self.segmented_input.glyphs))

    def read_with(self, reader: DigitReader) -> Reading:
        if reader not in self._readings:
            self._readings[reader] = reader.read(self.segmented_input)
        return self._readings[reader]


def create_drawing_input(strokes: Readable) -> ReaderInput:
    return ReaderInput.from_ink(lambda: _("Your drawing"), strokes)


def load_input(input_id: str) -> ReaderInput:
    """The dataset digit with this id. An invalid id, as from a damaged link, gives an input with an error."""
    try:
        ink, _caption = resolve_digit_id(input_id)
    except ValueError as error:
        return ReaderInput.from_error(lambda: _("The linked digit"), strip_traceback(error))
    return ReaderInput.from_ink(lambda: resolve_digit_id(input_id)[1], ink)
