"""The default target, task and features."""

import numpy as np
import pandas as pd
import pytest

from dtree.i18n import InputError
from dtree.tables import read_rows
from dtree.tables.task import ExclusionReason, Task, build_task, find_excluded_columns, select_samples

ROW_COUNT = 24
RNG = np.random.default_rng(0)
SCATTERED = RNG.choice(10_000, ROW_COUNT, replace=False)
MEASUREMENTS = RNG.normal(size=ROW_COUNT)
COUNTER = range(1, ROW_COUNT + 1)
FLAGS = [0, 1] * 12
CODES = [1, 2, 3] * 8
WORDS = ["a", "b", "c"] * 8


def build_table(columns, header=True):
    return read_rows(pd.DataFrame(columns).to_csv(index=False, header=header))


def infer_task(columns, header=True):
    table = build_table(columns, header)
    return build_task(table, find_excluded_columns(table))


@pytest.mark.parametrize(
    ("name", "values", "expected_reason"),
    [
        ("n", COUNTER, ExclusionReason.ID),
        ("n", RNG.permutation(ROW_COUNT) + 101, ExclusionReason.ID),
        *(
            (name, SCATTERED, ExclusionReason.ID)
            for name in ["PassengerId", "user_id", "No.", "学号", "客户ID"]
        ),
        *((name, SCATTERED, None) for name in ["paid", "GRID", "price", "casino"]),
        *((name, COUNTER, None) for name in ["hours", "age", "study_days"]),
        ("store_id", CODES, None),
        ("season", range(2000, 2000 + ROW_COUNT), None),
        ("who", [f"Person {number}" for number in SCATTERED], ExclusionReason.NAMES),
        ("when", [f"{day}/01/2024" for day in COUNTER], None),
        ("when", [f"{day % 12 + 1}/01/2024" for day in COUNTER], ExclusionReason.AMBIGUOUS_DATES),
        ("same", ["x"] * ROW_COUNT, ExclusionReason.CONSTANT),
        ("ticked", ["x", ""] * 12, None),
        ("blank", [""] * ROW_COUNT, ExclusionReason.EMPTY),
    ],
)
def test_a_column_is_excluded_only_for_a_reason(name, values, expected_reason):
    table = build_table({name: values, "size": MEASUREMENTS, "kind": WORDS})
    assert find_excluded_columns(table) == ({name: expected_reason} if expected_reason else {})


def test_an_unnamed_index_is_excluded():
    assert infer_task({"": SCATTERED, "size": MEASUREMENTS, "kind": WORDS}).features == ("size",)


def test_a_counter_stays_if_it_is_the_only_feature():
    assert infer_task({"n": COUNTER, "size": MEASUREMENTS}).features == ("n",)


@pytest.mark.parametrize(
    ("columns", "expected_target"),
    [
        ({"kind": WORDS, "last": MEASUREMENTS}, "last"),
        ({"kind": WORDS, "remark": [f"Remark {number}" for number in COUNTER]}, "kind"),
        ({"kind": WORDS, "remark": ["check", "ask"] + [""] * 22}, "kind"),
        ({"kind": WORDS, "day": [f"2024-01-{day:02}" for day in COUNTER]}, "kind"),
        ({"kind": WORDS, "year": [2020, 2021] * 12}, "kind"),
        ({"Survived": FLAGS, "class": CODES, "Embarked": WORDS}, "Survived"),
        ({"label": WORDS, "a": CODES, "b": CODES, "c": FLAGS}, "label"),
        ({"class": CODES, "a": CODES, "b": CODES, "promoted": FLAGS}, "promoted"),
        ({"price": SCATTERED, "x": MEASUREMENTS, "y": MEASUREMENTS, "z": MEASUREMENTS}, "price"),
        ({"price": SCATTERED, "a": CODES, "b": CODES, "bought": FLAGS}, "bought"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_target_is_chosen_by_name_and_type_before_position(columns, expected_target):
    assert infer_task({"size": MEASUREMENTS} | columns).target == expected_target


def test_a_table_without_a_header_may_have_its_class_first():
    assert infer_task({"a": sorted(CODES), "b": MEASUREMENTS, "c": SCATTERED}, header=False).target == "A"
    assert infer_task({"a": WORDS, "b": MEASUREMENTS, "c": SCATTERED}, header=False).target == "C"


def test_orange_flags_select_the_target_and_the_features():
    table = read_rows("kind\tnote\tsize\nd\tc\tc\nclass\tmeta\t\n1\t5\t2.5\n2\t6\t3.5\n")
    assert build_task(table, find_excluded_columns(table)) == Task("kind", ("size",), is_regression=False)


@pytest.mark.parametrize(
    ("name", "values", "is_regression"),
    [
        ("last", FLAGS, False),
        ("last", CODES, False),
        ("rooms", CODES, True),
        ("last", [10, 200, 3000] * 8, True),
    ],
)
def test_small_integer_codes_are_classes(name, values, is_regression):
    assert infer_task({"size": MEASUREMENTS, name: values}).is_regression == is_regression


def test_rows_without_a_target_are_dropped():
    X, y = select_samples(
        build_table({"size": MEASUREMENTS, "flag": [0, 1, ""] * 8}), Task("flag", ("size",), False)
    )
    assert (len(X), list(y)) == (16, [0, 1] * 8)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (Task("same", ("size",), False), "two different"),
        (Task("kind", (), False), "no column"),
        (Task("kind", ("size",), True), "needs numbers"),
        (Task("size", ("kind",), False), "has fractions"),
    ],
)
def test_an_impossible_task_is_refused(task, message):
    with pytest.raises(InputError, match=message):
        select_samples(build_table({"size": MEASUREMENTS, "kind": WORDS, "same": "x"}), task)
