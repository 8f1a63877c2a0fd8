"""Threshold a flat-field image, and label the connected components that have the sharp outline of ink."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from dtree.vision.binarization.filters import apply_morphology, compute_gradient
from dtree.vision.binarization.illumination import FlatField
from dtree.vision.skeleton import Skeleton, trace_patch

MIN_CONTRAST = 10  # of 255
MIN_SIGNAL_TO_NOISE = 2.5
MIN_RELATIVE_CONTRAST = 0.33  # of the maximum contrast within THRESHOLD_WINDOW
THRESHOLD_WINDOW = 31  # pixels
MIN_EDGE_GRADIENT = 0.15  # of the component's contrast
MIN_EDGE_FRACTION = 0.66  # of the component's outline

Window = tuple[slice, slice]  # rows, columns


@dataclass(frozen=True, eq=False)
class LabelImage:
    """`boxes` and `peak_contrasts` are indexed by label. Label 0 is the background."""

    field: FlatField
    labels: np.ndarray
    boxes: list[list[int]]  # left, top, width, height
    peak_contrasts: list[int]  # 0 for a component that is not ink

    def get_ink_labels(self) -> list[int]:
        """Return the labels of the ink, the largest component first."""
        labels = np.flatnonzero(self.peak_contrasts).tolist()
        return sorted(labels, key=lambda label: -max(self.boxes[label][2:]))

    def get_contrast(self, labels: Sequence[int]) -> int:
        return max(self.peak_contrasts[label] for label in labels)

    def get_window(self, labels: Sequence[int], margin: int = 0) -> Window:
        boxes = [self.boxes[label] for label in labels]
        left = min(x for x, _, _, _ in boxes) - margin
        top = min(y for _, y, _, _ in boxes) - margin
        right = max(x + width for x, _, width, _ in boxes) + margin
        bottom = max(y + height for _, y, _, height in boxes) + margin
        return slice(max(top, 0), bottom), slice(max(left, 0), right)

    def build_mask(self, labels: Sequence[int], window: Window, dilation: int = 1) -> np.ndarray:
        """`dilation` includes the anti-aliased edge, which holds much of the shape at low resolution."""
        is_selected = np.zeros(len(self.boxes), np.uint8)
        is_selected[list(labels)] = 1
        return apply_morphology(is_selected.take(self.labels[window]), cv2.MORPH_DILATE, 2 * dilation)

    def find_contour(self, label: int) -> np.ndarray:
        rows, columns = self.get_window([label])
        mask = (self.labels[rows, columns] == label).view(np.uint8)
        offset = columns.start, rows.start
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=offset)
        return contours[0][:, 0].astype(float)

    def trace_skeleton(self, labels: tuple[int, ...], blur: float = 0, gamma: float = 1) -> Skeleton:
        """`blur` is a Gaussian's sigma as a fraction of the height. `gamma` applies after the blur."""
        rows, columns = window = self.get_window(labels, margin=1)
        patch = self.field.contrast[window] * self.build_mask(labels, window)
        if blur:
            patch = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), blur * len(patch)) ** gamma
        return trace_patch(patch, (columns.start, rows.start))


def threshold_ink(field: FlatField) -> np.ndarray:
    """A threshold relative to the local maximum separates ink from fainter objects that touch it."""
    local_maximum = apply_morphology(field.contrast, cv2.MORPH_DILATE, THRESHOLD_WINDOW)
    threshold = cv2.convertScaleAbs(local_maximum, alpha=MIN_RELATIVE_CONTRAST)
    threshold = np.maximum(np.maximum(threshold, field.noise_level), MIN_CONTRAST // 2)
    return (field.contrast > threshold).view(np.uint8)


def label_components(field: FlatField) -> LabelImage:
    foreground = threshold_ink(field)
    label_count, label_matrix, stats, _ = cv2.connectedComponentsWithStats(foreground)
    labels = np.asarray(label_matrix, np.int32)
    foreground_indices = np.flatnonzero(foreground.view(bool))
    peak_contrasts = np.zeros(label_count, np.uint8)
    np.maximum.at(peak_contrasts, labels.take(foreground_indices), field.contrast.take(foreground_indices))
    is_ink = _has_sharp_outline(field, foreground, labels, peak_contrasts)
    return LabelImage(field, labels, stats[:, :4].tolist(), np.where(is_ink, peak_contrasts, 0).tolist())


def _has_sharp_outline(
    field: FlatField, foreground: np.ndarray, labels: np.ndarray, peak_contrasts: np.ndarray
) -> np.ndarray:
    """Test each label. A stain fades out, and the corner of a shadow or desk has an open side."""
    gradient = compute_gradient(field.gray)
    interior = apply_morphology(foreground, cv2.MORPH_ERODE, 3)
    # In a noise-free image a digit may lie along the border, so the border is not part of its outline.
    if not field.is_noise_free or _has_window_border(field.contrast):
        for array in interior, gradient:
            array[[0, -1]] = 0
            array[:, [0, -1]] = 0
    outline_indices = np.flatnonzero(foreground > interior)
    outline_labels = labels.take(outline_indices)
    peaks = peak_contrasts[outline_labels]
    absolute_contrast = peaks * (field.background.take(outline_indices) / 255)
    is_edge = field.background_gradient.take(outline_indices) < absolute_contrast
    is_edge &= gradient.take(outline_indices) > MIN_EDGE_GRADIENT * absolute_contrast
    is_edge &= peaks > MIN_SIGNAL_TO_NOISE * field.noise_level.take(outline_indices) + MIN_CONTRAST
    return np.bincount(outline_labels, is_edge - MIN_EDGE_FRACTION, len(peak_contrasts)) > 0


def _has_window_border(contrast: np.ndarray) -> bool:
    height, width = contrast.shape
    sides = contrast[0], contrast[-1], contrast[:, 0], contrast[:, -1]
    return any(side.all() for side in sides) and 2 * width > height  # a narrower image is a cropped 1
