"""OpenCV filters and resizing, with this package's conventions."""

import cv2
import numpy as np


def apply_morphology(image: np.ndarray, operation: int, window: float) -> np.ndarray:
    """Apply a cv2.MORPH_* operation with a square kernel. `window` is rounded up to an odd size."""
    side = int(window) | 1
    return cv2.morphologyEx(image, operation, np.ones((side, side), np.uint8))


def close_with_border(image: np.ndarray, radius: int, border_type: int, border_value: int) -> np.ndarray:
    padded = cv2.copyMakeBorder(image, radius, radius, radius, radius, border_type, value=border_value)
    return apply_morphology(padded, cv2.MORPH_CLOSE, 2 * radius)[radius:-radius, radius:-radius]


def compute_gradient(gray: np.ndarray, noise_factor: int = 1) -> np.ndarray:
    """Return the morphological gradient minus `noise_factor` times its median, saturated at 0."""
    gradient = apply_morphology(gray, cv2.MORPH_GRADIENT, 3)
    noise_level = float(np.median(gradient[::5, ::5]))
    return cv2.addWeighted(gradient, 1, gradient, 0, -noise_factor * noise_level)


def downscale_image(image: np.ndarray, max_pixels: int) -> np.ndarray:
    if image.size <= max_pixels:
        return image
    scale = (max_pixels / image.size) ** 0.5
    size = [max(int(side * scale), 1) for side in image.shape[::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def resize_mask(mask: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Resize `mask` to the shape of `reference`."""
    return cv2.resize(mask, reference.shape[::-1], interpolation=cv2.INTER_NEAREST)
