"""Rules and Graphviz source."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError

from dtree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ObliqueTreeClassifier,
    export_graphviz,
    export_text,
)
from dtree.i18n import use_language
from dtree.tree.export.captions import format_compared_value

X, Y = [[1, 1], [1, 0], [0, 1], [0, 0]], [1, 1, 0, 0]


def test_text_rules():
    text = DecisionTreeClassifier().fit(X, Y).export_text(["barks", "brown"], ["cat", "dog"])
    assert text == "|--- barks <= 0.5\n|   |--- class: cat\n|--- barks >  0.5\n|   |--- class: dog\n"
    assert DecisionTreeRegressor().fit([[0]], [2.5]).export_text() == "|--- value: 2.5\n"


@pytest.mark.parametrize(
    "options", [{}, {"max_depth": 0}, {"max_depth": 1, "show_weights": True, "spacing": 2}]
)
@pytest.mark.parametrize("class_name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_rules_to_two_decimals_are_those_of_scikit_learn(class_name, options):
    rows, labels = load_wine(return_X_y=True)
    rows = np.round(rows[:, 12:])  # one column of whole numbers: no ties, and no float32 rounding
    model = globals()[class_name](max_depth=3).fit(rows, labels)
    sklearn_model = getattr(sklearn.tree, class_name)(max_depth=3).fit(rows, labels)
    assert export_text(model, decimals=2, **options) == sklearn.tree.export_text(sklearn_model, **options)


@pytest.mark.parametrize(
    ("low", "high", "printed"),
    [
        (42.3, 42.4, "42.35"),
        (np.float32(42.3), np.float32(42.4), "42.35"),
        (1.9, 3.0, "2.45"),
        (4800, 4835, "4817.5"),
        (0.123456789, 0.2, "0.1617284"),
        (1_000_000_001, 1_000_000_002, "1000000001.5"),
    ],
)
def test_thresholds_are_short(low, high, printed):
    low, high = float(low), float(high)
    assert DecisionTreeClassifier().fit([[low], [high]], [0, 1]).export_text().split()[3] == printed


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.floats(-1e12, 1e12), st.floats(0, 10), st.integers(-20, 0))
def test_a_printed_threshold_separates_its_neighbours(low, distance, power):
    high = max(low + distance * 10.0**power, np.nextafter(low, np.inf))
    model = DecisionTreeClassifier().fit([[low], [high]], [0, 1])
    assert low <= float(model.export_text().split()[3]) < high


@pytest.mark.parametrize(
    ("column", "labels", "left_rule", "right_rule", "title"),
    [
        ([1, 2, 3, None], [0, 0, 1, 1], "x <= 2.5", "x >  2.5 or missing", "x > 2.5 or missing?"),
        ([1, 2, 3, None], [0, 1, 1, 0], "x <= 1.5 or missing", "x >  1.5", "x > 1.5?"),
        ([1, 2, None, None], [0, 0, 1, 1], "x is not missing", "x is missing", "x is missing?"),
        (["红", "b", "b", "b"], [1, 0, 0, 0], "x not in {'红'}", "x in {'红'}", "x is 红?"),
        ([*"abccc"], [1, 1, 0, 0, 0], "x not in {'a', 'b'}", "x in {'a', 'b'}", "x is one of a, b?"),
        ([True, False, False], [1, 0, 0], "x not in {True}", "x in {True}", "x is True?"),
    ],
)
def test_missing_values_and_categories_are_formatted(column, labels, left_rule, right_rule, title):
    model = DecisionTreeClassifier().fit(pd.DataFrame({"x": column}), labels)
    assert model.export_text().splitlines()[::2] == [f"|--- {left_rule}", f"|--- {right_rule}"]
    assert f'0 [label="{title}\\n' in model.export_graphviz()
    assert model.diagram().placed_nodes[0].node.title == title


@pytest.mark.parametrize("options", [{}, {"max_bins": 16}, {"max_leaf_nodes": 30}])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_printed_thresholds_send_every_training_row_to_its_leaf(dtype, options):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(500, 4)) * [1, 1e-5, 1e6, 0.01] + [0, 0, 0, 1000]).astype(dtype)
    rows[rng.random(rows.shape) < 0.05] = np.nan
    model = DecisionTreeClassifier(**options).fit(rows, rng.integers(3, size=500))
    tree, printed = model.tree_, model.tree_.threshold.copy()
    rules = re.findall(r"<= (\S+)|is not missing", model.export_text())
    printed[tree.internal_nodes] = [float(rule or "inf") for rule in rules]
    assert np.array_equal(replace(tree, threshold=printed).apply(rows), model.apply(rows))
    # A float32 threshold needs nine significant digits to separate adjacent values exactly.
    assert max(map(len, rules)) <= (15 if dtype == np.float32 else 13)


def test_an_oblique_rule_evaluates_to_the_split():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    model = ObliqueTreeClassifier(max_depth=1).fit(rows, rows.sum(axis=1) > 0)
    rule = model.export_text(["a", "b"]).splitlines()[0].removeprefix("|--- ")
    assert np.array_equal(eval(rule, {"a": rows[:, 0], "b": rows[:, 1]}), model.apply(rows) == 1)


def test_graphviz_sends_no_left_and_keeps_names_as_text():
    source = DecisionTreeClassifier().fit(X, Y).export_graphviz(['a"];\nb\\ $x^$', "c"], ["cat", "dog"])
    assert '0 [label="a\\"]; b\\\\ $x^$ > 0.5?\\ncat: 2, dog: 2\\n4 samples\\nGini 0.5"' in source
    assert re.findall(r'0 -> (\d) \[label="(\w+)"', source) == [("1", "no"), ("2", "yes")]
    assert '1 [label="cat\\n' in source


def test_graphviz_options(tmp_path):
    model, file = DecisionTreeClassifier().fit(X, Y), io.StringIO()
    assert export_graphviz(model, file) is export_graphviz(model, tmp_path / "tree.dot") is None
    assert file.getvalue() == (tmp_path / "tree.dot").read_text() == export_graphviz(model)
    assert "fillcolor" not in file.getvalue()
    assert 'fillcolor="#ff9494"' in export_graphviz(model, filled=True, fill_colors=["red", (0, 0, 1)])
    assert "->" not in export_graphviz(model, max_depth=0)
    source = export_graphviz(model, proportion=True, node_ids=True, impurity=False, label="none", precision=2)
    assert '"feature_0 > 0.50?\\n0: 0.50, 1: 0.50\\n#0\\n100.0%"' in source


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_names": ["one"]}, "feature_names has 1 names"),
        ({"class_names": "ab"}, "class_names must be a list"),
        ({"max_depth": -1}, "max_depth must be"),
        ({"precision": 1.5}, "precision must be"),
    ],
)
@pytest.mark.parametrize("export", [export_text, export_graphviz])
def test_invalid_arguments_are_named(export, options, message):
    with pytest.raises(ValueError, match=message):
        export(DecisionTreeClassifier().fit(X, Y), **options)


def test_only_a_fitted_dtree_estimator_is_exported():
    with pytest.raises(NotFittedError):
        export_text(DecisionTreeClassifier())
    with pytest.raises(ValueError, match="one of dtree's trees, not sklearn"):
        export_text(sklearn.tree.DecisionTreeClassifier().fit(X, Y))


@pytest.mark.parametrize("decimals", [None, 0, 2])
@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "iris_DecisionTreeClassifier"])
def test_a_saved_model_prints_its_exact_thresholds_at_any_precision(name, decimals):
    model = DecisionTreeClassifier.load(Path(__file__).parents[1] / "format_1" / f"{name}.json")
    expected = sorted(model.tree_.threshold[model.tree_.internal_nodes])
    rules = export_text(model, decimals=decimals, max_depth=None)
    assert sorted(map(float, re.findall(r"<= (\S+)", rules))) == expected
    source = export_graphviz(model, precision=decimals)
    assert sorted(map(float, re.findall(r" > (\S+)\?", source))) == expected


def test_a_value_typed_as_the_printed_threshold_goes_left():
    model = DecisionTreeClassifier().fit([[42.3], [42.4]], [0, 1])
    assert model.diagram(["x"]).placed_nodes[0].node.title == "x > 42.35?"
    assert model.predict([[42.35], [np.nextafter(42.35, 43)]]).tolist() == [0, 1]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.floats(-1e9, 1e9), st.floats(-1, 1), st.integers(-18, 2))
def test_a_printed_value_compares_with_the_threshold_as_the_value_does(threshold, offset, exponent):
    value = threshold + offset * 10.0**exponent
    printed = float(format_compared_value(value, threshold))
    assert np.sign(printed - threshold) == np.sign(value - threshold)
    assert printed == pytest.approx(value, rel=5.1e-3)


def test_a_category_split_uses_an_equals_sign_in_chinese():
    model = DecisionTreeClassifier().fit(pd.DataFrame({"天气": ["阴", "晴", "晴"]}), [1, 0, 0])
    with use_language("zh"):
        assert model.diagram().placed_nodes[0].node.title == "天气 = 阴？"
