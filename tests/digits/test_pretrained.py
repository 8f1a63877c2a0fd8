"""The stored models must match today's generator and features. If these fail, run `dtree rebuild`."""

import numpy as np
import pytest

from dtree.digits import pretrained
from dtree.digits.features import FEATURE_SETS
from dtree.digits.settings import CRITERIA, MAX_DEPTH, Settings, apply_settings
from dtree.digits.specs import MODEL_SPECS, SHAPES
from dtree.digits.training.datasets import build_datasets
from dtree.tree.structure import LEAF

GENERATED_SPECS = [spec for spec in MODEL_SPECS if spec.uses_generated_data]


def test_stored_sample_matches_the_generator():
    row_count = 3000
    datasets = build_datasets([None] * row_count, dict.fromkeys(FEATURE_SETS, row_count))
    for features, generated in datasets.items():
        stored = pretrained.load_training_sample(features)[:row_count]
        assert np.array_equal(generated.y, stored.y)
        # Another processor may round a few pixels the other way.
        assert np.mean((stored.X != generated.X).any(axis=1)) < 0.002


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("spec", GENERATED_SPECS, ids=str)
def test_leaf_counts_include_the_stored_rows(spec, criterion):
    model = spec.load_model(criterion)
    rows = pretrained.load_example_rows(spec.features)
    stored_counts = np.zeros_like(model.tree_.node_values)
    np.add.at(stored_counts, (model.apply(rows.X), rows.y), 1)
    assert (stored_counts <= model.tree_.node_values).all()
    assert model.get_depth() <= MAX_DEPTH


@pytest.mark.parametrize("max_depth", [3, MAX_DEPTH])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_shapes_leaves_have_examples_that_reach_them(criterion, max_depth):
    tree = apply_settings(SHAPES.load_model(criterion), Settings(max_depth=max_depth)).tree_
    leaves = np.random.default_rng(0).choice(np.flatnonzero(tree.children_left == LEAF), 100)
    examples_by_leaf = {leaf: SHAPES.get_node_examples(tree, leaf, criterion, 2) for leaf in leaves}
    for leaf, examples in examples_by_leaf.items():
        assert all(tree.apply(glyph.shape_features[None])[0] == leaf for glyph, _ in examples)
    # A leaf that only copies of real samples reached has no stored example.
    assert np.mean([bool(examples) for examples in examples_by_leaf.values()]) > 0.9
