"""A prediction depends on a row's values, and not on the container or the memory layout."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from dtree import DecisionTreeClassifier

COLUMNS = ["a", "b", "c"]


def to_strided_view(X):
    padded = np.zeros((2 * len(X), 2 * X.shape[1]))
    padded[::2, ::2] = X
    return padded[::2, ::2]


def to_lists_with_none(X):
    return np.where(np.isnan(X), None, X).tolist()


def to_pandas(X):
    return pd.DataFrame({name: X[:, index] for index, name in enumerate(COLUMNS)})


ARRAY_FORMS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "Fortran float32": lambda X: np.asfortranarray(X, np.float32),
    "strided": to_strided_view,
    "reversed": lambda X: np.asfortranarray(X[::-1])[::-1],
    "lists with NaN": np.ndarray.tolist,
    "lists with None": to_lists_with_none,
    "CSR": sparse.csr_array,
    "CSC": sparse.csc_matrix,
}
FRAME_FORMS = {
    "pandas": to_pandas,
    "pandas nullable": lambda X: to_pandas(X).convert_dtypes(),
    "pandas pyarrow": lambda X: to_pandas(X).convert_dtypes(dtype_backend="pyarrow"),
    "pandas object": lambda X: to_pandas(X).astype(object),
    "polars": lambda X: pl.DataFrame(X, COLUMNS, orient="row").fill_nan(None),
}
INPUT_FORMS = ARRAY_FORMS | FRAME_FORMS


def make_dataset(row_count, missing_column, seed):
    """The missing values of one column have the class of its high values, so they go right."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 8, (row_count, len(COLUMNS))).astype(float)
    X[rng.random(row_count) < 0.2, missing_column] = np.nan
    y = np.where(X[:, missing_column] <= 3, 0, 1 + (X[:, missing_column - 1] > 3))
    return X, y


@pytest.mark.parametrize("form", INPUT_FORMS)
@settings(max_examples=8, deadline=None, derandomize=True)
@given(row_count=st.sampled_from([2, 127, 129, 400, 1000]), column=st.integers(0, 2), seed=st.integers(0, 99))
def test_batch_prediction_matches_row_by_row_prediction_and_path(form, row_count, column, seed):
    convert = INPUT_FORMS[form]
    X, y = make_dataset(row_count, column, seed)
    model = DecisionTreeClassifier().fit(convert(X), y)

    leaves = model.apply(convert(X))

    assert model.predict(convert(X)).tolist() == y.tolist()
    assert leaves.tolist() == [model.tree_.apply(row[None])[0] for row in X]
    for index in np.linspace(0, row_count - 1, 6, dtype=int):
        assert model.apply(convert(X[index : index + 1]))[0] == leaves[index]
        node = 0
        for step in model.path(X[index]):
            node = (model.tree_.children_right if step.answer else model.tree_.children_left)[node]
        assert node == leaves[index]


def test_unseen_categories_follow_missing_values_in_a_large_batch():
    training = pd.DataFrame({"size": [1.0] * 4, "colour": ["red", "red", "red", None]})
    model = DecisionTreeClassifier().fit(training, [0, 0, 0, 1])
    batch = pd.DataFrame({"size": [1.0] * 1000, "colour": ["green"] * 10 + ["red"] * 990})
    assert model.predict(batch).tolist() == [1] * 10 + [0] * 990
