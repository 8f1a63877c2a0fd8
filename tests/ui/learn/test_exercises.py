"""The answers in docs/lesson.md. The fifth is code, which tests/test_docs.py runs."""

import re
from pathlib import Path

from dtree.digits.evaluation.overfitting import NoiseExperiment
from dtree.tables import multiway
from dtree.tables.datasets import load_weather
from dtree.tree import plain
from dtree.ui.learn import plane
from dtree.ui.learn.playground import THRESHOLDS
from dtree.ui.learn.points import PlaneDataset, generate_points
from dtree.ui.learn.split_gain import evaluate_thresholds

LESSON = (Path(__file__).parents[3] / "docs" / "lesson.md").read_text("utf-8")
ANSWERS = [" ".join(text.split()) for text in re.split(r"\n\d\. ", LESSON.partition("## Answers")[2])]


def test_answer_1_has_the_gains_of_the_sunny_days():
    sunny = load_weather().query("outlook == 'sunny'")
    splits = multiway.compute_splits(sunny[["temperature", "humidity", "wind"]], sunny["tennis"].to_numpy())
    gains = [split.gain for split in splits]
    assert f"the entropy is {splits[0].entropy_before:.3f}" in ANSWERS[1]
    assert "gains {:.3f}, humidity {:.3f} and wind {:.3f}".format(*gains) in ANSWERS[1]
    assert f"ID3 asks about {multiway.id3(splits).column}" in ANSWERS[1]


def test_answer_2_has_the_best_split_of_the_moons():
    moons = generate_points(PlaneDataset.MOONS)
    axes = {
        evaluation: axis
        for axis, column in zip("xy", moons.X.T, strict=True)
        for evaluation in evaluate_thresholds(column, moons.y, THRESHOLDS, plain.entropy)
    }
    best = max(axes, key=lambda evaluation: evaluation.gain)
    class_counts = [*best.left.class_counts, *best.right.class_counts]
    assert f'"{axes[best]} > {best.threshold}?"' in ANSWERS[2]
    assert "{} A and {} B below, and {} A and {} B above".format(*class_counts) in ANSWERS[2]
    assert best.formula in ANSWERS[2]


def test_answer_3_has_the_split_counts_of_the_slope():
    slope = generate_points(PlaneDataset.SLOPE)
    axis_aligned_count, oblique_count = (
        len(plane.fit_tree(slope, is_oblique=is_oblique).internal_nodes) for is_oblique in (False, True)
    )
    assert f"{axis_aligned_count} splits, against {oblique_count}." in ANSWERS[3]


def test_answer_4_has_the_best_depth_and_alpha():
    experiment = NoiseExperiment("entropy", 1000, 30)
    depth_curve = experiment.compute_depth_curve()
    deepest = depth_curve[-1]
    shallow, pruned = (
        max(curve, key=lambda point: point.validation_accuracy)
        for curve in (depth_curve, experiment.compute_pruning_curve())
    )
    assert pruned.validation_accuracy >= shallow.validation_accuracy
    for expected in (
        f"Depth {shallow.settings.max_depth}, where",
        f"validation accuracy peaks at {shallow.validation_accuracy:.1%}",
        f"it is {deepest.validation_accuracy:.1%}",
        f"training accuracy is {deepest.training_accuracy:.1%}",
        f"{pruned.settings.ccp_alpha} leaves {pruned.leaf_count} of the {deepest.leaf_count} leaves",
        f"and scores {pruned.validation_accuracy:.1%}",
    ):
        assert expected in ANSWERS[4]
