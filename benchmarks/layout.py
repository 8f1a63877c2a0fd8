"""Measure how often one digit is split, and the accuracy of real digits in difficult layouts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.real import compose_number, format_percent, group_by_writer, parse_pen_arguments
from benchmarks.timing import print_header, print_row
from dtree import DigitReader
from dtree.digits.samples import Sample
from tests.support.layouts import Strokes, arrange_rows, arrange_touching, render_strokes, rotate_strokes

FIVE_DIGIT_COUNT = 1_000


@dataclass(frozen=True)
class Layout:
    row_count: int
    column_count: int
    arrange: Callable[[list[list[Strokes]]], Strokes]
    case_count: int = 60

    def generate_case(self, samples: list[Sample], rng: np.random.Generator) -> tuple[Strokes, str]:
        rows = rng.choice(samples, (self.row_count, self.column_count))
        text = " ".join("".join(str(sample.label) for sample in row) for row in rows)
        return self.arrange([[sample.strokes for sample in row] for row in rows]), text


LAYOUTS = {
    "Two digits, apart": Layout(1, 2, arrange_rows, case_count=180),
    "Two digits, touching": Layout(1, 2, lambda rows: arrange_touching(rows[0]), case_count=400),
    "Three rows, 15% of a digit apart": Layout(3, 4, partial(arrange_rows, row_spacing=15)),
    "Two rows, rotated by 30°": Layout(2, 4, lambda rows: rotate_strokes(arrange_rows(rows), 30)),
    "A column": Layout(4, 1, arrange_rows),
}


def print_accuracy(name: str, cases: list[tuple[Strokes, str]]) -> None:
    read = DigitReader.default().read
    drawn = np.mean([read(strokes).text == text for strokes, text in cases])
    rendered = np.mean([read(render_strokes(strokes)).text == text for strokes, text in cases])
    print_row(name, len(cases), format_percent(drawn), format_percent(rendered))


def main() -> None:
    samples = parse_pen_arguments(__doc__)
    read = DigitReader.default().read
    split_count = sum(len(read(sample.strokes).text) > 1 for sample in samples if len(sample.strokes) > 1)
    print(
        f"Split into several characters: {split_count} of {len(samples):,}, {split_count / len(samples):.2%}"
    )
    upright = [sample for sample in samples if np.ptp(np.concatenate(sample.strokes), axis=0).argmax() == 1]
    writers = list(group_by_writer(upright).values())
    rng = np.random.default_rng(0)
    print_header("Percent wholly correct", "Cases", "Drawing", "Image")
    numbers = [compose_number(writers[index % len(writers)], rng) for index in range(FIVE_DIGIT_COUNT)]
    print_accuracy("Five digits", numbers)
    for name, layout in LAYOUTS.items():
        print_accuracy(
            name,
            [layout.generate_case(writers[index % len(writers)], rng) for index in range(layout.case_count)],
        )


if __name__ == "__main__":
    main()
