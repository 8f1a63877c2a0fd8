"""Classify points, commas, minus signs and spaces by their size and position relative to a digit."""

from dataclasses import dataclass
from statistics import median

import numpy as np

from dtree.vision.segmentation.component import Component, compute_box_distances
from dtree.vision.segmentation.result import CostFunction, Sign

# Lengths are fractions of the digit's height.
MAX_POINT_SIZE = 0.17  # also the minimum size of a comma
MAX_ROUND_POINT_SIZE = 1.5 * MAX_POINT_SIZE
MIN_LEADING_POINT_SIZE = 1 / 25
MIN_MINUS_WIDTH = 0.09
MAX_MINUS_WIDTH = 1.3
MAX_SIGN_HEIGHT = 0.55
MIN_SIGN_DISTANCE = 0.05
MAX_SIGN_DISTANCE = 1.0
MAX_LEADING_SIGN_DISTANCE = 0.25
MIN_DIGIT_HEIGHT = 0.3
MIN_DIGIT_ADVANCE = 0.35  # a 1 is narrower, but occupies this much of its line
MIN_SPACE_WIDTH = 0.75  # if also twice the row's typical spacing; twice this is a space in any row

MIN_MINUS_ASPECT_RATIO = 1.8
MIN_DOT_SIZE = 0.6  # of the stroke width; a dot has less ink than a stroke, so it is narrower
MAX_SMALL_DIGIT_COST = 1
MAX_ANCHOR_CANDIDATES = 4


@dataclass(frozen=True, eq=False)
class Token:
    component: Component
    sign: Sign | None = None  # None for a character that a tree classifies


def classify_sign(component: Component, digit: Component) -> Sign | None:
    height = digit.height
    is_beside = abs(component.center_x - digit.center_x) > digit.width / 2
    if not height or not is_beside or component.height > MAX_SIGN_HEIGHT * height:
        return None
    # 0 is the top of the digit, and 1 its baseline.
    top = (component.box[1] - digit.box[1]) / height
    bottom = top + component.height / height
    center = (top + bottom) / 2
    is_round = component.height < 1.3 * component.width
    is_dash = component.width > MIN_MINUS_ASPECT_RATIO * component.height
    is_long_dash = component.is_flat and component.width > MAX_POINT_SIZE * height
    is_short_dash = is_dash and component.width > MIN_MINUS_WIDTH * height and center < 0.7
    if (is_long_dash or is_short_dash) and component.width < MAX_MINUS_WIDTH * height:
        sign = Sign.MINUS
        matches = 0.27 < center < 0.77 and component.measure_x_overlap(digit) < 0.3 * component.width
    elif component.size < (MAX_ROUND_POINT_SIZE if is_round else MAX_POINT_SIZE) * height:
        sign = Sign.POINT
        matches = 0.7 < center < 1.25
    else:
        sign = Sign.COMMA
        is_upright = component.width < component.height
        matches = 0.65 < top < 1.15 and bottom > 1 and is_upright and component.skeleton.length < 2
    return sign if matches and component.measure_distance(digit) > MIN_SIGN_DISTANCE * height else None


def separate_satellites(
    components: list[Component], cost_function: CostFunction
) -> tuple[list[Component], dict[Component, list[Component]]]:
    """Return the characters for a tree to classify, and the small components beside each of them."""
    characters: list[Component] = []
    satellites: dict[Component, list[Component]] = {}
    boxes = np.empty((len(components), 4))
    for component in sorted(components, key=lambda component: -component.height):
        anchor = _find_anchor(component, characters, boxes[: len(characters)])
        if anchor is None or _is_small_digit(component, anchor, cost_function):
            boxes[len(characters)] = component.box
            characters.append(component)
        else:
            satellites.setdefault(anchor, []).append(component)
    return characters, satellites


