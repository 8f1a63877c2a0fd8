"""Search for one added stroke that changes the prediction of a tree on shape features.

A stroke changes many features at once, so each candidate is drawn and its features are extracted again.
Added strokes are in editor coordinates: integers, with the origin at the centre of the glyph's bounding box,
whose longer side is EDITOR_GLYPH_SIZE long. The stroke that is verified is thus the stroke that is drawn.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from dtree.digits.confidence import LOW_CONFIDENCE, REJECTED, compute_node_confidences, predict_nodes
from dtree.digits.explanations.base import Counterfactual
from dtree.digits.glyph import Glyph
from dtree.tree.structure import Tree
from dtree.vision.skeleton import TRACE_SIZE, Skeleton, trace_strokes

EDITOR_GLYPH_SIZE = 240
MAX_COORDINATE = 165  # keeps a suggested stroke on the canvas
ANCHOR_COUNT = 12  # skeleton points at which a candidate may start or end
ARC_HEIGHTS = (0, -0.4, 0.4)  # of a candidate between two anchors, as fractions of their distance
ARC_POINT_COUNT = 9
RARITY_COST = 0.12  # in glyph sizes of stroke length, for each tenfold fewer training samples in the leaf
# A stroke traced by hand is imprecise, so a candidate must also work when shifted by each of these offsets.
_JITTER_OFFSETS = np.array([(5, 0), (2, 5), (-4, 3), (-4, -3), (2, -5)])


def get_editor_transform(skeleton: Skeleton) -> tuple[np.ndarray, float]:
    """The origin and scale for which editor coordinates are (glyph coordinates − origin) × scale."""
    left, top, right, bottom = skeleton.box
    return np.array([left + right, top + bottom]) / 2, EDITOR_GLYPH_SIZE / (skeleton.size or 1)


def add_strokes(glyph: Glyph, editor_strokes: Sequence[np.ndarray]) -> Glyph:
    """A copy of `glyph` with more strokes. A glyph from an image gets their points added to its skeleton."""
    skeleton = glyph.skeleton
    assert skeleton is not None
    origin, scale = get_editor_transform(skeleton)
    strokes = [stroke / scale + origin for stroke in editor_strokes]
    if glyph.strokes:
        return Glyph.from_strokes([*glyph.strokes, *strokes])
    spacing = (skeleton.size or 1) / TRACE_SIZE
    added_points = np.unique(np.rint(trace_strokes(strokes).points / spacing), axis=0) * spacing
    points = np.concatenate([skeleton.points, added_points])
    total_length = skeleton.length * skeleton.size + len(added_points) * spacing
    size = np.ptp(points, axis=0).max() or 1
    return Glyph(Skeleton(points, skeleton.stroke_width, total_length / size))


def find_stroke_counterfactuals(tree: Tree, glyph: Glyph) -> list[Counterfactual]:
    """The best stroke for each other prediction: short, confident and typical ones first, and "?" last."""
    assert glyph.skeleton is not None
    strokes = [
        np.rint(stroke).clip(-MAX_COORDINATE, MAX_COORDINATE).astype(int)
        for stroke in _generate_candidate_strokes(glyph.skeleton)
    ]
    edited_glyphs = [add_strokes(glyph, [stroke]) for stroke in strokes]
    leaves = tree.apply(np.array([edited.shape_features for edited in edited_glyphs]))
    predictions = predict_nodes(tree, leaves)
    lengths = np.array([np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum() for stroke in strokes])
    costs = lengths / EDITOR_GLYPH_SIZE - RARITY_COST * np.log10(tree.weight_fraction[leaves])
    is_low_confidence = compute_node_confidences(tree, leaves) < LOW_CONFIDENCE

    current_prediction = _predict_glyph(tree, glyph)
    candidates = [
        Counterfactual(edited_glyphs[index], int(predictions[index]), strokes[index])
        for index in np.lexsort([costs, is_low_confidence, predictions == REJECTED])
        if predictions[index] != current_prediction and not edited_glyphs[index].shape_rejection
    ]
    counterfactuals: dict[int, Counterfactual] = {}
    for candidate in candidates:
        if candidate.prediction not in counterfactuals and _is_robust(tree, glyph, candidate):
            counterfactuals[candidate.prediction] = candidate
    return list(counterfactuals.values()) or candidates[:1]


def _predict_glyph(tree: Tree, glyph: Glyph) -> int:
    return int(predict_nodes(tree, tree.apply(glyph.shape_features[None]))[0])


def _is_robust(tree: Tree, glyph: Glyph, candidate: Counterfactual) -> bool:
    shifted_glyphs = (add_strokes(glyph, [candidate.stroke + offset]) for offset in _JITTER_OFFSETS)
    return all(_predict_glyph(tree, shifted) == candidate.prediction for shifted in shifted_glyphs)


def _generate_candidate_strokes(skeleton: Skeleton) -> Iterator[np.ndarray]:
    """Arcs between pairs of anchors, then segments from each anchor to points around the glyph."""
    origin, scale = get_editor_transform(skeleton)
    points = (skeleton.points - origin) * scale
    anchors = _sample_farthest_points(points, ANCHOR_COUNT)
    t = np.linspace(0, 1, ARC_POINT_COUNT)[:, None]
    for (start, end), arc_height in product(combinations(anchors, 2), ARC_HEIGHTS):
        dx, dy = chord = end - start
        yield start + t * chord + 4 * t * (1 - t) * arc_height * np.array([dy, -dx])

    width, height = np.ptp(points, axis=0)
    # A narrow glyph, such as a 1, needs end points well outside its bounding box.
    max_x = width / 2 + max(0.6 * height - width, 0.1 * EDITOR_GLYPH_SIZE)
    end_points = product(np.linspace(-max_x, max_x, 4), (-height / 2, 0, height / 2))
    for start, end_point in product(anchors, end_points):
        yield np.array([start, end_point])


def _sample_farthest_points(points: np.ndarray, count: int) -> list[np.ndarray]:
    """Farthest-point sampling, which selects the skeleton's endpoints and corners first."""
    selected = []
    distances = np.linalg.norm(points - points.mean(axis=0), axis=1)
    for _index in range(count):
        selected.append(points[distances.argmax()])
        distances = np.min([np.linalg.norm(points - point, axis=1) for point in selected], axis=0)
    return selected
