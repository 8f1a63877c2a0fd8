"""DataFrames, dtypes and sparse matrices as input."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from dtree import DecisionTreeClassifier, DecisionTreeRegressor, ObliqueTreeClassifier

PETS = pd.DataFrame(
    {
        "sound": ["woof", "woof", "miaow", "miaow", None, "woof", "tweet"],
        "kilos": [9.5, 30, 4, np.nan, 0.1, 2, 0.1],
        "furry": [True, True, True, True, False, True, False],
    }
)
SPECIES = ["dog", "dog", "cat", "cat", "fish", "puppy", "bird"]


def fit_pets(frame=PETS, **parameters):
    return DecisionTreeClassifier(**parameters).fit(frame, SPECIES)


@pytest.mark.parametrize(
    "frame",
    [
        PETS.astype(object),
        PETS.astype(object).fillna(pd.NA),
        PETS.astype({"sound": pd.CategoricalDtype(["woof", "moo", "tweet", "miaow"]), "furry": "category"}),
        PETS.convert_dtypes(),
        PETS.convert_dtypes(dtype_backend="pyarrow"),
        pyarrow.Table.from_pandas(PETS),
    ],
)
def test_the_tree_is_independent_of_the_dtype_backend(frame):
    assert fit_pets(frame).to_json() == fit_pets().to_json()
    assert fit_pets().predict(frame).tolist() == SPECIES


@pytest.mark.parametrize("categorical_features", [[0, 2], ["furry", "sound"], np.array([True, False, True])])
def test_categorical_features_by_index_name_or_mask(categorical_features):
    model = fit_pets(categorical_features=categorical_features)
    assert model.is_categorical_.tolist() == [True, False, True]
    assert model.tree_.categories == {0: ("miaow", "tweet", "woof"), 2: (False, True)}


def test_arrays_and_lists_with_missing_values_and_categories():
    rows = PETS.to_numpy().tolist()
    assert fit_pets(rows, categorical_features=[0]).predict(rows).tolist() == SPECIES
    numbers = [[1, None], [pd.NA, 2], [3, 4]]
    assert DecisionTreeRegressor().fit(numbers, [1, 2, 3]).predict(numbers).tolist() == [1, 2, 3]


def test_an_unseen_category_is_routed_as_a_missing_value():
    model = fit_pets(PETS[["sound"]])
    assert model.predict(pd.DataFrame({"sound": ["moo", None, "tweet"]})).tolist() == ["fish", "fish", "bird"]


def test_a_path_names_the_category_and_ends_in_the_rows_leaf():
    model = fit_pets()
    for (_, row), leaf in zip(PETS.iterrows(), model.apply(PETS), strict=True):
        path = model.path(row)
        assert path[-1].child == leaf
        assert [step.child for step in path] == [
            model.tree_.get_child(step.node, step.answer) for step in path
        ]
    first = model.path(PETS.iloc[2])[0]
    assert (first.category, first.answer) == ("miaow", "miaow" in first.question.categories)


@pytest.mark.parametrize("estimator_class", [DecisionTreeClassifier, ObliqueTreeClassifier])
def test_a_path_matches_values_by_column_name(estimator_class):
    frame = pd.DataFrame({"a": [0, 1, 0, 1], "b": [1, 0, 1, 0]})
    model, reordered = estimator_class().fit(frame, frame["a"]), frame[["b", "a"]]
    for row in (reordered.iloc[1], reordered.iloc[[1]], {"b": 0, "a": 1}, [1, 0], pd.Series([1, 0])):
        assert model.path(row)[-1].child == model.apply(frame)[1]
    with pytest.raises(ValueError, match=r"names differ.*'b', 'c'"):
        model.path({"a": 1, "c": 0})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_pets(categorical_features=None), "column 'sound' must hold numbers"),
        (lambda: fit_pets(categorical_features=["colour"]), "'colour', which is not a column"),
        (lambda: fit_pets(categorical_features=[True]), "mask of 1"),
        (lambda: fit_pets(PETS.assign(born=pd.Timestamp(0))), "column 'born' holds datetime"),
        (lambda: fit_pets(PETS.assign(toys=[["ball"]] * 7)), "column 'toys' holds values that cannot"),
        (lambda: fit_pets(PETS.assign(kilos=np.inf)), "infinity in row 0, column 'kilos'"),
        (lambda: fit_pets().predict(PETS.assign(kilos="heavy")), "column 'kilos' must hold numbers"),
        (lambda: fit_pets().predict(PETS.assign(kilos=np.inf)), "infinity in row 0, column 'kilos'"),
        (lambda: fit_pets().fit(PETS, PETS["sound"]), "y contains NaN"),
        (lambda: ObliqueTreeClassifier().fit(PETS, SPECIES), "column 'sound'"),
        (
            lambda: ObliqueTreeClassifier().fit(PETS[["furry", "kilos"]], SPECIES),
            "NaN in row 3, column 'kilos'",
        ),
    ],
)
def test_an_error_names_the_column(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("scale", [1, 0.5, 0.1])  # held as bytes, as float32 and as float64
def test_sparse_and_dense_input_give_the_same_tree(scale, monkeypatch):
    monkeypatch.setattr("dtree.tree.estimators.base._SPARSE_CHUNK_SIZE", 1000)
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.3, (300, 20)) * scale, rng.integers(3, size=300)
    dense, model = (DecisionTreeClassifier().fit(frame, y) for frame in (X, sparse.csc_array(X)))
    assert model.to_json() == dense.to_json()
    assert np.array_equal(model.predict(sparse.coo_matrix(X)), dense.predict(X))


def test_a_one_hot_pipeline():
    assert (
        make_pipeline(OneHotEncoder(), DecisionTreeClassifier()).fit(PETS, SPECIES).score(PETS, SPECIES) == 1
    )


def fit_column(values, **parameters):
    """A tree with a leaf for each of `values`, whose label is the value's index."""
    return DecisionTreeClassifier(**parameters).fit(pd.DataFrame({"rooms": values}), range(len(values)))


