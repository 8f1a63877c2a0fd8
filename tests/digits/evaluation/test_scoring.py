import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from dtree import DigitReader
from dtree.digits.confidence import REJECTED
from dtree.digits.data import load_mnist_images, load_test_digits
from dtree.digits.evaluation.baselines import run_tree_baselines
from dtree.digits.evaluation.datasets import LabeledInputs, load_test_digit_inputs
from dtree.digits.evaluation.scoring import (
    evaluate_predictions,
    evaluate_reader,
    select_unbiased_reader,
    summarize_accuracy,
)
from dtree.digits.evaluation.sources import MNIST_SOURCE, load_digit
from dtree.digits.samples import Sample
from dtree.digits.settings import Settings
from dtree.digits.specs import MODEL_SPECS, TEXTBOOK
from tests.support.browser import make_strokes

TEST_DIGITS = load_test_digits()
TEST_GLYPHS = load_test_digit_inputs().inputs
TEST_SET = load_test_digit_inputs().extract_features()


def test_metrics_match_scikit_learn():
    reader = DigitReader.default("Textbook")
    evaluation = evaluate_reader(reader, TEST_SET)
    labels = TEST_DIGITS.y
    predictions = reader.model.predict(TEST_DIGITS.X)
    assert np.array_equal(evaluation.confusion_matrix[:, :10], metrics.confusion_matrix(labels, predictions))
    assert evaluation.precision == pytest.approx(metrics.precision_score(labels, predictions, average=None))
    assert evaluation.recall == pytest.approx(metrics.recall_score(labels, predictions, average=None))


@pytest.mark.parametrize("depth", [1, 2, 11])
def test_textbook_accuracy_is_the_same_in_every_view(depth):
    settings = Settings(TEXTBOOK, "gini", depth)
    reader = DigitReader.from_settings(settings)
    baseline = run_tree_baselines(settings, TEST_SET.grids)[0]
    expected = reader.model.score(TEST_DIGITS.X, TEST_DIGITS.y)
    assert evaluate_reader(reader, TEST_SET).accuracy == expected
    assert evaluate_predictions(baseline.predictions, TEST_SET).accuracy == expected
    assert summarize_accuracy(reader).accuracy == expected


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
def test_evaluation_matches_reading_each_input(spec):
    images, labels = load_mnist_images()
    inputs = [*images[:60], make_strokes("11"), [[(0, 0), (90, 3)]], []]
    reader = DigitReader.from_settings(Settings(spec, max_depth=7))
    evaluation = evaluate_reader(reader, LabeledInputs(inputs, labels[: len(inputs)]).extract_features())
    readings = [reader.read(ink) for ink in inputs]
    is_digit = [reading.text in list("0123456789") for reading in readings]
    for row, reading in enumerate(readings):
        assert evaluation.predictions[row] == (int(reading.text) if is_digit[row] else REJECTED)
        assert evaluation.confidences[row] == pytest.approx(
            reading.digits[0].confidence if is_digit[row] else 0
        )


def test_fine_tuning_samples_are_excluded():
    reader = DigitReader.default("Expert")
    misread_rows = np.flatnonzero(~evaluate_reader(reader, TEST_SET).is_correct)
    fine_tuned = reader.taught(
        Sample.from_glyph(TEST_GLYPHS[row], TEST_DIGITS.y[row]) for row in misread_rows
    )
    assert len(misread_rows)
    assert set(range(360)) - set(evaluate_reader(fine_tuned, TEST_SET).digits.indices) == set(misread_rows)
    assert select_unbiased_reader(fine_tuned, TEST_SET) is reader


def test_translated_copy_of_a_fine_tuning_sample_is_excluded():
    samples = [Sample(int(text), make_strokes(text)) for text in "234"]
    fine_tuned = DigitReader.default().taught([replace(samples[1], strokes=make_strokes("3", left=164))])
    evaluation = evaluate_reader(fine_tuned, LabeledInputs.from_samples(samples).extract_features())
    assert evaluation.labels.tolist() == [2, 4]


def test_shapes_is_evaluated_only_on_digits_with_a_skeleton():
    samples = [Sample(7, make_strokes("7")), Sample.from_glyph(TEST_GLYPHS[0], 6)]
    reader = DigitReader.default("Shapes")
    assert len(evaluate_reader(reader, TEST_SET)) == 0
    assert len(evaluate_reader(reader, LabeledInputs.from_samples(samples).extract_features())) == 1


def test_summary_ignores_fine_tuning_on_a_test_digit():
    reader = DigitReader.default()
    evaluation = evaluate_reader(reader, MNIST_SOURCE.load())
    row = np.flatnonzero(~evaluation.is_correct & evaluation.digits.is_single_digit)[0]
    segmented, _caption = load_digit(MNIST_SOURCE.format_digit_id(evaluation.digits.indices[row]))
    summary = summarize_accuracy(
        reader.taught([Sample.from_glyph(segmented.glyphs[0], evaluation.labels[row])])
    )
    assert summary.is_before_fine_tuning
    assert summary.accuracy == evaluation.accuracy


def test_summary_cache_does_not_keep_a_fine_tuned_reader_alive():
    reader = DigitReader.default().taught([(make_strokes("7"), 1)])
    assert summarize_accuracy(reader) is summarize_accuracy(reader)
    reference = weakref.ref(reader)
    del reader
    gc.collect()
    assert reference() is None
