import numpy as np
import pytest
from scipy import sparse
from sklearn import tree as reference
from sklearn.datasets import load_iris, make_classification, make_friedman1
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from dtree import DecisionTreeClassifier, DecisionTreeRegressor, ObliqueTreeClassifier

ALL_ESTIMATORS = [DecisionTreeClassifier, DecisionTreeRegressor, ObliqueTreeClassifier]
IRIS = load_iris(return_X_y=True)


@parametrize_with_checks([estimator_class() for estimator_class in ALL_ESTIMATORS])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS)
def test_column_names_are_checked(estimator_class):
    check_dataframe_column_names_consistency(estimator_class.__name__, estimator_class())


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_depth": 3},
        {"min_samples_leaf": 0.05},
        {"min_samples_split": 0.2},
        {"min_weight_fraction_leaf": 0.06},
        {"max_leaf_nodes": 9},
        {"min_impurity_decrease": 0.012},
        {"ccp_alpha": 0.012},
        {"ccp_alpha": 0.01, "max_leaf_nodes": 12},
    ],
    ids=str,
)
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_parameters_match_scikit_learn(criterion, parameters):
    if criterion == "squared_error":
        (X, y), estimator_classes = (
            make_friedman1(600, 6, random_state=0),
            (DecisionTreeRegressor, reference.DecisionTreeRegressor),
        )
        y /= y.std()
    else:
        X, y = make_classification(
            600, 6, n_informative=4, n_classes=3, n_redundant=0, flip_y=0.3, random_state=0
        )
        estimator_classes = DecisionTreeClassifier, reference.DecisionTreeClassifier
        parameters = parameters | {"class_weight": "balanced" if criterion == "gini" else {0: 2, 2: 0.5}}
    X, weights = X.astype(np.float32), np.random.default_rng(0).uniform(0.5, 2, len(y))
    # Small leaves tie often, and the two break ties differently.
    parameters = {"criterion": criterion, "min_samples_leaf": 12, "random_state": 0} | parameters
    model, reference_model = (
        estimator_class(**parameters).fit(X, y, weights) for estimator_class in estimator_classes
    )
    assert (model.get_depth(), model.get_n_leaves()) == (
        reference_model.get_depth(),
        reference_model.get_n_leaves(),
    )
    assert model.predict(X) == pytest.approx(reference_model.predict(X))
    assert model.feature_importances_ == pytest.approx(reference_model.feature_importances_)
    assert np.array_equal(model.decision_path(X).sum(axis=1), reference_model.decision_path(X).sum(axis=1))
    assert model.tree_.value[model.apply(X)] == pytest.approx(
        reference_model.tree_.value[reference_model.apply(X)]
    )
    paths = [estimator.cost_complexity_pruning_path(X, y, weights) for estimator in (model, reference_model)]
    # With weights, rounding makes scikit-learn split some pure nodes, which adds alphas of zero.
    n_steps = len(paths[0].ccp_alphas)
    assert paths[1].ccp_alphas[:-n_steps] == pytest.approx(0)
    assert paths[0].ccp_alphas == pytest.approx(paths[1].ccp_alphas[-n_steps:])
    assert paths[0].impurities == pytest.approx(paths[1].impurities[-n_steps:])


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS[:2])
def test_scikit_learns_parameters_and_attributes(estimator_class):
    reference_model = getattr(reference, estimator_class.__name__)(max_features="sqrt")
    model = estimator_class(**reference_model.get_params()).fit(*IRIS)
    reference_model.fit(*IRIS)
    assert (model.n_outputs_, model.max_features_) == (
        reference_model.n_outputs_,
        reference_model.max_features_,
    )
    assert np.array_equal(model.tree_.n_classes, reference_model.tree_.n_classes)


def test_each_alpha_of_the_path_gives_its_tree():
    X, y = make_friedman1(120, 5, random_state=0)
    path = DecisionTreeRegressor().cost_complexity_pruning_path(X, y)
    for alpha, impurity in zip(path.ccp_alphas, path.impurities, strict=True):
        errors = DecisionTreeRegressor(ccp_alpha=alpha).fit(X, y).predict(X) - y
        assert np.mean(errors**2) == pytest.approx(impurity)


def test_max_features_samples_every_feature():
    X, y = make_classification(200, 6, random_state=0)
    roots = [
        DecisionTreeClassifier(max_features=1, random_state=seed).fit(X, y).tree_.feature[0]
        for seed in range(60)
    ]
    assert set(roots) == set(range(6))


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS)
def test_estimators_work_in_scikit_learns_meta_estimators(estimator_class):
    pipeline = make_pipeline(StandardScaler(), estimator_class())
    search = GridSearchCV(
        pipeline, {f"{estimator_class.__name__.lower()}__max_depth": [1, 3]}, n_jobs=2, error_score="raise"
    )
    order = np.random.default_rng(0).permutation(150)
    assert search.fit(IRIS[0][order], IRIS[1][order]).best_score_ > 0.85
    if estimator_class is not DecisionTreeRegressor:
        assert BaggingClassifier(estimator_class(), 5, random_state=0).fit(*IRIS).score(*IRIS) > 0.95


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS)
@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        (np.array([[np.inf], [1]]), [0, 1], None, "infinity in row 0"),
        (np.empty((0, 2)), [], None, "0 sample"),
        ([1, 2], [0, 1], None, "2D array"),
        ([["a"], ["b"]], [0, 1], None, "string"),
        (sparse.eye(10**5), [0, 1], None, "limit is 2 GB"),
        ([[1], [2]], [0], None, "2 rows but y has 1"),
        ([[1], [2]], [0, np.nan], None, "NaN"),
        ([[1], [2]], [[0, 1], [1, 0]], None, "Several outputs"),
        ([[1], [2]], [0, 1], [1, -1], "negative"),
        ([[1], [2]], [0, 1], [0, 0], "zero"),
        ([[1], [2]], [0, 1], [1], "one weight for each"),
    ],
)
def test_invalid_data_raises_and_keeps_the_previous_fit(estimator_class, X, y, weights, message):
    model = estimator_class(max_depth=2).fit(*IRIS)
    before = model.to_json()
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, weights)
    assert model.to_json() == before
    assert model.n_features_in_ == 4


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS)
@pytest.mark.parametrize(
    ("X", "message"), [(np.ones((1, 3)), "3 features"), (np.full((1, 4), np.inf), "infinity")]
)
def test_predict_rejects_invalid_rows(estimator_class, X, message):
    with pytest.raises(ValueError, match=message):
        estimator_class(max_depth=2).fit(*IRIS).predict(X)


@pytest.mark.parametrize(
    "parameters",
    [
        {"criterion": "mse"},
        {"criterion": ["gini"]},
        {"max_depth": 0},
        {"max_depth": 2.5},
        {"min_samples_split": 1},
        {"min_samples_leaf": 0},
        {"max_leaf_nodes": 1},
        {"ccp_alpha": np.nan},
        {"min_impurity_decrease": -1},
        {"max_bins": 300},
        {"splitter": "random"},
        {"monotonic_cst": [1, 0, 0, 0]},
        {"categorical_features": "text"},
        {"max_features": "all"},
        {"class_weight": {0: -1}},
    ],
    ids=str,
)
def test_an_invalid_parameter_is_named_in_the_error(parameters):
    with pytest.raises(ValueError, match=f"{next(iter(parameters))} must be"):
        DecisionTreeClassifier(**parameters).fit(*IRIS)
