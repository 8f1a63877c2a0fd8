"""Choose a table's target, its task and its features."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

import numpy as np
import pandas as pd

from dtree.i18n import N_, InputError
from dtree.tables.dates import TEMPORAL_TYPES
from dtree.tables.options import ColumnType
from dtree.tables.reading import Table, check_column_names
from dtree.tables.type_inference import MAX_CODE_COUNT

MAX_CLASSES = 100
MAX_TARGET_MAGNITUDE = 1e100  # the sum of the squares still fits a float
MAX_CATEGORIES = 1_000  # beyond this, a split would list more categories than anyone could read
MIN_COUNTER_LENGTH = 20  # a shorter run of consecutive integers may well be a measurement
MIN_WIDE_TABLE_COLUMNS = 5
MIN_DOMINANT_FRACTION = 0.75
YEARS = range(1800, 2101)


def _compile_names(names: str) -> re.Pattern[str]:
    return re.compile(f"(?i)(?:{names})")


_ID_NAME = re.compile(
    r"""(^|[^A-Za-z])(?i:id|uuid|no|nr)\.?$ | [a-z]I[Dd]$ | ^(?i:id)[\W_]
    | ^(?i:\#|row(names?)?|index|idx|obs|unnamed:\ 0)$
    | ^(?i:(row|student|phone|serial|case|record|sample\ code)[\ _]?(id|number))$
    | (编号|序号|学号|工号|考号|单号|账号|证号|号码|手机号)$""",
    re.VERBOSE,
)
_PERSON_NAME = _compile_names("((first|last|full)[ _]?)?name|姓名|名字")
_YEAR_NAME = _compile_names("year|年份?")
_MEASURE_NAME = re.compile(
    r"(?i)(\b|_)(x|y|t|age|time|dose|level|size|temp(erature)?|distance|experience|score"
    r"|(hour|minute|day|week|month|year)s?)(\b|_)|[年月天时岁度量]"
)
# Names of a target wherever the column is, from the strongest evidence down.
_TARGET_NAMES = (
    _compile_names("target|label|class[ _]?label|标签|目标(变量|值)?"),
    _compile_names(
        "(is[ _]?|has[ _]?)?(surviv(ed|al)|churn(ed)?|exited|attrition|fraud|spam|passed|approved)"
        "|diagnosis|outcome|loan[ _]?status|sale[ _]?price|medv|median[ _]house[ _]value"
        "|好瓜|是否(流失|违约|存活|生还|通过|患病|购买)"
    ),
)
# Names of a target only in the first or the last columns: elsewhere, "class" is often a feature.
_CLASS_NAME = _compile_names(
    "class(es|[ _]?name)?|y|species|cultivar|result|response|quality|类别|分类|种类|结果"
)
_AMOUNT_NAME = _compile_names("price|sales|revenue|charges|salary|mpg|价格|房价|总价|售价|销量|销售额")
_COUNT_NAME = re.compile(
    r"(?i)(\b|_)(count|number|num|amount|total|age|rooms|days|hours|years)(\b|_)|数量|次数|人数"
)


class ExclusionReason(Enum):
    """Why a column is not a feature by default. Each value is a message about a list of `columns`."""

    EMPTY = N_("{columns} (empty)")
    CONSTANT = N_("{columns} (the same in every row)")
    ID = N_("{columns} (an ID for each row)")
    NAMES = N_("{columns} (names or remarks that hardly repeat)")
    AMBIGUOUS_DATES = N_("{columns} (dates in an unknown order)")
    MANY_CATEGORIES = N_("{columns} (too many categories)")
    DECLARED = N_("{columns} (marked in the file as no feature)")


@dataclass(frozen=True)
class Task:
    target: str
    features: tuple[str, ...]
    is_regression: bool


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind == "f"


def is_integer(column: pd.Series) -> bool:
    """Whether all the values are integers that a float holds exactly."""
    if not is_numeric(column):
        return False
    values = column.fillna(0).to_numpy()
    return bool((values == np.floor(values)).all() and np.abs(values).max() < 2**53)


def find_excluded_columns(table: Table) -> dict[str, ExclusionReason]:
    column_types = table.column_types
    reasons = {}
    for name, column in table.frame.items():
        role = table.declared_roles.get(name)
        if role == "ignored":
            reasons[name] = ExclusionReason.DECLARED
        elif name in table.ambiguous_date_columns:
            reasons[name] = ExclusionReason.AMBIGUOUS_DATES
        elif reason := _find_exclusion_reason(column, column_types[name] in TEMPORAL_TYPES):
            reasons[name] = reason
        # In a table of x = 1, 2, 3 and y, x is the only feature.
        elif (
            len(column_types) > 2 and column_types[name] == ColumnType.NUMBER and _is_row_index(column, role)
        ):
            reasons[name] = ExclusionReason.ID
    return reasons


def _find_exclusion_reason(column: pd.Series, is_temporal: bool) -> ExclusionReason | None:
    values = column.dropna()
    name = str(column.name)
    if values.empty:
        return ExclusionReason.EMPTY
    if len(values) == len(column) and (values == values.iloc[0]).all():
        return ExclusionReason.CONSTANT
    has_id_name = _ID_NAME.search(name)
    if is_temporal or (is_numeric(column) and not (has_id_name and is_integer(column))):
        return None
    distinct_count = values.nunique()
    is_mostly_distinct = distinct_count > len(values) / 2
    if has_id_name and is_mostly_distinct:
        return ExclusionReason.ID
    if is_numeric(column):
        return None
    is_all_distinct = distinct_count == len(column) > 3
    if is_mostly_distinct and (
        distinct_count > MAX_CODE_COUNT or is_all_distinct or _PERSON_NAME.fullmatch(name)
    ):
        return ExclusionReason.NAMES
    return ExclusionReason.MANY_CATEGORIES if distinct_count > MAX_CATEGORIES else None


def _is_row_index(column: pd.Series, role: str | None) -> bool:
    """Whether a column without the name of an ID only numbers the rows."""
    if not (is_integer(column) and column.is_unique) or column.min() in YEARS:
        return False
    if role == "index":  # as pandas and R write it; filtering leaves holes in the numbering
        return True
    is_consecutive = column.max() - column.min() < len(column)
    return is_consecutive and len(column) >= MIN_COUNTER_LENGTH and not _MEASURE_NAME.search(str(column.name))


def choose_target(table: Table, excluded: dict[str, ExclusionReason]) -> str:
    """Choose by the file's declaration, then by name, then by type, and last by position."""
    frame = table.frame
    for name, role in table.declared_roles.items():
        if role == "target":
            return name
    column_types = table.column_types
    candidates = [
        name
        for name, column in frame.items()
        if excluded.get(name) in (None, ExclusionReason.CONSTANT)
        and column_types[name] not in TEMPORAL_TYPES
        and (is_numeric(column) or column.nunique() <= MAX_CLASSES)
    ]
    for pattern in _TARGET_NAMES:
        if matches := list(filter(pattern.fullmatch, candidates)):
            return matches[-1]
    candidates = [
        name
        for name in candidates
        if frame[name].count() >= len(frame) / 4 and not _YEAR_NAME.fullmatch(name)
    ]
    if not candidates:
        return frame.columns[-1]
    has_coordinates = "x" in map(str.lower, frame.columns) and candidates[-1].lower() != "y"
    for name in [*reversed(candidates[-2:]), candidates[0]]:
        is_coordinate = name.lower() == "y" and has_coordinates
        is_feature = (
            name == candidates[0]
            and len(candidates) < MIN_WIDE_TABLE_COLUMNS
            and frame[candidates[-1]].nunique() == 2
        )
        if _CLASS_NAME.fullmatch(name) and not (is_coordinate or is_feature):
            return name
    candidates = [name for name in candidates if name not in excluded] or candidates
    first, last = frame[candidates[0]], frame[candidates[-1]]
    amounts = [name for name in candidates if _AMOUNT_NAME.fullmatch(name) and is_numeric(frame[name])]
    is_wide = len(candidates) >= MIN_WIDE_TABLE_COLUMNS
    if amounts and is_wide and last.nunique() > 2 and (amounts[0] == candidates[0] or not _has_classes(last)):
        return amounts[-1]
    if table.options.header_lines == () and _has_classes(first) and not _has_classes(last):
        # Many tables without a header have the class first, and then measurements.
        is_grouped = (first != first.shift()).sum() == first.nunique()
        if all(is_numeric(frame[name]) for name in candidates[1:]) and (is_grouped or not is_integer(last)):
            return candidates[0]
    return candidates[-1]


def can_be_classes(target: pd.Series) -> bool:
    """Whether a numeric column may hold class codes."""
    return is_integer(target) and target.nunique() <= MAX_CLASSES


def _has_classes(target: pd.Series) -> bool:
    if not is_numeric(target):
        return True
    if not can_be_classes(target):
        return False
    name = str(target.name)
    class_count = target.nunique()
    if class_count <= 2:
        return True
    if _COUNT_NAME.search(name) or _AMOUNT_NAME.fullmatch(name) or target.count() < 2 * class_count:
        return False
    if re.fullmatch("(?i)class|label|类别|标签", name):
        return True
    return class_count <= MAX_CODE_COUNT and target.max() - target.min() < 2 * class_count


def build_task(
    table: Table,
    excluded: dict[str, ExclusionReason],
    target: str | None = None,
    included_columns: Collection[str] = (),
    excluded_columns: Collection[str] = (),
) -> Task:
    """`included_columns` and `excluded_columns` override the defaults in `excluded`."""
    if target is None:
        target = choose_target(table, excluded)
    check_column_names(table, [target, *included_columns, *excluded_columns])
    unused_names = {target, *excluded_columns} | (excluded.keys() - set(included_columns))
    features = tuple(name for name in table.frame if name not in unused_names)
    return Task(target, features, is_regression=not _has_classes(table.frame[target]))


def select_samples(table: Table, task: Task) -> tuple[pd.DataFrame, pd.Series]:
    """Return X and y, without the rows that have no target. Only a regression has a float y."""
    rows = table.frame.dropna(subset=[task.target])
    y = rows[task.target]
    distinct_count = y.nunique()
    if table.column_types[task.target] in TEMPORAL_TYPES:
        raise InputError(
            "“{column}” holds dates or times, which cannot be predicted: choose another column",
            column=task.target,
        )
    if distinct_count < 2:
        raise InputError(
            "“{column}” needs at least two different values to be predicted: choose another column",
            column=task.target,
        )
    if not task.is_regression and distinct_count > MAX_CLASSES:
        raise InputError(
            "“{column}” has {n:,} different values, and the limit is {limit}: choose another column",
            column=task.target,
            n=distinct_count,
            limit=MAX_CLASSES,
        )
    if task.is_regression and not is_numeric(y):
        raise InputError("regression needs numbers, and “{column}” holds text", column=task.target)
    if not task.is_regression and is_numeric(y) and not is_integer(y):
        raise InputError(
            "“{column}” has fractions: give it the type text to treat them as classes", column=task.target
        )
    if task.is_regression and y.abs().max() > MAX_TARGET_MAGNITUDE:
        raise InputError(
            "“{column}” has a number too large to square, in line {line}",
            column=task.target,
            line=y.abs().idxmax(),
        )
    if not task.features:
        raise InputError("no column is left as a feature: include at least one")
    if is_numeric(y) and not task.is_regression:
        y = y.astype(int)
    return rows[list(task.features)], y


def find_rare_class(class_sizes: pd.Series) -> object | None:
    """The smallest class, if one class dominates the table."""
    return class_sizes.idxmin() if class_sizes.max() >= MIN_DOMINANT_FRACTION * class_sizes.sum() else None
