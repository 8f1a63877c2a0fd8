"""scikit-learn's classifiers beside the Textbook tree, all fitted on the 1,437 training digits."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from sklearn.ensemble import RandomForestClassifier
lazy from sklearn.neighbors import KNeighborsClassifier
lazy from sklearn.svm import SVC
lazy from sklearn.tree import DecisionTreeClassifier as SklearnTreeClassifier

from dtree.digits.data import load_training_digits
from dtree.digits.settings import Settings
from dtree.i18n import N_
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier

RANDOM_SEED = 0
# The first fit in a process also loads compiled code, so the best time of several is reported.
TREE_FIT_COUNT = 3


@dataclass(frozen=True, eq=False)
class Baseline:
    name: str  # untranslated
    fit_seconds: float
    predictions: np.ndarray


def run_tree_baselines(settings: Settings, grids: np.ndarray) -> list[Baseline]:
    """Fit our tree and scikit-learn's with the hyperparameters of `settings`, and predict `grids`."""
    parameters: dict[str, Any] = {
        "criterion": settings.criterion,
        "max_depth": settings.max_depth,
        "min_samples_split": settings.min_samples_split,
        "ccp_alpha": settings.ccp_alpha,
    }
    models = {
        N_("Our Textbook tree"): DecisionTreeClassifier(**parameters),
        N_("scikit-learn's tree"): SklearnTreeClassifier(**parameters, random_state=RANDOM_SEED),
    }
    return [_run_baseline(name, model, grids, TREE_FIT_COUNT) for name, model in models.items()]


def run_other_baselines(grids: np.ndarray) -> list[Baseline]:
    models = {
        N_("scikit-learn's forest of 100 trees"): RandomForestClassifier(random_state=RANDOM_SEED),
        N_("scikit-learn's 5 nearest neighbours"): KNeighborsClassifier(),
        N_("scikit-learn's support vector machine"): SVC(),
    }
    return [_run_baseline(name, model, grids, fit_count=1) for name, model in models.items()]


def _run_baseline(name: str, model: Any, grids: np.ndarray, fit_count: int) -> Baseline:
    training_set = load_training_digits()
    durations = []
    for _repetition in range(fit_count):
        start_time = time.perf_counter()
        model.fit(training_set.X, training_set.y)
        durations.append(time.perf_counter() - start_time)
    return Baseline(name, min(durations), model.predict(grids))
