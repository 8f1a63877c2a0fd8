"""A model of an unsteady hand, which turns a path of control points into a noisy stroke.

Lengths are for a glyph that is 100 high. The distributions were tuned by eye against real handwriting.
"""

import numpy as np
from numba.extending import register_jitable

from dtree.jit import allocating_kernel

POINTS_PER_SEGMENT = 5
# Standard deviations at a `noise_scale` of 1: of the stroke's position, its drift per point, and each point.
OFFSET_STD, DRIFT_STD, JITTER_STD = 2, 0.9, 2.2
# Cumulative probabilities for a corner. It stays sharp otherwise.
LOOPED_CORNER, ROUNDED_CORNER = 0.05, 0.22
# Cumulative probabilities for the end of a stroke. It is exact otherwise.
SHORT_END, OVERSHOT_END, CURVED_HOOK, SHARP_HOOK = 0.15, 0.28, 0.33, 0.4
HOOK_POINT_COUNT = 3
TREMOR_AUTOCORRELATION = 0.65


@allocating_kernel
def simulate_stroke(path: np.ndarray, noise_scale: float, roundness: float, seed: int) -> np.ndarray:
    """One stroke along `path`, whose rows are (x, y, is_corner)."""
    np.random.seed(seed)
    stroke = _interpolate_spline(_perturb_path(path, noise_scale), roundness)
    for _ in range(2):  # once for each end
        stroke = _perturb_end(stroke)[::-1].copy()
    return stroke


@register_jitable
def _perturb_path(path: np.ndarray, noise_scale: float) -> np.ndarray:
    """Displace each control point, and replace some corners by a curve or a small loop."""
    perturbed = np.zeros((2 * len(path), 3))
    count = 0
    drift_x = np.random.normal(0, OFFSET_STD * noise_scale)
    drift_y = np.random.normal(0, OFFSET_STD * noise_scale)
    for index in range(len(path)):
        drift_x += np.random.normal(0, DRIFT_STD * noise_scale)
        drift_y += np.random.normal(0, DRIFT_STD * noise_scale)
        x = path[index, 0] + drift_x + np.random.normal(0, JITTER_STD * noise_scale)
        y = path[index, 1] + drift_y + np.random.normal(0, JITTER_STD * noise_scale)
        is_inner_corner = path[index, 2] != 0 and 0 < index < len(path) - 1
        random_value = np.random.random() if is_inner_corner else 1.0
        if random_value >= ROUNDED_CORNER:
            perturbed[count, 0] = x
            perturbed[count, 1] = y
            perturbed[count, 2] = path[index, 2]
            count += 1
            continue
        # Two points replace the corner. Beyond it they make a loop, and before it they round it.
        overshoot = np.random.uniform(2, 8) if random_value < LOOPED_CORNER else -np.random.uniform(2, 12)
        for neighbour in (index - 1, index + 1):
            dx = path[index, 0] - path[neighbour, 0]
            dy = path[index, 1] - path[neighbour, 1]
            fraction = overshoot / (np.hypot(dx, dy) + abs(overshoot))
            perturbed[count, 0] = x + dx * fraction
            perturbed[count, 1] = y + dy * fraction
            count += 1
    return perturbed[:count]


@register_jitable
def _interpolate_spline(path: np.ndarray, roundness: float) -> np.ndarray:
    """A cubic Hermite spline through `path`. At a `roundness` of 0 it is a polyline."""
    segment_count = len(path) - 1
    stroke = np.empty((segment_count * POINTS_PER_SEGMENT + 1, 2))
    lengths = np.ones(segment_count)  # padded by 1, so that none is 0
    for i in range(segment_count):
        lengths[i] += np.hypot(path[i + 1, 0] - path[i, 0], path[i + 1, 1] - path[i, 1])
    for axis in range(2):
        values = path[:, axis]
        for i in range(segment_count):
            chord = values[i + 1] - values[i]
            # How far the tangent at each end of the segment deviates from the chord.
            start_deviation = end_deviation = 0.0
            is_start_smooth = i > 0 and not path[i, 2]
            if is_start_smooth:
                start_deviation = ((values[i] - values[i - 1]) * lengths[i] / lengths[i - 1] - chord) / 2
            if i + 1 < segment_count and not path[i + 1, 2]:
                end_deviation = ((values[i + 2] - values[i + 1]) * lengths[i] / lengths[i + 1] - chord) / 2
            # An end without a tangent of its own follows the other, as in a natural spline.
            if not is_start_smooth:
                start_deviation = -end_deviation / 2
            elif end_deviation == 0:
                end_deviation = -start_deviation / 2
            for step in range(POINTS_PER_SEGMENT + 1):
                t = step / POINTS_PER_SEGMENT
                bulge = t * (1 - t) * ((1 - t) * start_deviation - t * end_deviation)
                stroke[i * POINTS_PER_SEGMENT + step, axis] = values[i] + t * chord + roundness * bulge
    return stroke


@register_jitable
def _perturb_end(stroke: np.ndarray) -> np.ndarray:
    """Let the stroke stop short, overshoot, or end in a hook."""
    random_value = np.random.random()
    if random_value < SHORT_END and len(stroke) > 12:
        return stroke[: -np.random.randint(1, 4)]
    if random_value > SHARP_HOOK:
        return stroke
    heading = np.arctan2(stroke[-1, 1] - stroke[-2, 1], stroke[-1, 0] - stroke[-2, 0])
    length = np.random.uniform(2, 13)
    turn_per_point = np.random.normal(0, 0.15)
    if random_value > OVERSHOT_END:
        length = min(3 + np.random.exponential(7), 26)
        turn_per_point += np.random.uniform(-1, 1)
    if random_value > CURVED_HOOK:
        heading += np.random.uniform(1.2, 2 * np.pi - 1.2)
        turn_per_point /= 4
    extended = np.concatenate((stroke, np.empty((HOOK_POINT_COUNT, 2))))
    for index in range(len(stroke), len(extended)):
        heading += turn_per_point
        extended[index, 0] = extended[index - 1, 0] + length / HOOK_POINT_COUNT * np.cos(heading)
        extended[index, 1] = extended[index - 1, 1] + length / HOOK_POINT_COUNT * np.sin(heading)
    return extended


@allocating_kernel
def add_tremor(stroke: np.ndarray, seed: int) -> np.ndarray:
    """Add first-order autoregressive noise to each coordinate."""
    np.random.seed(seed)
    noisy = stroke.copy()
    noise_std = np.random.uniform(0.3, 1.3)
    for axis in range(2):
        tremor = 0.0
        for index in range(len(stroke)):
            tremor = TREMOR_AUTOCORRELATION * tremor + np.random.normal(0, noise_std)
            noisy[index, axis] += tremor
    return noisy
