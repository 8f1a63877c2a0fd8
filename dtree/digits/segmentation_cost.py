"""The cost function that segmentation minimises. It is the default Shapes tree, whatever the settings."""

import math
from functools import cache

import numpy as np

from dtree.digits.confidence import compute_node_confidences
from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.glyph import Glyph
from dtree.digits.settings import Settings, apply_settings
from dtree.digits.specs import PRACTISED
from dtree.tree.structure import Tree

MIN_CONFIDENCE = 0.1  # that of a uniform prior
# In a drawing, one letter is more likely than two touching digits. In an image the reverse holds.
LETTER_WEIGHT = 0.5
TYPICAL_DISTANCE = 13  # from a digit's pixel grid to that of the nearest training example


def compute_glyph_cost(glyph: Glyph, *, is_drawn: bool) -> float:
    """Return 0 for a certain digit of a typical shape, and 2.3 or more for a non-digit.

    A tree is often confident about half a digit, because a path tests only a few features. So the cost
    also grows with the distance to the nearest training example of the predicted digit."""
    tree, confidences = _load_default_tree()
    leaf = tree.apply(glyph.shape_features[None])[0]
    letter_confidence = LETTER_WEIGHT * tree.class_fractions[leaf, NOT_A_DIGIT] if is_drawn else 0
    confidence = 0 if glyph.shape_rejection else max(confidences[leaf], letter_confidence)
    distance = _measure_nearest_distance(glyph, int(tree.node_values[leaf, :NOT_A_DIGIT].argmax()))
    return -math.log(max(confidence, MIN_CONFIDENCE)) + max(distance / TYPICAL_DISTANCE - 1, 0)


def _measure_nearest_distance(glyph: Glyph, digit: int) -> float:
    # One matrix-vector product in float32 is several times faster than cdist here.
    examples, squared_norms = _load_example_grids(digit)
    grid = glyph.grid.ravel().astype(np.float32)
    return math.sqrt((squared_norms - 2 * (examples @ grid)).min() + grid @ grid)


@cache
def _load_example_grids(digit: int) -> tuple[np.ndarray, np.ndarray]:
    sample = PRACTISED.load_training_sample()
    grids = sample.X[sample.y == digit].astype(np.float32)
    return grids, (grids**2).sum(axis=1)


@cache
def _load_default_tree() -> tuple[Tree, np.ndarray]:
    settings = Settings()
    tree = apply_settings(settings.spec.load_model(settings.criterion), settings).tree_
    return tree, compute_node_confidences(tree)
