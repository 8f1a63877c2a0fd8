"""Score the default reader on real images, and time a 12-megapixel photo and the slowest inputs.

A directory holds files named DIGITS__anything, with _ between rows, or lists their text in right.tsv.
"""

import argparse
import csv
import io
import json
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.timing import format_duration, print_header, print_row, time_interleaved
from dtree import DigitReader
from tests.support.browser import make_strokes
from tests.support.scenes import SCENES, encode_image


def read_directory(directory: Path) -> list[tuple[str, str, str]]:
    """Return each file's name, expected text and actual text."""
    read = DigitReader.default().read
    index_path = directory / "right.tsv"
    if not index_path.exists():  # a file name does not record the spaces within a row
        return [
            (path.name, path.name.split("__")[0], "_".join(read(path).lines).replace(" ", ""))
            for path in sorted(directory.iterdir())
        ]
    results = []
    for row in csv.DictReader(index_path.read_text().splitlines(), delimiter="\t"):
        path = directory / row["file"]
        ink = json.loads(path.read_text()) if path.suffix == ".json" else path
        results.append((path.name, row["right"], read(ink).text))
    return results


def build_timed_inputs() -> dict[str, bytes | list[np.ndarray]]:
    rng = np.random.default_rng(0)
    page = Image.new("L", (1240, 1754), 255)
    line = "Whatever the weather, the market opens early and every farmer brings a cart.\n"
    ImageDraw.Draw(page).text((60, 60), line * 36, 0, font_size=30, spacing=16)
    return {
        "A 12-megapixel JPEG of ruled paper": SCENES["photo, 12 megapixels"](make_strokes("20457"), rng),
        "A page of printed text": encode_image(page),
        "2,000 short, overlapping strokes": [
            rng.uniform(0, 300, 2) + rng.normal(0, 10, (2, 2)) for _ in range(2000)
        ],
    }


def read_input(data: bytes | list[np.ndarray]) -> None:
    DigitReader.default().read(io.BytesIO(data) if isinstance(data, bytes) else data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="*", type=Path)
    print_header("Images", "Wholly correct", "Misread")
    for directory in parser.parse_args().directories:
        results = read_directory(directory)
        errors = [f"{name} as {actual!r}" for name, expected, actual in results if actual != expected]
        print_row(directory.name, f"{len(results) - len(errors)} of {len(results)}", ", ".join(errors))
    print_header("Input", "Time")
    runners = {name: partial(read_input, data) for name, data in build_timed_inputs().items()}
    for name, seconds in time_interleaved(runners).items():
        print_row(name, format_duration(seconds))


if __name__ == "__main__":
    main()
