"""What all three estimators share: scikit-learn's interface around a Tree."""

import copy
import math
from collections.abc import Sequence
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch, Tags
from sklearn.utils.class_weight import compute_sample_weight
lazy from matplotlib.figure import Figure

from dtree.tree import pruning
from dtree.tree.estimators import encoding, model_files, validation
from dtree.tree.questions import Step
from dtree.tree.splitter.builder import GrowthLimits
from dtree.tree.splitter.criteria import CLASS_CRITERIA
from dtree.tree.splitter.node_stats import TrainingSet
from dtree.tree.structure import Tree
from dtree.tree.traversal import check_finite
lazy from dtree.tree.estimators.bridge import to_sklearn
lazy from dtree.tree.export.captions import Captions
lazy from dtree.tree.export.diagram import Diagram
lazy from dtree.tree.export.figure import build_figure
lazy from dtree.tree.export.fitted import FittedNodes, build_diagram
lazy from dtree.tree.export.graphviz import export_graphviz
lazy from dtree.tree.export.text import export_text

type Names = Sequence[str] | None

_SPARSE_CHUNK_SIZE = 5_000_000  # the values that predict makes dense at once
_MAX_COUNTED_LABEL_BITS = 10  # labels below 2**10 are counted, which is faster than sorting them


class BaseTree(BaseEstimator):
    criteria: ClassVar[dict[str, int]]
    allows_missing: ClassVar[bool]
    criterion: str
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_weight_fraction_leaf: float
    max_leaf_nodes: int | None
    min_impurity_decrease: float
    ccp_alpha: float
    tree_: Tree

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        """scikit-learn requires each argument of __init__ to be stored, unvalidated, under its own name."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _build_training_set(self, y: Any, weights: np.ndarray | None, n_rows: int) -> TrainingSet:
        raise NotImplementedError

    def _grow_tree(
        self, X: np.ndarray, training: TrainingSet, limits: GrowthLimits, categories: encoding.Categories
    ) -> Tree:
        """The unpruned tree for the encoded X. Raises a ValueError if X has a value that is not allowed."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.allows_missing
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree, then prune it. If this raises, the estimator keeps its previous state."""
        validation.check_parameters(self, self.criteria)
        previous_state = vars(self).copy()
        try:
            self._fit_tree(X, y, sample_weight)
        except BaseException:
            self.__dict__ = previous_state
            raise
        return self

    def _fit_tree(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        encoded, categories = encoding.encode_for_fit(self, X, getattr(self, "categorical_features", None))
        n_rows = len(encoded)
        weights = None if sample_weight is None else validation.check_weights(sample_weight, n_rows)
        training = self._build_training_set(y, weights, n_rows)
        try:
            tree = self._grow_tree(encoded, training, self._resolve_limits(n_rows), categories)
        except ValueError:
            self._check_finite(encoded)  # if that was the cause, this error has the column's name
            raise
        self.tree_ = pruning.prune_tree(tree, self.max_leaf_nodes, self.ccp_alpha)

    def _check_finite(self, encoded: np.ndarray) -> None:
        check_finite(encoded, getattr(self, "feature_names_in_", None), allow_missing=self.allows_missing)

    def _resolve_limits(self, n_rows: int) -> GrowthLimits:
        min_samples_leaf = _resolve_sample_count(self.min_samples_leaf, n_rows)
        max_leaf_nodes = int(self.max_leaf_nodes) if self.max_leaf_nodes else None
        max_split_count = max_leaf_nodes - 1 if max_leaf_nodes else n_rows
        return GrowthLimits(
            max_depth=int(min(self.max_depth or n_rows, max_split_count, n_rows)),
            min_samples_split=max(
                _resolve_sample_count(self.min_samples_split, n_rows), 2 * min_samples_leaf
            ),
            min_samples_leaf=min_samples_leaf,
            min_weight_fraction_leaf=float(self.min_weight_fraction_leaf),
            min_impurity_decrease=float(self.min_impurity_decrease),
            max_leaf_nodes=max_leaf_nodes,
        )

    @property
    def _fitted_tree(self) -> Tree:
        if not hasattr(self, "tree_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first")
        return self.tree_

    @property
    def n_outputs_(self) -> int:
        return self._fitted_tree.n_outputs

    def encode(self, X: ArrayLike) -> np.ndarray:
        """X as `tree_` takes it: NaN for a missing value, and a category's index in `tree_.categories`."""
        return encoding.encode_for_predict(self, X, self._fitted_tree.categories)

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row reaches."""
        tree = self._fitted_tree
        if issparse(X) and X.ndim == 2:
            chunk_height = _SPARSE_CHUNK_SIZE // max(X.shape[1], 1) + 1
            if X.shape[0] > chunk_height:
                rows = X.tocsr()
                starts = range(0, X.shape[0], chunk_height)
                return np.concatenate([self.apply(rows[start : start + chunk_height]) for start in starts])
        encoded = self.encode(X)
        try:
            return tree.apply(encoded)
        except ValueError:
            self._check_finite(encoded)  # the same error, with the column's name
            raise

    def path(self, row: Any) -> tuple[Step, ...]:
        """The splits on one row's decision path, with their outcomes."""
        tree = self._fitted_tree
        encoded = encoding.encode_row(self, row, tree.categories)
        self._check_finite(encoded[None])
        return tree.path(encoded)

    def decision_path(self, X: ArrayLike) -> csr_matrix:
        """A sparse matrix with a 1 for each node that each row passes through."""
        nodes = self.apply(X)
        tree = self.tree_
        row_ends = np.cumsum(tree.depth[nodes] + 1)
        path_nodes = np.empty(row_ends[-1], np.intp)
        positions = row_ends - 1
        while len(nodes):  # all paths are filled together, from their leaves up
            path_nodes[positions] = nodes
            is_below_root = nodes > 0
            nodes = tree.parent[nodes[is_below_root]]
            positions = positions[is_below_root] - 1
        shape = len(row_ends), tree.node_count
        return csr_matrix((np.ones_like(path_nodes), path_nodes, np.r_[0, row_ends]), shape)

    def get_depth(self) -> int:
        return self._fitted_tree.max_depth

    def get_n_leaves(self) -> int:
        return self._fitted_tree.n_leaves

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's fraction of the total impurity decrease."""
        tree = self._fitted_tree
        decreases = tree.impurity_decrease[tree.internal_nodes]
        scale = decreases.max(initial=0) or 1  # the sum could overflow for huge targets
        importances = self._sum_by_feature(decreases / scale)
        return importances / (importances.sum() or 1)

    def _sum_by_feature(self, impurity_decreases: np.ndarray) -> np.ndarray:
        tree = self.tree_
        return np.bincount(tree.feature[tree.internal_nodes], impurity_decreases, tree.n_features)

    def cost_complexity_pruning_path(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Bunch:
        """The `ccp_alphas` at which the tree for this data shrinks, and its `impurities` there."""
        unpruned = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        alphas, impurities = pruning.compute_pruning_path(unpruned.tree_)
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def copy_with_tree(self, tree: Tree, **parameters: Any) -> Self:
        """A copy that predicts with another tree over the same features and classes."""
        estimator = copy.copy(self)
        estimator.__dict__.update(parameters, tree_=tree)
        return estimator

    def diagram(
        self, feature_names: Names = None, class_names: Names = None, max_depth: int | str | None = "auto"
    ) -> Diagram:
        """The tree as an SVG image, which a notebook displays. "auto" gives as many levels as are legible."""
        return build_diagram(Captions.from_estimator(self, feature_names, class_names), max_depth)

    def export_text(self, feature_names: Names = None, class_names: Names = None) -> str:
        """The whole tree as indented rules."""
        return export_text(self, feature_names=feature_names, class_names=class_names, max_depth=None)

    def export_graphviz(self, feature_names: Names = None, class_names: Names = None) -> str:
        """The whole tree as Graphviz source."""
        return str(
            export_graphviz(
                self, feature_names=feature_names, class_names=class_names, filled=True, rounded=True
            )
        )

    def export_figure(
        self, feature_names: Names = None, class_names: Names = None, max_depth: int | None = 4
    ) -> Figure:
        """The top of the tree as a matplotlib figure."""
        return build_figure(FittedNodes(Captions.from_estimator(self, feature_names, class_names)), max_depth)

    def to_sklearn(self) -> Any:
        """An equivalent scikit-learn tree, for SHAP, dtreeviz or skl2onnx, or a ValueError if none exists."""
        return to_sklearn(self)

    def to_json(self) -> str:
        """The text that `save` writes."""
        return model_files.serialize_model(self, self._fitted_tree)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted estimator as JSON. The file is replaced atomically."""
        model_files.write_atomically(path, self.to_json())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a file that `save` wrote."""
        return model_files.load_model(cls, path)


class BaseClassifier(ClassifierMixin, BaseTree):
    criteria = CLASS_CRITERIA
    class_weight: dict[Any, float] | str | None

    def _build_training_set(self, y: Any, weights: np.ndarray | None, n_rows: int) -> TrainingSet:
        y = validation.check_targets(y, n_rows, numeric=False)
        self.classes_, class_indices = _encode_labels(y)
        if self.class_weight is not None:
            class_weights = compute_sample_weight(self.class_weight, y)
            combined_weights = class_weights if weights is None else class_weights * weights
            weights = validation.check_weights(combined_weights, n_rows)
        return TrainingSet.from_targets(
            class_indices, weights, self.criteria[self.criterion], self.n_classes_
        )

    @property
    def n_classes_(self) -> int:
        return len(self.classes_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the most weight in each row's leaf."""
        leaves = self.apply(X)
        return self.classes_.take(self.tree_.majority_class.take(leaves))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The fraction of each class in each row's leaf."""
        leaves = self.apply(X)
        node_values = self.tree_.node_values
        # Normalize whichever is smaller: all the nodes, or these rows' leaves.
        if len(node_values) < len(leaves):
            return _normalize_rows(node_values).take(leaves, axis=0)
        return _normalize_rows(node_values[leaves])

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


def _resolve_sample_count(count_or_fraction: float, n_rows: int) -> int:
    if isinstance(count_or_fraction, int | np.integer):
        return min(int(count_or_fraction), n_rows + 1)
    return math.ceil(count_or_fraction * n_rows)


def _normalize_rows(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)


def _encode_labels(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each label's index among them."""
    if y.dtype == np.intp and not np.count_nonzero(y >> _MAX_COUNTED_LABEL_BITS):
        classes = np.bincount(y).nonzero()[0]
        labels_are_indices = classes[-1] < len(classes)
        return classes, y if labels_are_indices else classes.searchsorted(y)
    classes = np.array(sorted(set(y)), object) if y.dtype == object else np.unique(y)
    return classes, classes.searchsorted(y)
