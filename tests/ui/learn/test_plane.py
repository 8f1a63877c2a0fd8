import numpy as np
import pytest
from matplotlib.path import Path

from dtree import DecisionTreeClassifier, ObliqueTreeClassifier
from dtree.tree import plain
from dtree.tree.export.captions import Captions
from dtree.ui.learn import plane
from dtree.ui.learn.playground import DEPTHS, fit_and_prune, fit_by_depth
from dtree.ui.learn.points import (
    MAX_ADDED_POINTS,
    PLANE_SIZE,
    PlaneDataset,
    generate_points,
    parse_points,
    split_train_validation,
)

BUILTIN_DATASETS = [dataset for dataset in PlaneDataset if dataset != PlaneDataset.BLANK]


def load_sets(dataset):
    return split_train_validation(dataset, parse_points(""))


@pytest.mark.parametrize("dataset", BUILTIN_DATASETS)
@pytest.mark.parametrize("is_oblique", [False, True])
def test_point_lies_only_in_the_region_of_its_leaf(dataset, is_oblique):
    frames = fit_by_depth(*load_sets(dataset), 20, is_oblique=is_oblique).frames
    tree = frames.tree
    coordinates = np.random.default_rng(0).uniform(0, PLANE_SIZE - 1, (300, 2))
    for depth in (1, 4, DEPTHS[-1]):
        leaves = np.array([tree.get_node_path(leaf)[: depth + 1][-1] for leaf in tree.apply(coordinates)])
        visible_leaves = [node for node in range(tree.node_count) if depth in frames.get_leaf_frames(node)]
        assert set(leaves) <= set(visible_leaves)
        for node in visible_leaves:
            assert np.array_equal(Path(frames.regions[node]).contains_points(coordinates), leaves == node)


@pytest.mark.parametrize("dataset", BUILTIN_DATASETS)
def test_noise_makes_every_builtin_dataset_overfit(dataset):
    fit = fit_by_depth(*load_sets(dataset), 20, is_oblique=False)
    assert fit.training_accuracies[-1] > 0.9
    assert fit.validation_accuracies[-1] < fit.validation_accuracies.max() - 0.04


@pytest.mark.parametrize("dataset", BUILTIN_DATASETS)
def test_growth_splits_one_leaf_per_frame_until_a_stray_point_is_correct_too(dataset):
    points = generate_points(dataset) + parse_points("12565" + "07525")
    frames = plane.build_growth_frames(plane.fit_tree(points, is_oblique=False))
    is_correct = frames.check_predictions(points)
    assert is_correct[-1].all()
    for split_count, node in enumerate(frames.marked_nodes[1:], 1):
        model = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=split_count + 1)
        predictions = model.fit(points.X, points.y).predict(points.X)
        assert np.array_equal(is_correct[split_count], predictions == points.y)
        assert split_count - 1 in frames.get_leaf_frames(node)
        assert split_count in frames.get_split_frames(node)


@pytest.mark.parametrize("dataset", BUILTIN_DATASETS)
def test_pruning_frames_end_at_the_tree_that_plain_pruning_gives(dataset):
    training, validation = load_sets(dataset)
    training = plane.corrupt_labels(training, 20)
    frames = plane.build_pruning_frames(plane.fit_tree(training, is_oblique=False), validation)
    tree = plain.grow(training.X, training.y, plain.entropy)
    expected = plain.prune_reduced_error(tree, validation.X, validation.y)
    assert frames.count_leaves()[-1] == len(plain.list_leaves(expected))
    error_count = np.sum(~frames.check_predictions(validation)[-1])
    assert error_count == plain.count_errors(expected, validation.X, validation.y)


@pytest.mark.parametrize("dataset", BUILTIN_DATASETS)
def test_pruning_step_raises_validation_accuracy_as_leaves_disappear(dataset):
    fit = fit_and_prune(*load_sets(dataset), is_oblique=False)
    assert (np.diff(fit.frames.count_leaves()) < 0).all()
    assert (np.diff(fit.validation_accuracies) >= 0).all()
    assert fit.validation_accuracies[-1] > fit.validation_accuracies[0] + 0.03


@pytest.mark.parametrize("dataset", BUILTIN_DATASETS)
def test_oblique_splits_have_short_labels_and_keep_their_partitions(dataset):
    points = plane.corrupt_labels(generate_points(dataset), 20)
    tree = plane.fit_tree(points, is_oblique=True)
    model = ObliqueTreeClassifier(criterion="entropy", refine_epochs=0).fit(points.X, points.y)
    assert np.array_equal(tree.apply(points.X.astype(float)), model.apply(points.X))
    captions = Captions(tree, ["x", "y"], ["A", "B", "C"])
    assert max(len(captions.format_split(node)) for node in tree.internal_nodes) <= 30


def test_class_keeps_its_index_when_another_is_absent():
    points = parse_points("01010" + "29090")
    frames = plane.build_growth_frames(plane.fit_tree(points, is_oblique=False))
    assert frames.check_predictions(points)[-1].all()


def test_points_are_parsed_from_any_text_up_to_the_limit():
    points = parse_points("20799<b>" + "9" * 7)
    assert (points.X.tolist(), points.y.tolist()) == ([[7, 99]], [2])
    assert len(parse_points("0" * 100_000)) == MAX_ADDED_POINTS
