from itertools import pairwise

import numpy as np
from sklearn.datasets import load_digits

from dtree import DecisionTreeClassifier
from dtree.tree.candidates import count_decisive_steps, get_candidate_classes

X, y = load_digits(return_X_y=True)
MODEL = DecisionTreeClassifier().fit(X, y)


def test_candidate_lists_only_shrink_and_end_with_the_prediction():
    for sample, prediction in zip(X[:300], MODEL.predict(X[:300]), strict=True):
        candidates = get_candidate_classes(MODEL.tree_, MODEL.path(sample))
        assert all(set(later) <= set(earlier) for earlier, later in pairwise(candidates))
        assert candidates[-1] == [prediction]


def test_no_other_class_reaches_five_percent_after_the_decisive_steps():
    tree = MODEL.tree_
    for sample, label in zip(X[:300], y[:300], strict=True):
        path = MODEL.path(sample)
        other_fractions = [np.delete(tree.class_fractions[step.child], label).max() for step in path]
        step_count = count_decisive_steps(tree, path)
        assert max(other_fractions[step_count - 1 :]) < 0.05
        assert step_count == 1 or other_fractions[step_count - 2] >= 0.05
