"""Shapes of the skeleton itself, found by tracing it: endpoints, junctions, orientations and bends."""

import numpy as np

from dtree.jit import allocating_kernel, inline_jitable, interpretable
from dtree.vision.shape_features.bit_rows import DOWN, LEFT, RIGHT, UP
from dtree.vision.shape_features.catalogue import Shape
from dtree.vision.thinning import NEIGHBOUR_COUNTS, NEIGHBOUR_DX, NEIGHBOUR_DY, thin_in_place

MAX_SPUR_LENGTH = 4  # pixels; such a short branch is noise from the pen or from thinning
ORIENTATION_RADIUS = 3  # pixels along the curve, each way, from which its orientation is estimated
BEND_RADIUS = 7  # the same for its curvature
JUNCTION_RADIUS = 7  # thinning turns one crossing into two junctions, up to this far apart
MAX_BEND_COSINE = 0.8  # a bend turns by at least 37°
TAN_22_5_DEGREES = 0.42
_DEAD_END = -1


def _build_direction_table() -> np.ndarray:
    """For each neighbour code and current direction, the straightest direction that stays on the curve."""
    table = np.full((256, 8), _DEAD_END, np.int8)
    for turn in (2, -2, 1, -1, 0):  # a later entry overrides an earlier one
        directions = (np.arange(8) + turn) % 8
        has_neighbour = np.arange(256)[:, None] >> directions & 1
        table = np.where(has_neighbour, directions, table).astype(np.int8)
    return table


_NEXT_DIRECTION = _build_direction_table()


def label_curves(image: np.ndarray, masks: np.ndarray) -> None:
    """Thin the boolean `image` in place, and set `masks[shape]` for each shape of its skeleton."""
    codes = np.zeros(image.shape, np.uint8)
    thin_in_place(image, codes)
    if _remove_spurs(image, codes):
        thin_in_place(image, codes)
    _label_pixels(image, codes, masks)


@inline_jitable
def _find_neighbour(code: int, first_direction: int) -> int:
    direction = first_direction
    while not code >> direction & 1:
        direction += 1
    return direction


@inline_jitable
def _trace_curve(codes: np.ndarray, x: int, y: int, direction: int, step_count: int) -> tuple[int, int]:
    """The offset from (x, y) after `step_count` steps along the curve, or at its end."""
    dx = dy = 0
    for _ in range(step_count):
        dx += NEIGHBOUR_DX[direction]
        dy += NEIGHBOUR_DY[direction]
        direction = _NEXT_DIRECTION[codes[y + dy, x + dx], direction]
        if direction == _DEAD_END:
            break
    return dx, dy


@interpretable
@allocating_kernel
def _remove_spurs(skeleton: np.ndarray, codes: np.ndarray) -> bool:
    """Erase short branches from `skeleton`, and return whether there were any. `codes` is not updated."""
    has_spurs = False
    for pixel in np.flatnonzero(skeleton.reshape(-1)):
        y, x = divmod(pixel, skeleton.shape[1])
        if NEIGHBOUR_COUNTS[codes[y, x]] != 1:
            continue
        direction = _find_neighbour(int(codes[y, x]), 0)
        for length in range(1, MAX_SPUR_LENGTH + 1):
            dx, dy = _trace_curve(codes, x, y, direction, length)
            if NEIGHBOUR_COUNTS[codes[y + dy, x + dx]] > 2:
                for step_count in range(length):
                    dx, dy = _trace_curve(codes, x, y, direction, step_count)
                    skeleton[y + dy, x + dx] = False
                has_spurs = True
                break
    return has_spurs


@inline_jitable
def _classify_orientation(dx: int, dy: int) -> int:
    if abs(dy) <= TAN_22_5_DEGREES * abs(dx):
        return Shape.FLAT.value
    if abs(dx) <= TAN_22_5_DEGREES * abs(dy):
        return Shape.UPRIGHT.value
    return Shape.FALLING.value if dx * dy > 0 else Shape.RISING.value


@inline_jitable
def _classify_direction(dx: float, dy: float) -> int:
    if abs(dx) > abs(dy):
        return RIGHT if dx > 0 else LEFT
    return DOWN if dy > 0 else UP


@inline_jitable
def _is_near_junction(junctions: np.ndarray, x: int, y: int) -> bool:
    window = (1 << x + JUNCTION_RADIUS + 1) - (1 << max(x - JUNCTION_RADIUS, 0))
    nearby = 0
    for row in junctions[max(y - JUNCTION_RADIUS, 0) : y + 1]:
        nearby |= row & window
    return nearby != 0


@inline_jitable
def _label_curve_pixel(codes: np.ndarray, x: int, y: int, masks: np.ndarray) -> None:
    """Label the orientation and any bend at a pixel that has two neighbours."""
    backward = _find_neighbour(int(codes[y, x]), 0)
    forward = _find_neighbour(int(codes[y, x]), backward + 1)
    x0, y0 = _trace_curve(codes, x, y, backward, ORIENTATION_RADIUS)
    x1, y1 = _trace_curve(codes, x, y, forward, ORIENTATION_RADIUS)
    masks[_classify_orientation(x1 - x0, y1 - y0), y] |= 1 << x

    x0, y0 = _trace_curve(codes, x, y, backward, BEND_RADIUS)
    x1, y1 = _trace_curve(codes, x, y, forward, BEND_RADIUS)
    length0 = np.sqrt(x0 * x0 + y0 * y0)
    length1 = np.sqrt(x1 * x1 + y1 * y1)
    is_bent = -(x0 * x1 + y0 * y1) < MAX_BEND_COSINE * length0 * length1
    if is_bent and min(length0, length1) >= ORIENTATION_RADIUS:
        convex_side = _classify_direction(-x0 / length0 - x1 / length1, -y0 / length0 - y1 / length1)
        masks[Shape.BEND_RIGHT.value + convex_side, y] |= 1 << x


@interpretable
@allocating_kernel
def _label_pixels(skeleton: np.ndarray, codes: np.ndarray, masks: np.ndarray) -> None:
    for pixel in np.flatnonzero(skeleton.reshape(-1)):
        y, x = divmod(pixel, skeleton.shape[1])
        neighbour_count = NEIGHBOUR_COUNTS[codes[y, x]]
        masks[Shape.LINE.value, y] |= 1 << x
        if neighbour_count == 1:
            masks[Shape.ENDS.value, y] |= 1 << x
        elif neighbour_count == 2:
            _label_curve_pixel(codes, x, y, masks)
        elif neighbour_count > 2 and not _is_near_junction(masks[Shape.FORKS.value], x, y):
            masks[Shape.FORKS.value, y] |= 1 << x
