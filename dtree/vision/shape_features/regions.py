"""Shapes of the background around the ink: closed and nearly closed loops, and concavities.

Images are bit rows (see bit_rows.py). A background pixel is *bounded* in a direction if there is ink
anywhere in that direction.
"""

import numpy as np
from numba.extending import register_jitable

from dtree.jit import allocating_kernel, interpretable, jitable
from dtree.vision.shape_features.bit_rows import (
    DOWN,
    LEFT,
    NO_DIRECTION,
    RIGHT,
    UP,
    count_bits,
    flood_fill,
    spread_left,
    spread_right,
)
from dtree.vision.shape_features.catalogue import Shape

MIN_LOOP_AREA = 3  # pixels; a smaller hole lies between two strokes that run together
MIN_BOUNDED_FRACTION = 0.4  # of a nearly closed loop is bounded on four sides; none of a slot is
# The longest opening of a nearly closed loop, relative to its inked perimeter.
MAX_OPENING = 0.25
MAX_STRAIGHT_OPENING = 0.15


@interpretable
@allocating_kernel
def label_regions(ink: np.ndarray, width: int, masks: np.ndarray) -> None:
    """Set `masks[shape]` for each shape of the background of `ink`, an image that is `width` pixels wide."""
    full_row = (1 << width) - 1
    background = ~ink & full_row
    bounded = _find_bounded_pixels(ink, full_row)
    fully_bounded = background & bounded[RIGHT] & bounded[DOWN] & bounded[LEFT] & bounded[UP]
    mostly_bounded = fully_bounded.copy()  # on three sides or more
    for direction in range(4):
        open_only_here = masks[Shape.HOLLOW_RIGHT.value + direction]
        for y in range(len(ink)):
            other_sides = bounded[direction - 1, y] & bounded[direction - 2, y] & bounded[direction - 3, y]
            open_only_here[y] = background[y] & other_sides & ~bounded[direction, y]
            mostly_bounded[y] |= open_only_here[y]
    _label_loops(ink, fully_bounded, fully_bounded, MAX_OPENING, masks)
    # An opening that faces straight out leaves a strip with three bounded sides, which bisects the loop.
    _label_loops(ink, mostly_bounded, fully_bounded, MAX_STRAIGHT_OPENING, masks)
    for direction in range(4):
        _label_reservoirs(background, width, direction, masks)


@register_jitable
def _find_bounded_pixels(ink: np.ndarray, full_row: int) -> np.ndarray:
    """For each direction, the pixels that are bounded in it."""
    height = len(ink)
    bounded = np.zeros((4, height), np.int64)
    for y in range(1, height):
        bounded[RIGHT, y] = spread_left(ink[y], full_row)
        bounded[LEFT, y] = spread_right(ink[y], full_row)
        bounded[UP, y] = bounded[UP, y - 1] | ink[y - 1]
        bounded[DOWN, height - 1 - y] = bounded[DOWN, height - y] | ink[height - y]
    return bounded


@register_jitable
def _label_loops(
    ink: np.ndarray, candidates: np.ndarray, fully_bounded: np.ndarray, max_opening: float, masks: np.ndarray
) -> None:
    """Test each connected component of `candidates` that contains a pixel of `fully_bounded`."""
    unvisited = fully_bounded.copy()
    component = np.empty_like(ink)
    for seed_y in range(len(ink)):
        while unvisited[seed_y]:
            component[:] = 0
            component[seed_y] = unvisited[seed_y] & -unvisited[seed_y]  # the lowest set bit
            flood_fill(component, candidates, NO_DIRECTION)
            for y in range(len(ink)):
                unvisited[y] &= ~component[y]
            _label_if_loop(component, ink, fully_bounded, max_opening, masks)


@jitable
def _label_if_loop(
    component: np.ndarray, ink: np.ndarray, fully_bounded: np.ndarray, max_opening: float, masks: np.ndarray
) -> None:
    area = bounded_area = inked_perimeter = open_perimeter = 0
    for y in range(1, len(ink) - 1):
        row = component[y]
        if not row:
            continue
        area += count_bits(row)
        bounded_area += count_bits(row & fully_bounded[y])
        for neighbour_y, neighbours in ((y - 1, row), (y + 1, row), (y, row << 1), (y, row >> 1)):
            inked_perimeter += count_bits(neighbours & ink[neighbour_y])
            open_perimeter += count_bits(neighbours & ~ink[neighbour_y] & ~component[neighbour_y])
    is_too_open = open_perimeter > max_opening * inked_perimeter or bounded_area < MIN_BOUNDED_FRACTION * area
    if area < MIN_LOOP_AREA or is_too_open:
        return
    for y in range(len(ink)):
        masks[Shape.ENCLOSED.value, y] |= component[y]
    if open_perimeter == 0:
        _label_closed_loop(component, area, masks)


@jitable
def _label_closed_loop(component: np.ndarray, area: int, masks: np.ndarray) -> None:
    """Label the loop's area, and count it once, at its centroid."""
    x_sum = y_sum = 0
    for y in range(len(component)):
        row = component[y]
        masks[Shape.LOOP_AREA.value, y] |= row
        y_sum += y * count_bits(row)
        x = 0
        while row >> x:
            x_sum += x * (row >> x & 1)
            x += 1
    masks[Shape.LOOPS.value, y_sum // area] |= 1 << x_sum // area


@register_jitable
def _label_reservoirs(background: np.ndarray, width: int, direction: int, masks: np.ndarray) -> None:
    """Add to the concavity that opens in `direction` the pixels that would hold water poured from there."""
    left_and_right_border = 1 | 1 << width - 1
    draining = np.full_like(background, left_and_right_border)
    draining[0] = background[0]
    draining[-1] = background[-1]
    # Water flows away from the opening or sideways. The fill traces that flow backwards from the border.
    flood_fill(draining, background, (direction + 2) % 4)
    for y in range(len(background)):
        reservoir = background[y] & ~draining[y] & ~masks[Shape.LOOP_AREA.value, y]
        masks[Shape.HOLLOW_RIGHT.value + direction, y] |= reservoir
