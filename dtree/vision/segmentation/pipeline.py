"""The entry points of segmentation, which dispatch on the type of the input."""

from collections.abc import Sequence
from functools import cache
from os import PathLike
from typing import Any, BinaryIO, cast

import numpy as np
from PIL import Image

from dtree.i18n import InputError
from dtree.vision.image_io import decode_pages
from dtree.vision.segmentation.drawing import segment_drawing
from dtree.vision.segmentation.image import segment_pages
from dtree.vision.segmentation.result import CostFunction, Segmentation
from dtree.vision.skeleton import Skeleton, trace_strokes
from dtree.vision.strokes import Strokes, check_strokes

Drawing = Sequence[Sequence[Sequence[float]]] | Strokes
Ink = Drawing | Image.Image | np.ndarray | str | PathLike[str] | BinaryIO

UNIFORM_COST = 0.6  # the same cost for every skeleton favours few skeletons


def segment_ink(
    ink: Ink, *, cost_function: CostFunction, stroke_groups: Sequence[Sequence[int]] = ()
) -> Segmentation:
    """Segment strokes, an image, or an image's path or file, minimising `cost_function`.

    Each of `stroke_groups` lists the indices of strokes that are known to be one character."""
    if not is_image(ink):
        return segment_drawing(check_strokes(ink), cache(cost_function), stroke_groups)
    if isinstance(ink, str | PathLike):
        with open(ink, "rb") as file:
            return segment_ink(file, cost_function=cost_function)
    source = cast(Image.Image | np.ndarray | BinaryIO, ink)
    return segment_pages(decode_pages(source), cache(cost_function))


def trace_single_digit(ink: Ink) -> tuple[Skeleton, Strokes]:
    """Return the skeleton of ink that is known to be one digit, and its strokes if it is a drawing."""
    if is_image(ink):
        strokes = []
        skeletons = segment_ink(ink, cost_function=lambda _: UNIFORM_COST).skeletons
    else:
        strokes = check_strokes(ink)
        skeletons = [trace_strokes(strokes)] if strokes else []
    if not skeletons:
        raise InputError("a sample holds no ink")
    if len(skeletons) > 1:
        raise InputError("a sample must be one digit, but the image holds {n} marks", n=len(skeletons))
    return skeletons[0], strokes


def is_image(ink: Any) -> bool:
    if isinstance(ink, np.ndarray):  # the last axis of an array of strokes is (x, y)
        return ink.ndim > 1 and ink.shape[-1] != 2
    return isinstance(ink, str | PathLike | Image.Image) or hasattr(ink, "read")
