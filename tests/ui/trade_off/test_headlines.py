"""Every sentence that Trade-off generates, parsed back and checked against the data that it is shown with."""

import re
from itertools import product

import pytest

from dtree.digits.evaluation.label_noise import NOISE_PERCENTS
from dtree.digits.evaluation.overfitting import TRAINING_SIZES, NoiseExperiment
from dtree.digits.evaluation.validation_curves import evaluate_settings, recommend_settings
from dtree.digits.settings import CCP_ALPHA_OPTIONS, CRITERIA, MIN_SAMPLES_SPLIT_OPTIONS, Settings
from dtree.digits.specs import MODEL_SPECS
from dtree.ui.trade_off.best_setting import build_depth_chart, format_headline
from dtree.ui.trade_off.overfitting import (
    describe_depth_curve,
    describe_learning_curve,
    describe_pruning_curve,
)

EXPERIMENTS = [NoiseExperiment(*values) for values in product(CRITERIA, TRAINING_SIZES, NOISE_PERCENTS)]


def parse_numbers(sentence):
    return [float(text.replace(",", "")) for text in re.findall(r"\d+(?:[,.]\d+)*", sentence)]


def to_percent(fraction):
    return pytest.approx(100 * fraction, abs=0.0501)


def test_depth_headlines_match_their_curves():
    overfit_count = 0
    for experiment in EXPERIMENTS:
        curve = experiment.compute_depth_curve()
        headline = describe_depth_curve(curve)
        depth, training, *validation = parse_numbers(headline)
        named_point = curve[int(depth) - 1]
        best_accuracy = max(point.validation_accuracy for point in curve)
        assert training == to_percent(curve[-1].training_accuracy)
        assert validation[-1] == to_percent(curve[-1].validation_accuracy)
        if "overfits" in headline:
            overfit_count += 1
            assert validation[0] == to_percent(named_point.validation_accuracy) == 100 * best_accuracy
            assert validation[0] >= validation[1] + 1.9
            assert named_point.training_accuracy < curve[-1].training_accuracy
        else:
            assert named_point is curve[-1]
            assert best_accuracy < named_point.validation_accuracy + 0.02
    assert 0 < overfit_count < len(EXPERIMENTS)


def test_pruning_headlines_match_their_curves():
    for experiment in EXPERIMENTS:
        unpruned, *pruned = experiment.compute_pruning_curve()
        headline = describe_pruning_curve([unpruned, *pruned])
        best_accuracy = max(point.validation_accuracy for point in pruned)
        if "lifts" in headline:
            leaves_before, leaves_after, before, after = parse_numbers(headline)
            assert leaves_after < leaves_before == unpruned.leaf_count
            assert (leaves_after, best_accuracy) in [
                (point.leaf_count, point.validation_accuracy) for point in pruned
            ]
            assert [before, after] == [to_percent(unpruned.validation_accuracy), to_percent(best_accuracy)]
            assert before < after
        else:
            expected = [to_percent(unpruned.training_accuracy), to_percent(unpruned.validation_accuracy)]
            assert parse_numbers(headline) == expected
            assert best_accuracy < unpruned.validation_accuracy + 0.02
            assert "overfit" not in headline  # pruning can fail to help a tree that overfits badly


def test_learning_curve_headlines_match_their_curves():
    for experiment in EXPERIMENTS:
        first, *_others, last = curve = experiment.compute_learning_curve()
        expected = [to_percent(first.validation_accuracy), 125, to_percent(last.validation_accuracy), 1000]
        assert parse_numbers(describe_learning_curve(curve)) == expected


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
def test_recommendation_is_the_marked_peak_or_the_headline_explains_it(spec):
    for node_size, ccp_alpha in product(MIN_SAMPLES_SPLIT_OPTIONS, CCP_ALPHA_OPTIONS):
        settings = Settings(spec, min_samples_split=node_size, ccp_alpha=ccp_alpha)
        chart = build_depth_chart(settings)
        recommended = recommend_settings(settings)
        headline = format_headline(settings)
        accuracy, depth, leaf_count, *explanation = parse_numbers(headline)
        criterion = re.search("Entropy|Gini", headline)[0].lower()
        named_point = evaluate_settings(Settings(spec, criterion, int(depth), node_size, ccp_alpha))
        plotted_maximum = max(max(series.y) for series in chart.series if not series.is_dashed)
        peak_marker = chart.markers[0]
        assert (peak_marker.x, peak_marker.y) == (depth, pytest.approx(plotted_maximum))
        assert accuracy == to_percent(plotted_maximum)
        assert (named_point.validation_accuracy, named_point.leaf_count) == (peak_marker.y, leaf_count)
        if "not on these curves" in headline:
            best = recommended.settings
            assert explanation == [
                best.min_samples_split,
                best.ccp_alpha,
                to_percent(recommended.validation_accuracy),
                best.max_depth,
            ]
            assert recommended.validation_accuracy > plotted_maximum
            assert (best.min_samples_split, best.ccp_alpha) != (node_size, ccp_alpha)
        else:
            assert recommended == named_point
        if "Within one point" in headline:
            small_depth, small_leaf_count = explanation
            small_criterion = re.findall("Entropy|Gini", headline)[1].lower()
            small = evaluate_settings(Settings(spec, small_criterion, int(small_depth), node_size, ccp_alpha))
            assert small.leaf_count == small_leaf_count < leaf_count
            assert small.validation_accuracy >= plotted_maximum - 0.0100001
