"""Flat-field correction: remove the background's colour, shadows and noise, and mask out the desk."""

from dataclasses import dataclass

import cv2
import numpy as np

from dtree.vision.binarization.filters import apply_morphology, close_with_border, resize_mask

MAX_STROKE_WIDTH = 51  # pixels; a wider dark region is background
BACKGROUND_GRADIENT_WINDOW = 11  # pixels
SUBSAMPLING = 4  # the noise level and the page mask are estimated on every fourth pixel
NOISE_WINDOW = 13  # subsampled pixels
MIN_UNIFORM_FRACTION = 0.4  # a photograph never has this fraction of its pixels at one intensity
MAX_PAGE_GRADIENT = 0.16  # of the background's maximum intensity
MIN_REGION_AREA = 1 / 12  # of the largest smooth region
PAGE_CLOSING_RADIUS = 16  # subsampled pixels; bridges the edge of a shadow


@dataclass(frozen=True, eq=False)
class FlatField:
    """`contrast` and `noise_level` are in 255ths of the background's intensity."""

    gray: np.ndarray
    background: np.ndarray  # `gray` without the ink
    background_gradient: np.ndarray  # high at the edge of a page or a shadow
    contrast: np.ndarray  # background minus gray, above the noise level
    noise_level: np.ndarray
    is_noise_free: bool  # drawn on a screen, or a thresholded scan


def correct_illumination(gray: np.ndarray, page_mask: np.ndarray | None = None) -> FlatField:
    """Estimate the background by a closing, which removes narrow dark regions and preserves edges."""
    histogram = cv2.calcHist([gray], [0], None, [256], [0, 256])
    is_noise_free = bool(histogram.max() > MIN_UNIFORM_FRACTION * gray.size)
    # A drawing is surrounded by more background. In a photograph, objects continue past the border.
    border_type = cv2.BORDER_CONSTANT if is_noise_free else cv2.BORDER_REPLICATE
    background = close_with_border(gray, MAX_STROKE_WIDTH // 2, border_type, int(gray.max()))
    background_gradient = apply_morphology(background, cv2.MORPH_GRADIENT, BACKGROUND_GRADIENT_WINDOW)
    # Division equalises ink in shadow and in light. The lower bound limits noise on a dark desk.
    divisor = np.maximum(background, background.max() // 3 + 1)
    contrast = cv2.divide(background - gray, divisor, scale=255)
    noise_level = np.zeros_like(gray) if is_noise_free else _estimate_noise_level(contrast)
    if page_mask is not None:
        is_outside = resize_mask(page_mask, gray) == 0
        contrast[is_outside] = 0
        background_gradient[is_outside] = 255
    contrast = cv2.subtract(contrast, noise_level)
    return FlatField(gray, background, background_gradient, contrast, noise_level, is_noise_free)


def _estimate_noise_level(contrast: np.ndarray) -> np.ndarray:
    """The local median is background, except among wide strokes, which the opening removes."""
    local_median = cv2.medianBlur(contrast[::SUBSAMPLING, ::SUBSAMPLING], NOISE_WINDOW)
    return cv2.resize(apply_morphology(local_median, cv2.MORPH_OPEN, NOISE_WINDOW), contrast.shape[::-1])


def find_page(field: FlatField) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the page and of its smooth regions. A desk is textured, or fragmented by objects."""
    gradient = field.background_gradient[::SUBSAMPLING, ::SUBSAMPLING]
    noise_level = field.noise_level[::SUBSAMPLING, ::SUBSAMPLING]
    central_window = tuple(slice(side // 3, side - side // 3) for side in noise_level.shape)
    max_noise_level = 1.5 * np.median(noise_level[central_window]) + 8
    is_smooth = (gradient <= MAX_PAGE_GRADIENT * field.background.max()) & (noise_level < max_noise_level)
    opened = apply_morphology(is_smooth.view(np.uint8), cv2.MORPH_OPEN, 5)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(opened)
    areas = np.r_[0, stats[1:, cv2.CC_STAT_AREA]]
    smooth_mask = (areas > MIN_REGION_AREA * areas.max()).view(np.uint8)[labels]
    return close_with_border(smooth_mask, PAGE_CLOSING_RADIUS, cv2.BORDER_CONSTANT, 0), smooth_mask
