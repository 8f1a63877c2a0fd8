"""Score `reading.table` on simulated photos of tables in real handwriting, rotated by up to 10°."""

import io
from collections.abc import Iterator

import numpy as np

from benchmarks.real import format_percent, group_by_writer, parse_pen_arguments
from benchmarks.timing import print_header, print_row
from dtree import DigitReader
from dtree.digits.samples import Sample
from tests.support.scenes import TABLE_STYLES, encode_image, render_table_photo

TABLE_COUNT = 30  # of each style
BLANK_PROBABILITY = 0.15
MAX_DEGREES = 10

Table = list[list[str]]


def generate_tables(samples: list[Sample], style: str) -> Iterator[tuple[bytes, Table]]:
    """Yield a JPEG and its expected table: 4 to 10 rows of 3 to 6 numbers, each of 1 to 3 digits."""
    upright = [sample for sample in samples if np.ptp(np.concatenate(sample.strokes), axis=0).argmax() == 1]
    writers = list(group_by_writer(upright).values())
    rng = np.random.default_rng(TABLE_STYLES.index(style))
    for index in range(TABLE_COUNT):
        writer = writers[index % len(writers)]
        shape = rng.integers(4, 11), rng.integers(3, 7)
        is_blank = np.ones(shape, bool)
        while is_blank.all(axis=0).any() or is_blank.all(axis=1).any():
            is_blank = rng.random(shape) < BLANK_PROBABILITY
        digit_counts = np.where(is_blank, 0, rng.choice([1, 2, 3], shape, p=[0.2, 0.7, 0.1]))
        cells = [[rng.choice(writer, count) for count in row] for row in digit_counts]
        strokes = [[[sample.strokes for sample in cell] for cell in row] for row in cells]
        photo = render_table_photo(strokes, rng, style, rng.uniform(-MAX_DEGREES, MAX_DEGREES))
        expected = [["".join(str(sample.label) for sample in cell) for cell in row] for row in cells]
        yield encode_image(photo, "JPEG"), expected


def get_cells(table: Table) -> dict[tuple[int, int], str]:
    """Map the position of each cell that is not blank to its text."""
    return {
        (row, column): text for row, texts in enumerate(table) for column, text in enumerate(texts) if text
    }


def main() -> None:
    samples = parse_pen_arguments(__doc__)
    print_header("Table", "Numbers", "Correct, in the correct cell, %", "Tables with the correct layout")
    for style in TABLE_STYLES:
        is_correct = []
        layout_count = 0
        for jpeg, expected_table in generate_tables(samples, style):
            actual = get_cells(DigitReader.default().read(io.BytesIO(jpeg)).table)
            expected = get_cells(expected_table)
            # A number in a cell that should be blank is an error too.
            is_correct += [actual.get(position) == expected.get(position) for position in actual | expected]
            layout_count += actual.keys() == expected.keys()
        print_row(
            style, len(is_correct), format_percent(np.mean(is_correct)), f"{layout_count} of {TABLE_COUNT}"
        )


if __name__ == "__main__":
    main()
