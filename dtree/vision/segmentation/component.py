"""The unit of segmentation: a stroke of a drawing, a connected component of an image, or a union of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from dtree.vision.skeleton import PointSet, Skeleton

MAX_DISTANCE_POINTS = 150  # distances are measured on a subsample of this size
MIN_FLAT_ASPECT_RATIO = 2.3


@dataclass(frozen=True, eq=False)
class Component(PointSet):
    members: tuple[int, ...]  # stroke indices, or labels of an image
    trace_members: Callable[[tuple[int, ...]], Skeleton]
    rotation: np.ndarray | None = None  # the matrix that was applied to `points`

    def __add__(self, other: Component) -> Component:
        points = np.vstack([self.points, other.points])
        return Component(points, self.members + other.members, self.trace_members, self.rotation)

    @cached_property
    def skeleton(self) -> Skeleton:
        return self.apply_rotation(self.trace_members(self.members))

    @cached_property
    def _sampled_points(self) -> np.ndarray:
        return self.points[:: len(self.points) // MAX_DISTANCE_POINTS + 1]

    @property
    def center_x(self) -> float:
        return (self.box[0] + self.box[2]) / 2

    @property
    def center_y(self) -> float:
        return (self.box[1] + self.box[3]) / 2

    @property
    def is_flat(self) -> bool:
        return self.width > MIN_FLAT_ASPECT_RATIO * self.height

    def measure_distance(self, other: Component) -> float:
        return math.sqrt(cdist(self._sampled_points, other._sampled_points, "sqeuclidean").min())

    def measure_x_overlap(self, other: Component) -> float:
        """Return the overlap of the bounding boxes along x, which is negative if they are disjoint."""
        return min(self.box[2], other.box[2]) - max(self.box[0], other.box[0])

    def measure_y_overlap(self, other: Component) -> float:
        return min(self.box[3], other.box[3]) - max(self.box[1], other.box[1])

    def deskew(self, angle: float) -> Component:
        """Rotate about the origin so that a line at `angle` radians becomes horizontal."""
        rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        return replace(self, points=self.points @ rotation, rotation=rotation)

    def apply_rotation(self, skeleton: Skeleton) -> Skeleton:
        """Transform a skeleton from the input's coordinates to this component's."""
        if self.rotation is None:
            return skeleton
        return replace(skeleton, points=skeleton.points @ self.rotation)


def compute_box_distances(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Return the larger of the x and y spacings from `box` to each of `boxes`: negative for an overlap."""
    left, top, right, bottom = box
    dx = np.maximum(boxes[:, 0] - right, left - boxes[:, 2])
    dy = np.maximum(boxes[:, 1] - bottom, top - boxes[:, 3])
    return np.maximum(dx, dy)
