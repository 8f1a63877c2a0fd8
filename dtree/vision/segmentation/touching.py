"""Split touching digits: try straight cuts, and keep the one whose parts have the lowest total cost."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from statistics import median

import numpy as np

from dtree.vision.segmentation.letters import is_straight_letter
from dtree.vision.segmentation.result import CostFunction
from dtree.vision.skeleton import Skeleton

# Lengths are in multiples of the digit height.
MIN_WIDTH = 0.5  # of a skeleton that may be several digits
MAX_WIDTH = 5
MAX_DIGIT_LENGTH = 2.2  # of the skeleton, a better indicator than its width
MAX_DIGIT_WIDTH = 0.85
MAX_CUT_RANGE = 1.2
CUT_STEP = 0.025
CUT_OVERLAP = 0.02  # points this near to a cut go to both parts, since digits often share a stroke
CUT_SHEARS = -0.15, 0, 0.15, 0.3, 0.45

# In the units of the cost function.
CUT_COST = 0.5
ISOLATED_CUT_COST = 0.3  # added if the image has one skeleton, which is most likely one digit
HEIGHT_WEIGHT = 3
WIDTH_WEIGHT = 2
MIN_UNSPLIT_COST = 0.9  # a skeleton with a lower cost is not split
MAX_PART_COST = 2  # prunes the search

# The number of skeletons to split, which bounds the time: a quarter of them, within these limits.
SPLIT_COUNT_LIMITS = 8, 24


@dataclass(frozen=True, eq=False)
class Split:
    cost: float
    parts: list[Skeleton]


def split_touching_digits(
    rows: list[list[Skeleton]], cost_function: CostFunction
) -> dict[Skeleton, list[Skeleton]]:
    """Map each skeleton to its digits, from left to right."""
    digit_heights: dict[Skeleton, float] = {}
    for skeletons in rows:
        median_height = median(skeleton.height for skeleton in skeletons)
        digit_heights |= {skeleton: max(skeleton.height, median_height) for skeleton in skeletons}
    candidates = [
        skeleton
        for skeleton, digit_height in digit_heights.items()
        if MIN_WIDTH * digit_height < skeleton.width < MAX_WIDTH * skeleton.height
    ]
    candidates.sort(key=lambda skeleton: -skeleton.width * (cost_function(skeleton) + 0.1))
    margin = ISOLATED_CUT_COST if len(digit_heights) == 1 else 0
    parts = {skeleton: [skeleton] for skeleton in digit_heights}
    for skeleton in candidates[: np.clip(len(parts) // 4, *SPLIT_COUNT_LIMITS)]:
        parts[skeleton] = CutSearch(digit_heights[skeleton], cost_function).split_skeleton(skeleton, margin)
    return parts


@dataclass(frozen=True)
class CutSearch:
    """A branch-and-bound search that cuts one digit at a time from the left."""

    digit_height: float
    cost_function: CostFunction

    def split_skeleton(self, skeleton: Skeleton, margin: float) -> list[Skeleton]:
        """Return the parts if they lower the cost by over `margin`, and otherwise the skeleton."""
        unsplit_cost = self._compute_digit_cost(skeleton)
        if unsplit_cost < MIN_UNSPLIT_COST or is_straight_letter(skeleton):
            return [skeleton]
        best = self._find_best_split(skeleton, unsplit_cost - margin, beam_width=2)
        return best.parts if best.cost < unsplit_cost - margin else [skeleton]

    def _find_best_split(self, skeleton: Skeleton, max_cost: float, beam_width: int) -> Split:
        """Only the remainders of the `beam_width` best cuts are split again."""
        best = Split(self._compute_digit_cost(skeleton), [skeleton])
        max_left_cost = min(best.cost, max_cost, MAX_PART_COST) - CUT_COST
        if max_left_cost <= 0:
            return best
        cuts = [
            Split(self._compute_cut_cost(left), [left, right])
            for left, right in _generate_cuts(skeleton)
            if self._compute_size_cost(left) < max_left_cost
        ]
        for rank, cut in enumerate(sorted(cuts, key=attrgetter("cost"))):
            left, right = cut.parts
            budget = min(best.cost, max_cost) - cut.cost
            if budget <= 0:
                break
            is_long = self._measure_length(right) > MAX_DIGIT_LENGTH and right.height > 0
            if is_long and rank < beam_width and cut.cost < MAX_PART_COST:
                remainder = self._find_best_split(right, budget, beam_width=1)
            elif self._compute_size_cost(right) < min(budget, MAX_PART_COST):
                remainder = Split(self._compute_digit_cost(right), [right])
            else:
                continue
            if cut.cost + remainder.cost < best.cost:
                best = Split(cut.cost + remainder.cost, [left, *remainder.parts])
        return best

    def _compute_cut_cost(self, left: Skeleton) -> float:
        # The width term stops the left part from taking all of a bar that runs into the next digit.
        excess_width = max(left.width / self.digit_height - MAX_DIGIT_WIDTH, 0)
        return CUT_COST + self._compute_digit_cost(left) + WIDTH_WEIGHT * excess_width

    def _compute_digit_cost(self, skeleton: Skeleton) -> float:
        return self._compute_size_cost(skeleton) + self.cost_function(skeleton)

    def _compute_size_cost(self, skeleton: Skeleton) -> float:
        height_deficit = 1 - skeleton.height / self.digit_height
        return HEIGHT_WEIGHT * height_deficit + max(self._measure_length(skeleton) - MAX_DIGIT_LENGTH, 0)

    def _measure_length(self, skeleton: Skeleton) -> float:
        return skeleton.length * skeleton.size / self.digit_height


def _generate_cuts(skeleton: Skeleton) -> Iterator[tuple[Skeleton, Skeleton]]:
    x, y = (skeleton.points / skeleton.height).T
    for shear in CUT_SHEARS:
        sheared_x = x + shear * y
        start, stop = np.quantile(sheared_x, [0.1, 0.85])
        for position in np.arange(start, min(stop, start + MAX_CUT_RANGE), CUT_STEP):
            left = _select_points(skeleton, sheared_x < position + CUT_OVERLAP)
            right = _select_points(skeleton, sheared_x > position - CUT_OVERLAP)
            yield left, right


def _select_points(skeleton: Skeleton, mask: np.ndarray) -> Skeleton:
    points = skeleton.points[mask]
    size = np.ptp(points, axis=0).max() or 1
    length = skeleton.length * len(points) / len(mask) * skeleton.size / size
    return Skeleton(points, skeleton.stroke_width, length)
