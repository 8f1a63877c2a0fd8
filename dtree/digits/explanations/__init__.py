"""A digit tree's splits and predictions as sentences, and the counterfactuals of a prediction."""

from dtree.digits.explanations.base import (
    Counterfactual,
    Explainer,
    format_alternatives,
    format_class,
    format_with_article,
    get_class_names,
)
from dtree.digits.explanations.pixels import ObliqueExplainer, PixelExplainer, format_pixel_name
from dtree.digits.explanations.shapes import ObliqueShapeExplainer, ShapeExplainer

__all__ = [
    "Counterfactual",
    "Explainer",
    "ObliqueExplainer",
    "ObliqueShapeExplainer",
    "PixelExplainer",
    "ShapeExplainer",
    "format_alternatives",
    "format_class",
    "format_pixel_name",
    "format_with_article",
    "get_class_names",
]
