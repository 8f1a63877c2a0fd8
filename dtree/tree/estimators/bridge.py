"""Copy a fitted tree into scikit-learn's own class, for tools that accept nothing else.

Nothing here grows a tree or predicts: scikit-learn only receives the arrays.
"""

from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtree.tree.questions import Asks, Question

_COPIED_NODE_FIELDS = (
    "feature",
    "impurity",
    "n_node_samples",
    "weighted_n_node_samples",
    "missing_go_to_left",
)
_COPIED_ATTRIBUTES = ("classes_", "n_classes_", "feature_names_in_", "max_features_")


def to_sklearn(model: Any) -> DecisionTreeClassifier | DecisionTreeRegressor:
    tree = model._fitted_tree
    if tree.is_oblique:
        raise ValueError("an oblique tree's splits combine many features, and scikit-learn's test only one")
    feature_names = getattr(model, "feature_names_in_", [f"feature_{i}" for i in range(tree.n_features)])
    threshold = tree.threshold.copy()
    for node in tree.internal_nodes:
        threshold[node] = _convert_threshold(tree.question(node), feature_names[tree.feature[node]])

    # Fitting one row sets whichever private attributes this version of scikit-learn needs.
    converted = DecisionTreeRegressor() if tree.is_regression else DecisionTreeClassifier()
    converted.fit(np.zeros((1, tree.n_features)), [0])
    tree_class, (n_features, _n_classes, *other_arguments), state = converted.tree_.__reduce__()
    nodes = np.zeros(tree.node_count, state["nodes"].dtype)
    nodes["left_child"] = tree.children_left
    nodes["right_child"] = tree.children_right
    nodes["threshold"] = threshold
    for name in _COPIED_NODE_FIELDS:
        nodes[name] = getattr(tree, name)
    converted.tree_ = tree_class(n_features, tree.n_classes.astype(np.intp), *other_arguments)
    arrays = {"nodes": nodes, "values": np.ascontiguousarray(tree.value)}
    converted.tree_.__setstate__({"max_depth": tree.max_depth, "node_count": tree.node_count, **arrays})

    shared_parameters = converted.get_params().keys() - {"categorical_features"}
    converted.set_params(
        **{name: value for name, value in model.get_params().items() if name in shared_parameters}
    )
    if converted.criterion == "gain_ratio":
        converted.criterion = "entropy"  # the impurity that its nodes hold
    vars(converted).update(
        {name: getattr(model, name) for name in _COPIED_ATTRIBUTES if hasattr(model, name)}
    )
    return converted


def _convert_threshold(question: Question, feature_name: str) -> float:
    """A threshold that routes rows the same way once scikit-learn has rounded them to float32."""
    threshold = question.threshold
    if question.asks is Asks.ONE_OF:
        raise ValueError(
            f"the tree splits on the categories of {feature_name!r}, and the tools for scikit-learn's tree "
            "support only thresholds: one-hot encode that column, and fit again"
        )
    if question.asks is Asks.MISSING:
        return threshold
    neighbours = threshold + np.array([-question.margin, question.margin])
    with np.errstate(over="ignore"):
        rounded_neighbours = neighbours.astype(np.float32)
    below, above = rounded_neighbours
    if not np.isfinite(rounded_neighbours).all() or (question.margin and below == above):
        raise ValueError(
            f"scikit-learn rounds to float32, which cannot distinguish the values of {feature_name!r} near "
            f"{threshold!r}: shift or rescale that column, and fit again"
        )
    if (rounded_neighbours == neighbours).all():  # a column of float32 values loses nothing
        return threshold
    # One float32 stands for values on both sides of the threshold. It goes where its shortest decimal
    # goes, since 42.35 is far likelier than any other of those values.
    nearest = np.float32(threshold)
    if nearest != below and (nearest == above or float(str(nearest)) > threshold):
        nearest = np.nextafter(nearest, -np.float32(np.inf))
    return float(nearest)
