"""The inputs that a session holds, and which one is selected."""

from dataclasses import dataclass, field

from dtree.ui.browser_state import BrowserState
from dtree.ui.reader_input import ReaderInput, create_drawing_input, load_input

DRAWING_ID = ""
IMAGE_ID_PREFIX = "image-"  # any other id names a dataset digit: see load_input


@dataclass
class Selection:
    """A selection takes effect at once, whichever side makes it. The other side only keeps a copy."""

    drawing: ReaderInput = field(default_factory=lambda: create_drawing_input(()))
    images: dict[str, ReaderInput] = field(default_factory=dict)  # by input id
    input_id: str = DRAWING_ID
    digit_index: int = 0
    _dataset_digit: dict[str, ReaderInput] = field(default_factory=dict)  # the last one loaded, by input id

    def update_from_browser(self, previous_state: BrowserState, state: BrowserState) -> None:
        if state.drawings.get("draw") != previous_state.drawings.get("draw"):
            self.drawing = create_drawing_input(state.drawings.get("draw", ()))
        if state.selection_version != previous_state.selection_version or not previous_state.sequence:
            self.select_input(state.input_id, state.digit_index)
        for input_id in state.dismissed_ids:
            self.images.pop(input_id, None)
        if self.input_id.startswith(IMAGE_ID_PREFIX) and self.input_id not in self.images:
            self.select_input(DRAWING_ID)

    def select_input(self, input_id: str, digit_index: int = 0) -> None:
        self.input_id = input_id
        self.digit_index = digit_index

    def get_input(self) -> ReaderInput:
        if self.input_id == DRAWING_ID:
            return self.drawing
        if self.input_id in self.images:
            return self.images[self.input_id]
        if self.input_id not in self._dataset_digit:
            self._dataset_digit = {self.input_id: load_input(self.input_id)}
        return self._dataset_digit[self.input_id]
