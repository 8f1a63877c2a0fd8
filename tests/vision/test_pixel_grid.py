import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtree.vision.pixel_grid import compute_pixel_grid
from dtree.vision.skeleton import trace_strokes
from tests.support.browser import make_strokes


def compute_grid(strokes):
    return compute_pixel_grid(trace_strokes(strokes)).astype(int)


@given(st.sampled_from("0123456789"), st.floats(20, 2000), st.floats(-1e4, 1e4), st.floats(-1e4, 1e4))
def test_grid_is_invariant_to_scale_and_translation(digit, height, left, top):
    assert (
        np.abs(compute_grid(make_strokes(digit, height, left, top)) - compute_grid(make_strokes(digit))).max()
        <= 1
    )


@pytest.mark.parametrize("digit", "023456789")
def test_grid_resembles_scikit_learn_digits(digit):
    grid = compute_grid(make_strokes(digit))
    assert 256 <= grid.sum() <= 412
    assert min(grid[0].sum(), grid[-1].sum()) > 10
    assert grid[:, [0, -1]].sum() < 10


@pytest.mark.parametrize("shear", [0, 0.5, -0.5])
def test_one_is_upright_and_narrow(shear):
    grid = compute_grid([np.array([[0, 0], [100 * shear, 100]])])
    assert grid[:, 3:5].sum() > 0.8 * grid.sum()


def test_grid_is_invariant_to_retracing_and_stroke_order():
    first, second = make_strokes("4")
    assert np.array_equal(compute_grid([first, second]), compute_grid([second, first, second]))
