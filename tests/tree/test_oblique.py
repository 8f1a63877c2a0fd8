import os
import subprocess
import sys

import numpy as np
import pytest

from dtree import DecisionTreeClassifier, ObliqueTreeClassifier
from dtree.digits.data import load_test_digits, load_training_digits


def make_linear_dataset(n_rows, seed):
    X = np.random.default_rng(seed).normal(size=(n_rows, 5))
    return X, (X @ [1, -2, 1, 0.5, 0] > 0.3).astype(int)


def test_one_split_finds_a_linear_boundary():
    oblique, axis_aligned = (
        estimator_class(max_depth=1).fit(*make_linear_dataset(2000, 0))
        for estimator_class in (ObliqueTreeClassifier, DecisionTreeClassifier)
    )
    assert (
        oblique.score(*make_linear_dataset(2000, 1))
        > 0.97
        > axis_aligned.score(*make_linear_dataset(2000, 1)) + 0.1
    )
    assert oblique.feature_importances_.argmax() == 1


@pytest.mark.parametrize(
    ("scales", "offset"),
    [([1e-9, 1, 1e9, 1e3, 1e-3], 0), ([1e-250, 1e300, 1, 1, 1], 0), (1, [1e9, 0, -1e7, 0, 5])],
)
def test_the_scale_of_columns_does_not_matter(scales, offset):
    (X, y), (X_test, _) = make_linear_dataset(500, 0), make_linear_dataset(500, 1)
    expected = ObliqueTreeClassifier().fit(X, y).predict(X_test)
    rescaled = ObliqueTreeClassifier().fit(X * scales + offset, y).predict(X_test * scales + offset)
    assert np.mean(expected == rescaled) > 0.99


def test_refinement_improves_on_greedy_growth():
    train, test = load_training_digits(), load_test_digits()
    greedy, refined = (
        ObliqueTreeClassifier(criterion="entropy", max_depth=5, refine_epochs=epochs)
        .fit(train.X, train.y)
        .score(test.X, test.y)
        for epochs in (0, 30)
    )
    assert refined > greedy > 0.8


def test_limits_hold_after_refinement():
    digits = load_training_digits()
    model = ObliqueTreeClassifier(max_depth=7, min_samples_leaf=9, min_samples_split=40).fit(
        digits.X, digits.y
    )
    tree, (leaves, sizes) = model.tree_, np.unique(model.apply(digits.X), return_counts=True)
    assert np.array_equal(tree.n_node_samples[leaves], sizes)
    assert len(leaves) == model.get_n_leaves()
    assert sizes.min() >= 9
    assert tree.n_node_samples[tree.internal_nodes].min() >= 40
    assert model.get_depth() <= 7


def test_more_columns_than_rows():
    y = np.arange(30) % 3
    X = np.random.default_rng(0).normal(size=(30, 3000)) + 0.5 * y[:, None]
    assert ObliqueTreeClassifier().fit(X, y).score(X, y) == 1


def test_the_path_reports_the_weighted_sums_that_routed_the_row():
    X, y = make_linear_dataset(300, 0)
    model = ObliqueTreeClassifier().fit(X, (X[:, 0] * X[:, 1] > 0) + y)
    for row, leaf in zip(X[:40], model.apply(X[:40]), strict=True):
        node = 0
        for step in model.path(row):
            assert (step.node, step.measure) == (node, pytest.approx(step.question.weights @ row))
            node = (model.tree_.children_right if step.answer else model.tree_.children_left)[node]
        assert node == leaf


def test_kernels_give_the_same_tree_when_compiled_and_when_cached(tmp_path):
    script = (
        "from dtree import ObliqueTreeClassifier; from sklearn.datasets import load_digits;"
        "print(ObliqueTreeClassifier(max_depth=4).fit(*load_digits(return_X_y=True)).tree_.threshold.tolist())"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_CACHE_LOCATOR_CLASSES": ""}
    compiled, cached = (
        subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in range(2)
    )
    assert compiled == cached
