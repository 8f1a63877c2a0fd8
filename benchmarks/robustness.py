"""The default reader on translated and scaled strokes, on five-digit numbers, and on non-digits."""

import numpy as np

from benchmarks.real import (
    compose_number,
    format_percent,
    group_by_writer,
    parse_pen_arguments,
    place_strokes,
)
from benchmarks.timing import print_header, print_row
from dtree import DigitReader
from tests.support import non_digits

NUMBERS_PER_WRITER = 50
NON_DIGIT_COUNT = 1000


def print_rate(name: str, outcomes: list[bool]) -> None:
    print_row(name, f"{format_percent(np.mean(outcomes))}%")


def main() -> None:
    samples = parse_pen_arguments(__doc__)
    reader = DigitReader.default()
    rng = np.random.default_rng(0)
    print_header("Measure", "Result")
    texts = [reader.read(sample.strokes).text for sample in samples]
    for suffix, quantize in (("", np.asarray), (", rounded to whole pixels", np.round)):
        is_unchanged = []
        for sample, text in zip(samples, texts, strict=True):
            strokes = place_strokes(sample.strokes, rng.uniform(50, 300), *rng.uniform(0, 200, 2))
            is_unchanged.append(reader.read(list(map(quantize, strokes))).text == text)
        print_rate(f"Same prediction at 50 to 300 px{suffix}", is_unchanged)

    unsegmented_accuracy = np.mean(
        [reader.read(sample.glyph).text == str(sample.label) for sample in samples]
    )
    accuracy = np.mean([text == str(sample.label) for text, sample in zip(texts, samples, strict=True)])
    print_row(
        "Points that single digits lose to segmentation", f"{100 * (unsegmented_accuracy - accuracy):.2f}"
    )

    numbers = [
        compose_number(writer_samples, rng)
        for writer_samples in group_by_writer(samples).values()
        for _ in range(NUMBERS_PER_WRITER)
    ]
    print_rate(
        "Five-digit numbers wholly correct", [reader.read(strokes).text == text for strokes, text in numbers]
    )

    for category in non_digits.GENERATORS:
        drawings = non_digits.generate_drawings(category, NON_DIGIT_COUNT, rng)
        print_rate(
            f'{category.capitalize()} given "?"',
            [set(reader.read(strokes).text) == {"?"} for strokes in drawings],
        )


if __name__ == "__main__":
    main()
