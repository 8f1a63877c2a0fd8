"""Trace the rules of a table, which may be hand-drawn, and erase them.

A rule is a best-scoring path through the ink, found by dynamic programming as in local sequence alignment.
So it may curve, slope by up to 18° and have short breaks.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from dtree.vision.binarization.filters import apply_morphology
from dtree.vision.binarization.illumination import FlatField
from dtree.vision.binarization.labeling import MIN_CONTRAST, MIN_SIGNAL_TO_NOISE, threshold_ink
from dtree.vision.binarization.ruling import LineSegment, mask_ink_free_pixels

STEP = 3  # pixels along a path for each pixel across it
# Terms of a path's score, in which a step on ink counts 1.
BREAK_PENALTY = 2.5
SLOPE_PENALTY = 0.1
CENTERING_WEIGHT = 0.3
MAX_PATHS = 300
RULE_MARGIN = 3  # pixels added to the thickness that is erased

MIN_DIGIT_COUNT = 3
MIN_DIGIT_HEIGHT = 8  # pixels
DARK_RULE_CONTRAST = 0.45  # of the digits' contrast
PEN_RULE_CONTRAST = 0.9
MIN_INK_COVERAGE = 0.92  # of a rule's length
MIN_ISOLATED_INK_COVERAGE = 0.98
# Lengths, in multiples of the digit height.
MIN_HORIZONTAL_LENGTH = 2.5
MIN_VERTICAL_LENGTH = 1.25  # if it joins the first horizontal rule to the last
MIN_CROSSING_LENGTH = 2.5  # if it meets a horizontal rule
MIN_ISOLATED_LENGTH = 4
MAX_JUNCTION_DISTANCE = 0.3
MAX_RESIDUE_OUTSIDE_FRACTION = 0.2  # a component with less of its area outside the rules is part of them


@dataclass(frozen=True, eq=False)
class Rule:
    points: np.ndarray  # (x, y) for every pixel along its centre line
    thickness: float
    ink_coverage: float

    @property
    def length(self) -> int:
        return len(self.points)


def find_table_rules(field: FlatField, *, include_faint: bool = False) -> list[Rule]:
    """Return the horizontal and vertical rules, or an empty list if there is no vertical one."""
    digit_style = _measure_digits(field)
    if digit_style is None:
        return []
    digit_height, digit_contrast = digit_style
    noise_level = np.median(field.noise_level[::8, ::8])
    min_threshold = noise_level + MIN_CONTRAST / 2
    dark_threshold = max(
        MIN_SIGNAL_TO_NOISE * noise_level + MIN_CONTRAST, DARK_RULE_CONTRAST * digit_contrast
    )
    threshold = min_threshold if include_faint else dark_threshold
    horizontals, verticals = _trace_grid(field, threshold, digit_height)
    if verticals and not include_faint:
        revised = _revise_threshold(field, horizontals + verticals, digit_contrast)
        if not 0.8 * threshold < revised < 1.25 * threshold:
            revised_grid = _trace_grid(field, max(revised, min_threshold), digit_height)
            horizontals, verticals = revised_grid if revised_grid[1] else (horizontals, verticals)
    rules = horizontals + verticals
    if not _has_square_cells(horizontals, verticals):
        return rules
    # Squared paper is faint or fills the image, and its squares are not a table's cells.
    fills_image = np.mean([_reaches_border(rule, field.gray.shape) for rule in rules]) > 0.5
    return [] if include_faint or fills_image else rules


def _revise_threshold(field: FlatField, rules: list[Rule], digit_contrast: float) -> float:
    """Return the threshold that suits the rules of a first pass."""
    if sum(_reaches_border(rule, field.gray.shape) for rule in rules) > 1:
        # The paper's own ruling is among them. A table drawn over it is as dark as the digits.
        return PEN_RULE_CONTRAST * digit_contrast
    # Rules whose contrast is near the threshold were traced only in part.
    x, y = np.concatenate([rule.points for rule in rules]).round().astype(int).T
    return min(float(np.median(field.contrast[y, x])) / 2.2, DARK_RULE_CONTRAST * digit_contrast)


def _reaches_border(rule: Rule, shape: tuple[int, ...]) -> bool:
    margin = 2 * STEP
    return bool(rule.points.min() < margin or (rule.points + margin > shape[::-1]).any())


def _trace_grid(field: FlatField, threshold: float, digit_height: float) -> tuple[list[Rule], list[Rule]]:
    """Return the horizontal rules and the vertical rules."""
    ink = (field.contrast > threshold).view(np.uint8)
    _, _, stats, _ = cv2.connectedComponentsWithStats(ink)
    _, _, widths, heights, _ = stats[1:].T
    is_long = np.maximum(widths, heights) > MIN_CROSSING_LENGTH * digit_height
    if not (is_long & (heights > MIN_VERTICAL_LENGTH * digit_height)).any():
        return [], []
    horizontals = _trace_horizontal_rules(ink, MIN_HORIZONTAL_LENGTH * digit_height)
    verticals = [
        Rule(rule.points[:, ::-1], rule.thickness, rule.ink_coverage)
        for rule in _trace_horizontal_rules(cv2.transpose(ink), MIN_VERTICAL_LENGTH * digit_height)
    ]
    horizontals.sort(key=lambda rule: rule.points[:, 1].mean())
    verticals = [rule for rule in verticals if _is_vertical_rule(rule, horizontals, digit_height)]
    horizontals = [
        rule for rule in horizontals if any(_meets(rule, vertical, digit_height) for vertical in verticals)
    ]
    return horizontals, verticals


def erase_rules(field: FlatField, rules: list[Rule]) -> np.ndarray:
    """Return `field.gray` with background in place of the rules, except where a digit overlaps them."""
    segments = [_build_segment(rule, field.gray.shape) for rule in rules]
    rule_counts = np.zeros(field.gray.shape, np.uint8)
    for segment in segments:
        rule_counts[segment.y, segment.x] += 1
    is_junction = rule_counts > 1
    is_erased = is_junction | mask_ink_free_pixels(np.where(is_junction, 0, field.contrast), segments)
    # Where the pen pressed harder, or passed close to a digit, a fragment of the rule remains.
    label_count, label_matrix = cv2.connectedComponents(np.where(is_erased, 0, threshold_ink(field)))
    labels = np.asarray(label_matrix, np.int32)
    is_outside = apply_morphology(rule_counts, cv2.MORPH_DILATE, 5) == 0
    areas = np.bincount(labels.ravel(), minlength=label_count)
    outside_areas = np.bincount(labels[is_outside], minlength=label_count)
    is_residue = outside_areas < MAX_RESIDUE_OUTSIDE_FRACTION * areas
    is_residue[0] = False
    is_erased |= apply_morphology(is_residue.view(np.uint8)[labels], cv2.MORPH_DILATE, 3).view(bool)
    # A closing reconnects whatever crossed a rule, such as the paper's own ruling.
    bridge_window = np.median([rule.thickness for rule in rules]) + 2 * RULE_MARGIN + 2
    bridged = apply_morphology(np.where(is_erased, 0, field.contrast), cv2.MORPH_CLOSE, bridge_window)
    # The background is the upper envelope of the noise, so the noise level is subtracted too.
    contrast = cv2.add(np.minimum(bridged, field.contrast), field.noise_level)
    filled = cv2.subtract(field.background, cv2.multiply(contrast, field.background, scale=1 / 255))
    return np.where(is_erased, filled, field.gray)


def _measure_digits(field: FlatField) -> tuple[float, float] | None:
    """Return the median height and contrast of the compact components, or None if there are too few."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(threshold_ink(field))
    _, _, widths, heights, areas = stats.T
    is_compact = (heights >= MIN_DIGIT_HEIGHT) & (widths < 3 * heights) & (heights < 0.6 * len(labels))
    is_compact[0] = False
    compact_labels = np.flatnonzero(is_compact)
    if len(compact_labels) < MIN_DIGIT_COUNT:
        return None
    masses = np.bincount(np.asarray(labels, np.int32).ravel(), field.contrast.ravel())[compact_labels]
    contrasts = masses / areas[compact_labels]
    # Noise is faint and small. The weight is contrast × thickness, which does not favour long rules.
    weights = contrasts * masses / (widths + heights)[compact_labels]
    height, contrast = (
        float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
        for values in (heights[compact_labels], contrasts)
    )
    return height, contrast


