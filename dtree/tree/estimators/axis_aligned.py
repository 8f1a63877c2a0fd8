"""The classifier and the regressor whose splits each test one feature."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from dtree.tree.estimators import validation
from dtree.tree.estimators.base import BaseClassifier, BaseTree
from dtree.tree.estimators.encoding import Categories
from dtree.tree.splitter.axis_tree import fit_axis_tree
from dtree.tree.splitter.builder import GrowthLimits
from dtree.tree.splitter.criteria import REGRESSION_CRITERIA
from dtree.tree.splitter.node_stats import TrainingSet
from dtree.tree.structure import Tree

type Seed = int | np.random.RandomState | None


class _AxisTree(BaseTree):
    allows_missing = True
    max_features: float | str | None
    max_bins: int | None
    random_state: Seed

    def _grow_tree(
        self, X: np.ndarray, training: TrainingSet, limits: GrowthLimits, categories: Categories
    ) -> Tree:
        max_features = _resolve_max_features(self.max_features, X.shape[1])
        samples_features = max_features < X.shape[1]
        return fit_axis_tree(
            X,
            training,
            limits,
            categories=categories,
            max_bins=int(self.max_bins) if self.max_bins else None,
            max_features=max_features,
            seed=validation.draw_seed(self.random_state) if samples_features else 0,
        )

    @property
    def max_features_(self) -> int:
        return _resolve_max_features(self.max_features, self._fitted_tree.n_features)

    @property
    def is_categorical_(self) -> np.ndarray | None:
        """A mask of the categorical columns or, as in scikit-learn, None if there are none."""
        tree = self._fitted_tree
        return np.isin(np.arange(tree.n_features), list(tree.categories)) if tree.categories else None


def _resolve_max_features(max_features: float | str | None, n_features: int) -> int:
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        return max(1, int(math.sqrt(n_features) if max_features == "sqrt" else math.log2(n_features)))
    if isinstance(max_features, Integral):
        return min(int(max_features), n_features)
    return max(1, int(max_features * n_features))


class DecisionTreeClassifier(BaseClassifier, _AxisTree):
    """A classification tree with scikit-learn's parameters. See docs/api.md."""

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: None = None,
        categorical_features: ArrayLike | str | None = "from_dtype",
        max_bins: int | None = None,
    ) -> None:
        self._store_parameters(locals())


class DecisionTreeRegressor(RegressorMixin, _AxisTree):
    """A regression tree with scikit-learn's parameters. See docs/api.md."""

    criteria = REGRESSION_CRITERIA

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: None = None,
        categorical_features: ArrayLike | str | None = "from_dtype",
        max_bins: int | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _build_training_set(self, y: Any, weights: np.ndarray | None, n_rows: int) -> TrainingSet:
        targets = validation.check_targets(y, n_rows, numeric=True)
        return TrainingSet.from_targets(targets, weights, self.criteria[self.criterion], n_classes=0)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The mean target in each row's leaf or, under absolute error, the median."""
        return self._fitted_tree.node_values[self.apply(X), 0]
