"""For each writer, fine-tune on three samples of each digit, and count the errors before and after."""

import time
from dataclasses import dataclass, field

import numpy as np

from benchmarks.real import format_percent, group_by_writer, parse_pen_arguments
from benchmarks.timing import format_duration, print_header, print_row
from dtree import DigitReader
from dtree.digits.evaluation.datasets import EvaluationSet, LabeledInputs
from dtree.digits.evaluation.scoring import evaluate_reader
from dtree.digits.samples import Sample
from dtree.digits.specs import MODEL_SPECS

SAMPLES_PER_DIGIT = 3


@dataclass
class FineTuningResults:
    errors_before: int = 0  # on each writer's remaining digits
    errors_after: int = 0
    accuracy_losses: list[float] = field(default_factory=list)  # in points, on all other writers
    is_learned: list[bool] = field(default_factory=list)
    durations: list[float] = field(default_factory=list)


def evaluate_fine_tuning(
    reader: DigitReader, samples: list[Sample], digits: EvaluationSet
) -> FineTuningResults:
    results = FineTuningResults()
    for writer, writer_samples in group_by_writer(samples).items():
        tuning_samples = []
        for digit in range(10):
            tuning_samples += [sample for sample in writer_samples if sample.label == digit][
                :SAMPLES_PER_DIGIT
            ]
        start = time.perf_counter()
        tuned = reader.taught(tuning_samples)
        results.durations.append(time.perf_counter() - start)
        unseen = digits.exclude_samples(tuning_samples)
        was_correct = evaluate_reader(reader, unseen).is_correct
        is_correct = evaluate_reader(tuned, unseen).is_correct
        is_own = unseen.writers == writer
        results.errors_before += np.count_nonzero(~was_correct[is_own])
        results.errors_after += np.count_nonzero(~is_correct[is_own])
        results.accuracy_losses.append(100 * (was_correct[~is_own].mean() - is_correct[~is_own].mean()))
        results.is_learned += [tuned.read(sample).text == str(sample.label) for sample in tuning_samples]
    return results


def main() -> None:
    samples = parse_pen_arguments(__doc__)
    digits = LabeledInputs.from_samples(samples).extract_features()
    print_header(
        "Tree",
        "A writer's errors removed",
        "Points that other writers lose: mean; worst",
        "Samples read correctly",
        "Time for 30 samples",
    )
    for spec in reversed(MODEL_SPECS):
        if not spec.can_fine_tune:
            continue
        results = evaluate_fine_tuning(DigitReader.default(spec), samples, digits)
        removed_fraction = 1 - results.errors_after / (results.errors_before or 1)
        print_row(
            spec.name,
            f"{format_percent(removed_fraction)}% ({results.errors_before} → {results.errors_after})",
            f"{np.mean(results.accuracy_losses):.2f}; {max(results.accuracy_losses):.2f}",
            f"{format_percent(np.mean(results.is_learned))}%",
            format_duration(np.median(results.durations)),
        )


if __name__ == "__main__":
    main()
