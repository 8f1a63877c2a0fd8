"""Cross-validation gives what scikit-learn's tools give for trees that are fitted anew at each depth."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import accuracy_score, balanced_accuracy_score, confusion_matrix, r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict

from dtree.tables import classic, multiway, read_rows
from dtree.tables.evaluation import cross_validate
from dtree.tables.learners import Algorithm, TreeSettings
from tests.support.tables import WATERMELON_CSV, write_churn_table

STRATIFIED_FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def split_target(frame):
    return frame.iloc[:, :-1], frame.iloc[:, -1]


@pytest.mark.parametrize(
    ("name", "settings", "metric"),
    [
        ("penguins", TreeSettings(), accuracy_score),
        ("penguins", TreeSettings(criterion="entropy", min_samples_leaf=5, ccp_alpha=0.02), accuracy_score),
        ("penguins", TreeSettings(class_weight="balanced"), balanced_accuracy_score),
        ("diabetes", TreeSettings(), r2_score),
        ("diabetes", TreeSettings(ccp_alpha=60.0), r2_score),
    ],
)
def test_scores_match_a_new_fit_at_each_depth(name, settings, metric):
    X, y = split_target(classic(name))
    folds = KFold(5, shuffle=True, random_state=0) if metric is r2_score else STRATIFIED_FOLDS
    result = cross_validate(X, y, settings)
    for depth in 1, 3, len(result.validation_scores):
        estimator = clone(result.learner.truncate(depth).estimator)
        predictions = cross_val_predict(estimator, X, y, cv=folds)
        assert result.validation_scores[depth - 1] == pytest.approx(metric(y, predictions))
        assert result.training_scores[depth - 1] == pytest.approx(metric(y, estimator.fit(X, y).predict(X)))
        if metric is not r2_score:
            np.testing.assert_array_equal(
                result.confusion_matrices[depth - 1], confusion_matrix(y, predictions)
            )


def test_a_rare_class_gets_its_auc_and_balanced_weights_find_it():
    X, y = split_target(read_rows(write_churn_table()).frame)
    result = cross_validate(X, y)
    probabilities = cross_val_predict(
        clone(result.learner.truncate(3).estimator), X, y, cv=STRATIFIED_FOLDS, method="predict_proba"
    )
    assert result.rare_class == "yes"
    assert result.rare_class_aucs[2] == pytest.approx(roc_auc_score(y, probabilities[:, 1]))
    assert result.confusion_matrices[2, 1, 1] == 0
    missed_count, found_count = cross_validate(
        X, y, TreeSettings(class_weight="balanced")
    ).confusion_matrices[2, 1]
    assert found_count > missed_count


def test_the_baseline_is_the_fraction_of_the_majority_class():
    result = cross_validate(*split_target(classic("penguins")))
    assert (result.baseline_prediction, result.baseline_score) == ("Adelie", 152 / 344)


@pytest.mark.parametrize(
    ("scores", "expected_depth"),
    [([0.8, 0.7, 0.6, 0.5], 1), ([0.8, 0.8, 0.79, 0.8], 3), ([0.5, 0.6, 0.7, 0.79, 0.8], 4)],
)
def test_the_default_depth_is_within_one_standard_error(scores, expected_depth):
    result = cross_validate(*split_target(classic("iris")))
    assert (
        replace(result, validation_scores=np.array(scores), standard_error=0.02).default_depth
        == expected_depth
    )


def test_random_labels_score_no_better_than_the_baseline():
    X, y = split_target(classic("penguins"))
    result = cross_validate(X, y.sample(frac=1, random_state=0).set_axis(y.index))
    assert result.training_scores[-1] > 0.7
    assert result.validation_scores.max() < result.baseline_score + 0.05


@pytest.mark.parametrize(
    ("algorithm", "choose"), [(Algorithm.ID3, multiway.id3), (Algorithm.C45, multiway.c45)]
)
def test_multiway_scores_match_a_new_fit(algorithm, choose):
    X, y = split_target(classic("weather"))
    result = cross_validate(X, y, TreeSettings(algorithm, min_branch_size=2))
    correct_count = 0
    for training_rows, validation_rows in STRATIFIED_FOLDS.split(X, y):
        tree = multiway.grow(X.iloc[training_rows], y.iloc[training_rows].to_numpy(), choose, 2)
        correct_count += sum(multiway.predict(tree, X.iloc[row]) == y.iloc[row] for row in validation_rows)
    assert result.validation_scores[1] == pytest.approx(correct_count / 14)
    assert list(result.training_scores) == pytest.approx([10 / 14, 1])
    assert result.learner.truncate(1).compute_importances().to_dict() == {"outlook": 1}


def test_id3_is_fully_grown_by_default():
    frame = read_rows(WATERMELON_CSV).frame
    assert (
        cross_validate(frame.loc[:, "色泽":"触感"], frame["好瓜"], TreeSettings(Algorithm.ID3)).default_depth
        == 4
    )


@pytest.mark.parametrize("algorithm", Algorithm)
@pytest.mark.parametrize("text", ["a,y\nu,p\nv,q\n", "a,y\n1,p\n1,q\n1,r\n", "a,y\n,p\n2.5,q\n,p\n"])
def test_the_smallest_tables_are_scored(text, algorithm):
    result = cross_validate(*split_target(read_rows(text).frame), TreeSettings(algorithm))
    assert np.isfinite(result.validation_scores[result.default_depth - 1])
