"""Load real handwriting for the benchmarks. The data is not part of the project."""

import argparse
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from dtree.digits.evaluation.datasets import LabeledInputs
from dtree.digits.samples import Sample, parse_samples
from dtree.vision.strokes import Strokes

# The held-out writers of the pen, UNIPEN and scanned sets. Nothing is trained or tuned on them.
CHECK_WRITERS = re.compile(r"tra(2[1-9]|30)|ced.*|w(08|09|10)")
SCREEN_SIZE = 150  # pixels; a sample file may be in any tablet's units


def add_writers_option(parser: argparse.ArgumentParser) -> None:
    choices = ("development", "check", "all")
    help_text = "whose writing to score; the pretrained trees learned from the development writers"
    parser.add_argument("--writers", choices=choices, default=choices[0], help=help_text)


def load_inputs(path: Path, writers: str = "development") -> LabeledInputs:
    """`path` is a directory of DIGIT/WRITER-anything.png, or a sample file, which may hold letters."""
    if not path.is_dir():
        return LabeledInputs.from_samples(load_pen_samples(path, writers))
    writer_by_path = {image: image.stem.partition("-")[0] for image in sorted(path.glob("[0-9]/*"))}
    images = [image for image, writer in writer_by_path.items() if _is_selected(writer, writers)]
    return LabeledInputs(
        images, [int(image.parent.name) for image in images], [writer_by_path[image] for image in images]
    )


def load_pen_samples(path: Path, writers: str = "development") -> list[Sample]:
    return [
        replace(sample, strokes=_scale_to_screen(sample.strokes))
        for sample in parse_samples(path.read_bytes(), allow_letters=True)
        if _is_selected(sample.writer, writers)
    ]


def parse_pen_arguments(description: str) -> list[Sample]:
    """The samples of the file and writers that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file", type=Path, help="a sample file of strokes")
    add_writers_option(parser)
    arguments = parser.parse_args()
    return load_pen_samples(arguments.file, arguments.writers)


def _is_selected(writer: str, writers: str) -> bool:
    return writers in ("all", "check" if CHECK_WRITERS.fullmatch(writer) else "development")


def _scale_to_screen(strokes: Strokes) -> Strokes:
    size = np.ptp(np.concatenate(strokes), axis=0).max() or 1
    return [stroke * (SCREEN_SIZE / size) for stroke in strokes]


def group_by_writer(samples: list[Sample]) -> dict[str, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.writer].append(sample)
    return dict(sorted(groups.items()))


def place_strokes(strokes: Strokes, height: float, left: float, top: float) -> Strokes:
    points = np.concatenate(strokes)
    return [(stroke - points.min(axis=0)) * height / np.ptp(points[:, 1]) + (left, top) for stroke in strokes]


def compose_number(samples: list[Sample], rng: np.random.Generator, length: int = 5) -> tuple[Strokes, str]:
    """Digits 80 to 120 px high, spaced by 4 to 50 px, on an uneven baseline; and their text."""
    strokes = []
    left = 0.0
    selected = [samples[index] for index in rng.integers(len(samples), size=length)]
    for sample in selected:
        height = rng.uniform(80, 120)
        digit_strokes = place_strokes(sample.strokes, height, left, 130 - height + rng.uniform(-12, 12))
        strokes += digit_strokes
        left = np.concatenate(digit_strokes)[:, 0].max() + rng.uniform(4, 50)
    return strokes, "".join(str(sample.label) for sample in selected)


def format_percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"
