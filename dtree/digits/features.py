"""The two representations of a glyph that a tree can be fitted on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtree.digits.glyph import Glyph
from dtree.vision.pixel_grid import GRID_SIZE
from dtree.vision.shape_features import SHAPE_FEATURES


@dataclass(frozen=True, eq=False)
class FeatureSet:
    name: str  # identifies the set's arrays in stored files
    feature_count: int
    extract: Callable[[Glyph], np.ndarray]  # returns `feature_count` values of dtype uint8
    requires_skeleton: bool  # if so, scikit-learn's digits, which are only grids, cannot be read
    # The elastic and affine warps of the copies made for fine-tuning. The generator's are about 1.
    warp_strength: float
    affine_strength: float


GRID_FEATURES = FeatureSet(
    name="grids",
    feature_count=GRID_SIZE**2,
    extract=lambda glyph: glyph.grid.ravel(),
    requires_skeleton=False,
    warp_strength=0.5,
    affine_strength=1.0,
)
SKELETON_FEATURES = FeatureSet(
    name="shape_features",
    feature_count=len(SHAPE_FEATURES),
    extract=lambda glyph: glyph.shape_features,
    requires_skeleton=True,
    warp_strength=1.7,  # a warp changes shape features less than it changes pixels
    affine_strength=0.7,
)
FEATURE_SETS = (GRID_FEATURES, SKELETON_FEATURES)
