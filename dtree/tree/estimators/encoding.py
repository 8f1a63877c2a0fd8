"""Convert an array or a DataFrame to the numeric matrix that a Tree takes.

A missing value becomes NaN. A category becomes its index in its feature's sorted list, or NaN if unseen.
"""

import datetime
import re
import warnings
from collections import defaultdict
from decimal import Decimal, InvalidOperation
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data
lazy import pandas as pd

type Categories = dict[int, tuple[Any, ...]]

MAX_ROWS = 2**31 - 1
MAX_DENSE_BYTES = 2 * 10**9  # the size limit of a sparse matrix once it is made dense
MAX_INTEGER_LABELS = 20  # a text column with more distinct integers than this is numeric
# Kernels read these dtypes as they are. Any other becomes float64.
_KERNEL_DTYPES = [np.dtype(dtype) for dtype in (np.float64, np.float32, np.uint8, np.int64)]
# Results of pandas' infer_dtype.
_NUMERIC_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_TEMPORAL_TYPES = {"date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period"}
_INFERENCE_SAMPLE_SIZE = 200  # the distinct values that decide whether a text column looks numeric
_MOSTLY_NUMERIC_FRACTION = 0.9
_ZERO_PADDED = re.compile(r"0\d+")


def encode_for_fit(estimator: Any, X: Any, categorical_features: Any) -> tuple[np.ndarray, Categories]:
    """The encoded X and its categories. Sets `n_features_in_` and `feature_names_in_` on `estimator`."""
    from_dtype = isinstance(categorical_features, str)
    is_explicit = not from_dtype and categorical_features is not None and len(categorical_features) > 0
    if _is_kernel_matrix(X) and not is_explicit and not hasattr(estimator, "feature_names_in_"):
        estimator.n_features_in_ = X.shape[1]
        return _check_row_count(X), {}  # fitting copies X anyway, so it need not be contiguous
    X = _fill_masked(X)
    frame = _to_frame_if_needed(X, has_categories=is_explicit)
    if frame is None:
        return _to_matrix(estimator, X, reset=True), {}

    validate_data(estimator, frame, skip_check_array=True)
    if is_explicit:
        features = _resolve_features(categorical_features, list(frame.columns))
    elif from_dtype and _is_frame(X):
        features = [index for index, (_, column) in enumerate(frame.items()) if _is_categorical(column)]
    else:
        features = []
    matrix = np.empty(frame.shape, order="F")
    categories: Categories = {}
    for feature, (_, column) in enumerate(frame.items()):
        if feature in features:
            matrix[:, feature], categories[feature] = _learn_categories(column)
        else:
            matrix[:, feature] = _to_numbers(column)
    return _make_contiguous(matrix), categories


def encode_for_predict(estimator: Any, X: Any, categories: Categories) -> np.ndarray:
    """The encoded X, which must have the columns that `estimator` was fitted on."""
    # scikit-learn's general validation takes longer than a small prediction.
    is_plain_model = not categories and not hasattr(estimator, "feature_names_in_")
    if is_plain_model and _is_kernel_matrix(X) and X.shape[1] == estimator.n_features_in_:
        return _make_contiguous(X)
    X = _fill_masked(X)
    frame = _to_frame_if_needed(X, has_categories=bool(categories))
    if frame is None:
        return _to_matrix(estimator, X, reset=False)
    validate_data(estimator, frame, reset=False, skip_check_array=True)
    return _encode_frame(frame, categories)


