"""Load labelled handwriting from sample files and image directories."""

import logging
import re
from pathlib import Path

from dtree.digits.finding import find
from dtree.digits.samples import Sample, parse_samples
from dtree.i18n import InputError

_LOGGER = logging.getLogger("dtree")


def list_images(directory: Path) -> list[tuple[Path, int, str]]:
    """The path, label and writer of each file named DIGIT/WRITER-anything in `directory`."""
    paths = sorted(path for path in directory.glob("[0-9]/*") if path.is_file() and path.name[0] != ".")
    if not paths:
        raise ValueError(
            f"{directory} has no images: expected one subdirectory for each digit, as in 7/ann-1.png"
        )
    return [(path, int(path.parent.name), path.stem.partition("-")[0]) for path in paths]


def load_sample_file(path: Path) -> list[Sample]:
    """Besides digits, the file may hold non-digits, which have "letter" in place of "label"."""
    try:
        return parse_samples(path.read_bytes(), allow_letters=True)
    except InputError as error:
        raise ValueError(f"{path}: {error}") from error


def load_samples(path: Path, excluded_writers: re.Pattern[str] | None = None) -> list[Sample]:
    """The samples that have a skeleton, from a sample file or an image directory.

    A writer whose whole name matches `excluded_writers` is left out, and their images are not opened.
    """

    def is_included(writer: str) -> bool:
        return not (excluded_writers and excluded_writers.fullmatch(writer))

    if not path.is_dir():
        samples = [sample for sample in load_sample_file(path) if is_included(sample.writer)]
        usable = [sample for sample in samples if sample.strokes or sample.skeleton]
        if len(usable) < len(samples):
            _LOGGER.warning(
                "%s: skipped %d samples that are only 8×8 grids", path, len(samples) - len(usable)
            )
        return usable
    samples = []
    for image_path, label, writer in list_images(path):
        if is_included(writer):
            try:
                samples.append(_load_image_sample(image_path, label, writer))
            except ValueError as error:
                _LOGGER.warning("skipped %s: %s", image_path, error)
    return samples


def _load_image_sample(path: Path, label: int, writer: str) -> Sample:
    glyph = find(path).merged_glyph
    if glyph is None:
        raise ValueError("the image does not show one digit")
    return Sample.from_glyph(glyph, label, writer)
