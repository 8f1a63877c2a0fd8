"""Reject skeletons by their proportions, which a tree cannot test because its features are rescaled."""

from enum import StrEnum

from dtree.vision.skeleton import Skeleton

MIN_DRAWN_SIZE = 14  # screen pixels
MIN_SIZE_IN_STROKE_WIDTHS = 0.9
MAX_ASPECT_RATIO = 2.3  # width / height
MAX_RELATIVE_LENGTH = 4.1  # length / size


class ShapeRejection(StrEnum):
    DOT = "dot"
    DASH = "dash"
    TANGLE = "tangle"


def get_shape_rejection(skeleton: Skeleton) -> ShapeRejection | None:
    min_size = MIN_SIZE_IN_STROKE_WIDTHS * skeleton.stroke_width if skeleton.stroke_width else MIN_DRAWN_SIZE
    if skeleton.size < min_size:
        return ShapeRejection.DOT
    if skeleton.width > MAX_ASPECT_RATIO * skeleton.height:
        return ShapeRejection.DASH
    if skeleton.length > MAX_RELATIVE_LENGTH:
        return ShapeRejection.TANGLE
    return None
