import numpy as np
import pytest

from dtree import DecisionTreeClassifier
from dtree.digits.data import load_training_digits
from dtree.digits.evaluation.label_noise import NOISE_PERCENTS, add_label_noise
from dtree.digits.evaluation.overfitting import NoiseExperiment
from dtree.digits.settings import CRITERIA


def get_validation_accuracies(curve):
    return np.array([point.validation_accuracy for point in curve])


@pytest.mark.parametrize("criterion", CRITERIA)
def test_default_experiment_overfits_and_each_remedy_helps(criterion):
    experiment = NoiseExperiment(criterion)
    by_depth = get_validation_accuracies(experiment.compute_depth_curve())
    by_size = get_validation_accuracies(experiment.compute_learning_curve())
    assert by_depth[0] < by_depth[-1] < by_depth.max() - 0.05
    assert get_validation_accuracies(experiment.compute_pruning_curve()).max() > by_depth[-1] + 0.05
    assert by_size[-1] > by_size[0] + 0.05


def test_curve_point_matches_a_refit_on_the_stated_rows():
    digits = load_training_digits()
    noisy_labels = add_label_noise(digits.y[:250], 10, 40)
    model = DecisionTreeClassifier(criterion="gini", max_depth=5).fit(digits.X[:250], noisy_labels)
    point = NoiseExperiment("gini", 250, 40).compute_depth_curve()[4]
    assert point.training_accuracy == model.score(digits.X[:250], noisy_labels)
    assert point.validation_accuracy == model.score(digits.X[-437:], digits.y[-437:])


@pytest.mark.parametrize("percent", NOISE_PERCENTS)
def test_noise_fraction_is_as_requested_and_stable_under_more_rows(percent):
    labels = np.arange(1000) % 10
    noisy_labels = add_label_noise(labels, 10, percent)
    assert np.mean(noisy_labels != labels) == pytest.approx(percent / 100, abs=0.002)
    assert np.array_equal(add_label_noise(labels[:100], 10, percent), noisy_labels[:100])
