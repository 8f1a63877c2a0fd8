"""CART, ID3 and C4.5 behind one interface, so that they are evaluated and shown alike."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, partial

import numpy as np
import pandas as pd

from dtree.tables import multiway
from dtree.tables.task import is_integer, is_numeric
from dtree.tables.type_inference import MAX_CODE_COUNT
from dtree.tree import pruning
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier, DecisionTreeRegressor

MAX_CART_DEPTH = 12
# Above this many cells, searching only 256 thresholds of a feature makes fitting three times faster.
LARGE_CELL_COUNT = 1_000_000
BIN_COUNT = 256
# ID3 and C4.5 are plain Python, and take some seconds to cross-validate a table of this size.
MAX_MULTIWAY_CELLS = 12_000
MAX_MULTIWAY_DEPTH = 50
CLASSIFICATION_CRITERIA = ("gini", "entropy", "gain_ratio")
REGRESSION_CRITERIA = ("squared_error", "absolute_error")


class Algorithm(StrEnum):
    CART = "CART"
    ID3 = "ID3"
    C45 = "C4.5"


@dataclass(frozen=True)
class TreeSettings:
    algorithm: Algorithm = Algorithm.CART
    # CART's parameters, as the estimators name them. A criterion of None is the estimator's default.
    criterion: str | None = None
    class_weight: str | None = None
    min_samples_leaf: int = 1
    ccp_alpha: float = 0.0
    # C4.5 needs two branches of this size. Textbooks use 1, and Quinlan's program 2.
    min_branch_size: int = 1

    @property
    def is_balanced(self) -> bool:
        return self.class_weight == "balanced" and self.algorithm == Algorithm.CART


@dataclass(frozen=True)
class CartLearner:
    estimator: DecisionTreeClassifier | DecisionTreeRegressor
    ccp_alpha: float = 0.0  # applied by `truncate`, since the result of pruning depends on the depth

    @classmethod
    def fit(cls, X: pd.DataFrame, y: pd.Series, settings: TreeSettings, max_bins: int | None) -> CartLearner:
        estimator = (
            DecisionTreeRegressor()
            if is_numeric(y)
            else DecisionTreeClassifier(class_weight=settings.class_weight)
        )
        estimator.set_params(
            criterion=settings.criterion or estimator.criterion,
            max_depth=MAX_CART_DEPTH,
            min_samples_leaf=settings.min_samples_leaf,
            max_bins=max_bins,
        )
        if isinstance(estimator, DecisionTreeRegressor):
            return cls(estimator.fit(X, y), settings.ccp_alpha)
        # Validating and sorting a name for each row would take as long as the fit.
        codes, classes = y.factorize(sort=True)
        estimator.fit(X, codes)
        estimator.classes_ = np.asarray(classes)
        return cls(estimator, settings.ccp_alpha)

    @property
    def depth(self) -> int:
        return self.estimator.get_depth()

    def truncate(self, depth: int) -> CartLearner:
        """The tree that a fit with `max_depth=depth` gives."""
        tree = self.estimator.tree_
        leaf_mask = pruning.mask_by_cost_complexity(tree, self.ccp_alpha, tree.depth >= depth)
        pruned_tree = pruning.prune_nodes(tree, leaf_mask)
        return CartLearner(
            self.estimator.copy_with_tree(pruned_tree, max_depth=depth, ccp_alpha=self.ccp_alpha)
        )

    def apply_by_depth(self, X: pd.DataFrame, max_depth: int) -> np.ndarray:
        """For each depth from 1, the node at which each row ends."""
        tree = self.estimator.tree_
        encoded = self.estimator.encode(X)
        depths = range(1, max_depth + 1)
        # Only the nodes are needed: the caller pools the folds before it scores them.
        results = pruning.score_by_depth(
            tree,
            encoded,
            np.zeros(len(X)),
            depths,
            metric=lambda _y, _predictions: 0,
            ccp_alpha=self.ccp_alpha,
        )
        return np.array([result.nodes for result in results])

    def get_node_predictions(self) -> np.ndarray:
        tree = self.estimator.tree_
        if isinstance(self.estimator, DecisionTreeRegressor):
            return tree.node_values[:, 0]
        return self.estimator.classes_[tree.majority_class]

    def get_node_fractions(self, label: object) -> np.ndarray:
        """The fraction of one class in each node."""
        assert isinstance(self.estimator, DecisionTreeClassifier)
        return self.estimator.tree_.class_fractions[:, self.estimator.classes_ == label].sum(axis=1)

    def compute_importances(self) -> pd.Series:
        """The fraction of the impurity decrease, for each feature that the tree splits on."""
        tree = self.estimator.tree_
        importances = pd.Series(self.estimator.feature_importances_, self.estimator.feature_names_in_)
        return importances.iloc[np.unique(tree.feature[tree.internal_nodes])]

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.estimator.predict(X)

    def find_path(self, row: pd.DataFrame) -> list[int]:
        return [0, *(step.child for step in self.estimator.path(row))]


@dataclass(frozen=True)
class MultiwayLearner:
    root: multiway.Node

    @classmethod
    def fit(
        cls, X: pd.DataFrame, y: pd.Series, settings: TreeSettings, continuous: Collection[str]
    ) -> MultiwayLearner:
        c45 = partial(multiway.c45, min_branch_size=settings.min_branch_size)
        choose = multiway.id3 if settings.algorithm == Algorithm.ID3 else c45
        return cls(
            multiway.grow(as_categories(X, continuous), np.array(y.tolist()), choose, MAX_MULTIWAY_DEPTH)
        )

    @cached_property
    def nodes(self) -> list[multiway.Node]:
        """In breadth-first order, as the diagram numbers them."""
        nodes = [self.root]
        for node in nodes:
            nodes += node.children.values()
        return nodes

    @property
    def depth(self) -> int:
        def measure_depth(node: multiway.Node) -> int:
            return max((1 + measure_depth(child) for child in node.children.values()), default=0)

        return measure_depth(self.root)

    @property
    def continuous_features(self) -> list[str]:
        splits = (node.split for node in self.nodes if node.split)
        return sorted({split.column for split in splits if split.threshold is not None})

    def truncate(self, depth: int) -> MultiwayLearner:
        def truncate_node(node: multiway.Node, remaining_depth: int) -> multiway.Node:
            if remaining_depth == 0:
                return multiway.Node(node.y, node.label)
            children = {
                value: truncate_node(child, remaining_depth - 1) for value, child in node.children.items()
            }
            return replace(node, children=children)

        return MultiwayLearner(truncate_node(self.root, depth))

    def _find_paths(self, X: pd.DataFrame) -> Iterator[list[int]]:
        indices = {id(node): index for index, node in enumerate(self.nodes)}
        rows = as_categories(X, self.continuous_features).to_numpy(object)
        for values in rows:
            path = multiway.find_path(self.root, dict(zip(X.columns, values, strict=True)))
            yield [indices[id(node)] for node in path]

    def apply_by_depth(self, X: pd.DataFrame, max_depth: int) -> np.ndarray:
        paths = list(self._find_paths(X))
        return np.array(
            [[path[min(depth, len(path) - 1)] for path in paths] for depth in range(1, max_depth + 1)]
        )

    def get_node_predictions(self) -> np.ndarray:
        return np.array([node.label for node in self.nodes])

    def get_node_fractions(self, label: object) -> np.ndarray:
        return np.array(
            [np.mean(node.y == label) if len(node.y) else float(node.label == label) for node in self.nodes]
        )

    def compute_importances(self) -> pd.Series:
        decreases: dict[str, float] = {}
        for node in self.nodes:
            if node.split:
                decreases[node.split.column] = (
                    decreases.get(node.split.column, 0) + len(node.y) * node.split.gain
                )
        return pd.Series(decreases, dtype=float) / (math.fsum(decreases.values()) or 1)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.get_node_predictions()[[path[-1] for path in self._find_paths(X)]]

    def find_path(self, row: pd.DataFrame) -> list[int]:
        return next(self._find_paths(row))


type Learner = CartLearner | MultiwayLearner


def as_categories(X: pd.DataFrame, continuous: Collection[str] = ()) -> pd.DataFrame:
    """Prepare X for `multiway.grow`: each value becomes text, except in the `continuous` columns."""

    def format_value(value: object) -> str:
        if pd.isna(value):
            return multiway.MISSING
        return f"{value:.15g}" if isinstance(value, float) else str(value)

    return pd.DataFrame(
        {
            name: column.astype(float)
            if name in continuous
            else column.astype(object).map(format_value).astype(object)
            for name, column in X.items()
        },
        X.index,
    )


def find_continuous_features(X: pd.DataFrame) -> list[str]:
    """The numeric columns, except those of a few small integers, which courses use as category codes."""

    def holds_codes(column: pd.Series) -> bool:
        return (
            is_integer(column) and column.nunique() <= MAX_CODE_COUNT and column.abs().max() <= MAX_CODE_COUNT
        )

    return [name for name, column in X.items() if is_numeric(column) and not holds_codes(column)]


def fit_learner(
    X: pd.DataFrame, y: pd.Series, settings: TreeSettings, rows: np.ndarray | slice = slice(None)
) -> Learner:
    """Fit on `rows`. Binning and feature types follow the whole table, so every fold is fitted alike."""
    if settings.algorithm != Algorithm.CART:
        return MultiwayLearner.fit(X.iloc[rows], y.iloc[rows], settings, find_continuous_features(X))
    return CartLearner.fit(
        X.iloc[rows], y.iloc[rows], settings, BIN_COUNT if X.size > LARGE_CELL_COUNT else None
    )
