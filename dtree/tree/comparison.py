"""Compare a user's own tree with dtree's, node by node."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from dtree.tree import plain
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier, DecisionTreeRegressor

RELATIVE_TOLERANCE = 1e-9
IMPURITIES = plain.IMPURITIES | {"gain_ratio": plain.entropy}
# The names that tutorials give to a node's fields. dtree's own is first.
FIELD_NAMES = {
    "feature": ("feature", "feature_index", "feature_idx", "split_feature"),
    "threshold": ("threshold", "split_value"),
    "left": ("left", "left_child"),
    "right": ("right", "right_child"),
    "value": ("value", "label", "prediction", "predicted_class"),
}
DEFAULT_CONVENTION = "x <= threshold goes left"
STRICT_CONVENTION = "x < threshold goes left"


@dataclass(frozen=True)
class Comparison:
    """The first node at which two trees differ. `node` is None if no node does."""

    node: str | None = None  # such as "root.left.right"
    yours: str = ""
    ours: str = ""
    is_tie: bool = False
    first_mistake: Comparison | None = None  # after a tie: the first difference that is not a tie
    convention: str = DEFAULT_CONVENTION
    feature_field: str = "feature"

    @property
    def is_same(self) -> bool:
        return self.node is None

    def __repr__(self) -> str:
        lines = [self._describe_difference()]
        if self.convention != DEFAULT_CONVENTION:
            lines.append(f"Assumed: in your tree, {self.convention}.")
        if self.feature_field != "feature":
            lines.append(f"Assumed: `{self.feature_field}` is the feature.")
        return "\n".join(lines)

    def _describe_difference(self) -> str:
        if self.is_same:
            return "The trees are the same."
        tie_status = "It is only a tie." if self.is_tie else "It is not a tie."
        lines = [
            f"The trees differ at {self.node}. {tie_status}",
            f"  Yours {self.yours}.",
            f"  Ours {self.ours}.",
        ]
        if self.is_tie:
            mistake = self.first_mistake._describe_difference() if self.first_mistake else "nothing but ties."
            lines.append(f"Further on: {mistake}")
        return "\n".join(lines)


def compare_tree(
    tree: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    criterion: str = "gini",
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
) -> Comparison:
    """Compare `tree` with the tree that dtree grows from the same samples and parameters.

    A node is a dict or an object with `feature`, `threshold`, `left` and `right`. A leaf is its prediction,
    or a node with the prediction as `value`. FIELD_NAMES lists the alternative names. Either `x <= threshold`
    or `x < threshold` goes left throughout: the convention under which more nodes are correct is assumed.
    """
    if criterion not in IMPURITIES:
        raise ValueError(f"criterion must be one of {', '.join(IMPURITIES)}, not {criterion!r}")
    estimator_class = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    model = estimator_class(
        criterion=criterion,
        max_depth=max_depth,
        min_samples_split=min_samples_split,
        min_samples_leaf=min_samples_leaf,
    ).fit(X, y)  # validates X, y and the parameters
    feature_names = list(getattr(model, "feature_names_in_", []))
    stump = model.set_params(max_depth=1)
    X, y = _to_finite_array(X), np.ravel(y)

    results = {}
    for convention in (DEFAULT_CONVENTION, STRICT_CONVENTION):
        comparator = _NodeComparator(stump, feature_names, max_depth or np.inf, convention)
        results[convention] = list(comparator.compare_subtree(tree, X, y, "root"))
    convention = max(results, key=lambda convention: _count_correct_nodes(results[convention]))

    differences = [result for result in results[convention] if not result.is_same]
    first = differences[0] if differences else Comparison()
    if first.is_tie:
        first = replace(first, first_mistake=next((later for later in differences if not later.is_tie), None))
    return replace(first, convention=convention, feature_field=_find_field(tree, "feature")[0])


def _count_correct_nodes(results: list[Comparison]) -> tuple[int, int]:
    """Return the number of nodes that are the same or tied, and the number that are the same."""
    same_count = sum(result.is_same for result in results)
    return same_count + sum(result.is_tie for result in results), same_count


def _to_finite_array(X: ArrayLike) -> np.ndarray:
    try:
        return np.asarray_chkfinite(X, float)
    except TypeError, ValueError:
        raise ValueError("to compare trees, X must be numeric, with no missing values") from None


def _find_field(node: Any, field: str) -> tuple[str, Any]:
    """Return the name that `node` has for `field`, and its value. An absent field's value is None."""
    for name in FIELD_NAMES[field]:
        value = node.get(name) if isinstance(node, Mapping) else getattr(node, name, None)
        if value is not None:
            return name, value
    return field, None


def _get_field(node: Any, field: str) -> Any:
    return _find_field(node, field)[1]


@dataclass(frozen=True, eq=False)
class _SplitDecision:
    description: str
    score: float  # the gain, or the gain ratio
    feature: int
    goes_right: np.ndarray


@dataclass(frozen=True)
class _LeafDecision:
    description: str
    error: float
    prediction: Any


