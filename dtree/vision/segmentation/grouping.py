"""Merge components into characters by greedy agglomeration.

Two components may be one digit (a two-stroke 4) or two ("11"). The gain of a merge is a geometric prior
plus the decrease in the cost function. The merge with the highest gain is applied until none is positive.
`python -m benchmarks.layout` measures the effect of the weights.
"""

import heapq
from dataclasses import dataclass
from itertools import compress
from operator import attrgetter

import numpy as np

from dtree.vision.segmentation.component import Component, compute_box_distances
from dtree.vision.segmentation.result import CostFunction, Sign
from dtree.vision.segmentation.signs import MAX_POINT_SIZE, classify_sign

# Distances between two components, as fractions of the size of their union.
CONTACT_DISTANCE = 0.06
MAX_DISTANCE = 0.4
MAX_SIDE_BY_SIDE_DISTANCE = 2.5 * CONTACT_DISTANCE  # for components of similar height
MAX_FRAGMENT_DISTANCE = 1.5 * CONTACT_DISTANCE  # for a fragment of a broken stroke
MAX_SCRIBBLE_DISTANCE = CONTACT_DISTANCE / 4  # for a union of over MAX_MEMBERS
MAX_MEMBERS = 16
NEIGHBOR_COUNT = 6
MAX_MERGE_TESTS = 1_200  # bounds the time for a crowded input; the closest pairs are tested first

# Ratios of lengths.
MAX_DIGIT_ASPECT_RATIO = 0.8
MAX_APPENDAGE_HEIGHT = 0.75  # of the taller component
MIN_CURVE_LENGTH = 1.45  # of a skeleton's size
MAX_ADJACENT_OVERLAP = 0.35  # of the narrower component's width
MIN_BAR_ASPECT_RATIO = 1.5
MIN_STACKED_EXTENSION = 0.7  # the fraction of the shorter component that is above or below the taller
SIMILAR_HEIGHT_RATIO = 0.7
MIN_SAME_ROW_OVERLAP = 0.65
ALIGNMENT_TOLERANCE = 0.3  # neighbouring digits have up to this much y offset and x overlap

# Terms of the gain, in the units of the cost function.
MERGE_PENALTY = 0.3
DISTANCE_WEIGHT = 10
ASPECT_RATIO_WEIGHT = 5.5
STACKED_CONTACT_BONUS = 3.6
STACKED_BONUS = 2.2  # the two loops of an 8
SEPARATE_ROWS_PENALTY = 3
CONTACT_BONUS = 2
ALIGNED_CONTACT_FACTOR = 0.4  # scales CONTACT_BONUS when the y offset is 0
CONTACT_OFFSET_WEIGHT = 3  # raises that factor with the y offset
Y_OFFSET_WEIGHT = 9
X_OVERLAP_WEIGHT = 3
ADJACENT_CURVES_PENALTY = 2.5
MIN_GEOMETRIC_GAIN = -3  # below this the cost function, which is slow, is not evaluated
COMPLETE_DIGIT_COST = 0.1  # a component with a lower cost needs no appendage


@dataclass(frozen=True)
class Pair:
    distance: float  # between the bounding boxes, relative to their combined size
    index: int
    other_index: int
    neighbors: list[Component]


def group_components(components: list[Component], cost_function: CostFunction) -> list[Component]:
    groups = _merge_contained_components(components)
    if len(groups) < 2:
        return groups
    # Every merge appends one group, so there are fewer than twice as many in all.
    boxes = np.array([group.box for group in groups] * 2)
    is_active = np.arange(len(boxes)) < len(groups)
    merge_heap: list[tuple[float, int, int, Component]] = []
    remaining_tests = MAX_MERGE_TESTS

    def find_pairs(index: int) -> list[Pair]:
        """Pair a group with each of its near neighbours that has a lower index."""
        distances = compute_box_distances(boxes[: len(groups)], boxes[index])
        distances[~is_active[: len(groups)]] = np.inf
        distances[index] = np.inf
        count = min(2 * NEIGHBOR_COUNT, len(groups) - 1)
        unordered = np.argpartition(distances, count)[:count]
        nearest = [
            other for other in unordered[np.argsort(distances[unordered])].tolist() if is_active[other]
        ]
        nearest = [other for other in nearest if other != index]
        pairs = []
        for other in nearest:
            combined_size = groups[index].size + groups[other].size
            if other < index and distances[other] < MAX_DISTANCE * combined_size:
                neighbors = [groups[neighbor] for neighbor in nearest[:NEIGHBOR_COUNT] if neighbor != other]
                pairs.append(Pair(distances[other] / (combined_size or 1), index, other, neighbors))
        return pairs

    def push_merges(pairs: list[Pair]) -> None:
        nonlocal remaining_tests
        for pair in sorted(pairs, key=attrgetter("distance"))[:remaining_tests]:
            remaining_tests -= 1
            first, second = groups[pair.index], groups[pair.other_index]
            union = first + second
            gain = _compute_merge_gain(first, second, union, pair.neighbors, cost_function)
            if gain > 0:
                heapq.heappush(merge_heap, (-gain, pair.index, pair.other_index, union))

    push_merges([pair for index in range(1, len(groups)) for pair in find_pairs(index)])
    while merge_heap:
        _, index, other_index, union = heapq.heappop(merge_heap)
        if is_active[index] and is_active[other_index]:
            is_active[index] = is_active[other_index] = False
            boxes[len(groups)] = union.box
            is_active[len(groups)] = True
            groups.append(union)
            if remaining_tests:
                push_merges(find_pairs(len(groups) - 1))
    return list(compress(groups, is_active))


