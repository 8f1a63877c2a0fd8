"""Topology-preserving thinning of a binary image to curves one pixel wide."""

import numpy as np

from dtree.jit import allocating_kernel, interpretable, jitable

# Offsets of a pixel's eight neighbours, clockwise from the right. A direction is an index into these.
# Bit i of a pixel's *neighbour code* is set if the neighbour in direction i is foreground.
NEIGHBOUR_DX = np.array([1, 1, 0, -1, -1, -1, 0, 1])
NEIGHBOUR_DY = np.array([0, 1, 1, 1, 0, -1, -1, -1])
_RIGHT, _DOWN, _LEFT, _UP = 0, 2, 4, 6
_CODE_BITS = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)
NEIGHBOUR_COUNTS = _CODE_BITS.sum(axis=1)


def _build_removal_table() -> np.ndarray:
    """For each neighbour code: the pixel is no endpoint, and its neighbours stay connected without it."""
    next_bits = np.roll(_CODE_BITS, -1, axis=1)
    second_next_bits = np.roll(_CODE_BITS, -2, axis=1)
    yokoi_connectivity = (~_CODE_BITS & (next_bits | second_next_bits))[:, ::2].sum(axis=1)
    return (yokoi_connectivity == 1) & (NEIGHBOUR_COUNTS > 1)


_IS_REMOVABLE = _build_removal_table()


def skeletonize(image: np.ndarray) -> np.ndarray:
    """The skeleton of a boolean `image` whose border is empty. Components and holes are preserved."""
    skeleton = image.copy()
    thin_in_place(skeleton, np.zeros(image.shape, np.uint8))
    return skeleton


@interpretable
@allocating_kernel
def thin_in_place(image: np.ndarray, codes: np.ndarray) -> None:
    """Skeletonize a C-contiguous `image`, and write each remaining pixel's neighbour code to `codes`."""
    flat_image = image.reshape(-1)
    flat_codes = codes.reshape(-1)
    offsets = NEIGHBOUR_DY * image.shape[1] + NEIGHBOUR_DX
    pixels = np.flatnonzero(flat_image)
    for pixel in pixels:
        code = 0
        for direction in range(8):
            code |= int(flat_image[pixel + offsets[direction]]) << direction
        flat_codes[pixel] = code
    buffer = np.empty_like(pixels)
    while True:
        removed_count = 0
        for side in (_UP, _DOWN, _RIGHT, _LEFT):  # alternating sides keeps the skeleton centred
            removed_count += _remove_layer(flat_image, flat_codes, pixels, offsets, side, buffer)
        if removed_count == 0:
            return
        pixels = pixels[flat_image[pixels]]


@jitable
def _remove_layer(
    image: np.ndarray,
    codes: np.ndarray,
    pixels: np.ndarray,
    offsets: np.ndarray,
    side: int,
    buffer: np.ndarray,
) -> int:
    """Remove all removable `pixels` that have background on `side`, and return their number."""
    count = 0
    for pixel in pixels:
        code = int(codes[pixel])
        # Written without a branch, which the processor would mispredict.
        buffer[count] = pixel
        count += int(_IS_REMOVABLE[code] & image[pixel] & (code >> side & 1 == 0))
    for pixel in buffer[:count]:
        image[pixel] = False
        for direction in range(8):
            codes[pixel - offsets[direction]] &= 255 - (1 << direction)
    return count
