"""Shape features: named shapes in named regions of a skeleton, such as a closed loop at the top."""

from dtree.vision.shape_features.catalogue import SHAPE_FEATURES, Band, Shape, ShapeFeature, Side
from dtree.vision.shape_features.measuring import FeatureLocation, extract_features, locate_feature

__all__ = [
    "SHAPE_FEATURES",
    "Band",
    "FeatureLocation",
    "Shape",
    "ShapeFeature",
    "Side",
    "extract_features",
    "locate_feature",
]