def _has_square_cells(horizontals: list[Rule], verticals: list[Rule]) -> bool:
    if len(horizontals) < 3 or len(verticals) < 3:
        return False
    cell_height = np.median(np.diff(sorted(rule.points[:, 1].mean() for rule in horizontals)))
    cell_width = np.median(np.diff(sorted(rule.points[:, 0].mean() for rule in verticals)))
    return bool(0.85 * cell_height < cell_width < cell_height / 0.85)


def _is_vertical_rule(rule: Rule, horizontals: list[Rule], digit_height: float) -> bool:
    """Exclude a tall 1, and a column of 1s."""
    if rule.length > MIN_ISOLATED_LENGTH * digit_height and rule.ink_coverage >= MIN_ISOLATED_INK_COVERAGE:
        return True
    meetings = [_meets(rule, horizontal, digit_height) for horizontal in horizontals]
    if rule.length > MIN_CROSSING_LENGTH * digit_height:
        return any(meetings)
    return len(meetings) > 1 and meetings[0] and meetings[-1]


def _meets(rule: Rule, other: Rule, digit_height: float) -> bool:
    return cdist(rule.points[::STEP], other.points[::STEP]).min() < MAX_JUNCTION_DISTANCE * digit_height


def _trace_horizontal_rules(ink: np.ndarray, min_length: float) -> list[Rule]:
    step_count = ink.shape[1] // STEP
    if step_count < 2:
        return []
    # Arrays are indexed by [step, y].
    density = ink[:, : step_count * STEP].reshape(len(ink), step_count, STEP).mean(axis=2, dtype=np.float32).T
    is_on_ink = cv2.dilate(density, np.ones((1, 3), np.uint8)) > 0.5
    centering = CENTERING_WEIGHT * (cv2.GaussianBlur(density, (7, 1), 0) - 1)
    rewards = np.where(is_on_ink, 1 + centering, np.float32(-BREAK_PENALTY))
    forward = _accumulate_scores(rewards)
    backward = _accumulate_scores(rewards[::-1])[::-1]
    min_score = (1 - CENTERING_WEIGHT) * min_length / STEP
    # A seed is on ink, and away from both ends of the best path through it.
    is_seed = is_on_ink & (forward + backward > min_score) & (np.minimum(forward, backward) > min_score / 3)
    seed_steps, seed_ys = np.nonzero(is_seed)
    order = np.argsort(-(forward + backward)[seed_steps, seed_ys], kind="stable")
    seed_steps, seed_ys = seed_steps[order], seed_ys[order]

    rules = []
    is_taken = np.zeros(is_seed.shape, bool)
    for _ in range(MAX_PATHS):
        if not len(seed_steps):
            break
        left_ys = _backtrack_path(forward, seed_steps[0], seed_ys[0])
        right_ys = _backtrack_path(backward[::-1], step_count - 1 - seed_steps[0], seed_ys[0])
        ys = np.array(left_ys[::-1] + right_ys[1:])
        steps = np.arange(len(ys)) + seed_steps[0] - len(left_ys) + 1
        rule = _build_rule(density, is_on_ink, steps, ys)
        is_new = is_taken[steps, ys].mean() < 0.3
        if is_new and rule.length > min_length and rule.ink_coverage >= MIN_INK_COVERAGE:
            rules.append(rule)
        radius = int(rule.thickness) + 2
        band_ys = (ys[:, None] + np.arange(-radius, radius + 1)).clip(0, len(ink) - 1)
        is_taken[steps[:, None], band_ys] = True
        is_free = ~is_taken[seed_steps, seed_ys]
        seed_steps, seed_ys = seed_steps[is_free], seed_ys[is_free]
    return rules


