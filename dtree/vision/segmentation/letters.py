"""Recognise letters of straight strokes by template matching, so that they are not split into digits.

Any straight stroke is a confident 1, so by cost alone an H is "11" and an A is "14".
"""

import operator
from collections import defaultdict
from functools import cache, reduce

import numpy as np
from scipy.spatial.distance import cdist

from dtree.vision.pixel_grid import estimate_shear
from dtree.vision.segmentation.component import Component, compute_box_distances
from dtree.vision.skeleton import Skeleton, trace_strokes

# Each letter's variants. A variant is polylines of (x, y) vertices in the unit square, with y downward.
Polyline = list[tuple[float, float]]
_LEFT_STEM: Polyline = [(0, 0), (0, 1)]
_RIGHT_STEM: Polyline = [(1, 0), (1, 1)]
_TOP_BAR: Polyline = [(0, 0), (1, 0)]
_BOTTOM_BAR: Polyline = [(0, 1), (1, 1)]
TEMPLATES: dict[str, list[list[Polyline]]] = {
    "A": [[[(0, 1), (0.5, 0), (1, 1)], [(0.5 - y / 2, y), (0.5 + y / 2, y)]] for y in (0.55, 0.7)],
    "E": [[_LEFT_STEM, _TOP_BAR, [(0, 0.5), (0.8, 0.5)], _BOTTOM_BAR]],
    "F": [[_LEFT_STEM, _TOP_BAR, [(0, 0.45), (0.8, 0.45)]]],
    "H": [[_LEFT_STEM, _RIGHT_STEM, [(0, y), (1, y)]] for y in (0.4, 0.5, 0.6)],
    "K": [
        [_LEFT_STEM, [(1, 0), (0, 0.5), (1, 1)]],
        [_LEFT_STEM, [(0.8, 0), (0.25, 0.5), (1, 1)]],
        [_LEFT_STEM, [(1, 0), (0, 0.6)], [(0.3, 0.42), (1, 1)]],
        [_LEFT_STEM, [(0.8, 0.35), (0.1, 0.68), (1, 1)]],
    ],
    "L": [[_LEFT_STEM, _BOTTOM_BAR]],
    "M": [[[(0, 1), (x, 0), (0.5, y), (1 - x, 0), (1, 1)]] for x in (0, 0.2) for y in (0.5, 0.75, 1)],
    "N": [[[(0, 1), (x, 0), (1 - x, 1), (1, 0)]] for x in (0, 0.2)],
    "T": [[_TOP_BAR, [(0.5, 0), (0.5, 1)]]],
    "V": [[[(0, 0), (0.5, 1), (1, 0)]]],
    "W": [[[(0, 0), (x, 1), (0.5, y), (1 - x, 1), (1, 0)]] for x in (0.1, 0.25) for y in (0, 0.25, 0.5)],
    "X": [[[(0, 0), (1, 1)], [(1, 0), (0, 1)]]],
    "Y": [[[(0, 0), (0.5, y), (1, 0)], [(0.5, y), (0.5, 1)]] for y in (0.4, 0.55)],
}
SAMPLE_SIZE = 48  # points of a skeleton or a template
MAX_TEMPLATE_DISTANCE = 0.13  # root mean square; under 1% of real touching pairs are closer
ORIENTATION_RADIUS = 0.15  # in the unit square
ORIENTATION_WEIGHT = 0.15
MIN_ASPECT_RATIO = 0.3
MAX_ASPECT_RATIO = 2
MAX_STROKE_SPACING = 0.15  # of the taller component's height
MAX_PARTS = 4
MAX_COMPONENTS = 200  # in a larger input, letters are not searched for


def is_straight_letter(skeleton: Skeleton) -> bool:
    """Compare by symmetric, oriented chamfer distance, after removing shear and scale."""
    points = _normalize_points(skeleton)
    if points is None:
        return False
    squared = cdist(_build_templates(), points, "sqeuclidean").reshape(-1, SAMPLE_SIZE, SAMPLE_SIZE)
    template_to_ink = squared.min(axis=2).mean(axis=1)
    ink_to_template = squared.min(axis=1).mean(axis=1)
    return bool(np.maximum(template_to_ink, ink_to_template).min() < MAX_TEMPLATE_DISTANCE**2)


def merge_letter_parts(components: list[Component]) -> list[Component]:
    """Merge each cluster of adjacent components whose union matches a template."""
    if not 1 < len(components) <= MAX_COMPONENTS:
        return components
    boxes = np.array([component.box for component in components])
    heights = boxes[:, 3] - boxes[:, 1]
    cluster_ids = np.arange(len(components))
    for index, component in enumerate(components):
        max_spacings = MAX_STROKE_SPACING * np.maximum(heights[:index], component.height)
        nearby = np.flatnonzero(compute_box_distances(boxes[:index], boxes[index]) < max_spacings)
        for other in nearby[:MAX_PARTS]:
            if component.measure_distance(components[other]) < max_spacings[other]:
                cluster_ids[cluster_ids == cluster_ids[index]] = cluster_ids[other]
    clusters = defaultdict(list)
    for cluster_id, component in zip(cluster_ids.tolist(), components, strict=True):
        clusters[cluster_id].append(component)
    merged = []
    for parts in clusters.values():
        union = reduce(operator.add, parts) if 1 < len(parts) <= MAX_PARTS else None
        merged += [union] if union and is_straight_letter(union.skeleton) else parts
    return merged


def _normalize_points(skeleton: Skeleton) -> np.ndarray | None:
    """Return rows of position and orientation, or None if no letter has the skeleton's proportions."""
    x, y = skeleton.points.T
    points = np.column_stack([x - estimate_shear(skeleton.points) * y, y])
    width, height = np.ptp(points, axis=0)
    if not MIN_ASPECT_RATIO * height < width < MAX_ASPECT_RATIO * height:
        return None
    points = (points - points.min(axis=0)) / (width, height)
    sample = points[np.linspace(0, len(points) - 1, SAMPLE_SIZE).astype(int)]
    # Squaring a complex offset doubles its angle, so opposite directions along a stroke reinforce.
    offsets = (points @ (1, 1j)) - (sample @ (1, 1j))[:, None]
    offsets[np.abs(offsets) > ORIENTATION_RADIUS] = 0
    orientations = (offsets**2).sum(axis=1) / ((np.abs(offsets) ** 2).sum(axis=1) + 1e-9)
    return np.column_stack(
        [sample, ORIENTATION_WEIGHT * orientations.real, ORIENTATION_WEIGHT * orientations.imag]
    )


@cache
def _build_templates() -> np.ndarray:
    skeletons = [
        trace_strokes([np.array(polyline, float) * (0.75, 1) for polyline in variant])
        for variants in TEMPLATES.values()
        for variant in variants
    ]
    return np.concatenate([_normalize_points(skeleton) for skeleton in skeletons])
