"""Extract a skeleton's shape features, and locate them. Both read the same masks, so they always agree."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from dtree.jit import allocating_kernel, interpretable, jitable
from dtree.vision.pixel_grid import estimate_shear
from dtree.vision.shape_features.bit_rows import count_bits
from dtree.vision.shape_features.catalogue import SHAPE_FEATURES, Shape, ShapeFeature
from dtree.vision.shape_features.curves import label_curves
from dtree.vision.shape_features.regions import label_regions
from dtree.vision.skeleton import Skeleton, get_foreground_points

HEIGHT, WIDTH = 48, 36  # pixels of the frame into which a skeleton is scaled
MARGIN = 3  # room for the stroke width, and an empty border
MAX_STRETCH = 1.5  # more would turn the wobbles of a 1 into bends
AREA_UNIT = 8  # pixels; the area of the whole frame must fit in a byte
_IMAGE_HEIGHT = HEIGHT + 2 * MARGIN
_IMAGE_WIDTH = WIDTH + 2 * MARGIN
# A feature's region is a rectangle of these 6 × 4 cells. The outer cells include the stroke width.
_ROW_EDGES = np.linspace(MARGIN, MARGIN + HEIGHT, 7).astype(int) + np.array([-1, 0, 0, 0, 0, 0, 1])
_COLUMN_EDGES = np.linspace(MARGIN, MARGIN + WIDTH, 5).astype(int) + np.array([-1, 0, 0, 0, 1])
_FEATURE_TABLE = np.array(
    [
        (feature.shape, *feature.band.value, *feature.side.value, AREA_UNIT if feature.is_area else 1)
        for feature in SHAPE_FEATURES
    ]
)
# A page locates many features of one skeleton. Weak keys free the masks with it.
_MASK_CACHE: WeakKeyDictionary[Skeleton, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class FeatureLocation:
    """A feature's region and the pixels that it counts, in the skeleton's coordinates."""

    region: np.ndarray  # four corners
    points: np.ndarray  # one for each item of a count, or for each pixel of a length or an area
    point_size: float  # the diameter at which adjacent points touch


def extract_features(skeleton: Skeleton) -> np.ndarray:
    """One uint8 value for each of SHAPE_FEATURES."""
    masks, _ = _compute_shape_masks(skeleton)
    return _count_features(masks, _FEATURE_TABLE)


def locate_feature(skeleton: Skeleton, feature: ShapeFeature) -> FeatureLocation:
    if skeleton not in _MASK_CACHE:
        _MASK_CACHE[skeleton] = _compute_shape_masks(skeleton)
    masks, transform = _MASK_CACHE[skeleton]
    top, bottom = _ROW_EDGES[list(feature.band.value)]
    left, right = _COLUMN_EDGES[list(feature.side.value)]
    region_image = masks[feature.shape, top:bottom, None] >> np.arange(left, right) & 1
    pixel_centres = get_foreground_points(region_image) + np.array([left, top]) + 0.5
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    inverse = np.linalg.inv(transform[:2])
    translation = transform[2]
    return FeatureLocation(
        region=(corners - translation) @ inverse,
        points=(pixel_centres - translation) @ inverse,
        point_size=float(np.abs(inverse).sum(axis=0).max()),
    )


def _compute_shape_masks(skeleton: Skeleton) -> tuple[np.ndarray, np.ndarray]:
    """Bit rows of the pixels at which each `Shape` is present, and the 3×2 affine map to those pixels."""
    image = np.zeros((_IMAGE_HEIGHT, _IMAGE_WIDTH), bool)
    bit_rows = np.zeros(_IMAGE_HEIGHT, np.int64)
    masks = np.zeros((len(Shape), _IMAGE_HEIGHT), np.int64)
    transform = _rasterize_points(skeleton.points, estimate_shear(skeleton.points), image, bit_rows)
    label_curves(image, masks)
    label_regions(bit_rows, _IMAGE_WIDTH, masks)
    _remove_small_shapes(masks)
    return masks, transform


@interpretable
@allocating_kernel
def _rasterize_points(
    points: np.ndarray, shear: float, image: np.ndarray, bit_rows: np.ndarray
) -> np.ndarray:
    """Draw `points` upright into both images, 3 pixels wide to close small gaps. Returns the affine map."""
    x = points[:, 0] - shear * points[:, 1]
    y = points[:, 1]
    left, right, top, bottom = x.min(), x.max(), y.min(), y.max()
    # A flat skeleton keeps its aspect ratio, instead of being stretched to the full height.
    y_scale = (HEIGHT - 1) / (max(bottom - top, (right - left) / 2) or 1.0)
    x_scale = min((WIDTH - 1) / (right - left or 1.0), MAX_STRETCH * y_scale)
    # The 0.001 keeps a straight stroke off the boundary between two pixels.
    x_shift = MARGIN + WIDTH / 2 - (left + right) / 2 * x_scale + 0.001
    y_shift = MARGIN + HEIGHT / 2 - (top + bottom) / 2 * y_scale + 0.001
    for index in range(len(points)):
        # Rounding errors can move a tiny skeleton far from the origin anywhere, and kernels check no bounds.
        column = _clip_to_frame(x[index] * x_scale + x_shift, WIDTH)
        row = _clip_to_frame(y[index] * y_scale + y_shift, HEIGHT)
        for dy in range(-1, 2):
            bit_rows[row + dy] |= 0b111 << column - 1
            for dx in range(-1, 2):
                image[row + dy, column + dx] = True
    return np.array([[x_scale, 0], [-shear * x_scale, y_scale], [x_shift, y_shift]])


@jitable
def _clip_to_frame(coordinate: float, size: int) -> int:
    if not coordinate >= MARGIN:  # also NaN
        return MARGIN
    return int(min(coordinate, MARGIN + size - 1))


@interpretable
@allocating_kernel
def _remove_small_shapes(masks: np.ndarray) -> None:
    """Remove what a viewer would not see: curves under three pixels long, concavities under two wide."""
    buffer = np.zeros(masks.shape[1], np.int64)
    for shape in range(Shape.FLAT.value, Shape.BEND_UP.value + 1):
        _remove_short_curves(masks[shape], buffer)
    for shape in range(Shape.HOLLOW_RIGHT.value, Shape.HOLLOW_UP.value + 1):
        _open_with_square(masks[shape], buffer)


@jitable
def _remove_short_curves(mask: np.ndarray, cores: np.ndarray) -> None:
    """Keep the pixels that have two neighbours in `mask`, and their neighbours. `cores` is a buffer."""
    for y in range(1, len(mask) - 1):
        above, row, below = mask[y - 1], mask[y], mask[y + 1]
        has_one = has_two = 0
        for neighbours in (above << 1, above, above >> 1, row << 1, row >> 1, below << 1, below, below >> 1):
            has_two |= has_one & neighbours
            has_one |= neighbours
        cores[y] = row & has_two
    for y in range(1, len(mask) - 1):
        nearby = cores[y - 1] | cores[y] | cores[y + 1]
        mask[y] &= nearby << 1 | nearby | nearby >> 1


@jitable
def _open_with_square(mask: np.ndarray, eroded: np.ndarray) -> None:
    """Morphological opening with a 2×2 square. `eroded` is a buffer."""
    for y in range(1, len(mask) - 1):
        both_rows = mask[y] & mask[y + 1]
        eroded[y] = both_rows & both_rows >> 1
    for y in range(1, len(mask) - 1):
        either_row = eroded[y - 1] | eroded[y]
        mask[y] = either_row | either_row << 1


@interpretable
@allocating_kernel
def _count_features(masks: np.ndarray, feature_table: np.ndarray) -> np.ndarray:
    # A summed-area table: sums[shape, i, j] counts the pixels above row edge i and left of column edge j.
    sums = np.zeros((len(masks), len(_ROW_EDGES), len(_COLUMN_EDGES)), np.int64)
    for shape in range(len(masks)):
        for i in range(1, len(_ROW_EDGES)):
            for j in range(1, len(_COLUMN_EDGES)):
                sums[shape, i, j] = sums[shape, i - 1, j]
            for y in range(_ROW_EDGES[i - 1], _ROW_EDGES[i]):
                if masks[shape, y]:
                    _accumulate_row(masks[shape, y], sums[shape, i])
    features = np.empty(len(feature_table), np.uint8)
    for index in range(len(feature_table)):
        shape, top, bottom, left, right, unit = feature_table[index]
        down_to_bottom = sums[shape, bottom, right] - sums[shape, bottom, left]
        above_top = sums[shape, top, right] - sums[shape, top, left]
        # Rounded up, so that 0 means absent.
        features[index] = min(int(np.ceil((down_to_bottom - above_top) / unit)), 255)
    return features


@jitable
def _accumulate_row(row: int, cumulative_counts: np.ndarray) -> None:
    count = 0
    for j in range(1, len(_COLUMN_EDGES)):
        cell_width = _COLUMN_EDGES[j] - _COLUMN_EDGES[j - 1]
        count += count_bits(row >> _COLUMN_EDGES[j - 1] & (1 << cell_width) - 1)
        cumulative_counts[j] += count