@dataclass(frozen=True)
class _NodeComparator:
    stump: DecisionTreeClassifier | DecisionTreeRegressor
    feature_names: list[str]
    max_depth: float
    convention: str

    def compare_subtree(self, node: Any, X: np.ndarray, y: np.ndarray, path: str) -> Iterator[Comparison]:
        """Yield a result for each of the user's nodes in pre-order, skipping the subtree of a mistake."""
        yours = self._parse_node(node, X, y, path)
        ours = self._fit_node(X, y, depth=path.count("."))
        tolerance = RELATIVE_TOLERANCE * (IMPURITIES[self.stump.criterion](y) or 1)
        match yours, ours:
            case _SplitDecision(), _SplitDecision():
                min_child_size = min(yours.goes_right.sum(), (~yours.goes_right).sum())
                is_allowed = bool(min_child_size >= self.stump.min_samples_leaf)
                is_optimal = is_allowed and abs(yours.score - ours.score) <= tolerance
                # All thresholds between the same two adjacent values partition these samples alike.
                is_same = yours.feature == ours.feature and np.array_equal(yours.goes_right, ours.goes_right)
            case _LeafDecision(), _LeafDecision():
                is_optimal = abs(yours.error - ours.error) <= tolerance
                is_same = yours.prediction == ours.prediction if is_classifier(self.stump) else is_optimal
            case _:
                is_optimal = is_same = False

        yield Comparison() if is_same else Comparison(path, yours.description, ours.description, is_optimal)
        if is_optimal and isinstance(yours, _SplitDecision):
            for side, mask in (("left", ~yours.goes_right), ("right", yours.goes_right)):
                yield from self.compare_subtree(_get_field(node, side), X[mask], y[mask], f"{path}.{side}")

    def _fit_node(self, X: np.ndarray, y: np.ndarray, depth: int) -> _SplitDecision | _LeafDecision:
        tree = self.stump.fit(X, y).tree_
        if depth < self.max_depth and tree.node_count > 1:
            return self._evaluate_split(int(tree.feature[0]), ">", float(tree.threshold[0]), X, y)
        if is_classifier(self.stump):
            return self._evaluate_leaf(self.stump.classes_[tree.majority_class[0]], y)
        return self._evaluate_leaf(y.mean(), y)

    def _parse_node(
        self, node: Any, X: np.ndarray, y: np.ndarray, path: str
    ) -> _SplitDecision | _LeafDecision:
        if _get_field(node, "left") is None and _get_field(node, "right") is None:
            prediction = node if np.isscalar(node) else _get_field(node, "value")
            if not (np.isscalar(prediction) if is_classifier(self.stump) else isinstance(prediction, Real)):
                names = ", ".join(FIELD_NAMES["value"])
                raise ValueError(
                    f"{path} has neither `left` and `right`, nor a prediction in one of: {names}"
                )
            return self._evaluate_leaf(prediction, y)

        feature, threshold = _get_field(node, "feature"), _get_field(node, "threshold")
        if feature is None:
            names = ", ".join(FIELD_NAMES["feature"])
            raise ValueError(f"{path} has children, but no feature in one of: {names}")
        if feature in self.feature_names:
            feature = self.feature_names.index(feature)
        if not isinstance(feature, Integral) or not 0 <= int(feature) < X.shape[1]:
            raise ValueError(f"{path} has the `feature` {feature!r}, which is no column of X")
        if not isinstance(threshold, Real):
            raise ValueError(f"{path} has the `threshold` {threshold!r}, which is not a number")
        operator = ">=" if self.convention == STRICT_CONVENTION else ">"
        return self._evaluate_split(int(feature), operator, float(threshold), X, y)

    def _evaluate_split(
        self, feature: int, operator: str, threshold: float, X: np.ndarray, y: np.ndarray
    ) -> _SplitDecision:
        goes_right = X[:, feature] >= threshold if operator == ">=" else X[:, feature] > threshold
        if goes_right.all() or not goes_right.any():
            score = 0.0
        elif self.stump.criterion == "gain_ratio":
            score = max(plain.gain_ratio(y, goes_right), 0)
        else:
            score = max(plain.gain(y, goes_right, IMPURITIES[self.stump.criterion]), 0)
        name = self.feature_names[feature] if self.feature_names else f"x[{feature}]"
        condition = f"{name} {operator} {repr(threshold).removesuffix('.0')}"
        child_sizes = f"{np.sum(~goes_right)} left, {goes_right.sum()} right"
        description = f"asks {condition}, which gains {score:.6g} ({child_sizes})"
        return _SplitDecision(description, score, feature, goes_right)

    def _evaluate_leaf(self, prediction: Any, y: np.ndarray) -> _LeafDecision:
        if is_classifier(self.stump):
            correct_count = int(np.sum(y == prediction))
            error = 1 - correct_count / len(y)
            description = f"stops and answers {prediction}, right for {correct_count} of {len(y)}"
        else:
            error = float(np.mean((y - prediction) ** 2))
            description = f"stops and answers {prediction:g}, with a squared error of {error:.6g}"
        return _LeafDecision(description, error, prediction)
