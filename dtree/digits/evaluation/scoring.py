"""Accuracy and related metrics. A rejection ("?") counts as an error."""

import math
from collections import defaultdict
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from dtree.digits.confidence import REJECTED, compute_node_confidences, predict_nodes
from dtree.digits.evaluation.datasets import EvaluationSet
from dtree.digits.evaluation.sources import DigitSource, get_default_source
from dtree.digits.reader import DigitReader
from dtree.tree.structure import Tree

DIGIT_COUNT = 10
PREDICTION_LABELS = (*"0123456789", "?")


@dataclass(frozen=True, eq=False)
class Evaluation:
    labels: np.ndarray
    predictions: np.ndarray  # REJECTED for "?", and for an input that is not segmented as one digit

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_correct(self) -> np.ndarray:
        return self.predictions == self.labels

    @property
    def correct_count(self) -> int:
        return int(np.count_nonzero(self.is_correct))

    @property
    def accuracy(self) -> float:
        return self.correct_count / len(self) if len(self) else math.nan

    @property
    def confusion_matrix(self) -> np.ndarray:
        """Counts by label (rows) and prediction (columns, of which the last is for rejections)."""
        size = len(PREDICTION_LABELS)
        counts = np.bincount(self.labels * size + self.predictions, minlength=size**2)
        return counts.reshape(size, size)[:DIGIT_COUNT]

    @property
    def precision(self) -> np.ndarray:
        counts = self.confusion_matrix
        with np.errstate(invalid="ignore"):
            return counts.diagonal() / counts.sum(axis=0)[:DIGIT_COUNT]

    @property
    def recall(self) -> np.ndarray:
        counts = self.confusion_matrix
        with np.errstate(invalid="ignore"):
            return counts.diagonal() / counts.sum(axis=1)


@dataclass(frozen=True, eq=False)
class ReaderEvaluation(Evaluation):
    tree: Tree
    leaves: np.ndarray
    digits: EvaluationSet  # the rows that were evaluated

    @property
    def confidences(self) -> np.ndarray:
        return np.where(self.digits.is_single_digit, compute_node_confidences(self.tree, self.leaves), 0)

    def group_by_writer(self) -> dict[str, Evaluation]:
        rows_by_writer = defaultdict(list)
        for row, writer in enumerate(self.digits.writers):
            rows_by_writer[writer].append(row)
        return {
            writer: Evaluation(self.labels[rows], self.predictions[rows])
            for writer, rows in rows_by_writer.items()
        }


def evaluate_predictions(predictions: np.ndarray, digits: EvaluationSet) -> Evaluation:
    """Evaluate any model's `predictions` for the rows of `digits`."""
    return Evaluation(digits.labels, np.where(digits.is_single_digit, predictions, REJECTED))


def evaluate_reader(reader: DigitReader, digits: EvaluationSet) -> ReaderEvaluation:
    """The predictions of `reader.read` for the digits that it can read and was not fine-tuned on."""
    digits = digits.exclude_samples(reader.samples)
    feature_set = reader.spec.features
    if feature_set.requires_skeleton and not digits.has_skeleton.all():
        digits = digits[digits.has_skeleton]
    tree = reader.model.tree_
    leaves = tree.apply(digits.features[feature_set.name])
    predictions = evaluate_predictions(predict_nodes(tree, leaves), digits).predictions
    return ReaderEvaluation(digits.labels, predictions, tree, leaves, digits)


def select_unbiased_reader(reader: DigitReader, digits: EvaluationSet) -> DigitReader:
    """`reader`, or the reader before fine-tuning if it was fine-tuned on any of `digits`.

    Users correct the digits that were misread, so excluding those would inflate the accuracy too.
    """
    return reader.base if reader.base and digits.match_samples(reader.samples).any() else reader


@dataclass(frozen=True)
class AccuracySummary:
    accuracy: float
    leaf_count: int
    source: DigitSource
    is_before_fine_tuning: bool  # the accuracy is of `reader.base`: see `select_unbiased_reader`

    @property
    def test_set_name(self) -> str:
        """Includes the set's size, and is in the current language."""
        return self.source.get_name()


_SUMMARIES: WeakKeyDictionary[DigitReader, AccuracySummary] = WeakKeyDictionary()


def summarize_accuracy(reader: DigitReader) -> AccuracySummary:
    """The accuracy that the Accuracy page opens on. It is cached for as long as `reader` lives."""
    summary = _SUMMARIES.get(reader)
    if summary is None:
        source = get_default_source(reader.spec)
        digits = source.load()
        evaluated_reader = select_unbiased_reader(reader, digits)
        accuracy = evaluate_reader(evaluated_reader, digits).accuracy
        summary = AccuracySummary(
            accuracy, reader.model.get_n_leaves(), source, evaluated_reader is not reader
        )
        _SUMMARIES[reader] = summary
    return summary
