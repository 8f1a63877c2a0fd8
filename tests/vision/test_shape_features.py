import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy import ndimage

from dtree.digits.training.generator import generate_digit
from dtree.vision.shape_features import (
    SHAPE_FEATURES,
    Band,
    Shape,
    ShapeFeature,
    Side,
    extract_features,
    locate_feature,
)
from dtree.vision.shape_features.bit_rows import NO_DIRECTION, flood_fill
from dtree.vision.shape_features.measuring import AREA_UNIT
from dtree.vision.skeleton import Skeleton, trace_strokes


def make_arc(x, y, radius, start=0, end=360):
    angles = np.radians(np.linspace(start, end, 60))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def make_polyline(*coordinates):
    return np.reshape(coordinates, (-1, 2)).astype(float)


def extract_feature(strokes, shape, band=Band.WHOLE, side=Side.WHOLE):
    return extract_features(trace_strokes(strokes))[SHAPE_FEATURES.index(ShapeFeature(shape, band, side))]


RING, BAR = make_arc(50, 50, 50), make_polyline(0, 0, 0, 100)


@pytest.mark.parametrize(
    ("strokes", "loop_count", "endpoint_count", "junction_count"),
    [
        ([RING], 1, 0, 0),
        ([BAR], 0, 2, 0),
        ([BAR, make_polyline(-40, 50, 40, 50)], 0, 4, 1),
        ([make_arc(25, 25, 25), make_polyline(50, 25, 50, 100)], 1, 1, 1),
        ([make_arc(50, 50, 50, 2, 358)], 1, 0, 0),  # a small gap is closed
        ([BAR, make_polyline(0, 50, 4, 50)], 0, 2, 0),  # a spur is pruned
        ([BAR, make_polyline(2, 100, 2, 0)], 0, 2, 0),  # a line gone over twice is one
    ],
)
def test_loops_endpoints_and_junctions_are_counted(strokes, loop_count, endpoint_count, junction_count):
    assert [extract_feature(strokes, shape) for shape in (Shape.LOOPS, Shape.ENDS, Shape.FORKS)] == [
        loop_count,
        endpoint_count,
        junction_count,
    ]


def test_loop_is_counted_in_its_own_region():
    nine = [make_arc(25, 25, 25), make_polyline(50, 25, 50, 100)]
    assert [extract_feature(nine, Shape.LOOPS, band) for band in (Band.UPPER_HALF, Band.LOWER_HALF)] == [1, 0]
    assert extract_feature(nine, Shape.LOOP_AREA, Band.BOTTOM) == 0


def test_open_ring_encloses_area_but_is_no_loop():
    open_ring = [make_arc(50, 50, 50, 30, 10 + 360)]
    assert extract_feature(open_ring, Shape.LOOPS) == 0
    assert extract_feature(open_ring, Shape.ENCLOSED) > 0.6 * extract_feature([RING], Shape.ENCLOSED)


@pytest.mark.parametrize("quarter", range(4))
def test_concavity_and_bend_have_opposite_directions(quarter):
    cup = [make_arc(0, 0, 50, 90 * quarter + 90, 90 * quarter + 270)]
    concavities = [extract_feature(cup, Shape(Shape.HOLLOW_RIGHT + direction)) for direction in range(4)]
    assert np.flatnonzero(concavities).tolist() == [quarter]
    vee = [make_polyline(30, 30, 0, 0, 30, -30) @ np.linalg.matrix_power([[0, 1], [-1, 0]], quarter)]
    bends = [extract_feature(vee, Shape(Shape.BEND_RIGHT + direction)) for direction in range(4)]
    assert np.flatnonzero(bends).tolist() == [(quarter + 2) % 4]


def test_strokes_are_classified_by_orientation():
    tee, cross = (
        [BAR, make_polyline(-35, 0, 35, 0)],
        [make_polyline(0, 0, 75, 100), make_polyline(75, 0, 0, 100)],
    )
    assert (
        extract_feature(tee, Shape.FLAT, Band.VERY_TOP)
        > 20
        > extract_feature(tee, Shape.UPRIGHT, Band.VERY_TOP)
    )
    assert extract_feature(tee, Shape.UPRIGHT, Band.LOWER_HALF) > 20
    assert extract_feature(cross, Shape.FALLING, Band.TOP, Side.LEFT) > 10
    assert extract_feature(cross, Shape.FALLING, Band.TOP, Side.RIGHT) == 0
    assert extract_feature(cross, Shape.RISING, Band.TOP, Side.RIGHT) > 10


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 10**6))
def test_located_pixels_match_the_feature_value(seed):
    skeleton = trace_strokes(generate_digit(seed % 10, np.random.default_rng(seed)))
    for shape_feature, value in list(zip(SHAPE_FEATURES, extract_features(skeleton), strict=True))[
        seed % 7 :: 7
    ]:
        location = locate_feature(skeleton, shape_feature)
        assert np.ceil(len(location.points) / (AREA_UNIT if shape_feature.is_area else 1)) == value
        assert Path(location.region).contains_points(location.points).all()


def test_endpoints_are_located_in_sheared_coordinates():
    location = locate_feature(
        trace_strokes([make_polyline(500, 300, 440, 500)]), ShapeFeature(Shape.ENDS, Band.WHOLE, Side.WHOLE)
    )
    assert location.points == pytest.approx(make_polyline(500, 300, 440, 500), abs=10)


@pytest.mark.parametrize(
    "points", [[3, 4], [0, 0, 90, 0], [1e9, 1e9, 1e9, 1e9 - 2e-7], [0, 0, 1e-320, 1e-320]]
)
def test_degenerate_skeleton_has_features(points):
    assert (
        extract_features(Skeleton(make_polyline(*points), 0, 0))[
            SHAPE_FEATURES.index(ShapeFeature(Shape.LINE, Band.WHOLE, Side.WHOLE))
        ]
        > 0
    )


@given(st.integers(0, 10**6), st.sampled_from([NO_DIRECTION, 0, 1, 2, 3]))
def test_flood_fill_matches_scipy_propagation(seed, blocked_direction):
    rng = np.random.default_rng(seed)
    mask = np.pad(rng.random((30, 40)) < 0.7, 1)
    seeds = mask & (rng.random(mask.shape) < 0.005)
    structure = ndimage.generate_binary_structure(2, 1)
    if blocked_direction != NO_DIRECTION:
        structure[[(1, 2), (2, 1), (1, 0), (0, 1)][blocked_direction]] = False
    bit_values = 1 << np.arange(mask.shape[1])
    region = seeds @ bit_values
    flood_fill(region, mask @ bit_values, blocked_direction)
    assert np.array_equal(region, ndimage.binary_propagation(seeds, structure, mask) @ bit_values)


def test_interpreted_kernels_give_the_same_features():
    script = """
import numpy as np
from dtree.digits.glyph import Glyph
from dtree.jit import disable_interpreter
rng = np.random.default_rng(0)
with disable_interpreter():
    for _ in range(12):
        glyph = Glyph.from_strokes([rng.uniform(0, 100, (rng.integers(1, 12), 2))])
        print(glyph.shape_features.tolist(), glyph.grid.tolist())
"""
    compiled, interpreted = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"NUMBA_DISABLE_JIT": value})
        for value in "01"
    )
    assert interpreted == compiled
