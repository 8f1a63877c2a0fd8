from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from dtree import ObliqueTreeClassifier
from dtree.tree.oblique import refinement
from dtree.tree.structure import LEAF


def compute_soft_likelihood(tree, class_fractions, row, label, node=0):
    """The probability of `label` when every split is a sigmoid."""
    if tree.children_left[node] == LEAF:
        return class_fractions[node, label]
    right_probability = expit(tree.patterns[node] @ row - tree.threshold[node])
    left, right = (
        compute_soft_likelihood(tree, class_fractions, row, label, children[node])
        for children in (tree.children_left, tree.children_right)
    )
    return (1 - right_probability) * left + right_probability * right


def test_the_gradient_matches_finite_differences(monkeypatch):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(40, 3)), rng.integers(3, size=40), rng.uniform(0.5, 2, 40)
    tree = ObliqueTreeClassifier(max_depth=3, refine_epochs=0).fit(X, y).tree_
    coef = rng.normal(0, 0.4, (tree.node_count, 4))  # small, so that no sigmoid saturates
    recorded = {}

    def record_gradient(soft_tree, *_):
        recorded.update(gradient=soft_tree.gradient.copy(), class_fractions=soft_tree.class_fractions.copy())

    def build_tree(coef):
        return replace(tree, patterns=coef[:, :-1].copy(), threshold=-coef[:, -1])

    def compute_objective(coef):
        perturbed_tree = build_tree(coef)
        likelihoods = [
            compute_soft_likelihood(perturbed_tree, recorded["class_fractions"], row, label)
            for row, label in zip(X, y, strict=True)
        ]
        return weights / weights.mean() @ np.log(np.add(likelihoods, refinement.LIKELIHOOD_OFFSET))

    kernel = refinement._train_on_rows
    monkeypatch.setattr(refinement, "_train_on_rows", getattr(kernel, "__wrapped__", kernel))
    monkeypatch.setattr(refinement, "_apply_adam_step", record_gradient)
    monkeypatch.setattr(refinement, "MIN_REACH_PROBABILITY", 0)
    schedule = refinement.RefinementSchedule(epochs=1, noise=0, early_stop_fraction=0)
    refinement.refine_tree(build_tree(coef), refinement.RefinementData(X, y, weights), schedule, rng)

    steps = 1e-5 * np.eye(coef.size).reshape(-1, *coef.shape)
    expected = [(compute_objective(coef + step) - compute_objective(coef - step)) / 2e-5 for step in steps]
    assert np.abs(expected).max() > 0.1
    assert recorded["gradient"].ravel() == pytest.approx(expected, abs=1e-5)
