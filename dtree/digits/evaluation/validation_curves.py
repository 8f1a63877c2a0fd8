"""Training accuracy, validation accuracy and cost as functions of the settings.

Every setting prunes the same full tree, so a curve needs one fit for each fold at most.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
lazy from sklearn.model_selection import StratifiedKFold

from dtree.digits.confidence import predict_nodes
from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.evaluation.mnist_features import load_mnist_validation_set
from dtree.digits.model_spec import ModelSpec
from dtree.digits.settings import CCP_ALPHA_OPTIONS, CRITERIA, MAX_DEPTH, Settings
from dtree.tree.dataset import Dataset
from dtree.tree.pruning import DepthScore, score_by_depth
from dtree.tree.structure import Tree

FOLD_COUNT = 5
FOLD_SEED = 0


@dataclass(frozen=True)
class CurvePoint:
    settings: Settings
    leaf_count: int
    mean_split_count: float  # per prediction, on the training digits
    training_accuracy: float
    validation_accuracy: float


@dataclass(frozen=True, eq=False)
class Fold:
    """An unpruned tree and the rows to score it on."""

    tree: Tree
    dataset: Dataset

    def score_depths(self, settings: Settings, depths: Sequence[int]) -> list[DepthScore]:
        return score_by_depth(
            self.tree,
            self.dataset.X,
            self.dataset.y,
            depths,
            node_predictions=predict_nodes(self.tree),
            min_samples_split=settings.min_samples_split,
            ccp_alpha=settings.ccp_alpha,
        )


def compute_curve(
    training: Fold, validation_folds: Sequence[Fold], settings: Settings, depths: Sequence[int]
) -> tuple[CurvePoint, ...]:
    """A point for `settings` with each of `depths`. Validation accuracy is the mean over the folds."""
    fold_scores = [
        [result.score for result in fold.score_depths(settings, depths)] for fold in validation_folds
    ]
    return tuple(
        CurvePoint(
            settings=replace(settings, max_depth=result.depth),
            leaf_count=result.leaf_count,
            mean_split_count=float(training.tree.depth[result.nodes].mean()),
            training_accuracy=result.score,
            validation_accuracy=float(validation_accuracy),
        )
        for result, validation_accuracy in zip(
            training.score_depths(settings, depths), np.mean(fold_scores, axis=0), strict=True
        )
    )


def create_splitter() -> StratifiedKFold:
    """The cross-validation of a tree that is fitted on scikit-learn's training digits alone."""
    return StratifiedKFold(FOLD_COUNT, shuffle=True, random_state=FOLD_SEED)


@cache
def load_training_rows(spec: ModelSpec) -> Dataset:
    """The digits that training accuracy is measured on."""
    sample = spec.load_training_sample()
    return sample[sample.y != NOT_A_DIGIT]


@cache
def _load_validation_folds(spec: ModelSpec, criterion: str) -> list[Fold]:
    if spec.uses_generated_data:
        return [Fold(spec.load_model(criterion).tree_, load_mnist_validation_set().to_dataset(spec.features))]
    digits = spec.load_training_sample()
    return [
        Fold(spec.fit(digits[training_rows], criterion).tree_, digits[validation_rows])
        for training_rows, validation_rows in create_splitter().split(digits.X, digits.y)
    ]


@cache
def get_depths(spec: ModelSpec) -> range:
    """From 1 to the depth beyond which no score changes."""
    trees = [spec.load_model(criterion).tree_ for criterion in CRITERIA]
    trees += [fold.tree for criterion in CRITERIA for fold in _load_validation_folds(spec, criterion)]
    return range(1, min(max(tree.max_depth for tree in trees), MAX_DEPTH) + 1)


def compute_depth_curve(settings: Settings) -> tuple[CurvePoint, ...]:
    """A point for each depth of the pretrained tree, with the other hyperparameters of `settings`."""
    return _compute_depth_curve(replace(settings, max_depth=MAX_DEPTH))


@cache  # the app's sliders allow about 700 keys
def _compute_depth_curve(settings: Settings) -> tuple[CurvePoint, ...]:
    spec = settings.spec
    training = Fold(spec.load_model(settings.criterion).tree_, load_training_rows(spec))
    return compute_curve(
        training, _load_validation_folds(spec, settings.criterion), settings, get_depths(spec)
    )


def evaluate_settings(settings: Settings) -> CurvePoint:
    """A `max_depth` beyond `get_depths` gives the last point of the curve."""
    curve = compute_depth_curve(settings)
    return curve[min(settings.max_depth, len(curve)) - 1]


def compute_pruning_curve(settings: Settings) -> tuple[CurvePoint, ...]:
    return tuple(evaluate_settings(replace(settings, ccp_alpha=alpha)) for alpha in CCP_ALPHA_OPTIONS)


def select_best_point(points: Sequence[CurvePoint]) -> CurvePoint:
    """The highest validation accuracy. Ties go to the fewest leaves, and then to the first point."""
    return max(points, key=lambda point: (round(point.validation_accuracy, 9), -point.leaf_count))


def find_peak(settings: Settings) -> CurvePoint:
    """The best depth and criterion, at the `min_samples_split` and `ccp_alpha` of `settings`."""
    curves = [compute_depth_curve(replace(settings, criterion=criterion)) for criterion in CRITERIA]
    return select_best_point([point for curve in curves for point in curve])


def compute_standard_error(point: CurvePoint) -> float:
    """The binomial standard error of the validation accuracy."""
    folds = _load_validation_folds(point.settings.spec, point.settings.criterion)
    row_count = sum(len(fold.dataset) for fold in folds)
    return math.sqrt(point.validation_accuracy * (1 - point.validation_accuracy) / row_count)


def recommend_settings(settings: Settings) -> CurvePoint:
    """The peak, unless another `min_samples_split` or `ccp_alpha` beats it by over a standard error.

    The best of hundreds of noisy scores is optimistic, so a smaller gain is not worth a further change.
    No test digit is used.
    """
    peak = find_peak(settings)
    best = select_best_point(
        [find_peak(Settings(settings.spec, ccp_alpha=alpha)) for alpha in CCP_ALPHA_OPTIONS]
    )
    return (
        best if best.validation_accuracy - peak.validation_accuracy > compute_standard_error(best) else peak
    )
