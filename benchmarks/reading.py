"""Score the trees on MNIST, and on any sample files or image directories. A "?" counts as wrong."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.real import add_writers_option, format_percent, load_inputs
from benchmarks.timing import format_duration, print_header, print_row
from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.evaluation.datasets import EvaluationSet, load_mnist_inputs, load_test_digit_inputs
from dtree.digits.evaluation.mnist_features import load_mnist_test_set
from dtree.digits.evaluation.scoring import evaluate_reader
from dtree.digits.finding import Readable
from dtree.digits.reader import DigitReader
from dtree.digits.samples import Sample
from dtree.digits.specs import MODEL_SPECS
from dtree.tree.structure import Tree

HIGH_CONFIDENCE = 0.9
DECISIVE_FRACTION = 0.95
TIMED_SAMPLE_COUNT = 1000


def print_accuracies(evaluation_sets: dict[str, EvaluationSet]) -> None:
    readers = [DigitReader.default(spec) for spec in reversed(MODEL_SPECS)]
    print_header("Percent correct", "Digits", *(reader.spec.name for reader in readers))
    for name, digits in evaluation_sets.items():
        evaluations = [evaluate_reader(reader, digits) for reader in readers]
        cells = [
            format_percent(evaluation.accuracy) if len(evaluation) else "–" for evaluation in evaluations
        ]
        print_row(name, f"{len(digits):,}", *cells)


def print_confidences(reader: DigitReader, evaluation_sets: dict[str, EvaluationSet]) -> None:
    print_header(
        "The default tree",
        "Predictions with 90% confidence",
        "Of those, correct",
        "Splits until one digit has 95%, median",
    )
    decisive_depths = compute_decisive_depths(reader.model.tree_)
    for name, digits in evaluation_sets.items():
        evaluation = evaluate_reader(reader, digits)
        is_confident = evaluation.confidences >= HIGH_CONFIDENCE
        print_row(
            name,
            format_percent(is_confident.mean()),
            format_percent(evaluation.is_correct[is_confident].mean()),
            f"{np.median(decisive_depths[evaluation.leaves]):g}",
        )


def compute_decisive_depths(tree: Tree) -> np.ndarray:
    """For each node, the first depth on its path at which one digit has DECISIVE_FRACTION, or infinity."""
    is_decisive = tree.class_fractions[:, :NOT_A_DIGIT].max(axis=1) >= DECISIVE_FRACTION
    depths = np.where(is_decisive, tree.depth, np.inf)
    for node in range(1, tree.node_count):
        depths[node] = min(depths[node], depths[tree.parent[node]])
    return depths


def print_letter_rejection(reader: DigitReader, name: str, letters: Sequence[Readable]) -> None:
    """Each letter is segmented too, since one of several strokes may be read as several digits."""
    readings = [reader.read(letter) for letter in letters]
    is_rejected = [set(reading.text) - {" "} == {"?"} for reading in readings]
    confidences = np.array(
        [min((digit.confidence for digit in reading.digits), default=0) for reading in readings]
    )
    print_row(f'{name} ({len(letters):,}): given "?"', f"{format_percent(np.mean(is_rejected))}%")
    print_row(
        f"{name}: read as a digit with 90% confidence",
        f"{format_percent(np.mean(confidences >= HIGH_CONFIDENCE))}%",
    )


def print_latency(reader: DigitReader, samples: Sequence[Sample]) -> None:
    durations = []
    for sample in samples[:TIMED_SAMPLE_COUNT]:
        start = time.perf_counter()
        reader.read(sample.strokes)
        durations.append(time.perf_counter() - start)
    print_row(
        "`read` on strokes: median; 99th percentile",
        "; ".join(map(format_duration, np.percentile(durations, [50, 99]))),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="sample files, or directories of DIGIT/image")
    add_writers_option(parser)
    arguments = parser.parse_args()
    reader = DigitReader.default()
    input_sets = {
        path.stem: inputs for path in arguments.paths if len(inputs := load_inputs(path, arguments.writers))
    }
    letter_sets = {name: inputs for name, inputs in input_sets.items() if set(inputs.labels) == {NOT_A_DIGIT}}
    digit_sets = {name: inputs for name, inputs in input_sets.items() if name not in letter_sets}
    evaluation_sets = {name: inputs.extract_features() for name, inputs in digit_sets.items()}
    if arguments.writers != "check":
        evaluation_sets["MNIST"] = load_mnist_inputs().extract_features()
        evaluation_sets["MNIST, the Accuracy page's test set"] = load_mnist_test_set()
    print_accuracies(
        evaluation_sets | {"scikit-learn's test digits": load_test_digit_inputs().extract_features()}
    )
    print_confidences(reader, evaluation_sets)
    drawings = [ink for inputs in digit_sets.values() for ink in inputs.inputs if isinstance(ink, Sample)]
    if letter_sets or drawings:
        print_header("The default tree", "Result")
    for name, letters in letter_sets.items():
        print_letter_rejection(reader, name, letters.inputs)
    if drawings:
        print_latency(reader, drawings)


if __name__ == "__main__":
    main()