def _merge_contained_components(components: list[Component]) -> list[Component]:
    """Merge each component into a larger one that it touches and whose bounding box contains it."""
    groups: list[Component] = []
    padded_boxes = np.empty((len(components), 4))
    outward = np.array([-1, -1, 1, 1])
    for component in sorted(components, key=lambda component: -component.size):
        is_container = ((padded_boxes[: len(groups)] - component.box) * outward >= 0).all(axis=1)
        for index in np.flatnonzero(is_container)[:NEIGHBOR_COUNT].tolist():
            container = groups[index]
            max_distance = CONTACT_DISTANCE * min(container.height, 5 * component.size)
            if container.measure_distance(component) <= max_distance:
                groups[index] = container + component
                break
        else:
            padded_boxes[len(groups)] = component.box + CONTACT_DISTANCE * component.height * outward
            groups.append(component)
    return groups


def _compute_merge_gain(
    first: Component,
    second: Component,
    union: Component,
    neighbors: list[Component],
    cost_function: CostFunction,
) -> float:
    short, tall = sorted((first, second), key=lambda component: component.height)
    distance = first.measure_distance(second) / (union.size or 1)
    max_distance = MAX_DISTANCE if len(union.members) <= MAX_MEMBERS else MAX_SCRIBBLE_DISTANCE
    if distance > max_distance or classify_sign(short, tall) in (Sign.POINT, Sign.MINUS):
        return 0
    if short.size < MAX_POINT_SIZE * tall.size:
        return MAX_FRAGMENT_DISTANCE - distance

    # The parts of one digit are close together, and their union is taller than it is wide.
    height = union.height or 1
    excess_width = max(union.width / height - max(MAX_DIGIT_ASPECT_RATIO, tall.width / height), 0)
    gain = -MERGE_PENALTY - DISTANCE_WEIGHT * max(distance - CONTACT_DISTANCE, 0)
    gain -= ASPECT_RATIO_WEIGHT * excess_width

    is_appendage = short.height < MAX_APPENDAGE_HEIGHT * tall.height and (
        short.is_flat or union.width < height or cost_function(tall.skeleton) > COMPLETE_DIGIT_COST
    )
    is_bar = is_appendage and short.width > MIN_BAR_ASPECT_RATIO * short.height
    if height > tall.height + MIN_STACKED_EXTENSION * short.height and not is_bar:
        gain += _compute_stacked_gain(short, union, distance, neighbors)
    else:
        gain += _compute_side_by_side_gain(short, tall, height, distance, is_appendage=is_appendage)

    if gain < MIN_GEOMETRIC_GAIN:
        return 0
    if _are_adjacent_curves(short, tall):
        gain -= ADJACENT_CURVES_PENALTY
    gain += cost_function(tall.skeleton) + cost_function(short.skeleton)
    return gain - cost_function(union.skeleton) if gain >= 0 else 0


def _are_adjacent_curves(short: Component, tall: Component) -> bool:
    """When one digit has two parts side by side, one of them is a straight stroke or is short."""
    return (
        short.height > tall.height / 2
        and short.measure_x_overlap(tall) < MAX_ADJACENT_OVERLAP * min(short.width, tall.width)
        and min(short.skeleton.length, tall.skeleton.length) > MIN_CURVE_LENGTH
    )


def _compute_stacked_gain(
    short: Component, union: Component, distance: float, neighbors: list[Component]
) -> float:
    """Stacked components are one digit, unless the neighbours show that they are in different rows."""
    has_short_neighbor = any(
        SIMILAR_HEIGHT_RATIO * neighbor.height < short.height < neighbor.height / SIMILAR_HEIGHT_RATIO
        for neighbor in neighbors
    )
    has_tall_neighbor = any(
        neighbor.measure_y_overlap(union) > MIN_SAME_ROW_OVERLAP * union.height for neighbor in neighbors
    )
    prior = -SEPARATE_ROWS_PENALTY if has_short_neighbor and not has_tall_neighbor else STACKED_BONUS
    return prior + STACKED_CONTACT_BONUS * _compute_proximity(distance, CONTACT_DISTANCE)


def _compute_side_by_side_gain(
    short: Component, tall: Component, height: float, distance: float, *, is_appendage: bool
) -> float:
    """Separate digits do not touch, cover the same range of y, and cover different ranges of x."""
    y_offset = 1 - short.measure_y_overlap(tall) / height
    min_width, max_width = sorted((short.width, tall.width))
    center_inset = max_width / 2 - abs(short.center_x - tall.center_x)
    x_overlap = min(0.5 + center_inset / max(min_width, height / 5), 1)

    contact_factor = min(ALIGNED_CONTACT_FACTOR + CONTACT_OFFSET_WEIGHT * y_offset, 1)
    contact_gain = CONTACT_BONUS * contact_factor * _compute_proximity(distance, CONTACT_DISTANCE)
    alignment_gain = Y_OFFSET_WEIGHT * max(y_offset - ALIGNMENT_TOLERANCE, 0)
    alignment_gain += X_OVERLAP_WEIGHT * max(x_overlap - ALIGNMENT_TOLERANCE, 0)
    max_distance = MAX_DISTANCE if is_appendage or x_overlap > 0.5 else MAX_SIDE_BY_SIDE_DISTANCE
    return contact_gain + alignment_gain * _compute_proximity(distance, max_distance)


def _compute_proximity(distance: float, max_distance: float) -> float:
    """Decrease linearly from 1 at distance 0 to 0 at `max_distance`."""
    return max(1 - distance / max_distance, 0)
