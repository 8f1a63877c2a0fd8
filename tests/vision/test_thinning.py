import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from dtree.vision.thinning import skeletonize


def count_components_and_holes(ink):
    return ndimage.label(ink, np.ones((3, 3)))[1], ndimage.label(~ink)[1] - 1


@given(st.integers(0, 10**6), st.floats(0.5, 3))
def test_thinning_preserves_topology_and_is_idempotent(seed, smoothness):
    ink = np.pad(
        ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(30, 40)), smoothness) > 0, 1
    )
    skeleton = skeletonize(ink)
    assert not (skeleton & ~ink).any()
    assert count_components_and_holes(skeleton) == count_components_and_holes(ink)
    assert np.array_equal(skeletonize(skeleton), skeleton)


def test_bar_is_thinned_to_its_middle_row():
    skeleton = skeletonize(np.pad(np.ones((7, 40), bool), 1))
    assert skeleton[4, 6:36].all()
    assert skeleton[:, 6:36].sum() == 30
