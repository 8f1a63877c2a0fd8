"""Detect boxes, circles, underlines and the drawn rules of a table, which are not read."""

from itertools import compress

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from dtree.vision.segmentation.component import Component

MIN_CLEARANCE = 0.08  # of the digit's height; the serif of a 1 and the slash of a 0 are closer
MAX_CANDIDATES = 100  # only the largest components are tested
MIN_UNDERLINE_WIDTH = 1.1  # of the digit's height
MIN_RULE_LENGTH = 2.2  # of the digits' median height
MIN_RULE_ELONGATION = 3
MIN_STRAIGHTNESS = 0.9  # the distance between a stroke's ends, as a fraction of its length
MIN_CURVED_STROKES = 3


def find_drawn_rules(strokes: list[Component]) -> list[Component]:
    """Return the straight strokes that are much longer than the curved ones, if any of them is vertical."""
    if len(strokes) <= MIN_CURVED_STROKES:
        return []
    straight = set(filter(_is_straight, strokes))
    curved_heights = [stroke.height for stroke in strokes if stroke not in straight]
    if len(curved_heights) < MIN_CURVED_STROKES:
        return []
    min_length = MIN_RULE_LENGTH * np.quantile(curved_heights, 0.75)
    rules = [
        stroke
        for stroke in strokes
        if stroke in straight
        and stroke.size > max(min_length, MIN_RULE_ELONGATION * min(stroke.width, stroke.height))
    ]
    return rules if any(rule.height > rule.width for rule in rules) else []


def _is_straight(stroke: Component) -> bool:
    arc_length = np.hypot(*np.diff(stroke.points, axis=0).T).sum()
    return bool(np.hypot(*(stroke.points[-1] - stroke.points[0])) >= MIN_STRAIGHTNESS * arc_length)


def remove_frames(components: list[Component]) -> list[Component]:
    if len(components) < 2:
        return components
    lefts, tops, rights, bottoms = np.array([component.box for component in components]).T
    frames = set()
    for candidate in sorted(components, key=lambda component: -component.size)[:MAX_CANDIDATES]:
        left, top, right, bottom = candidate.box
        if candidate.is_flat:  # an underline encloses what is above it
            top -= candidate.width
        is_enclosed = (lefts > left) & (rights < right) & (tops > top) & (bottoms < bottom)
        if _is_frame(candidate, list(compress(components, is_enclosed))):
            frames.add(candidate)
    return [component for component in components if component not in frames]


def _is_frame(candidate: Component, enclosed: list[Component]) -> bool:
    for digit in sorted(enclosed, key=lambda component: -component.height)[:3]:
        distance = candidate.measure_distance(digit)
        if distance <= MIN_CLEARANCE * digit.height:
            continue
        if candidate.height < digit.height:
            return candidate.width > MIN_UNDERLINE_WIDTH * digit.height and distance < digit.height
        # The dot in a zero is too small to be framed. Three or more components may be a table's rows.
        max_height_ratio = 3 if len(enclosed) < 3 else 10
        return candidate.height < max_height_ratio * digit.height and _is_closed_around(candidate, digit)
    return False


def _is_closed_around(candidate: Component, digit: Component) -> bool:
    """A closed frame passes near the midpoint of every edge of its convex hull."""
    hull = cv2.convexHull(candidate.points.astype(np.float32))
    midpoints = (hull + np.roll(hull, 1, axis=0))[:, 0] / 2
    is_closed = cdist(midpoints, candidate.points).min(axis=1).max() < MIN_CLEARANCE * candidate.size
    return is_closed and cv2.pointPolygonTest(hull, (digit.center_x, digit.center_y), False) > 0
