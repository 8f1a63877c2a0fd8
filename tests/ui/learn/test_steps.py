"""What the steps print, checked against their own data."""

import math
import re

import pytest

from dtree import DecisionTreeClassifier
from dtree.i18n import use_language
from dtree.tables import multiway
from dtree.tree import plain
from dtree.ui.learn import algorithms, playground, regression
from dtree.ui.learn.points import MAX_ADDED_POINTS, PlaneDataset, generate_points
from dtree.ui.learn.split_gain import evaluate_thresholds

BUILTIN_DATASETS = [dataset for dataset in PlaneDataset if dataset != PlaneDataset.BLANK]
PLANE_STEPS = [
    playground.draw_split_step,
    playground.draw_growth_step,
    playground.draw_overfitting_step,
    playground.draw_pruning_step,
]


def assert_formula_holds_on_a_calculator(formula):
    expression, result = formula.split(" = ")
    expression = expression.replace("×", "*").replace("−", "-").replace("log₂", "log2")
    decimals = len(result.partition(".")[2])
    assert round(eval(expression, {"log2": math.log2}), decimals) == float(result), formula


@pytest.mark.parametrize("dataset", BUILTIN_DATASETS)
def test_every_printed_gain_follows_from_its_printed_terms(dataset):
    markup = playground.draw_split_step(playground.Scene(dataset))
    formulas = re.findall(r'<p class="formula">(.*?)</p>', markup)
    assert len(formulas) == 2 * len(playground.THRESHOLDS)
    for formula in formulas:
        assert_formula_holds_on_a_calculator(formula)


def test_every_weather_formula_follows_from_its_printed_terms():
    data = algorithms.load_weather_data()
    for split in multiway.compute_splits(data.X, data.y):
        binary_split = algorithms.find_binary_split(data.X[split.column], data.y)
        for formula in algorithms.list_formulas(split, binary_split).values():
            assert_formula_holds_on_a_calculator(formula)


@pytest.mark.parametrize("dataset", BUILTIN_DATASETS)
def test_each_axis_can_reach_the_gain_that_it_is_asked_for(dataset):
    markup = playground.draw_split_step(playground.Scene(dataset))
    for axis in "xy":
        gains = re.findall(rf"“{axis} &gt; [\d.]+\?” gains (\d\.\d+)", markup)
        assert set(re.findall(rf"The best cut on {axis} gains (\d\.\d+)", markup)) == {max(gains)}
    assert "No cut gains more!" in markup


@pytest.mark.parametrize("dataset", BUILTIN_DATASETS)
def test_best_threshold_on_the_plane_is_the_root_split_of_the_tree(dataset):
    points = generate_points(dataset)
    evaluations = [
        evaluation
        for column in points.X.T
        for evaluation in evaluate_thresholds(column, points.y, playground.THRESHOLDS, plain.entropy)
    ]
    best = max(evaluations, key=lambda evaluation: evaluation.gain)
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(points.X, points.y).tree_
    assert best.gain == pytest.approx(tree.gain[0])
    assert [node.impurity for node in (best.parent, best.left, best.right)] == pytest.approx(tree.impurity)


@pytest.mark.parametrize("draw_step", PLANE_STEPS)
@pytest.mark.parametrize("is_oblique", [False, True])
@pytest.mark.parametrize(
    ("added_text", "is_enough"),
    [
        ("", False),
        ("05050" * 3, False),
        ("05050" + "15050" * 2, True),
        ("00000" + "29999" + "09900", True),
        ("".join(f"{index % 2}{index // 2:02}{index % 100:02}" for index in range(MAX_ADDED_POINTS)), True),
    ],
    ids=["none", "one class", "one position", "corners", "a very deep tree"],
)
def test_any_added_points_give_a_plane(draw_step, is_oblique, added_text, is_enough):
    markup = draw_step(playground.Scene(PlaneDataset.BLANK, added_text, is_oblique))
    assert 'class="plane"' in markup
    assert ("add a few points" not in markup) == is_enough
    assert "nan" not in markup


def test_weather_trees_have_the_same_shape_and_colors_in_every_language():
    def summarize_trees(language):
        with use_language(language):
            data = algorithms.load_weather_data()
            trees = [*algorithms.build_multiway_trees(data).values(), algorithms.build_cart_tree(data)]
        return [
            (
                [child for _label, child in node.branches],
                [(count.weight, count.colour) for count in node.counts],
            )
            for tree in trees
            for node in tree
        ]

    assert summarize_trees("zh") == summarize_trees("en")


def test_regression_depths_with_nearly_equal_errors_get_the_same_description():
    fits = regression.fit_each_depth(*regression.generate_samples())
    assert [round(fit.validation_error, 3) for fit in fits[2:4]] == [0.130, 0.131]
    descriptions = [regression.describe_fit(fit, fits).split()[0] for fit in fits]
    assert descriptions == ["Underfitted:"] * 2 + ["About"] * 2 + ["Overfitted:"] * 4
