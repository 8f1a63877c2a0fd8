import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris

from dtree import DecisionTreeClassifier, DecisionTreeRegressor, ObliqueTreeClassifier


def test_a_converted_classifier_is_equivalent():
    X, y = load_iris(return_X_y=True, as_frame=True)
    names = load_iris().target_names[y]
    model = DecisionTreeClassifier(criterion="gain_ratio", max_depth=3, class_weight={"setosa": 2}).fit(
        X, names
    )
    converted = pickle.loads(pickle.dumps(model.to_sklearn()))
    assert type(converted) is sklearn.tree.DecisionTreeClassifier
    assert np.array_equal(converted.predict(X), model.predict(X))
    assert np.allclose(converted.predict_proba(X), model.predict_proba(X))
    assert np.allclose(converted.feature_importances_, model.feature_importances_)
    assert (converted.decision_path(X) != model.decision_path(X)).nnz == 0
    assert (converted.get_depth(), converted.get_n_leaves()) == (model.get_depth(), model.get_n_leaves())
    assert list(converted.feature_names_in_) == list(X)
    assert clone(converted).fit(X, names).max_depth == 3


def test_a_converted_regressor_is_equivalent():
    X, y = load_diabetes(return_X_y=True)
    model = DecisionTreeRegressor(max_depth=6).fit(X, y)
    assert np.array_equal(model.to_sklearn().predict(X), model.predict(X))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_values_on_a_threshold_and_missing_values_are_routed_alike(dtype):
    rng = np.random.default_rng(0)
    X = rng.normal(40, 2, (5000, 3)).round(1).astype(dtype)
    X[:, :2][rng.random((5000, 2)) < 0.1] = np.nan
    model = DecisionTreeClassifier().fit(X[:300], rng.integers(3, size=300))
    X[1000:1100, 2] = np.nan
    assert np.array_equal(model.to_sklearn().apply(X), model.apply(X))


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (ObliqueTreeClassifier(), [[0, 1], [1, 0]], "oblique"),
        (DecisionTreeClassifier(), pd.DataFrame({"island": ["a", "b"]}), "categories of 'island'"),
        (DecisionTreeClassifier(), pd.DataFrame({"time": [1.7e9, 1.7e9 + 1]}), "float32.*'time'"),
        (DecisionTreeClassifier(), [[1e100], [1e101]], "float32"),
    ],
)
def test_a_tree_with_no_equivalent_raises_an_error_with_the_cause(model, X, message):
    model.fit(X, [0, 1])
    with pytest.raises(ValueError, match=message):
        model.to_sklearn()