def encode_row(estimator: Any, row: Any, categories: Categories) -> np.ndarray:
    """One encoded row. The values of a Series, dict or DataFrame are matched to the features by name."""
    feature_names = getattr(estimator, "feature_names_in_", None)
    if _is_frame(row):
        frame = _to_pandas(row)
        if len(frame) != 1:
            raise ValueError(f"expected one row, got {len(frame)}")
        row = frame.astype(object).iloc[0]
    if hasattr(row, "keys"):
        keys = list(row.keys())
        if feature_names is not None and any(isinstance(key, str) for key in keys):
            if mismatched_names := sorted(map(str, set(keys) ^ set(feature_names))):
                raise ValueError(f"the row's names differ from those seen in fit: {mismatched_names}")
            keys = list(feature_names)
        row = [row[key] for key in keys]
    row = row.toarray() if issparse(row) else _fill_masked(row)
    values = np.asarray(row).ravel()
    if len(values) != estimator.n_features_in_:
        raise ValueError(f"expected one row of {estimator.n_features_in_} values, got {len(values)} values")
    if not categories and values.dtype.kind in "biuf":
        return values.astype(np.float64)
    cells = values if values.dtype.kind in "mM" else np.asarray(row, object)
    frame = pd.DataFrame(cells.reshape(1, -1), columns=feature_names, dtype=cells.dtype)
    return _encode_frame(frame, categories)[0]


def _is_kernel_matrix(X: Any) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in _KERNEL_DTYPES


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _to_pandas(frame: Any) -> pd.DataFrame:
    return frame.to_pandas() if hasattr(frame, "to_pandas") else frame


def _fill_masked(X: Any) -> Any:
    """The masked entries of a masked array are missing values."""
    if not isinstance(X, np.ma.MaskedArray) or X.dtype.kind in "mMc":
        return X
    return np.ma.filled(X.astype(np.float64 if X.dtype.kind in "biuf" else object), np.nan)


def _check_row_count(X: np.ndarray) -> np.ndarray:
    if len(X) > MAX_ROWS:
        raise ValueError(f"X has {len(X):,} rows; the limit is {MAX_ROWS:,}")
    return X


def _make_contiguous(X: np.ndarray) -> np.ndarray:
    _check_row_count(X)
    return X if X.flags.forc else np.ascontiguousarray(X)


def _to_matrix(estimator: Any, X: Any, *, reset: bool) -> np.ndarray:
    X = validate_data(
        estimator, X, reset=reset, accept_sparse="csr", dtype=_KERNEL_DTYPES, ensure_all_finite=False
    )
    return _make_contiguous(_to_dense(X) if issparse(X) else X)


def _to_dense(X: Any) -> np.ndarray:
    """A sparse matrix as a dense one, in the smallest dtype that holds its values exactly."""
    X = X.copy()
    X.sum_duplicates()
    with np.errstate(invalid="ignore", over="ignore"):
        exact_dtypes = (dtype for dtype in (np.uint8, np.float32) if (X.data.astype(dtype) == X.data).all())
        X = X.astype(next(exact_dtypes, np.float64))
    byte_count = X.shape[0] * X.shape[1] * X.dtype.itemsize
    if byte_count > MAX_DENSE_BYTES:
        raise ValueError(
            f"a sparse X of {X.shape[0]:,} × {X.shape[1]:,} takes {byte_count / 1e9:.1f} GB when dense, and "
            f"the limit is {MAX_DENSE_BYTES / 1e9:g} GB: pass categorical columns without one-hot encoding"
        )
    return X.toarray()


def _to_frame_if_needed(X: Any, *, has_categories: bool) -> pd.DataFrame | None:
    """X as a pandas DataFrame if it must be encoded column by column, and otherwise None."""
    if issparse(X):
        if has_categories:
            raise ValueError("a sparse X cannot have categorical features")
        return None
    if _is_frame(X):
        frame = _to_pandas(X)
        is_numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes)
        return None if 0 in frame.shape or (is_numeric and not has_categories) else frame
    cells = np.asarray(X)
    if cells.ndim != 2 or cells.size == 0 or not (has_categories or cells.dtype.kind in "OmM"):
        return None
    # For a list that mixes text and numbers, NumPy has converted the numbers to text.
    return pd.DataFrame(np.asarray(X, object) if cells.dtype.kind in "US" else cells)


def _resolve_features(categorical_features: Any, column_names: list[Any]) -> list[int]:
    """The indices of the columns that `categorical_features` gives as a mask, as indices or as names."""
    selectors = list(categorical_features)
    if all(isinstance(selector, bool | np.bool_) for selector in selectors):
        if len(selectors) != len(column_names):
            raise ValueError(
                f"categorical_features is a mask of {len(selectors)}, but X has {len(column_names)} columns"
            )
        return np.flatnonzero(selectors).tolist()
    features = []
    for selector in selectors:
        is_index = isinstance(selector, Integral)
        if selector not in (range(len(column_names)) if is_index else column_names):
            raise ValueError(f"categorical_features has {selector!r}, which is not a column of X")
        features.append(int(selector) if is_index else column_names.index(selector))
    return features