@pytest.mark.parametrize(
    ("fit_values", "predict_values", "expected"),
    [
        (["1", "2", "3", "4+"], [3, 1, 2], [2, 0, 1]),
        (["1", "2", "3", "4+", None], [3.0, np.nan, 1.0, 9.0], [2, 4, 0, 4]),
        (["1", "2", "3", "4+"], pd.array([3, 1], "Int8"), [2, 0]),
        (["1", "2", "3", "4+"], pd.Categorical([3, 1]), [2, 0]),
        (["1", "2", "3", "4+"], [Decimal("3.0"), Decimal(1)], [2, 0]),
        (["001", "002", "003", None], [3, 1], [2, 0]),
        (["1", "2", None], ["01", "2"], [2, 1]),
        (pd.Categorical([1, 2, 3]), ["3", "1.0"], [2, 0]),
        (pd.Categorical([0.1, 0.2, 0.3]), np.float32([0.3, 0.1]), [2, 0]),
        ([True, False], ["FALSE", "True"], [1, 0]),
        (["True", "False", "maybe"], [False, True], [1, 0]),
    ],
    ids=str,
)
def test_categories_match_across_dtypes(fit_values, predict_values, expected):
    model = fit_column(fit_values)
    X = pd.DataFrame({"rooms": predict_values})
    assert model.predict(X).tolist() == expected
    assert model.path(X.iloc[[0]])[-1].child == model.apply(X)[0]


