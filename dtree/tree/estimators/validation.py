"""Validate parameters, targets and sample weights."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d


class _Constraint(NamedTuple):
    is_satisfied: Callable[[Any], bool]
    description: str


def _is_integer(value: Any, minimum: int, maximum: float = math.inf) -> bool:
    return (type(value) is int or isinstance(value, np.integer)) and minimum <= int(value) <= maximum


def _is_non_negative(value: Any, maximum: float = 1e308) -> bool:
    return isinstance(value, float | Real) and not isinstance(value, bool) and 0 <= float(value) <= maximum


def _is_fraction(value: Any) -> bool:
    return _is_non_negative(value, 1) and not isinstance(value, Integral) and value > 0


def _is_one_of(value: Any, *options: str) -> bool:
    return isinstance(value, str) and value in options


def _is_class_weight(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_non_negative, value.values()))
    return value is None or _is_one_of(value, "balanced")


_NON_NEGATIVE = _Constraint(_is_non_negative, "a number >= 0")
_CONSTRAINTS = {
    "splitter": _Constraint(
        lambda value: _is_one_of(value, "best"), "'best', since 'random' is not supported"
    ),
    "monotonic_cst": _Constraint(
        lambda value: value is None, "None, since monotonic constraints are not supported"
    ),
    "categorical_features": _Constraint(
        lambda value: value is None or _is_one_of(value, "from_dtype") or np.ndim(value) == 1,
        "'from_dtype', None, or a list of column names, column indices or booleans",
    ),
    "max_depth": _Constraint(lambda value: value is None or _is_integer(value, 1), "None or an integer >= 1"),
    "min_samples_split": _Constraint(
        lambda value: _is_integer(value, 2) or _is_fraction(value), "an integer >= 2, or a fraction in (0, 1]"
    ),
    "min_samples_leaf": _Constraint(
        lambda value: _is_integer(value, 1) or (_is_fraction(value) and value < 1),
        "an integer >= 1, or a fraction in (0, 1)",
    ),
    "min_weight_fraction_leaf": _Constraint(
        lambda value: _is_non_negative(value, 0.5), "a number in [0, 0.5]"
    ),
    "max_features": _Constraint(
        lambda value: (
            value is None or _is_integer(value, 1) or _is_fraction(value) or _is_one_of(value, "sqrt", "log2")
        ),
        "None, 'sqrt', 'log2', an integer >= 1, or a fraction in (0, 1]",
    ),
    "random_state": _Constraint(
        lambda value: (
            value is None or _is_integer(value, 0, 2**32 - 1) or isinstance(value, np.random.RandomState)
        ),
        "None, a RandomState or an integer in [0, 2**32 - 1]",
    ),
    "max_leaf_nodes": _Constraint(
        lambda value: value is None or _is_integer(value, 2), "None or an integer >= 2"
    ),
    "min_impurity_decrease": _NON_NEGATIVE,
    "ccp_alpha": _NON_NEGATIVE,
    "max_bins": _Constraint(
        lambda value: value is None or _is_integer(value, 2, 256), "None or an integer in [2, 256]"
    ),
    "class_weight": _Constraint(_is_class_weight, "None, 'balanced' or a dict from class to a weight >= 0"),
    "refine_epochs": _Constraint(lambda value: _is_integer(value, 0), "an integer >= 0"),
    "noise": _NON_NEGATIVE,
}


def check_parameters(estimator: Any, criteria: dict[str, int]) -> None:
    if not _is_one_of(estimator.criterion, *criteria):
        raise ValueError(
            f"criterion must be one of {', '.join(map(repr, criteria))}; got {estimator.criterion!r}"
        )
    for name, value in vars(estimator).items():
        if (constraint := _CONSTRAINTS.get(name)) and not constraint.is_satisfied(value):
            raise ValueError(f"{name} must be {constraint.description}; got {value!r}")


def draw_seed(random_state: int | np.random.RandomState | None) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def check_targets(y: Any, n_rows: int, *, numeric: bool) -> np.ndarray:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    is_integer_vector = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iub"
    if not is_integer_vector:
        if np.ma.is_masked(y) or (hasattr(y, "isna") and np.any(y.isna())):
            raise ValueError("y contains NaN or other missing values: drop those rows first")
        y = check_array(y, ensure_2d=False, dtype=np.float64 if numeric else None, input_name="y")
        if y.ndim == 2 and y.shape[1] > 1:
            raise ValueError(
                f"y should be a 1d array, but has {y.shape[1]} columns. Several outputs are not "
                "supported: for multi-output targets, wrap the tree in sklearn.multioutput"
            )
        y = column_or_1d(y, warn=True)
        if not numeric:
            if y.dtype == object and len({isinstance(label, str) for label in y}) > 1:
                raise ValueError("y mixes text labels with missing values or numbers")
            check_classification_targets(y)
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows but y has {len(y)}")
    return y.astype(np.float64, copy=False) if numeric else y


def check_weights(weights: Any, n_rows: int) -> np.ndarray:
    if np.ma.is_masked(weights):
        raise ValueError("sample_weight has masked entries: drop those rows first")
    if isinstance(weights, Real):
        weights = np.full(n_rows, weights)
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; expected one weight for each of {n_rows} rows"
        )
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative; got {weights.min()}")
    if weights.max() == 0:
        raise ValueError("sample_weight is zero for every row: at least one weight must be positive")
    if weights.max() > 1e308 / n_rows:
        raise ValueError("sample_weight is too large: its sum would overflow")
    return weights
