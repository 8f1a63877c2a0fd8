import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine
from sklearn.metrics import mean_absolute_error

from dtree import DecisionTreeClassifier, DecisionTreeRegressor
from dtree.tree.pruning import score_by_depth


@pytest.mark.parametrize("parameters", [{}, {"min_samples_split": 20}, {"ccp_alpha": 0.03}], ids=str)
@pytest.mark.parametrize(
    ("estimator", "load_dataset"),
    [(DecisionTreeClassifier(), load_wine), (DecisionTreeRegressor(), load_diabetes)],
)
def test_score_by_depth_matches_a_fit_at_each_depth(estimator, load_dataset, parameters):
    X, y = load_dataset(return_X_y=True)
    if load_dataset is load_diabetes:
        y = y / y.std()
    tree = clone(estimator).fit(X[::2], y[::2]).tree_

    results = score_by_depth(tree, X[1::2], y[1::2], range(1, 8), **parameters)

    assert [result.depth for result in results] == list(range(1, 8))
    for result in results:
        expected = clone(estimator).set_params(max_depth=result.depth, **parameters).fit(X[::2], y[::2])
        assert result.leaf_count == expected.get_n_leaves()
        assert result.predictions == pytest.approx(expected.predict(X[1::2]))
        assert result.score == pytest.approx(expected.score(X[1::2], y[1::2]))


def test_score_by_depth_takes_node_predictions_and_a_metric():
    X, y = np.arange(4.0)[:, None], np.array([10, 10, 30, 30])
    model = DecisionTreeClassifier().fit(X, y)
    labels = model.classes_[model.tree_.majority_class]

    results = score_by_depth(model.tree_, X, y, [0, 1], node_predictions=labels, metric=mean_absolute_error)

    assert [result.score for result in results] == [10, 0]
    assert [result.nodes.tolist() for result in results] == [[0, 0, 0, 0], [1, 1, 2, 2]]
