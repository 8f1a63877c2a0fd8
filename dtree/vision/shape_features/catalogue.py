"""The list of shape features. Exported feature names are built from these enum members' names."""

from dataclasses import dataclass
from enum import Enum, IntEnum


class Shape(IntEnum):
    # Counts.
    LOOPS = 0
    ENDS = 1
    FORKS = 2  # junctions
    # Lengths of the skeleton.
    LINE = 3
    FLAT = 4
    FALLING = 5  # like \
    UPRIGHT = 6
    RISING = 7  # like /
    BEND_RIGHT = 8  # named by the convex side
    BEND_DOWN = 9
    BEND_LEFT = 10
    BEND_UP = 11
    # Areas of the background.
    LOOP_AREA = 12
    ENCLOSED = 13  # inside a loop that is closed, or nearly so
    HOLLOW_RIGHT = 14  # a concavity, named by its open side
    HOLLOW_DOWN = 15
    HOLLOW_LEFT = 16
    HOLLOW_UP = 17


class Band(Enum):
    """Top and bottom, in sixths of the skeleton's height."""

    WHOLE = 0, 6
    UPPER_HALF = 0, 3
    LOWER_HALF = 3, 6
    TOP = 0, 2
    MIDDLE = 2, 4
    BOTTOM = 4, 6
    VERY_TOP = 0, 1
    VERY_BOTTOM = 5, 6


class Side(Enum):
    """Left and right, in quarters of the skeleton's width."""

    WHOLE = 0, 4
    LEFT = 0, 2
    CENTRE = 1, 3
    RIGHT = 2, 4


@dataclass(frozen=True)
class ShapeFeature:
    shape: Shape
    band: Band
    side: Side

    @property
    def is_count(self) -> bool:
        """If not, it is a length or an area."""
        return self.shape < Shape.LINE

    @property
    def is_area(self) -> bool:
        return self.shape >= Shape.LOOP_AREA


def _is_verifiable(shape_feature: ShapeFeature) -> bool:
    """A loop is counted at its centroid, which a viewer can locate only roughly."""
    if shape_feature.shape == Shape.LOOPS:
        return shape_feature.side == Side.WHOLE and shape_feature.band in (
            Band.WHOLE,
            Band.UPPER_HALF,
            Band.LOWER_HALF,
        )
    return True


# Ties between splits go to the lower feature index, so the simplest features come first.
SHAPE_FEATURES = tuple(
    filter(
        _is_verifiable, (ShapeFeature(shape, band, side) for shape in Shape for band in Band for side in Side)
    )
)