@pytest.mark.parametrize(
    ("fit_values", "predict_values", "message"),
    [
        (["red", "blue"], [0, 1], "'rooms' had dtype str in fit, but has dtype int64"),
        (["yes", "no"], [True], "'rooms' had dtype str in fit, but has dtype bool"),
        (pd.Categorical([1, 2]), ["many"], "'rooms' had dtype int64 in fit, but has dtype str"),
        (["01", "1"], [1], "1 could be '01' or '1'"),
        (["2020-01-01", "2021-01-01"], pd.to_datetime(["2020-01-01"]), "'rooms' holds datetime"),
    ],
)
def test_a_dtype_that_cannot_match_the_categories_is_rejected(fit_values, predict_values, message):
    with pytest.raises(ValueError, match=message):
        fit_column(fit_values).predict(pd.DataFrame({"rooms": predict_values}))


DATES = pd.date_range("2020-01-01", periods=3)


@pytest.mark.parametrize(
    "values",
    [
        DATES,
        DATES.tz_localize("UTC"),
        DATES.date,
        [*DATES.date[:2], None],
        DATES.time,
        DATES.to_period(),
        DATES - DATES[0],
        pd.Categorical(DATES),
        pd.array(DATES.date, "date32[pyarrow]"),
        pd.array(DATES.time, "time64[us][pyarrow]"),
    ],
    ids=lambda values: str(pd.Series(values).dtype),
)
@pytest.mark.parametrize("categorical_features", ["from_dtype", None])
def test_dates_and_times_are_rejected(values, categorical_features):
    with pytest.raises(ValueError, match=r"column 'rooms' holds .*: convert it to numbers"):
        fit_column(values, categorical_features=categorical_features)
    with pytest.raises(ValueError, match=r"column 'rooms' holds .*: convert it to numbers"):
        fit_column([1, 2, 3]).predict(pd.DataFrame({"rooms": values}))


def test_an_array_of_dates_is_rejected():
    with pytest.raises(ValueError, match="column 0 holds datetime"):
        DecisionTreeClassifier().fit(DATES.to_numpy()[:, None], [0, 1, 2])


@pytest.mark.parametrize(
    "values",
    [
        [Decimal("1.5"), Decimal("2.5"), None],
        [Decimal("1.5"), 2.5, pd.NA],
        pd.array([Decimal("1.5"), Decimal("2.5"), None], pd.ArrowDtype(pyarrow.decimal128(4, 1))),
        ["1.5", "2.5", None],
        pd.array(["1.5", "2.5", None], "string"),
        pd.Series(["1.5", 2.5, None], dtype=object),
    ],
    ids=repr,
)
def test_decimals_and_measurements_stored_as_text_are_numbers(values):
    assert fit_column(values).to_json() == fit_column([1.5, 2.5, np.nan]).to_json()


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize(
    ("values", "is_categorical"),
    [
        ([str(number) for number in range(50)], False),
        ([str(number) for number in range(5)], True),
        ([f"{number:05}" for number in range(50)], True),
        (pd.Categorical(["1.5", "2.5"]), True),
    ],
)
def test_integer_labels_and_the_category_dtype_stay_categorical(values, is_categorical):
    assert bool(fit_column(values).tree_.categories) == is_categorical


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_a_mostly_numeric_text_column_warns():
    with pytest.warns(UserWarning, match=r"column 'rooms' holds mostly numbers.*'n/a'"):
        fit_column([*map(str, np.arange(30) / 4), "n/a"])


@pytest.mark.parametrize("dtype", [float, int])
def test_masked_entries_are_missing_values(dtype):
    X = np.ma.masked_array([[1], [2], [1]], mask=[[False], [False], [True]], dtype=dtype)
    model = DecisionTreeClassifier().fit(X, [0, 1, 2])
    assert model.predict(X).tolist() == model.predict([[1], [2], [np.nan]]).tolist() == [0, 1, 2]
    assert model.path(X[2])[-1].child == model.apply(X)[2]
    with pytest.raises(ValueError, match="y contains NaN or other missing values"):
        model.fit(X.data, X[:, 0])
    with pytest.raises(ValueError, match="sample_weight has masked entries"):
        model.fit(X.data, [0, 1, 2], X[:, 0])
