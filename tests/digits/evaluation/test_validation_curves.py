import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score

from dtree import DecisionTreeClassifier, DigitReader
from dtree.digits.data import load_training_digits
from dtree.digits.evaluation.mnist_features import load_mnist_validation_set
from dtree.digits.evaluation.scoring import evaluate_reader, summarize_accuracy
from dtree.digits.evaluation.validation_curves import (
    compute_standard_error,
    evaluate_settings,
    find_peak,
    recommend_settings,
)
from dtree.digits.settings import CCP_ALPHA_OPTIONS, CRITERIA, MAX_DEPTH, MIN_SAMPLES_SPLIT_OPTIONS, Settings
from dtree.digits.specs import MODEL_SPECS, TEXTBOOK


def test_textbook_curve_point_matches_a_refit_and_cross_val_score():
    digits = load_training_digits()
    point = evaluate_settings(Settings(TEXTBOOK, "entropy", 6, 20, 0.003))
    model = DecisionTreeClassifier(criterion="entropy", max_depth=6, min_samples_split=20, ccp_alpha=0.003)
    splitter = StratifiedKFold(5, shuffle=True, random_state=0)
    assert point.validation_accuracy == pytest.approx(
        cross_val_score(model, digits.X, digits.y, cv=splitter).mean()
    )
    model.fit(digits.X, digits.y)
    assert point.training_accuracy == model.score(digits.X, digits.y)
    assert point.leaf_count == model.get_n_leaves()
    assert point.mean_split_count == pytest.approx(np.mean([len(model.tree_.path(row)) for row in digits.X]))


@pytest.mark.parametrize("spec", [spec for spec in MODEL_SPECS if spec.uses_generated_data], ids=str)
@pytest.mark.parametrize("depth", [1, 7, MAX_DEPTH])
def test_validation_accuracy_is_the_readers_on_real_digits(spec, depth):
    settings = Settings(spec, "gini", depth)
    reader = DigitReader.from_settings(settings)
    point = evaluate_settings(settings)
    assert point.validation_accuracy == evaluate_reader(reader, load_mnist_validation_set()).accuracy
    assert point.leaf_count == reader.model.get_n_leaves()


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
def test_no_setting_beats_the_recommendation_by_over_a_standard_error(spec):
    recommended = recommend_settings(Settings(spec))
    peaks = [
        find_peak(Settings(spec, min_samples_split=size, ccp_alpha=alpha))
        for size in MIN_SAMPLES_SPLIT_OPTIONS[:4]
        for alpha in CCP_ALPHA_OPTIONS[:5]
    ]
    best_accuracy = max(peak.validation_accuracy for peak in peaks)
    assert best_accuracy <= recommended.validation_accuracy + compute_standard_error(recommended)


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
@pytest.mark.parametrize("ccp_alpha", [0.0, 0.1])
def test_recommendation_is_the_peak_once_it_is_adopted(spec, ccp_alpha):
    recommended = recommend_settings(Settings(spec, CRITERIA[1], 2, 50, ccp_alpha))
    assert recommend_settings(recommended.settings) == find_peak(recommended.settings) == recommended


@pytest.mark.parametrize("spec", [spec for spec in MODEL_SPECS if spec.uses_generated_data], ids=str)
def test_recommendation_keeps_the_test_accuracy_on_real_handwriting(spec):
    recommended_reader = DigitReader.from_settings(recommend_settings(Settings(spec)).settings)
    default_accuracy = summarize_accuracy(DigitReader.default(spec)).accuracy
    assert summarize_accuracy(recommended_reader).accuracy > default_accuracy - 0.005
