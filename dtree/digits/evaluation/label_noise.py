"""Deliberately wrong labels, for the overfitting experiments."""

import numpy as np

NOISE_PERCENTS = (0, 10, 20, 30, 40)
NOISE_SEED = 0
_INVERSE_GOLDEN_RATIO = (5**0.5 - 1) / 2


def add_label_noise(y: np.ndarray, n_classes: int, percent: int) -> np.ndarray:
    """A copy of `y` in which `percent` percent of the labels are changed to another class.

    A higher `percent` or a longer `y` keeps the earlier changes, so that a slider varies one thing at a time.
    """
    # This low-discrepancy sequence gives nearly the exact fraction even for a few rows.
    sequence = np.arange(1, len(y) + 1) * _INVERSE_GOLDEN_RATIO % 1
    class_offsets = np.random.default_rng(NOISE_SEED).integers(1, n_classes, len(y))
    return np.where(sequence < percent / 100, (y + class_offsets) % n_classes, y)
