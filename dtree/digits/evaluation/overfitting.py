"""Pixel trees fitted on a part of scikit-learn's training digits, with some labels made wrong."""

from dataclasses import dataclass, replace
from functools import cache

from dtree.digits.data import load_training_digits
from dtree.digits.evaluation.label_noise import add_label_noise
from dtree.digits.evaluation.scoring import DIGIT_COUNT
from dtree.digits.evaluation.validation_curves import CurvePoint, Fold, compute_curve
from dtree.digits.settings import CCP_ALPHA_OPTIONS, Settings
from dtree.digits.specs import TEXTBOOK
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier

TRAINING_SIZES = (125, 250, 500, 750, 1000)  # the other 437 training digits validate, with true labels
DEPTHS = range(1, 13)


@dataclass(frozen=True)
class NoiseExperiment:
    """With the defaults, the tree clearly overfits."""

    criterion: str = "entropy"
    training_size: int = TRAINING_SIZES[-1]
    noise_percent: int = 30

    def compute_depth_curve(self) -> tuple[CurvePoint, ...]:
        """A point for each of DEPTHS, without pruning."""
        return _compute_curve(self, 0.0, DEPTHS)

    def compute_pruning_curve(self) -> tuple[CurvePoint, ...]:
        """A point for each of CCP_ALPHA_OPTIONS, at the greatest depth."""
        return tuple(_compute_curve(self, alpha, DEPTHS[-1:])[0] for alpha in CCP_ALPHA_OPTIONS)

    def compute_learning_curve(self) -> tuple[CurvePoint, ...]:
        """A point for each of TRAINING_SIZES, at the greatest depth and without pruning."""
        return tuple(replace(self, training_size=size).compute_depth_curve()[-1] for size in TRAINING_SIZES)


@cache
def _fit_tree(experiment: NoiseExperiment) -> Fold:
    digits = load_training_digits()[: experiment.training_size]
    noisy_digits = Dataset(digits.X, add_label_noise(digits.y, DIGIT_COUNT, experiment.noise_percent))
    model = DecisionTreeClassifier(criterion=experiment.criterion, max_depth=DEPTHS[-1])
    return Fold(model.fit(noisy_digits.X, noisy_digits.y).tree_, noisy_digits)


@cache
def _compute_curve(experiment: NoiseExperiment, ccp_alpha: float, depths: range) -> tuple[CurvePoint, ...]:
    training = _fit_tree(experiment)
    validation = Fold(training.tree, load_training_digits()[TRAINING_SIZES[-1] :])
    settings = Settings(TEXTBOOK, experiment.criterion, ccp_alpha=ccp_alpha)
    return compute_curve(training, [validation], settings, depths)
