"""Generate handwriting: select a style, write it with the pen model, and simulate a canvas or a scanner."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import cv2
import numpy as np
from PIL import Image

from dtree.digits.augmentation import GLYPH_SIZE, generate_seed, warp_strokes
from dtree.digits.training.letters import LETTERS, SIGNS
from dtree.digits.training.pen_model import add_tremor, simulate_stroke
from dtree.digits.training.styles import STYLES, Style
from dtree.vision.skeleton import (
    TRACE_SIZE,
    Skeleton,
    compute_bounding_box,
    draw_polylines,
    trace_patch,
    trace_strokes,
)
from dtree.vision.strokes import Strokes

# A tree learns more from writing that is noisier than what it will read.
NOISE_SCALE_RANGE = 0.5, 1.75
ANGULAR_PROBABILITY = 0.15  # a mouse cuts curves short
DRAG_PROBABILITY = 0.1
RETRACE_PROBABILITY = 0.04
TREMOR_PROBABILITY = 0.25
SCAN_PROBABILITY = 0.35
PEN_SKIP_PROBABILITY = 0.15  # of scans
GRAIN_PROBABILITY = 0.3  # of scans
STROKE_WIDTH_RANGE = 0.03, 0.19  # of a scanned glyph's size
DOWNSCALE_RANGE = 1.5, 4.0  # from TRACE_SIZE to a scan's resolution
_ALTERNATIVES = re.compile(r"\(([^)]*)\)")
_LETTER_STYLES = [style for styles in LETTERS.values() for style in styles]


def generate_digit(digit: int, rng: np.random.Generator) -> Strokes:
    """The strokes of one new digit, about GLYPH_SIZE high."""
    return _generate_from_styles(STYLES[digit], rng)


def generate_non_digit(rng: np.random.Generator) -> Strokes:
    """A letter, a sign, a pair of touching digits or a scribble."""
    random_value = rng.random()
    if random_value < 0.55:
        return _generate_from_styles(_LETTER_STYLES, rng)
    if random_value < 0.61:
        return _generate_from_styles(SIGNS, rng)
    if random_value < 0.71:
        return _generate_digit_pair(rng)
    scribble = _generate_fourier_curves(rng) if random_value < 0.83 else _generate_random_walk(rng)
    return warp_strokes(normalize_size(scribble), rng, 1.0)


def _generate_from_styles(styles: Sequence[Style], rng: np.random.Generator) -> Strokes:
    noise_scale = rng.uniform(*NOISE_SCALE_RANGE)
    roundness = rng.random() if rng.random() < ANGULAR_PROBABILITY else rng.uniform(0.9, 1.3)
    paths = _sample_paths(styles, rng)
    strokes = [simulate_stroke(path, noise_scale, roundness, generate_seed(rng)) for path in paths]
    if len(strokes) > 1 and rng.random() < DRAG_PROBABILITY:
        strokes = _drag_between_strokes(strokes, rng)
    if rng.random() < RETRACE_PROBABILITY:
        strokes.append(_retrace_stroke(strokes[rng.integers(len(strokes))], rng))
    if rng.random() < TREMOR_PROBABILITY:
        strokes = [add_tremor(stroke, generate_seed(rng)) for stroke in strokes]
    return warp_strokes(strokes, rng, noise_scale)


def _sample_paths(styles: Sequence[Style], rng: np.random.Generator) -> list[np.ndarray]:
    def select_alternative(match: re.Match[str]) -> str:
        alternatives = match[1].split("/")
        return alternatives[int(rng.random() * len(alternatives))]

    cumulative_weights = list(accumulate([weight for weight, _ in styles]))
    _, style = styles[bisect(cumulative_weights, rng.random() * cumulative_weights[-1])]
    return [_parse_path(path) for path in _ALTERNATIVES.sub(select_alternative, style).split("|")]


@cache
def _parse_path(path: str) -> np.ndarray:
    """A row (x, y, is_corner) for each point."""
    return np.array(
        [[*map(float, point.rstrip("!").split(",")), point.endswith("!")] for point in path.split()]
    )


def _drag_between_strokes(strokes: Strokes, rng: np.random.Generator) -> Strokes:
    """Between the first two strokes, the pen stays down, lifts late or lands early."""
    first, second, *others = strokes
    if rng.random() < 0.4:
        return [np.concatenate([first, second]), *others]
    late_lift, early_landing = (second[0] - first[-1]) * rng.uniform(-0.1, 0.3, (2, 1)).clip(0)
    return [
        np.vstack([first, first[-1] + late_lift]),
        np.vstack([second[0] - early_landing, second]),
        *others,
    ]


def _retrace_stroke(stroke: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    start = rng.integers(len(stroke) - 2)
    return stroke[start : start + rng.integers(3, 25)] + rng.normal(0, 3, 2)


def _generate_digit_pair(rng: np.random.Generator) -> Strokes:
    """Two neighbouring digits. Rejecting these tells segmentation to split a component."""
    first, second = (generate_digit(int(digit), rng) for digit in rng.integers(10, size=2))
    touching_shift = np.concatenate(first)[:, 0].max() - np.concatenate(second)[:, 0].min()
    shift = np.array([touching_shift + rng.uniform(-6, 18), rng.normal(0, 6)])
    return first + [stroke + shift for stroke in second]


def _generate_fourier_curves(rng: np.random.Generator) -> Strokes:
    """One or two random Fourier curves, from smooth to rough, and sometimes sampled coarsely for corners."""
    strokes = []
    for _ in range(2 if rng.random() < 0.15 else 1):
        point_count = 140 if rng.random() < 0.8 else rng.integers(6, 14)
        time = np.linspace(0, 1, point_count)[:, None]
        frequencies = rng.uniform(0.3, 1, 10) * (0.5, 1, 1.5, 2, 3, 4.5, 6, 9, 13, 18)
        waves = np.sin(2 * np.pi * (time * frequencies + rng.random(10)))
        amplitudes = rng.normal(size=(10, 2)) / (frequencies[:, None] + 1) ** rng.uniform(0.9, 1.6)
        strokes.append(waves @ amplitudes)
    return strokes


def _generate_random_walk(rng: np.random.Generator) -> Strokes:
    """A pen whose speed varies and whose heading drifts at random, with some inertia."""
    step_count = int(rng.integers(35, 160))
    turns = np.convolve(rng.normal(0, rng.uniform(0.4, 0.9), step_count), [1, rng.uniform(-0.2, 0.4)], "same")
    headings = rng.uniform(0, 2 * np.pi) + np.cumsum(turns)
    steps = np.column_stack([np.cos(headings), np.sin(headings)]) * rng.uniform(0.6, 1.4, (step_count, 1))
    return [np.cumsum(steps, axis=0)]


def normalize_size(strokes: Strokes) -> Strokes:
    """Scale `strokes` so that their longer side is GLYPH_SIZE."""
    size = np.ptp(np.concatenate(strokes), axis=0).max() or 1
    return [stroke * (GLYPH_SIZE / size) for stroke in strokes]


def rasterize_strokes(strokes: Strokes, size: int, stroke_width: float) -> Image.Image:
    """White strokes on black, cropped, with a longer side of `size` pixels. `stroke_width` is relative."""
    return Image.fromarray(_rasterize_to_array(strokes, size, stroke_width))


def _rasterize_to_array(strokes: Strokes, size: int, stroke_width: float) -> np.ndarray:
    left, top, right, bottom = compute_bounding_box(np.concatenate(strokes))
    scale = size / (max(right - left, bottom - top) or 1)
    margin = stroke_width * size / 2 + 2
    shape = int((bottom - top) * scale + 2 * margin + 1), int((right - left) * scale + 2 * margin + 1)
    polylines = [((stroke - (left, top)) * scale + margin + 0.5).astype(np.int32) for stroke in strokes]
    return draw_polylines(shape, polylines, 255, max(round(stroke_width * size), 1))


def digitize_strokes(strokes: Strokes, rng: np.random.Generator) -> Skeleton:
    """The skeleton that a canvas or a scanner would deliver."""
    if rng.random() >= SCAN_PROBABILITY:
        return trace_strokes(strokes)
    first, *others = strokes
    if rng.random() < PEN_SKIP_PROBABILITY and len(first) > 4:
        skip_index = rng.integers(2, len(first) - 2)
        strokes = [first[:skip_index], first[skip_index + rng.integers(2) :], *others]
    return _scan_image(_rasterize_to_array(strokes, TRACE_SIZE, rng.uniform(*STROKE_WIDTH_RANGE)), rng)


def digitize_skeleton(skeleton: Skeleton, rng: np.random.Generator) -> Skeleton:
    """`skeleton` itself, or a scan of it in another stroke width."""
    if rng.random() >= SCAN_PROBABILITY:
        return skeleton
    dots = list(skeleton.points[:, None])
    return _scan_image(_rasterize_to_array(dots, TRACE_SIZE, rng.uniform(0.05, STROKE_WIDTH_RANGE[1])), rng)


def _scan_image(image: np.ndarray, rng: np.random.Generator) -> Skeleton:
    """Wide pens and low resolution fill loops and blunt corners. Pencils leave grainy, broken strokes."""
    scale = 1 / rng.uniform(*DOWNSCALE_RANGE)
    patch = cv2.resize(cv2.blur(image, (3, 3)), None, fx=scale, fy=scale).astype(np.float32)
    if rng.random() < GRAIN_PROBABILITY:
        patch *= 1 - 0.75 * rng.random() * rng.random(patch.shape, np.float32)
    return trace_patch(patch)
