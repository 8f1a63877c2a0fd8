"""The one object that the server keeps for a browser tab.

It can be rebuilt at any moment from the URL and the browser's state. Only uploads exist nowhere else.
"""

import secrets
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any, Unpack

import streamlit as st

from dtree.digits.fine_tuning import MAX_SAMPLES
from dtree.digits.model_spec import ModelSpec
from dtree.digits.reader import DigitReader
from dtree.digits.reading import DigitReading, Reading
from dtree.digits.samples import Sample
from dtree.digits.settings import Settings
from dtree.digits.specs import EXPERT, MODEL_SPECS, PRACTISED
from dtree.ui.browser_state import BrowserState, StateChange, StoredSamples
from dtree.ui.reader_cache import ReaderCache
from dtree.ui.reader_input import ReaderInput
from dtree.ui.selection import Selection

PIXEL_SPECS = {spec.name: spec for spec in MODEL_SPECS if not spec.features.requires_skeleton}


@dataclass
class Session:
    token: str = field(default_factory=lambda: secrets.token_hex(8))  # tells the browser that it is a new one
    settings: Settings = field(default_factory=Settings)
    browser_state: BrowserState = field(default_factory=BrowserState)
    stored_samples: StoredSamples = field(default_factory=StoredSamples)
    selection: Selection = field(default_factory=Selection)
    pixel_tree_name: str = ""  # of the last selected tree that reads the pixel grid
    # Errors by id, each with the name of its file. They stay on screen until they are dismissed.
    notifications: dict[str, tuple[str, ValueError]] = field(default_factory=dict)
    requests: dict[str, StateChange] = field(default_factory=dict)  # sent until the browser has applied them
    # An interrupted run continues until its next Streamlit call, concurrently with the run that replaces it.
    _update_lock: Lock = field(default_factory=Lock)
    _readers: ReaderCache = field(default_factory=ReaderCache)
    _page_states: dict[type, Any] = field(default_factory=dict)

    def update_from_browser(self, message: dict[str, Any] | None) -> None:
        """Messages arrive through two components, so an older one than the last is ignored."""
        with self._update_lock:
            if message and message.get("sequence", 0) > self.browser_state.sequence:
                self._apply_state(BrowserState.from_message(message))

    def _apply_state(self, state: BrowserState) -> None:
        self.selection.update_from_browser(self.browser_state, state)
        if state.samples is not None and state.samples_version != self.stored_samples.version:
            self.stored_samples = self.stored_samples.parse_update(state.samples_version, state.samples)
        for request_id in state.applied_request_ids:
            self.requests.pop(request_id, None)
        for notification_id in state.dismissed_ids:
            self.notifications.pop(notification_id, None)
        self.browser_state = state

    def update_settings(self, settings: Settings) -> None:
        self.settings = settings
        if settings.spec.name in PIXEL_SPECS:
            self.pixel_tree_name = settings.spec.name

    def request_change(self, **change: Unpack[StateChange]) -> None:
        """Have the browser apply a change that is not on a button."""
        self.requests[secrets.token_hex(8)] = change

    def get_page_state[State](self, state_class: type[State]) -> State:
        """This session's one instance of a page's or a component's own dataclass."""
        if state_class not in self._page_states:
            self._page_states[state_class] = state_class()
        state: State = self._page_states[state_class]
        return state

    @property
    def samples(self) -> tuple[Sample, ...]:
        return self.stored_samples.samples[-MAX_SAMPLES:]  # two tabs together can exceed the limit

    @property
    def selected_input(self) -> ReaderInput:
        return self.selection.get_input()

    @property
    def pixel_spec(self) -> ModelSpec:
        return PIXEL_SPECS.get(self.pixel_tree_name or self.browser_state.pixel_tree, PRACTISED)

    def get_reader(self, spec: ModelSpec | None = None) -> DigitReader:
        """The reader for the settings in the URL, or for the same settings with another tree."""
        return self.get_reader_for_settings(replace(self.settings, spec=spec or self.settings.spec))

    def get_reader_for_settings(self, settings: Settings) -> DigitReader:
        """It is fine-tuned on this user's samples, if its tree supports that."""
        return self._readers.get_reader(settings, self.samples)

    def select_spec(self, reader_input: ReaderInput) -> ModelSpec:
        """The selected tree, unless that needs a skeleton and `reader_input` is only a pixel grid."""
        return self.settings.spec if reader_input.is_readable_by(self.settings.spec) else EXPERT

    def get_reading(self, reader_input: ReaderInput | None = None, spec: ModelSpec | None = None) -> Reading:
        reader_input = reader_input or self.selected_input
        return reader_input.read_with(self.get_reader(spec or self.select_spec(reader_input)))

    def get_selected_digit(self) -> DigitReading | None:
        digits = self.get_reading().digits
        if not digits:
            return None
        return digits[min(max(self.selection.digit_index, 0), len(digits) - 1)]


def get_session() -> Session:
    if "session" not in st.session_state:
        st.session_state["session"] = Session()
    session: Session = st.session_state["session"]
    return session
