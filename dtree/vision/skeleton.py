"""A skeleton: the centre line of some ink. Both strokes and images are converted to skeletons.

Discarding the stroke width is what makes a fine pen and a marker read alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from dtree.jit import allocating_kernel, interpretable
from dtree.vision.thinning import skeletonize

TRACE_SIZE = 72  # pixels along the longer side of the image in which a skeleton is traced
INK_THRESHOLD = 0.4  # of the local peak contrast; at 0.5, a stroke breaks wherever the pen ran light
MIN_LOCAL_PEAK = 0.4  # of the patch's peak contrast
_PEAK_WINDOW = np.ones((TRACE_SIZE // 8, TRACE_SIZE // 8), np.uint8)


@dataclass(frozen=True, eq=False)
class PointSet:
    points: np.ndarray  # (x, y) rows, in the coordinates of the drawing or image

    @cached_property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right, bottom."""
        return compute_bounding_box(self.points)

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    @property
    def size(self) -> float:
        return max(self.width, self.height)


@dataclass(frozen=True, eq=False)
class Skeleton(PointSet):
    stroke_width: float  # 0 for a drawing, whose strokes have none
    length: float  # in multiples of `size`


def trace_strokes(strokes: Sequence[np.ndarray]) -> Skeleton:
    """Rasterize `strokes` one pixel wide, so that pen speed, stroke order and retracing have no effect."""
    left, top, right, bottom = compute_bounding_box(np.concatenate(strokes))
    origin = np.array([left, top])
    pixel_size = max(right - left, bottom - top) / (TRACE_SIZE - 1) or 1.0
    # Adding 0.4999 instead of 0.5 keeps integer input off the rounding boundary.
    polylines = [((stroke - origin) / pixel_size + 0.4999).astype(np.int32) for stroke in strokes]
    image = draw_polylines((TRACE_SIZE, TRACE_SIZE), polylines, intensity=1, thickness=1)
    pixels = get_foreground_points(image.view(bool))
    return Skeleton(pixels * pixel_size + origin, 0.0, len(pixels) / TRACE_SIZE)


def draw_polylines(
    shape: tuple[int, int], polylines: Sequence[np.ndarray], intensity: int, thickness: int
) -> np.ndarray:
    """A uint8 image of int32 `polylines`. One with a single point, which OpenCV would skip, is a dot."""
    segments = [polyline if len(polyline) > 1 else polyline.repeat(2, axis=0) for polyline in polylines]
    return cv2.polylines(np.zeros(shape, np.uint8), segments, False, intensity, thickness)


def trace_patch(contrast: np.ndarray, origin: tuple[float, float] = (0, 0)) -> Skeleton:
    """Thin the ink in an image patch whose top left corner is at `origin`. `contrast` is 0 on background."""
    height, width = contrast.shape
    zoom = TRACE_SIZE / max(height, width)
    new_width = max(round(width * zoom), 1)
    new_height = max(round(height * zoom), 1)
    interpolation = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
    patch = np.zeros((new_height + 2, new_width + 2), np.float32)
    patch[1:-1, 1:-1] = cv2.resize(
        contrast.astype(np.float32), (new_width, new_height), interpolation=interpolation
    )
    # Downscaling fades the thin strokes of a large patch, so the threshold follows the local peak.
    local_peak = np.maximum(cv2.dilate(patch, _PEAK_WINDOW), MIN_LOCAL_PEAK * patch.max())
    ink = patch > INK_THRESHOLD * local_peak
    centre_line = skeletonize(ink)
    length = int(np.count_nonzero(centre_line))
    stroke_radius = int(np.count_nonzero(ink)) / max(length, 1) / 2
    # Ink deeper than the stroke radius is a filled loop or a blob, which thinning alone would erase.
    depth = cv2.distanceTransform(ink.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    max_stroke_depth = min(1.1 * stroke_radius + 0.7, TRACE_SIZE / 6)
    pixels = get_foreground_points(centre_line | (depth > max_stroke_depth))
    pixel_size = np.array([width / new_width, height / new_height])
    return Skeleton((pixels - 0.5) * pixel_size + origin, 2 * stroke_radius / zoom, length / TRACE_SIZE)


def get_foreground_points(image: np.ndarray) -> np.ndarray:
    """An (x, y) row for each non-zero pixel."""
    indices = np.flatnonzero(image)
    points = np.empty((len(indices), 2))
    points[:, 1], points[:, 0] = np.divmod(indices, image.shape[1])
    return points


@interpretable
@allocating_kernel
def compute_bounding_box(points: np.ndarray) -> tuple[float, float, float, float]:
    """Left, top, right, bottom."""
    x = points[:, 0]
    y = points[:, 1]
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())