def _is_categorical(column: pd.Series) -> bool:
    """Whether categorical_features="from_dtype" selects this column."""
    if column.dtype.kind == "b" or isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if column.dtype.kind not in "OU" or pd.api.types.infer_dtype(column) in _NUMERIC_TYPES:
        return False
    _, values = _factorize(column)
    if all(isinstance(value, Real | Decimal) and not isinstance(value, bool) for value in values):
        return False
    return not _is_numeric_text(values, column.name)


def _is_numeric_text(values: list[Any], column_name: Any) -> bool:
    """Whether these distinct values are measurements stored as text, and not labels such as "1" or "007"."""
    sample = [value for value in values[:_INFERENCE_SAMPLE_SIZE] if _is_float(value)]
    if any(_ZERO_PADDED.fullmatch(str(value)) for value in sample):
        return False
    has_many_numbers = len(sample) > MAX_INTEGER_LABELS
    has_fraction = any(float(value) % 1 > 0 for value in sample)
    is_mostly_numeric = len(sample) >= _MOSTLY_NUMERIC_FRACTION * min(len(values), _INFERENCE_SAMPLE_SIZE)
    if not (is_mostly_numeric and (has_many_numbers or has_fraction)):
        return False
    non_numeric_values = [value for value in values if not _is_float(value)]
    if non_numeric_values:
        warnings.warn(
            f"column {column_name!r} holds mostly numbers, but is treated as categorical because of "
            f"{non_numeric_values[0]!r}: convert it with pandas.to_numeric, or to dtype 'category'",
            stacklevel=5,
        )
    return not non_numeric_values


def _is_float(value: Any) -> bool:
    try:
        float(value)
    except ValueError, TypeError, OverflowError:
        return False
    return True


def _encode_frame(frame: pd.DataFrame, categories: Categories) -> np.ndarray:
    matrix = np.empty(frame.shape, order="F")
    for feature, (_, column) in enumerate(frame.items()):
        if feature in categories:
            matrix[:, feature] = _encode_categories(column, categories[feature])
        else:
            matrix[:, feature] = _to_numbers(column)
    return _make_contiguous(matrix)


def _to_numbers(column: pd.Series) -> np.ndarray:
    is_object = column.dtype.kind in "OU"
    values = column.to_numpy(object, na_value=np.nan) if is_object else column
    if column.dtype.kind in "mMc" or (is_object and pd.api.types.infer_dtype(values) in _TEMPORAL_TYPES):
        raise _build_unsupported_type_error(column)
    try:
        return values.astype(np.float64) if is_object else column.to_numpy(np.float64, na_value=np.nan)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"column {column.name!r} must hold numbers, as it is not categorical, "
            f"but has dtype {column.dtype}: {error}"
        ) from error


def _build_unsupported_type_error(column: pd.Series) -> ValueError:
    is_container_dtype = column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype)
    type_name = f"dates or times (dtype {column.dtype})" if is_container_dtype else column.dtype
    return ValueError(f"column {column.name!r} holds {type_name}: convert it to numbers first")


