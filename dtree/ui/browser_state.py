"""The state that the browser holds, as the server receives it. The scripts in browser/ are the other side.

The browser owns the samples and the drawings, and sends its whole state with every request. The server never
edits them. It puts changes on buttons, and the browser applies a change to whatever it holds at the click.
"""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypedDict

from dtree.digits.samples import Sample, deduplicate_samples, parse_samples


class StateChange(TypedDict, total=False):
    """Applied when its button is clicked: `<button data-change='{{ change | tojson }}'>`."""

    input_id: str  # select this input: see reader_input.load_input
    digit_index: int  # select this digit of the input
    dismiss: str  # remove the image or notification with this id
    selected_sample: str  # open the sample with this content hash for editing
    save_writer: str  # store the user's name
    canvas: str  # the name of the canvas that the next six keys apply to
    undo: bool
    clear: bool
    strokes: list[list[list[int]]]  # append these
    label: int  # store the drawing as a sample with this label, and clear the canvas
    writer: str  # of that sample
    min_extent: int  # in pixels: refuse that sample if its width and height are both smaller
    add: list[str]  # lines of a sample file
    remove: list[str]
    remove_all: bool
    undo_samples: bool


class Submission(TypedDict):
    """The result of a change with a `label`."""

    canvas: str
    line: str | None  # of the new sample, or None if it was refused
    stroke_count: int


class QueryRequest(TypedDict):
    """Values that a link or a script has asked to have written to the URL."""

    id: str
    page: str
    values: dict[str, str]


class FileInfo(TypedDict):
    name: str
    size: int


class FileSelection(TypedDict):
    """The files last given to an uploader, whether or not they have arrived."""

    id: str
    page: str
    files: list[FileInfo]


@dataclass(frozen=True)
class BrowserState:
    sequence: int = 0  # increases with each message
    session_token: str = ""  # of the session that the browser was addressing
    drawings: dict[str, Any] = field(default_factory=dict)  # the strokes, by canvas name
    input_id: str = ""
    digit_index: int = 0
    selection_version: int = 0  # increases when the user selects an input or a digit
    selected_sample: str = ""
    pixel_tree: str = ""  # the name of the last selected tree that reads the pixel grid
    query_request: QueryRequest | None = None
    dismissed_ids: list[str] = field(default_factory=list)
    applied_request_ids: list[str] = field(default_factory=list)
    last_submission: Submission | None = None  # None again once the canvas or the samples are edited
    file_selection: FileSelection | None = None
    qr_link: str = ""
    writer: str = ""
    is_narrow: bool = False  # whether the sidebar is a drawer
    samples_version: str = ""
    samples: str | None = None  # omitted once the server has this version
    n_unsaved: int = 0  # samples that localStorage refused
    can_undo: bool = False

    @staticmethod
    def from_message(message: dict[str, Any]) -> BrowserState:
        """Keys may be missing or unknown if the tab was opened before the server was upgraded."""
        names = {state_field.name for state_field in fields(BrowserState)}
        return BrowserState(**{name: value for name, value in message.items() if name in names})


@dataclass(frozen=True, eq=False)
class StoredSamples:
    """The browser's samples, keyed by their exact lines, since a change must name those."""

    version: str | None = None
    by_line: dict[str, Sample] = field(default_factory=dict)
    n_invalid: int = 0

    def parse_update(self, version: str, text: str) -> StoredSamples:
        """Parses only the new lines, each on its own, so that an invalid one does not affect the others."""
        by_line = {}
        n_invalid = 0
        for line in filter(str.strip, text.split("\n")):
            try:
                by_line[line] = self.by_line.get(line) or parse_samples(line.encode(errors="replace"))[0]
            except ValueError, IndexError:
                n_invalid += 1
        return StoredSamples(version, by_line, n_invalid)

    @cached_property
    def samples(self) -> tuple[Sample, ...]:
        return deduplicate_samples(self.by_line.values())

    @cached_property
    def _lines_by_hash(self) -> dict[str, list[str]]:
        lines: dict[str, list[str]] = {}
        for line, sample in self.by_line.items():
            lines.setdefault(sample.content_hash, []).append(line)
        return lines

    def get_lines(self, sample: Sample) -> list[str]:
        """The stored lines with the same ink as `sample`, whatever their labels."""
        return self._lines_by_hash.get(sample.content_hash, [])

    def find_by_identity(self, sample: Sample) -> Sample | None:
        """The stored sample with the same ink, whatever its label."""
        lines = self.get_lines(sample)
        return self.by_line[lines[-1]] if lines else None

    def build_add_change(self, *samples: Sample) -> StateChange:
        """Each sample replaces a stored one with the same ink."""
        return StateChange(
            add=[sample.json_line.strip() for sample in samples],
            remove=[line for sample in samples for line in self.get_lines(sample)],
        )

    def build_delete_change(self, sample: Sample) -> StateChange:
        return StateChange(remove=self.get_lines(sample))
