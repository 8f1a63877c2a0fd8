"""Normalise a skeleton to a 32×32 bitmap, and reduce that to an 8×8 grid.

This imitates the preprocessing of scikit-learn's digits: upright, full height, about 20 pixels wide,
drawn with a wide stroke, and summed in blocks of 4×4.
"""

import numpy as np
from PIL import Image

from dtree.jit import allocating_kernel, inline_jitable, interpretable
from dtree.vision.skeleton import Skeleton

BITMAP_SIZE = 32
GRID_SIZE = 8
MAX_INTENSITY = 16
SKELETON_HEIGHT, SKELETON_WIDTH = 28.0, 16.0  # in the bitmap, without the stroke width
MAX_STRETCH = 1.5  # more would widen a 1 into a block
MAX_SHEAR = 1.0
WIDTH_PER_STD = 3.3  # a typical digit's width, in standard deviations of x
INK_PIXEL_COUNT = 300  # about the median of scikit-learn's digits
MIN_STROKE_RADIUS, MAX_STROKE_RADIUS = 1.5, 4.5

_PIXEL_CENTRES = np.arange(BITMAP_SIZE, dtype=np.float32) - np.float32((BITMAP_SIZE - 1) / 2)


def compute_pixel_grid(skeleton: Skeleton) -> np.ndarray:
    return downsample_bitmap(render_bitmap(skeleton))


def render_bitmap(skeleton: Skeleton) -> np.ndarray:
    """32×32 values from 0 to 1."""
    distances = _compute_distance_map(skeleton.points, estimate_shear(skeleton.points))
    # The stroke radius is chosen to cover INK_PIXEL_COUNT pixels.
    radius = np.partition(distances.ravel(), INK_PIXEL_COUNT)[INK_PIXEL_COUNT]
    radius = min(max(radius, MIN_STROKE_RADIUS), MAX_STROKE_RADIUS)
    return (radius + 0.5 - distances).clip(0, 1)


def downsample_bitmap(bitmap: np.ndarray) -> np.ndarray:
    """8×8 integers from 0 to 16: the sum of each 4×4 block of `bitmap`."""
    block_means = Image.fromarray(bitmap).reduce(BITMAP_SIZE // GRID_SIZE)
    return np.rint(np.asarray(block_means) * MAX_INTENSITY).astype(np.uint8)


@interpretable
@allocating_kernel
def estimate_shear(points: np.ndarray) -> float:
    """The least-squares slope dx/dy of `points`, clipped to ±MAX_SHEAR."""
    x = points[:, 0]
    y = points[:, 1] - points[:, 1].mean()
    slope = (x * y).sum() / ((y * y).sum() or 1.0)
    return min(max(slope, -MAX_SHEAR), MAX_SHEAR)


@interpretable
@allocating_kernel
def _compute_distance_map(points: np.ndarray, shear: float) -> np.ndarray:
    """The distance from each bitmap pixel to the nearest upright, scaled point, where a stroke can reach."""
    x = points[:, 0] - shear * points[:, 1]
    y = points[:, 1]
    left, right, top, bottom = x.min(), x.max(), y.min(), y.max()
    # Averaging the moments with the extremes keeps one long tail from compressing the rest.
    centre_x = (x.mean() + (left + right) / 2) / 2
    width = (WIDTH_PER_STD * x.std() + right - left) / 2
    # A flat skeleton keeps its aspect ratio, instead of being stretched to the full height.
    y_scale = SKELETON_HEIGHT / (max(bottom - top, width / 3) or 1.0)
    x_scale = min(SKELETON_WIDTH / (width or 1.0), MAX_STRETCH * y_scale)
    squared_distances = np.full((BITMAP_SIZE, BITMAP_SIZE), np.inf, np.float32)
    for index in range(len(points)):
        point_x = np.float32((x[index] - centre_x) * x_scale)
        point_y = np.float32((y[index] - (top + bottom) / 2) * y_scale)
        columns = _find_reachable_pixels(point_x)
        for row in _find_reachable_pixels(point_y):
            dy = _PIXEL_CENTRES[row] - point_y
            for column in columns:
                dx = _PIXEL_CENTRES[column] - point_x
                squared_distances[row, column] = min(squared_distances[row, column], dy * dy + dx * dx)
    return np.sqrt(squared_distances)


@inline_jitable
def _find_reachable_pixels(coordinate: np.float32) -> range:
    """The rows or columns that the widest stroke through `coordinate` can touch."""
    if not abs(coordinate) < BITMAP_SIZE:  # also NaN
        return range(0)
    position = float(coordinate) + BITMAP_SIZE / 2
    return range(
        max(int(position - MAX_STROKE_RADIUS), 0), min(int(position + MAX_STROKE_RADIUS) + 1, BITMAP_SIZE)
    )