def _factorize(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's index among the distinct values, or -1 if it is missing, and those values."""
    if isinstance(column.dtype, pd.CategoricalDtype):  # its codes are several times faster than factorize
        codes = column.array.codes.astype(np.intp)
        used_codes = np.flatnonzero(np.bincount(codes + 1)[1:])
        index_by_code = np.full(len(column.dtype.categories) + 1, -1)
        index_by_code[used_codes] = np.arange(len(used_codes))
        indices = index_by_code[codes]
        values = column.dtype.categories.take(used_codes)
    else:
        try:
            indices, values = column.factorize()
        except (TypeError, NotImplementedError) as error:
            message = f"column {column.name!r} holds values that cannot be categories: {error}"
            raise ValueError(message) from error
    numpy_scalars = np.number, np.bool_, np.str_
    return indices, [value.item() if isinstance(value, numpy_scalars) else value for value in values.tolist()]


def _take_codes(codes: list[float], indices: np.ndarray) -> np.ndarray:
    return np.array([*codes, np.nan])[indices]  # the index -1 selects the NaN


def _learn_categories(column: pd.Series) -> tuple[np.ndarray, tuple[Any, ...]]:
    """The encoded column and its sorted categories."""
    indices, values = _factorize(column)
    if any(map(_is_temporal, values)):
        raise _build_unsupported_type_error(column)
    values = [_to_category(value) for value in values]
    categories = tuple(sorted(set(values), key=lambda value: (isinstance(value, str), value)))
    code_by_category = {category: code for code, category in enumerate(categories)}
    return _take_codes([code_by_category[value] for value in values], indices), categories


def _encode_categories(column: pd.Series, categories: tuple[Any, ...]) -> np.ndarray:
    indices, values = _factorize(column)
    code_by_category = {category: code for code, category in enumerate(categories)}
    codes = [code_by_category.get(_to_category(value), np.nan) for value in values]
    unmatched_indices = np.flatnonzero(np.isnan(codes))
    if len(unmatched_indices) and categories:
        matcher = _CrossTypeMatcher(column, categories)
        for index in unmatched_indices:
            codes[index] = matcher.find_code(values[index])
    return _take_codes(codes, indices)


class _CrossTypeMatcher:
    """Matches a value to a category of another type, such as 1 to "1", since a file's dtypes are inferred."""

    def __init__(self, column: pd.Series, categories: tuple[Any, ...]) -> None:
        self.column = column
        self.categories = categories
        self.has_text = any(isinstance(category, str) for category in categories)
        self.codes_by_number: dict[Decimal | None, list[int]] = defaultdict(list)
        for code, category in enumerate(categories):
            if (number := _parse_number(category)) is not None:
                self.codes_by_number[number].append(code)

    def find_code(self, value: Any) -> float:
        """The code of the category equal to `value`, or NaN if `value` is an unseen category."""
        if _is_temporal(value):
            raise _build_unsupported_type_error(self.column)
        value = _to_category(value)
        is_text = isinstance(value, str)
        number = _parse_number(value)
        is_comparable = (is_text and self.has_text) or (number is not None and len(self.codes_by_number) > 0)
        if not is_comparable:
            raise self._build_error(f"{value!r} cannot equal any of its categories")
        codes = self.codes_by_number.get(number, [])
        if is_text:  # "01" and "1" are different categories
            codes = [code for code in codes if not isinstance(self.categories[code], str)]
        if len(codes) > 1:
            candidates = " or ".join(repr(self.categories[code]) for code in codes)
            raise self._build_error(f"{value!r} could be {candidates}")
        return codes[0] if codes else np.nan

    def _build_error(self, reason: str) -> ValueError:
        fit_dtype = pd.Series(self.categories).dtype
        return ValueError(
            f"column {self.column.name!r} had dtype {fit_dtype} in fit, "
            f"but has dtype {self.column.dtype} in predict, and {reason}"
        )


def _parse_number(category: str | float) -> Decimal | None:
    """The number that a category equals or spells, if any. Booleans are 0 and 1."""
    if isinstance(category, str):
        text = {"false": "0", "true": "1"}.get(category.lower(), category)
    elif category == int(category):
        return Decimal(int(category))
    elif float(np.float32(category)) == category:
        text = str(np.float32(category))  # 0.1, and not 0.10000000149011612
    else:
        text = repr(category)
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _is_temporal(value: Any) -> bool:
    return isinstance(value, (datetime.date, datetime.time, datetime.timedelta, np.datetime64, pd.Period))


def _to_category(value: Any) -> Any:
    """A category is a finite number, a boolean or text, so that a model file can hold it."""
    if isinstance(value, Decimal) and value.is_finite():
        return int(value) if value == value.to_integral_value() else float(value)
    return value if isinstance(value, str | int | float) and value not in (np.inf, -np.inf) else str(value)
