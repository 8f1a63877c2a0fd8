"""Detect printed lines: ruled and squared paper, the boxes of a form, the edge of a window."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from dtree.vision.binarization.filters import apply_morphology
from dtree.vision.binarization.illumination import FlatField

MIN_CONTRAST = 5  # of 255
MIN_ELONGATION = 35  # length / thickness
# Lengths, as fractions of the image's side.
STRAIGHT_LENGTH = 1 / 16  # a line is straight over this length, even on a curled page
LONG_LENGTH = 0.35  # longer than most strokes
FULL_LENGTH = 0.85
MIN_RULING_COUNT = 4  # this many parallel lines are ruling, even if they are shorter
VOTING_LINE_COUNT = 9  # the strongest Hough lines, whose median gives the rotation
JUNCTION_MARGIN = 9  # pixels
# Contrast that indicates ink on a line, in multiples of the line's own.
INK_PROFILE_RATIO = 1.5  # summed across the line
INK_PIXEL_RATIO = 2.5  # at one pixel; where two lines cross, the ratio is 2


@dataclass(frozen=True, eq=False)
class LineSegment:
    """The coordinates of its pixels."""

    y: np.ndarray
    x: np.ndarray


def detect_ruling(field: FlatField) -> np.ndarray:
    """Return the contrast of the printed lines, and 0 wherever ink overlaps them."""
    contrast = field.contrast
    threshold = np.maximum(field.noise_level // 2, MIN_CONTRAST)
    angle = _estimate_rotation(contrast, threshold)
    if angle is None:
        return np.zeros_like(contrast)
    horizontals = list(_find_segments(contrast, threshold, angle))
    min_width = LONG_LENGTH * contrast.shape[1]
    if len(horizontals) >= MIN_RULING_COUNT:
        min_width /= 2
    horizontals = [segment for segment in horizontals if np.ptp(segment.x) > min_width]
    horizontal_mask = _build_mask(contrast, horizontals)
    verticals = _select_verticals(
        list(_find_segments(contrast, threshold, angle + np.pi / 2)), horizontal_mask
    )
    is_crossing = (horizontal_mask & _build_mask(contrast, verticals)) > 0
    ruling_mask = mask_ink_free_pixels(np.where(is_crossing, 0, contrast), horizontals + verticals)
    if horizontals:
        ruling_mask &= contrast < INK_PIXEL_RATIO * np.percentile(contrast[horizontal_mask > 0], 85)
    return contrast * ruling_mask


def _estimate_rotation(contrast: np.ndarray, threshold: np.ndarray) -> float | None:
    """Return the angle of the longest thin lines, from −45° to 45° in radians, or None if there are none."""
    is_thin = apply_morphology(contrast, cv2.MORPH_TOPHAT, max(contrast.shape) / 50 + 2) // 2 > threshold
    min_votes = int(LONG_LENGTH * min(contrast.shape)) + 22
    lines = cv2.HoughLines(is_thin.view(np.uint8), 2, np.pi / 120, min_votes)
    if lines is None or not len(lines):
        return None
    angles = lines.reshape(-1, 2)[:VOTING_LINE_COUNT, 1]
    return np.median((angles + np.pi / 4) % (np.pi / 2)) - np.pi / 4


def _select_verticals(segments: list[LineSegment], horizontal_mask: np.ndarray) -> list[LineSegment]:
    """Exclude 1s. A margin spans the image, and a box's side runs from its first line to its last."""
    image_height = len(horizontal_mask)
    long_count = sum(np.ptp(segment.y) > LONG_LENGTH * image_height for segment in segments)
    min_height = (LONG_LENGTH if long_count >= MIN_RULING_COUNT else FULL_LENGTH) * image_height

    def is_printed(segment: LineSegment) -> bool:
        columns = slice(max(segment.x.min() - JUNCTION_MARGIN, 0), segment.x.max() + JUNCTION_MARGIN)
        crossed_rows = np.flatnonzero(horizontal_mask[:, columns].any(axis=1))
        crossed_height = np.ptp(crossed_rows) if len(crossed_rows) else 0
        height = np.ptp(segment.y)
        return height > min_height or 0.8 * crossed_height < height < 2 * crossed_height

    return list(filter(is_printed, segments))


def mask_ink_free_pixels(contrast: np.ndarray, segments: list[LineSegment]) -> np.ndarray:
    """Mask each segment wherever the contrast summed across it is near its median."""
    profiles = []
    for segment in segments:
        positions = max(segment.y, segment.x, key=np.ptp)
        profiles.append(np.bincount(positions, contrast[segment.y, segment.x])[positions])
    levels = [np.median(profile) for profile in profiles]
    # A straight stroke that was detected as a line is preserved if it is much darker than the others.
    max_level = INK_PROFILE_RATIO * np.median(levels or [0])
    mask = np.zeros(contrast.shape, bool)
    for segment, profile, level in zip(segments, profiles, levels, strict=True):
        mask[segment.y, segment.x] |= profile <= INK_PROFILE_RATIO * min(level, max_level)
    return mask


def _build_mask(image: np.ndarray, segments: list[LineSegment]) -> np.ndarray:
    mask = np.zeros_like(image)
    for segment in segments:
        mask[segment.y, segment.x] = 1
    return mask


def _find_segments(contrast: np.ndarray, threshold: np.ndarray, angle: float) -> Iterator[LineSegment]:
    """Find long, thin regions by an opening with a line kernel at `angle`."""
    radius = int(STRAIGHT_LENGTH * max(contrast.shape) / 2) + 8
    normal = angle + np.pi / 2
    # Smoothing along a line bridges its breaks, and dilating across it tolerates curvature.
    smoothing_kernel = _build_line_kernel(3, angle)
    smoothed = cv2.filter2D(contrast, -1, smoothing_kernel / smoothing_kernel.sum())
    dilated = cv2.dilate(smoothed, _build_line_kernel(1, normal))
    opened = cv2.morphologyEx(dilated, cv2.MORPH_OPEN, _build_line_kernel(radius, angle))
    is_line = opened > np.maximum(threshold, cv2.dilate(opened, _build_line_kernel(2, normal)) // 4)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(is_line.view(np.uint8))
    for label, (left, top, width, height, area) in enumerate(stats.tolist()[1:], 1):
        length = max(width, height)
        thickness = area / length - 3  # before the dilation
        # The side of a box is short, but as thick as the lines that it joins.
        reference_length = max(contrast.shape) if height > width else length
        if length > 2 * radius and thickness < reference_length / MIN_ELONGATION:
            y, x = np.nonzero(labels[top : top + height, left : left + width] == label)
            yield LineSegment(y + top, x + left)


def _build_line_kernel(radius: int, angle: float) -> np.ndarray:
    dx, dy = round(radius * np.cos(angle)), round(radius * np.sin(angle))
    kernel = np.zeros((2 * abs(dy) + 1, 2 * abs(dx) + 1), np.uint8)
    return cv2.line(kernel, (abs(dx) - dx, abs(dy) - dy), (abs(dx) + dx, abs(dy) + dy), 1)
