"""Strokes that are not digits, as drawn on a canvas. Training does not use these generators."""

import numpy as np
from scipy.interpolate import CubicSpline


def _place_on_canvas(points, rng, rotation):
    matrix = np.array([[np.cos(rotation), np.sin(rotation)], [-np.sin(rotation), np.cos(rotation)]])
    return [(points @ matrix + rng.normal(0, 0.6, points.shape) + rng.uniform(120, 200, 2)).round()]


def _interpolate_spline(points):
    return CubicSpline(np.arange(len(points)), points)(np.linspace(0, len(points) - 1, 12 * len(points)))


def generate_dot(rng):
    return _place_on_canvas(rng.normal(0, rng.uniform(0, 2.5), (rng.integers(1, 8), 2)), rng, 0)


def generate_dash(rng):
    length = rng.uniform(25, 220)
    control_points = np.column_stack([np.linspace(-0.5, 0.5, 4), rng.normal(0, 0.025, 4)]) * length
    return _place_on_canvas(_interpolate_spline(control_points), rng, rng.uniform(-0.4, 0.4))


def generate_random_spline(rng):
    control_points = rng.uniform(-0.5, 0.5, (rng.integers(8, 30), 2)) * rng.uniform(70, 220, 2)
    return _place_on_canvas(_interpolate_spline(control_points), rng, 0)


def generate_random_walk(rng):
    headings = np.cumsum(rng.normal(0, rng.uniform(0.35, 0.9), rng.integers(60, 250)))
    points = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    unit_points = (points - points.mean(axis=0)) / np.ptp(points, axis=0).max()
    return _place_on_canvas(unit_points * rng.uniform(100, 220), rng, 0)


def generate_zigzag(rng):
    corner_count = rng.integers(7, 20)
    corners = np.column_stack([np.linspace(-0.5, 0.5, corner_count), np.arange(corner_count) % 2 - 0.5])
    points = (corners + rng.normal(0, 0.06, corners.shape)) * rng.uniform(70, 200, 2)
    return _place_on_canvas(points, rng, rng.uniform(0, np.pi))


def generate_spiral(rng):
    time = np.linspace(0, 1, 300)[:, None]
    angles = time * 2 * np.pi * rng.uniform(3, 8)
    radii = rng.uniform(30, 70) * (1 - rng.uniform(0, 0.9) * time)
    points = radii * np.hstack([np.cos(angles), np.sin(angles)]) + time * rng.normal(0, 60, 2)
    return _place_on_canvas(points, rng, 0)


def generate_blob(rng):
    """An ellipse, filled by hatching."""
    radii = rng.uniform(15, 80) * rng.uniform(0.7, 1.3, 2)
    y = np.linspace(-1, 1, int(2 * radii[1] / rng.uniform(1.5, 5)))
    x = np.sqrt(1 - y**2) * (np.arange(len(y)) % 2 * 2 - 1)
    return _place_on_canvas(np.column_stack([x, y]) * radii, rng, rng.uniform(0, np.pi))


GENERATORS = {
    "dots": [generate_dot],
    "dashes": [generate_dash],
    "scribbles": [generate_random_spline, generate_random_walk, generate_zigzag, generate_spiral],
    "blobs": [generate_blob],
}


def generate_drawings(category, count, rng):
    generators = GENERATORS[category]
    return [generators[index % len(generators)](rng) for index in range(count)]
