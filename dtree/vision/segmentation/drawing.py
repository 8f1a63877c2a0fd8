"""Segment the strokes of a drawing."""

import operator
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import cv2
import numpy as np

from dtree.vision.segmentation.arrangement import Arrangement, arrange_components
from dtree.vision.segmentation.component import MAX_DISTANCE_POINTS, Component
from dtree.vision.segmentation.frames import find_drawn_rules, remove_frames
from dtree.vision.segmentation.grouping import MAX_MEMBERS
from dtree.vision.segmentation.result import Cell, CostFunction, Segmentation
from dtree.vision.skeleton import PointSet, Skeleton, trace_strokes
from dtree.vision.strokes import Strokes

MIN_ROW_HEIGHT = 0.2  # of the tallest row; a lower row is an accidental touch or an underline
MIN_SCRIBBLE_STROKES = 100
RASTER_SIZE = 1_500  # pixels


def segment_drawing(
    strokes: Strokes, cost_function: CostFunction, stroke_groups: Sequence[Sequence[int]]
) -> Segmentation:
    def get_strokes(indices: tuple[int, ...]) -> Strokes:
        return [strokes[index] for index in sorted(indices)]

    def trace_members(indices: tuple[int, ...]) -> Skeleton:
        return trace_strokes(get_strokes(indices))

    if len(strokes) == 1:
        skeleton = trace_strokes(strokes)
        cell = Cell((skeleton,), row=0, column=0, box=PointSet(strokes[0]).box)
        return Segmentation(((skeleton,),), {skeleton: strokes}, cells=(cell,), column_count=1)
    ungrouped = {
        index: Component(_resample_stroke(stroke), (index,), trace_members)
        for index, stroke in enumerate(strokes)
    }
    known_characters = [reduce(operator.add, map(ungrouped.pop, indices)) for indices in stroke_groups]
    rules = find_drawn_rules(list(ungrouped.values()))
    components = remove_frames(
        _merge_scribbles([stroke for stroke in ungrouped.values() if stroke not in rules])
    )
    arrangement = _remove_low_rows(
        arrange_components(components, cost_function, is_image=False, known_characters=known_characters)
    )
    return replace(
        arrangement.build_segmentation(
            lambda character: [character.skeleton], [rule.points for rule in rules]
        ),
        strokes={character.skeleton: get_strokes(character.members) for character in arrangement.characters},
        ignored_stroke_indices=tuple(sorted(set(range(len(strokes))) - set(arrangement.used_members))),
    )


def _merge_scribbles(components: list[Component]) -> list[Component]:
    """Merge each cluster of over MAX_MEMBERS touching strokes at once, since pairwise merging is slow."""
    if len(components) < MIN_SCRIBBLE_STROKES:
        return components
    extent = PointSet(np.concatenate([component.points for component in components]))
    scale = (RASTER_SIZE - 1) / (extent.size or 1)
    polylines = [((component.points - extent.box[:2]) * scale).astype(np.int32) for component in components]
    raster = cv2.polylines(np.zeros((RASTER_SIZE, RASTER_SIZE), np.uint8), polylines, False, 1)
    _, labels = cv2.connectedComponents(raster)
    clusters = defaultdict(list)
    for component, polyline in zip(components, polylines, strict=True):
        x, y = polyline[0]
        clusters[labels[y, x] or component].append(component)  # a lone dot is not drawn, and has label 0
    merged = []
    for cluster in clusters.values():
        if len(cluster) > MAX_MEMBERS:
            points = np.concatenate([component.points for component in cluster])
            members = tuple(component.members[0] for component in cluster)
            merged.append(replace(cluster[0], points=points, members=members))
        else:
            merged += cluster
    return merged


def _remove_low_rows(arrangement: Arrangement) -> Arrangement:
    min_height = MIN_ROW_HEIGHT * max((character.height for character in arrangement.characters), default=0)
    rows = [row for row in arrangement.rows if any(character.height >= min_height for character in row)]
    return Arrangement(rows, arrangement.satellites)


def _resample_stroke(stroke: np.ndarray) -> np.ndarray:
    """Space the points evenly: distances are measured between points, and a fast mouse reports few."""
    arc_lengths = np.concatenate([[0], np.hypot(*np.diff(stroke, axis=0).T).cumsum()])
    point_count = MAX_DISTANCE_POINTS - 1 if arc_lengths[-1] else 1
    positions = np.linspace(0, arc_lengths[-1], point_count)
    return np.column_stack([np.interp(positions, arc_lengths, coordinates) for coordinates in stroke.T])
