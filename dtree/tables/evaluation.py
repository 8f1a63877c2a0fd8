"""Fit a table's tree, and cross-validate it at every depth."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

from dtree.tables.learners import LARGE_CELL_COUNT, Algorithm, Learner, TreeSettings, fit_learner
from dtree.tables.task import find_rare_class, is_numeric

FOLD_COUNT = 5
LARGE_TABLE_FOLD_COUNT = 3  # as reliable on a large table, in half the time
RANDOM_SEED = 0
# A shallower tree has little to show, so it is the default only if it is clearly better.
MIN_DEFAULT_DEPTH = 3
_DEFAULT_SETTINGS = TreeSettings()


@dataclass(frozen=True, eq=False)
class CrossValidationResult:
    """Arrays have an entry for each depth from 1.

    A score is R², accuracy or, with balanced class weights, balanced accuracy (the mean recall).
    """

    learner: Learner  # fitted on all the rows, at full depth
    settings: TreeSettings
    training_scores: np.ndarray
    validation_scores: np.ndarray  # of each row's prediction by the tree that was fitted without it
    standard_error: float  # of the best validation score
    baseline_prediction: object  # the majority class, or the mean
    baseline_score: float
    fold_count: int
    class_sizes: pd.Series | None = None  # by class, in sorted order
    confusion_matrices: np.ndarray | None = None  # by depth, true class and predicted class
    rare_class: object | None = None
    rare_class_aucs: np.ndarray | None = None  # ROC AUC of the rare class against the rest

    @property
    def metric(self) -> str:
        if self.class_sizes is None:
            return "r2"
        return "balanced_accuracy" if self.settings.is_balanced else "accuracy"

    @property
    def default_depth(self) -> int:
        """The shallowest depth within one standard error of the best. ID3 and C4.5 are fully grown."""
        if self.settings.algorithm != Algorithm.CART:
            return len(self.validation_scores)
        depths = 1 + np.flatnonzero(
            self.validation_scores >= self.validation_scores.max() - self.standard_error
        )
        return int(next((depth for depth in depths if depth >= MIN_DEFAULT_DEPTH), depths[-1]))


@dataclass(frozen=True, eq=False)
class _Fold:
    learner: Learner
    rows: np.ndarray  # the validation rows
    nodes: np.ndarray  # by depth and validation row


def cross_validate(
    X: pd.DataFrame, y: pd.Series, settings: TreeSettings = _DEFAULT_SETTINGS
) -> CrossValidationResult:
    """A float `y` gives regression, and any other classification."""
    learner = fit_learner(X, y, settings)
    max_depth = max(learner.depth, 1)
    training_fold = _Fold(learner, np.arange(len(y)), learner.apply_by_depth(X, max_depth))
    folds = list(_fit_folds(X, y, settings, max_depth))
    if is_numeric(y):
        return _score_regression(y.to_numpy(), training_fold, folds, settings)
    return _score_classification(y, training_fold, folds, settings)


def _fit_folds(X: pd.DataFrame, y: pd.Series, settings: TreeSettings, max_depth: int) -> Iterator[_Fold]:
    fold_count = LARGE_TABLE_FOLD_COUNT if X.size > LARGE_CELL_COUNT else min(FOLD_COUNT, len(y))
    codes = pd.factorize(y)[0]
    is_stratified = not is_numeric(y) and np.bincount(codes).min() >= fold_count
    splitter = (StratifiedKFold if is_stratified else KFold)(
        fold_count, shuffle=True, random_state=RANDOM_SEED
    )
    for training_rows, validation_rows in splitter.split(X, codes):
        learner = fit_learner(X, y, settings, training_rows)
        yield _Fold(learner, validation_rows, learner.apply_by_depth(X.iloc[validation_rows], max_depth))


def _pool_predictions(folds: list[_Fold], classes: pd.Index | None = None) -> np.ndarray:
    """The prediction by depth and row: a value, or an index into `classes`."""
    shape = len(folds[0].nodes), sum(len(fold.rows) for fold in folds)
    predictions = np.empty(shape, float if classes is None else np.intp)
    for fold in folds:
        node_predictions = fold.learner.get_node_predictions()
        if classes is not None:
            node_predictions = classes.get_indexer(node_predictions)
        predictions[:, fold.rows] = node_predictions[fold.nodes]
    return predictions


def _compute_standard_error(row_scores: np.ndarray) -> float:
    best_scores = row_scores[row_scores.mean(axis=1).argmax()]
    return float(best_scores.std() / np.sqrt(len(best_scores)))


def _score_regression(
    y: np.ndarray, training_fold: _Fold, folds: list[_Fold], settings: TreeSettings
) -> CrossValidationResult:
    def score_rows(folds: list[_Fold]) -> np.ndarray:
        """The mean of these over the rows is R²."""
        return 1 - ((_pool_predictions(folds) - y) / y.std()) ** 2

    row_scores = score_rows(folds)
    return CrossValidationResult(
        training_fold.learner,
        settings,
        training_scores=score_rows([training_fold]).mean(axis=1),
        validation_scores=row_scores.mean(axis=1),
        standard_error=_compute_standard_error(row_scores),
        baseline_prediction=y.mean(),
        baseline_score=0.0,
        fold_count=len(folds),
    )


def _score_classification(
    y: pd.Series, training_fold: _Fold, folds: list[_Fold], settings: TreeSettings
) -> CrossValidationResult:
    codes, labels = y.factorize(sort=True)
    classes = pd.Index(np.asarray(labels))
    class_sizes = pd.Series(np.bincount(codes), classes)
    class_count = len(classes)
    is_balanced = settings.is_balanced
    weights = len(y) / class_count / class_sizes.to_numpy()[codes] if is_balanced else np.ones(len(y))
    predictions = _pool_predictions(folds, classes)
    row_scores = (predictions == codes) * weights
    cell_counts = [np.bincount(codes * class_count + row, minlength=class_count**2) for row in predictions]
    rare_class = find_rare_class(class_sizes)
    return CrossValidationResult(
        training_fold.learner,
        settings,
        training_scores=((_pool_predictions([training_fold], classes) == codes) * weights).mean(axis=1),
        validation_scores=row_scores.mean(axis=1),
        standard_error=_compute_standard_error(row_scores),
        baseline_prediction=class_sizes.idxmax(),
        baseline_score=1 / class_count if is_balanced else class_sizes.max() / len(y),
        fold_count=len(folds),
        class_sizes=class_sizes,
        confusion_matrices=np.reshape(cell_counts, (-1, class_count, class_count)),
        rare_class=rare_class,
        rare_class_aucs=None if rare_class is None else _compute_aucs(y, rare_class, folds),
    )


def _compute_aucs(y: pd.Series, label: object, folds: list[_Fold]) -> np.ndarray:
    """The AUC of the pooled validation rows. All the rows in a node share a score, so nodes are weighted."""
    is_positive = (y == label).to_numpy()
    fold_scores = [fold.learner.get_node_fractions(label) for fold in folds]
    node_scores = np.concatenate(fold_scores)
    aucs = []
    for depth_index in range(len(folds[0].nodes)):
        weights = [
            np.bincount(fold.nodes[depth_index], is_positive[fold.rows] == outcome, len(scores))
            for outcome in (False, True)
            for fold, scores in zip(folds, fold_scores, strict=True)
        ]
        outcomes = np.repeat([False, True], len(node_scores))
        aucs.append(roc_auc_score(outcomes, np.tile(node_scores, 2), sample_weight=np.concatenate(weights)))
    return np.array(aucs)