def _find_anchor(component: Component, characters: list[Component], boxes: np.ndarray) -> Component | None:
    """Return the nearest much taller character in the same row, preferring one that makes it a sign."""
    heights = boxes[:, 3] - boxes[:, 1]
    distances = compute_box_distances(boxes, np.array(component.box))
    is_near = (component.height < MAX_SIGN_HEIGHT * heights) & (distances < MAX_SIGN_DISTANCE * heights)
    candidates = []
    for index in sorted(np.flatnonzero(is_near), key=distances.__getitem__):
        character = characters[index]
        y_offset = (component.center_y - character.center_y) / character.height
        if -0.5 < y_offset < 0.5 or (0.5 <= y_offset < 1 and classify_sign(component, character)):
            candidates.append(character)
        if len(candidates) == MAX_ANCHOR_CANDIDATES:
            break
    if len(candidates) == 1:
        return candidates[0]
    return min(
        candidates,
        key=lambda anchor: (classify_sign(component, anchor) is None, component.measure_distance(anchor)),
        default=None,
    )


def _is_small_digit(component: Component, anchor: Component, cost_function: CostFunction) -> bool:
    return (
        component.height > MIN_DIGIT_HEIGHT * anchor.height
        and classify_sign(component, anchor) is None
        and cost_function(component.skeleton) < MAX_SMALL_DIGIT_COST
    )


def tokenize_row(row: list[Component], satellites: dict[Component, list[Component]]) -> list[list[Token]]:
    """Return the row's numbers, which spaces separate, each as its tokens from left to right."""
    tokens = [Token(character) for character in row]
    for character in row:
        for satellite in satellites.get(character, []):
            is_interior = row[0].center_x < satellite.center_x < row[-1].center_x
            if sign := _classify_satellite(satellite, character, is_interior=is_interior):
                tokens.append(Token(satellite, sign))
    tokens.sort(key=lambda token: token.component.center_x)
    return _split_at_spaces(tokens, median(character.height for character in row) or 1)


def _classify_satellite(satellite: Component, anchor: Component, *, is_interior: bool) -> Sign | None:
    """Return None for a component that is ignored."""
    sign = classify_sign(satellite, anchor)
    stroke_width = anchor.skeleton.stroke_width
    is_image = stroke_width > 0
    if is_image and satellite.size + 1 < MIN_DOT_SIZE * stroke_width:
        return None
    if is_image and sign and not is_interior and not _is_leading_sign(satellite, sign, anchor):
        return None
    if sign:
        return sign
    is_large = satellite.size > MAX_ROUND_POINT_SIZE * anchor.height
    return Sign.UNREADABLE if is_large or (is_interior and not is_image) else None


def _is_leading_sign(satellite: Component, sign: Sign, anchor: Component) -> bool:
    """Distinguish a sign at the start of a row from noise and punched holes."""
    if satellite.center_x > anchor.center_x:
        return False
    if sign == Sign.MINUS:
        return True
    if satellite.measure_distance(anchor) > MAX_LEADING_SIGN_DISTANCE * anchor.height:
        return False
    max_point_size = 1.5 * anchor.skeleton.stroke_width + 1
    return sign == Sign.COMMA or MIN_LEADING_POINT_SIZE * anchor.height < satellite.size <= max_point_size


def _split_at_spaces(tokens: list[Token], digit_height: float) -> list[list[Token]]:
    if len(tokens) == 1:
        return [tokens]
    min_width = MIN_DIGIT_ADVANCE * digit_height
    widths = np.array([max(token.component.width, 0 if token.sign else min_width) for token in tokens])
    centers = np.array([token.component.center_x for token in tokens])
    spacings = (np.diff(centers) - widths[1:] / 2 - widths[:-1] / 2) / digit_height
    typical_spacing = np.quantile(spacings, 0.4, method="lower")
    threshold = np.clip(2 * typical_spacing, MIN_SPACE_WIDTH, 2 * MIN_SPACE_WIDTH)
    numbers = [[tokens[0]]]
    for token, spacing in zip(tokens[1:], spacings, strict=True):
        if spacing > threshold:
            numbers.append([])
        numbers[-1].append(token)
    return numbers
