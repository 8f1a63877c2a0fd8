"""Normalise an image's borders: erase a window's frame, and restore the margin of a tight crop."""

import cv2
import numpy as np

MIN_CONTRAST = 24  # of 255
MAX_LINE_DEVIATION = 16  # of 255; allows for JPEG artefacts
MIN_LINE_COVERAGE = 0.9  # of a side's length
MAX_FRAME_INSET = 0.03  # of the image's size, and at least MIN_FRAME_INSET
MIN_FRAME_INSET = 3  # pixels
MAX_CROP_MARGIN = 0.02  # of the image's size, and at least one pixel
# A large photo is not padded, because a shadow or a desk would become a stroke.
MAX_NOISY_CROP_PIXELS = 10_000
MIN_CLEAN_BACKGROUND_FRACTION = 0.3
MAX_BORDER_INK_FRACTION = 0.8  # a desk around a page covers more of the border
MIN_INK_HEIGHT = 0.5  # of a cropped image's shorter side
PADDING = 0.25  # of the image's height


def erase_window_frame(gray: np.ndarray) -> np.ndarray:
    """Overwrite each thin, uniform line along a side with the pixels next to it."""
    background = np.median(gray[:: len(gray) // 64 + 1])
    erased = gray.copy()
    for quarter_turns in range(4):
        view = np.rot90(erased, quarter_turns)
        thickness = _measure_frame_thickness(view, background)
        if thickness:
            view[:thickness] = view[thickness]
    if np.array_equal(erased, gray):
        return gray
    # The stem of a 1 or a 4 can fill a side too, but only where the image is cropped to the ink.
    ink_rows = np.flatnonzero(_is_ink(erased, background).any(axis=1))
    is_narrow = 2 * gray.shape[1] < gray.shape[0]
    is_cropped = np.ptp(ink_rows) >= (1 - MAX_CROP_MARGIN) * len(gray) - 3 if len(ink_rows) else is_narrow
    return gray if is_cropped else erased


def _measure_frame_thickness(gray: np.ndarray, background: float) -> int:
    """Return the number of top rows that end with a uniform line followed by background, or 0."""
    max_thickness = max(int(MAX_FRAME_INSET * len(gray)), MIN_FRAME_INSET)
    if len(gray) <= 3 * max_thickness:
        return 0
    rows = gray[: max_thickness + 1].astype(np.int16)
    if not _is_ink(rows, background).any():  # the usual case, in which the medians are not needed
        return 0
    medians = np.median(rows, axis=1)
    coverages = (np.abs(rows - medians[:, None]) <= MAX_LINE_DEVIATION).mean(axis=1)
    is_line = (coverages >= MIN_LINE_COVERAGE) & _is_ink(medians, background)
    last_rows = np.flatnonzero(is_line[:-1] & ~_is_ink(medians[1:], background))
    return int(last_rows[-1]) + 1 if len(last_rows) else 0


def _is_ink(intensities: np.ndarray, background: float) -> np.ndarray:
    return (intensities < background - MIN_CONTRAST) | (intensities > background + MIN_CONTRAST)


def pad_tight_crop(gray: np.ndarray) -> np.ndarray | None:
    """Add a margin of background on every side. Return None unless dark ink fills the bounding box."""
    darkest, lightest = int(gray.min()), int(gray.max())
    if lightest - darkest < 2 * MIN_CONTRAST:
        return None
    is_clean = (gray > lightest - MAX_LINE_DEVIATION).mean() > MIN_CLEAN_BACKGROUND_FRACTION
    if gray.size > MAX_NOISY_CROP_PIXELS and not is_clean:
        return None
    is_ink = gray < (darkest + 3 * lightest) / 4
    for quarter_turns in range(4):
        view = np.rot90(is_ink, quarter_turns)
        if not view[: int(MAX_CROP_MARGIN * len(view)) + 2].any():
            return None
    threshold, ink_mask = cv2.threshold(gray, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    _, _, width, height = cv2.boundingRect(ink_mask)
    if width < MIN_LINE_COVERAGE * gray.shape[1] - 2 or height < MIN_LINE_COVERAGE * len(gray) - 2:
        return None
    if measure_border_fraction(ink_mask) > MAX_BORDER_INK_FRACTION:
        return None
    _, _, stats, _ = cv2.connectedComponentsWithStats(ink_mask)
    if stats[1:, cv2.CC_STAT_HEIGHT].max() < MIN_INK_HEIGHT * min(gray.shape):
        return None
    background = np.percentile(gray[gray > threshold], 75)
    return np.pad(gray, int(PADDING * len(gray)) + 2, constant_values=background)


def measure_border_fraction(mask: np.ndarray) -> float:
    return float(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean())
