"""Each column's cells keep their meaning, or a note says what became of them."""

import csv
import io
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtree.i18n import InputError
from dtree.tables import read_rows
from dtree.tables.dates import format_value
from tests.support.tables import to_lists


def read_column(cells, separator="\t", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["group", "value"], *(["x", cell] for cell in cells)])
    table = read_rows(file.getvalue(), header=0, **options)
    return to_lists(table.frame)["value"], table


@pytest.mark.parametrize(
    "cells",
    [
        ["Na", "K", "Li", "Na"],
        ["NA", "EU", "APAC", "NA"],
        ["Missing", "Found", "Dead"],
        ["none", "mild", "severe", "None"],
        ["+", "-", "+", "0"],
        ["AA", "Aa", "aa", "untested"],
        ["Yes", "No", "yes", "YES."],
        [*"012012012", "3+", "3+"],
        ["00123", "00456", "10789"],
        ["110101199003071234", "110101199003071235"],
        ['said no, "never"', "two  spaces", "a\nb"],
        ["1班", "2班", "3班"],
    ],
    ids=str,
)
@pytest.mark.parametrize("separator", ["\t", ","])
def test_text_is_not_changed(cells, separator):
    assert read_column(cells, separator)[0] == cells


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["male", "NA", "female"], ["male", None, "female"]),
        (["red", "?", "-", "blue"], ["red", None, None, "blue"]),
        (["1", "none", "Missing", "2"], [1, None, None, 2]),
        (["250.000 €", "950 €"], [250_000, 950]),
        (["8000", "1.6万", "2亿"], [8000, 16_000, 200_000_000]),
        (["EUR 915.10", "EUR 12.00"], [915.1, 12]),
        (["12%", "12.3 %", "-1%"], [0.12, 0.123, -0.01]),
        (["(560.74)", "$(3.5)", "12.5-", "−4", "+7"], [-560.74, -3.5, -12.5, -4, 7]),
        (["170 cm", "182cm", "165"], [170, 182, 165]),
        (["1970Q1", "1970-Q2"], [0, 90]),
        (["1.234", "5.678"], [1.234, 5.678]),
        ([f"{n} kWh" for n in range(12)], list(range(12))),
    ],
    ids=str,
)
def test_cells_are_read_as_their_writer_meant(cells, expected):
    assert read_column(cells)[0] == expected


@pytest.mark.parametrize(("cells", "outlier"), [([f"{n} cm" for n in range(9)], "2 m"), (["$5", "$6"], "€7")])
def test_a_number_in_another_unit_is_missing_and_reported(cells, outlier):
    values, table = read_column([*cells, outlier])
    assert values[-1] is None
    assert any(f"“{outlier}” is not a number like the rest" in str(note) for note in table.notes)


def test_a_token_among_numbers_does_not_spread_to_text():
    table = read_rows("shifts,pain\n5,none\nnone,mild\n7,severe\n")
    assert to_lists(table.frame) == {"shifts": [5, None, 7], "pain": ["none", "mild", "severe"]}
    assert table.options.missing_values == ()


def test_similar_categories_are_reported():
    _values, table = read_column(["Yes", "No", "yes", "Yes"])
    assert "Line 4: “yes” in “value” resembles “Yes”" in str(table.notes[0])


@pytest.mark.parametrize("separator", [";", "\t"])
def test_an_ambiguous_number_needs_the_decimal_option(separator):
    with pytest.raises(InputError, match=r"“1\.250” in line 3"):
        read_column(["900", "1.250"], separator)
    assert [read_column(["900", "1.250"], separator, decimal=decimal)[0][1] for decimal in ".,"] == [
        1.25,
        1250,
    ]


def test_round_thousands_are_weak_evidence_and_are_reported():
    cells = ["250.000", "950"]
    values, table = read_column(cells)
    assert values == [250_000, 950]
    assert "“250.000” is read as 250000" in str(table.notes[0])
    assert read_column(cells, decimal=".")[0] == read_column(cells, separator=",")[0] == [250, 950]


def test_another_column_resolves_an_ambiguous_number():
    assert read_rows("a;b\n900;0,5\n1.250;2\n").frame["a"].iloc[1] == 1250


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.dates(date(1970, 1, 1), date(2060, 1, 1)), max_size=5))
@pytest.mark.parametrize(
    "date_format",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y年%m月%d日"],
)
def test_dates_are_day_numbers(date_format, days):
    days = [date(2024, 1, 31), *days]
    values, table = read_column([day.strftime(date_format) for day in days])
    assert values == [(day - date(1970, 1, 1)).days for day in days]
    assert [format_value(value, table.column_types["value"]) for value in values] == list(map(str, days))


def test_times_are_seconds():
    assert read_column(["7:59", "12:05 AM", "1:30:15 pm", "25:00"])[0] == [28_740, 300, 48_615, 90_000]
    values, table = read_column(["2024-03-01 10:30", "2024-03-01T10:30:00+02:00", "2024-03-02"])
    expected = [datetime(2024, 3, 1, 10, 30), datetime(2024, 3, 1, 8, 30), datetime(2024, 3, 2)]
    assert [datetime(1970, 1, 1) + timedelta(seconds=value) for value in values] == expected
    assert table.column_types["value"] == "datetime"


def test_ambiguous_dates_stay_text_until_the_order_is_set():
    cells = ["01/02/2024", "03/04/2024"]
    values, table = read_column(cells)
    assert values == cells
    assert "day first or month first" in str(table.notes[0])
    first_dates = [
        format_value(read_column(cells, date_order=order)[0][0], "date") for order in ("dmy", "mdy")
    ]
    assert first_dates == ["2024-02-01", "2024-01-02"]
