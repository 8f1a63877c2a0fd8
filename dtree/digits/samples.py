"""Labelled handwriting, and the JSON Lines files that store it. See docs/formats.md."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.glyph import STORED_SIZE, Glyph, quantize_skeleton
from dtree.i18n import InputError
from dtree.vision.pixel_grid import GRID_SIZE, MAX_INTENSITY
from dtree.vision.skeleton import Skeleton, trace_strokes
from dtree.vision.strokes import MAX_COORDINATE, Strokes, check_strokes

MAX_FILE_BYTES = 50_000_000
MAX_LINES = 100_000
MAX_SKELETON_POINTS = 20_000  # a traced skeleton has a few hundred
UNKNOWN_WRITER = "unknown"


@dataclass(frozen=True, eq=False)
class Sample:
    """One labelled digit: its strokes, or an image's grid and skeleton, or only a grid."""

    label: int
    strokes: Strokes = field(default_factory=list)
    fixed_grid: np.ndarray | None = None
    writer: str = UNKNOWN_WRITER
    skeleton: Skeleton | None = None

    @staticmethod
    def from_glyph(glyph: Glyph, label: int, writer: str = UNKNOWN_WRITER) -> Sample:
        if glyph.strokes:
            return Sample(check_label(label), glyph.strokes, glyph.fixed_grid, writer)
        skeleton = glyph.skeleton and quantize_skeleton(glyph.skeleton)
        return Sample(check_label(label), [], glyph.grid, writer, skeleton)

    @cached_property
    def glyph(self) -> Glyph:
        skeleton = trace_strokes(self.strokes) if self.strokes else self.skeleton
        return Glyph(skeleton, self.strokes, self.fixed_grid)

    @property
    def grid(self) -> np.ndarray:
        return self.glyph.grid

    @property
    def content_hash(self) -> str:
        """Of the ink alone, so that two labels for one drawing have the same hash."""
        return self.glyph.content_hash

    @cached_property
    def json_line(self) -> str:
        strokes = [
            [list(map(_compact_number, point)) for point in stroke.tolist()] for stroke in self.strokes
        ]
        record = {"label": self.label, "writer": self.writer, "strokes": strokes}
        if self.fixed_grid is not None:
            record["grid"] = self.fixed_grid.ravel().tolist()
        if self.skeleton:
            record["centre_line"] = {
                "points": self.skeleton.points.astype(int).tolist(),
                "pen": self.skeleton.stroke_width,
                "length": self.skeleton.length,
            }
        return json.dumps(record, separators=(",", ":")) + "\n"


def deduplicate_samples(samples: Iterable[Sample]) -> tuple[Sample, ...]:
    """One sample for each drawing. A later label replaces an earlier one, and takes the later position."""
    samples_by_hash: dict[str, Sample] = {}
    for sample in samples:
        samples_by_hash.pop(sample.content_hash, None)
        samples_by_hash[sample.content_hash] = sample
    return tuple(samples_by_hash.values())


def _compact_number(coordinate: float) -> float:
    return int(coordinate) if coordinate.is_integer() else coordinate


def check_label(label: Any) -> int:
    if isinstance(label, str) and label.strip() in list("0123456789"):
        return int(label)
    if isinstance(label, bool) or not isinstance(label, Real) or label not in range(10):
        raise InputError("the label must be a digit from 0 to 9, not {label}", label=repr(str(label)[:30]))
    return int(float(label))


def dump_samples(samples: Iterable[Sample]) -> str:
    return "".join(sample.json_line for sample in samples)


def parse_samples(data: bytes, *, allow_letters: bool = False) -> list[Sample]:
    """All samples of a file. Raises InputError with the number of the first invalid line.

    With `allow_letters`, a record that has "letter" in place of "label" gets the label NOT_A_DIGIT.
    """
    if len(data) > MAX_FILE_BYTES:
        raise InputError("the file is over the limit of {limit} MB", limit=MAX_FILE_BYTES // 10**6)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        raise InputError("line {number}: not UTF-8 text", number=line_number) from error
    # str.splitlines would also split at separators, such as U+2028, that JSON allows inside a string.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if len(lines) > MAX_LINES + 1:
        raise InputError("the file is over the limit of {limit:,} lines", limit=MAX_LINES)
    samples = []
    for line_number, line in enumerate(lines, 1):
        try:
            if line.strip():
                samples.append(_parse_record(_decode_record(line), allow_letters))
        except ValueError as error:
            raise InputError("line {number}: {cause}", number=line_number, cause=error) from error
    return samples


def _decode_record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(
            "not one whole JSON object on one line (see column {column})", column=error.colno
        ) from error
    except RecursionError as error:
        raise InputError("nested too deeply") from error
    if not isinstance(record, dict):
        example = '{"label": 7, "strokes": [...]}'
        raise InputError("expected one object on each line, such as {example}", example=example)
    return record


def _parse_record(record: dict[str, Any], allow_letters: bool) -> Sample:
    is_letter = allow_letters and "letter" in record and "label" not in record
    for key in ("letter" if is_letter else "label", "strokes"):
        if key not in record:
            raise InputError('"{name}" is missing', name=key)
    strokes = check_strokes(record["strokes"])
    grid = _parse_grid(record.get("grid"))
    skeleton = _parse_skeleton(record.get("centre_line"))
    if not strokes and grid is None and skeleton is None:
        raise InputError("the strokes hold no ink")
    writer = "" if record.get("writer") is None else " ".join(str(record["writer"]).split())
    label = NOT_A_DIGIT if is_letter else check_label(record["label"])
    return Sample(label, strokes, grid, writer or UNKNOWN_WRITER, skeleton)


def _parse_grid(values: Any) -> np.ndarray | None:
    if values is None:
        return None
    has_grid_size = isinstance(values, list) and len(values) == GRID_SIZE**2
    if not (has_grid_size and all(value in range(MAX_INTENSITY + 1) for value in values)):
        raise InputError(
            '"grid" must list {n} whole numbers from 0 to {most}', n=GRID_SIZE**2, most=MAX_INTENSITY
        )
    return np.array(values, np.uint8).reshape(GRID_SIZE, GRID_SIZE)


def _parse_skeleton(record: Any) -> Skeleton | None:
    if record is None:
        return None
    try:
        (points,) = check_strokes([record["points"]])
        stroke_width = record["pen"]
        length = record["length"]
        is_valid = (
            len(points) <= MAX_SKELETON_POINTS
            and 0 <= stroke_width < MAX_COORDINATE
            and 0 <= length < STORED_SIZE
        )
    except TypeError, KeyError, ValueError:
        is_valid = False
    if not is_valid:
        raise InputError('"centre_line" must have "points", "pen" and "length", as the Teach page saves them')
    return quantize_skeleton(Skeleton(points.round(), stroke_width, length))
