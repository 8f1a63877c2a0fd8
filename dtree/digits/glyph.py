"""A glyph: the ink of one character, with its features, which are computed on demand and cached."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dtree.vision.pixel_grid import GRID_SIZE, compute_pixel_grid
from dtree.vision.proportions import ShapeRejection, get_shape_rejection
from dtree.vision.shape_features import extract_features
from dtree.vision.skeleton import Skeleton, trace_strokes
from dtree.vision.strokes import Strokes

STORED_SIZE = 99_999  # a stored skeleton has integer coordinates up to this; coarser ones change features


@dataclass(frozen=True, eq=False)
class Glyph:
    """A drawn glyph has strokes and a skeleton, a scanned one a skeleton, and scikit-learn's only a grid."""

    skeleton: Skeleton | None
    strokes: Strokes = field(default_factory=list)
    fixed_grid: np.ndarray | None = None

    @staticmethod
    def from_strokes(strokes: Strokes) -> Glyph:
        return Glyph(trace_strokes(strokes), strokes)

    @staticmethod
    def from_grid(grid: np.ndarray) -> Glyph:
        return Glyph(None, fixed_grid=np.reshape(grid, (GRID_SIZE, GRID_SIZE)).astype(np.uint8))

    @cached_property
    def grid(self) -> np.ndarray:
        if self.fixed_grid is not None:
            return self.fixed_grid
        assert self.skeleton is not None
        return compute_pixel_grid(self.skeleton)

    @cached_property
    def shape_features(self) -> np.ndarray:
        assert self.skeleton is not None
        return extract_features(self.skeleton)

    @property
    def shape_rejection(self) -> ShapeRejection | None:
        return get_shape_rejection(self.skeleton) if self.skeleton else None

    @cached_property
    def content_hash(self) -> str:
        """Equal for equal ink, also after a round trip through a sample file."""
        if self.strokes:
            parts = [stroke + 0.0 for stroke in self.strokes]  # turns −0 into 0, as a file does
        else:
            parts = [self.grid if self.skeleton is None else quantize_skeleton(self.skeleton).points]
        return hashlib.blake2s(b"|".join(part.tobytes() for part in parts), digest_size=8).hexdigest()


def quantize_skeleton(skeleton: Skeleton) -> Skeleton:
    """`skeleton` as a sample file stores it."""
    scale = STORED_SIZE / (skeleton.size or 1)
    points = np.rint((skeleton.points - skeleton.box[:2]) * scale)
    return Skeleton(points, round(skeleton.stroke_width * scale), round(skeleton.length, 3))
