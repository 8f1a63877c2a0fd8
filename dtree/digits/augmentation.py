"""Random warps of handwriting, for training and for fine-tuning.

Lengths are for a glyph that is GLYPH_SIZE high. Each kernel takes a seed for numba's thread-local
generator, which is far cheaper to pass than a NumPy Generator.
"""

from itertools import accumulate, pairwise

import numpy as np
from PIL import Image

from dtree.digits.glyph import Glyph
from dtree.jit import allocating_kernel, jitable
from dtree.vision.pixel_grid import BITMAP_SIZE, GRID_SIZE, MAX_INTENSITY, downsample_bitmap
from dtree.vision.skeleton import Skeleton
from dtree.vision.strokes import Strokes

GLYPH_SIZE = 100
WAVE_COUNT = 4
WAVE_FREQUENCY_STD = 0.03  # radians per unit: a wave is longer than the glyph
WAVE_AMPLITUDE_STD = 3
MAX_SWELLING = 0.45
SWELLING_RADIUS = 30  # the standard deviation of its Gaussian falloff
LOG_STRETCH_STD = 0.23
SHEAR_MEAN, SHEAR_STD = -0.08, 0.18  # most writers slant to the right
ROTATION_STD = 0.12  # radians
CORNER_SHIFT_STD = (1.8, 1.1)  # bitmap pixels in x and y, for a grid
EDGE_LEVEL_MEAN, EDGE_LEVEL_STD = 0.47, 0.07
EDGE_CONTRAST = 2.2


def generate_seed(rng: np.random.Generator) -> int:
    return int(rng.random() * 2**32)


def warp_glyph(glyph: Glyph, rng: np.random.Generator, strength: float, affine_strength: float) -> Glyph:
    if glyph.skeleton is None:
        return Glyph.from_grid(warp_grid(glyph.grid, rng, strength))
    return Glyph(warp_skeleton(glyph.skeleton, rng, strength, affine_strength))


def warp_skeleton(
    skeleton: Skeleton, rng: np.random.Generator, strength: float, affine_strength: float = 1.0
) -> Skeleton:
    points = skeleton.points * (GLYPH_SIZE / (skeleton.size or 1))
    return Skeleton(_warp_points(points, strength, affine_strength, generate_seed(rng)), 0.0, skeleton.length)


def warp_strokes(
    strokes: Strokes, rng: np.random.Generator, strength: float, affine_strength: float = 1.0
) -> Strokes:
    """`strokes` must be about GLYPH_SIZE high."""
    points = _warp_points(np.concatenate(strokes), strength, affine_strength, generate_seed(rng))
    return [points[start:end] for start, end in pairwise(accumulate(map(len, strokes), initial=0))]


def warp_grid(grid: np.ndarray, rng: np.random.Generator, strength: float = 1.0) -> np.ndarray:
    """Move the corners of a digit that has no skeleton, and vary its stroke width."""
    image = Image.fromarray(grid.reshape(GRID_SIZE, GRID_SIZE).astype(np.float32) / MAX_INTENSITY)
    image = image.resize((BITMAP_SIZE, BITMAP_SIZE), Image.Resampling.BICUBIC)
    corners = BITMAP_SIZE * np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    quad = corners + strength * rng.normal(0, CORNER_SHIFT_STD, (4, 2))
    image = image.transform(
        image.size, Image.Transform.QUAD, quad.ravel().tolist(), Image.Resampling.BILINEAR
    )
    # Upscaling blurred the edges. Sharpening them around a random level varies the stroke width.
    edge_level = EDGE_LEVEL_MEAN + strength * rng.normal(0, EDGE_LEVEL_STD)
    bitmap = (np.asarray(image) - edge_level) * EDGE_CONTRAST + 0.5
    return downsample_bitmap(bitmap.clip(0, 1).astype(np.float32))


@allocating_kernel
def _warp_points(points: np.ndarray, strength: float, affine_strength: float, seed: int) -> np.ndarray:
    """`strength` scales the elastic deformation, and `affine_strength` the stretch, shear and rotation."""
    np.random.seed(seed)
    x = points[:, 0] - points[:, 0].mean()
    y = points[:, 1] - points[:, 1].mean()
    for _ in range(WAVE_COUNT):
        _apply_wave(x, y, strength)
    _apply_swelling(x, y, strength)
    stretch = np.exp(affine_strength * np.random.normal(0, LOG_STRETCH_STD))
    shear = affine_strength * np.random.normal(SHEAR_MEAN, SHEAR_STD)
    rotation = affine_strength * np.random.normal(0, ROTATION_STD)
    x = x * stretch + shear * y
    warped = np.empty_like(points)
    warped[:, 0] = x * np.cos(rotation) - y * np.sin(rotation)
    warped[:, 1] = x * np.sin(rotation) + y * np.cos(rotation)
    return warped


@jitable
def _apply_wave(x: np.ndarray, y: np.ndarray, strength: float) -> None:
    """A long sine wave changes the proportions and bows straight strokes."""
    frequency_x = np.random.normal(0, WAVE_FREQUENCY_STD)
    frequency_y = np.random.normal(0, WAVE_FREQUENCY_STD)
    phase = np.random.uniform(0, 6.3)
    amplitude_x = np.random.normal(0, WAVE_AMPLITUDE_STD * strength)
    amplitude_y = np.random.normal(0, WAVE_AMPLITUDE_STD * strength)
    for index in range(len(x)):
        wave = np.sin(x[index] * frequency_x + y[index] * frequency_y + phase)
        x[index] += amplitude_x * wave
        y[index] += amplitude_y * wave


@jitable
def _apply_swelling(x: np.ndarray, y: np.ndarray, strength: float) -> None:
    """Enlarge or shrink the part around one random point, as loops vary in size."""
    centre_index = np.random.randint(len(x))
    centre_x = x[centre_index]
    centre_y = y[centre_index]
    swelling = np.random.uniform(-MAX_SWELLING, MAX_SWELLING) * strength
    for index in range(len(x)):
        dx = x[index] - centre_x
        dy = y[index] - centre_y
        factor = swelling * np.exp(-(dx**2 + dy**2) / (2 * SWELLING_RADIUS**2))
        x[index] += factor * dx
        y[index] += factor * dy