def _accumulate_scores(rewards: np.ndarray) -> np.ndarray:
    """Return the score of the best path that ends at each [step, y]. A path may start anywhere."""
    scores = rewards.copy()
    for step in range(1, len(scores)):
        previous = scores[step - 1]
        best = np.maximum(previous, 0)
        sloped = previous - SLOPE_PENALTY
        np.maximum(best[1:], sloped[:-1], out=best[1:])
        np.maximum(best[:-1], sloped[1:], out=best[:-1])
        scores[step] += best
    return scores


def _backtrack_path(scores: np.ndarray, step: int, y: int) -> list[int]:
    """Return y at `step` and at each earlier step of the best path that ends there."""
    ys = [y]
    for previous in scores[:step][::-1]:
        best_score = previous[y]
        for neighbor in max(ys[-1] - 1, 0), min(ys[-1] + 1, len(previous) - 1):
            if previous[neighbor] - SLOPE_PENALTY > best_score:
                best_score = previous[neighbor] - SLOPE_PENALTY
                y = neighbor
        if best_score <= 0:
            break
        ys.append(y)
    return ys


def _build_rule(density: np.ndarray, is_on_ink: np.ndarray, steps: np.ndarray, ys: np.ndarray) -> Rule:
    max_radius = 8
    window_ys = (ys[:, None] + np.arange(-max_radius, max_radius + 1)).clip(0, density.shape[1] - 1)
    thickness = float(np.quantile(density[steps[:, None], window_ys].sum(axis=1), 0.4))
    x = np.arange(steps[0] * STEP, (steps[-1] + 1) * STEP)
    y = np.interp(x, steps * STEP + STEP // 2, ys)
    return Rule(np.column_stack([x, y]), thickness, float(is_on_ink[steps, ys].mean()))


def _build_segment(rule: Rule, shape: tuple[int, ...]) -> LineSegment:
    """Cover the rule, its anti-aliased edges and its end caps."""
    mask = np.zeros(shape, np.uint8)
    cv2.polylines(mask, [rule.points.round().astype(np.int32)], False, 1, round(rule.thickness) + RULE_MARGIN)
    y, x = np.divmod(np.flatnonzero(mask.view(bool)), shape[1])
    return LineSegment(y, x)
