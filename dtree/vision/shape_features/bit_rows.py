"""Binary images stored as one int64 per row, with bit x for column x, so that one operation covers a row."""

import numpy as np

from dtree.jit import inline_jitable, jitable

RIGHT, DOWN, LEFT, UP = range(4)  # in the order of the `Shape` members that have a direction
NO_DIRECTION = -1
_TABLE_BITS = 11
_BIT_COUNTS = np.bitwise_count(np.arange(1 << _TABLE_BITS))


@inline_jitable
def count_bits(row: int) -> int:
    count = 0
    while row:
        count += int(_BIT_COUNTS[row & (1 << _TABLE_BITS) - 1])
        row >>= _TABLE_BITS
    return count


@inline_jitable
def spread_right(seeds: int, mask: int) -> int:
    """Extend each bit of `seeds` towards larger x, as far as `mask` is set without interruption."""
    for shift in (1, 2, 4, 8, 16, 32):  # a parallel prefix scan
        seeds |= mask & (seeds << shift)
        mask &= mask << shift
    return seeds


@inline_jitable
def spread_left(seeds: int, mask: int) -> int:
    """Extend each bit of `seeds` towards smaller x, as far as `mask` is set without interruption."""
    for shift in (1, 2, 4, 8, 16, 32):
        seeds |= mask & (seeds >> shift)
        mask &= mask >> shift
    return seeds


@jitable
def flood_fill(region: np.ndarray, mask: np.ndarray, blocked_direction: int) -> None:
    """Grow `region` in place through `mask`, in all four directions except `blocked_direction`.

    The first and last rows stay as they are.
    """
    height = len(mask)
    is_first_pass = True
    has_grown = True
    while has_grown:
        has_grown = False
        for step in range(2 * (height - 2)):  # a pass down, then a pass up
            y = step + 1 if step < height - 2 else 2 * (height - 2) - step
            row = region[y]
            if blocked_direction != DOWN:
                row |= region[y - 1] & mask[y]
            if blocked_direction != UP:
                row |= region[y + 1] & mask[y]
            if row == region[y] and not (is_first_pass and row):
                continue
            if blocked_direction != RIGHT:
                row = spread_right(row, mask[y])
            if blocked_direction != LEFT:
                row = spread_left(row, mask[y])
            has_grown |= row != region[y]
            region[y] = row
        is_first_pass = False
