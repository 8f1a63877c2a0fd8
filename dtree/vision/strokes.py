"""Validate the strokes of a drawing."""

from typing import Any

import numpy as np

from dtree.i18n import InputError

MAX_STROKES = 2_000
MAX_POINTS = 200_000
MAX_COORDINATE = 1e9

Strokes = list[np.ndarray]


def check_strokes(strokes: Any) -> Strokes:
    """Return each non-empty stroke as a float array of shape (point_count, 2)."""
    try:
        if not isinstance(strokes, list | tuple | np.ndarray):
            raise TypeError(f"strokes has type {type(strokes).__name__}")
        arrays = [np.asarray(stroke, np.float64) for stroke in strokes]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError("strokes must be a list of strokes, each a list of (x, y) points") from error
    arrays = [stroke for stroke in arrays if stroke.size]
    point_count = sum(stroke.size for stroke in arrays) / 2
    if len(arrays) > MAX_STROKES or point_count > MAX_POINTS:
        raise InputError(
            "too much ink: the limits are {strokes:,} strokes and {points:,} points",
            strokes=MAX_STROKES,
            points=MAX_POINTS,
        )
    for number, stroke in enumerate(arrays, 1):
        if stroke.ndim != 2 or stroke.shape[1] != 2:
            raise InputError(
                "strokes must be lists of (x, y) points, but stroke {number} has shape {shape}",
                number=number,
                shape=stroke.shape,
            )
        if not (np.abs(stroke) <= MAX_COORDINATE).all():
            raise InputError(
                "stroke {number} has a coordinate that is NaN, infinite or beyond ±{limit:.0e}",
                number=number,
                limit=MAX_COORDINATE,
            )
    return arrays
