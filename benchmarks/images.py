"""Score the default reader on simulated images of real pen strokes. Every scene shows the same digits."""

import argparse
import io
import time
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.real import (
    add_writers_option,
    compose_number,
    format_percent,
    group_by_writer,
    load_pen_samples,
)
from benchmarks.timing import format_duration, print_header, print_row
from dtree import DigitReader
from tests.support.scenes import SCENES

Case = tuple[list[np.ndarray], str]  # strokes, and the expected text


def score_cases(scene: str, cases: list[Case]) -> tuple[float, float]:
    """Return the accuracy, and the median time in seconds."""
    is_correct = []
    durations = []
    for seed, (strokes, text) in enumerate(cases):
        file = io.BytesIO(SCENES[scene](strokes, np.random.default_rng(seed)))
        start = time.perf_counter()
        is_correct.append(DigitReader.default().read(file).text == text)
        durations.append(time.perf_counter() - start)
    return float(np.mean(is_correct)), float(np.median(durations))


def score_scene(scene: str, digits: list[Case], numbers: list[Case]) -> list[str]:
    digit_accuracy, seconds = score_cases(scene, digits)
    number_percent = "–" if scene == "28×28" else format_percent(score_cases(scene, numbers)[0])
    blank_accuracy, _ = score_cases(scene, [([], "")] * len(numbers))
    return [
        scene,
        format_percent(digit_accuracy),
        number_percent,
        format_percent(blank_accuracy),
        format_duration(seconds),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a JSON-lines file of strokes")
    parser.add_argument("--digits", type=int, default=24, help="for each scene; 300 take about 12 minutes")
    parser.add_argument("--others", type=int, help="numbers, and blanks; by default a sixth as many")
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES, metavar="SCENE")
    add_writers_option(parser)
    options = parser.parse_args()
    samples = load_pen_samples(options.file, options.writers)
    rng = np.random.default_rng(0)
    number_count = options.others or max(options.digits // 6, 1)
    digits = [(sample.strokes, str(sample.label)) for sample in rng.permutation(samples)[: options.digits]]
    writers = list(group_by_writer(samples).values())
    numbers = [compose_number(writers[index % len(writers)], rng) for index in range(number_count)]
    print_header(
        "Scene",
        f"{len(digits)} digits",
        f"{number_count} five-digit numbers",
        f"{number_count} blanks",
        "Time",
    )
    jobs = (delayed(score_scene)(scene, digits, numbers) for scene in options.scenes)
    for row in Parallel(-1, return_as="generator")(jobs):
        print_row(*row)


if __name__ == "__main__":
    main()
