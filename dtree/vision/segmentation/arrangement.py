"""Layout analysis: deskew the components, group them into characters, and link those into rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from statistics import fmean

import numpy as np

from dtree.vision.segmentation.component import Component
from dtree.vision.segmentation.grouping import group_components
from dtree.vision.segmentation.letters import merge_letter_parts
from dtree.vision.segmentation.lines import estimate_skew, link_rows
from dtree.vision.segmentation.result import Cell, CostFunction, Line, Segmentation, Sign
from dtree.vision.segmentation.signs import Token, separate_satellites, tokenize_row
from dtree.vision.segmentation.table import build_table_layout
from dtree.vision.skeleton import PointSet, Skeleton

MAX_IGNORED_SKEW = np.radians(10)  # the trees are trained on smaller rotations
# The rotation is estimated from a sample of the large components.
MIN_SAMPLE_SIZE = 3
MAX_SAMPLE_SIZE = 12
MAX_ELONGATION = 3  # a rotated dash or word would be classified as a 1
MAX_DRAWN_ASPECT_RATIO = 1.4  # in a drawing, a wider component is one stroke of a digit
# Terms of a rotation's cost, in the units of the cost function.
ASPECT_RATIO_WEIGHT = 1.5
COST_PER_RADIAN = 0.2
MAX_ROTATED_COST = 2.6
# An image is upside down if rotating it lowers the sample's total cost by this much, and by half.
MIN_INVERSION_GAIN = 1.5
MAX_INVERTED_COST = 0.7  # the mean, after rotating


@dataclass(frozen=True, eq=False)
class Arrangement:
    rows: list[list[Component]]
    satellites: dict[Component, list[Component]]  # the small components beside each character

    @property
    def characters(self) -> list[Component]:
        return [character for row in self.rows for character in row]

    @cached_property
    def numbers_by_row(self) -> list[list[list[Token]]]:
        return [tokenize_row(row, self.satellites) for row in self.rows]

    @property
    def used_members(self) -> list[int]:
        """The stroke indices or labels of every token."""
        tokens = (token for numbers in self.numbers_by_row for number in numbers for token in number)
        return [member for token in tokens for member in token.component.members]

    def build_segmentation(
        self, get_skeletons: Callable[[Component], list[Skeleton]], rules: Sequence[np.ndarray]
    ) -> Segmentation:
        """`rules` are the table's polylines. They and the cells' boxes are in the input's coordinates."""

        def expand_tokens(tokens: list[Token]) -> Line:
            parts = ([token.sign] if token.sign else get_skeletons(token.component) for token in tokens)
            return tuple(chain.from_iterable(parts))

        rotation = self.rows[0][0].rotation if self.rows else None
        rotation = np.identity(2) if rotation is None else rotation
        layout = build_table_layout(self.numbers_by_row, [rule @ rotation for rule in rules])
        lines = []
        for numbers in self.numbers_by_row:
            first, *others = chain.from_iterable(map(layout.split_at_columns, numbers))
            line = expand_tokens(first)
            for number in others:
                line += (Sign.SPACE, *expand_tokens(number))
            lines.append(line)
        cells = []
        for (row, column), tokens in layout.cells.items():
            points = np.concatenate([token.component.points for token in tokens]) @ rotation.T
            cells.append(Cell(expand_tokens(tokens), row, column, PointSet(points).box))
        return Segmentation(tuple(lines), cells=tuple(cells), column_count=layout.column_count)


def arrange_components(
    components: list[Component],
    cost_function: CostFunction,
    *,
    is_image: bool,
    known_characters: Sequence[Component] = (),
) -> Arrangement:
    """`known_characters` are additional components that are not merged or classified as signs."""
    angle = 0 if known_characters else _estimate_rotation(components, cost_function, is_image=is_image)
    characters, satellites = _find_characters(components, angle, cost_function)
    if is_image and _is_upside_down(characters, cost_function):
        characters, satellites = _find_characters(components, angle + np.pi, cost_function)
    return Arrangement(link_rows([*characters, *known_characters]), satellites)


def _find_characters(
    components: list[Component], angle: float, cost_function: CostFunction
) -> tuple[list[Component], dict[Component, list[Component]]]:
    if angle:
        components = [component.deskew(angle) for component in components]
    return separate_satellites(merge_letter_parts(group_components(components, cost_function)), cost_function)


def _is_upside_down(characters: list[Component], cost_function: CostFunction) -> bool:
    """One character is never inverted: it may be a letter, or a 6 or a 9."""
    skeletons = [character.skeleton for character in characters[:MAX_SAMPLE_SIZE]]
    skeletons = [skeleton for skeleton in skeletons if skeleton.height > characters[0].height / 2]
    upright_cost = sum(map(cost_function, skeletons))
    if len(skeletons) < 2 or upright_cost < MIN_INVERSION_GAIN:
        return False
    inverted_cost = sum(cost_function(replace(skeleton, points=-skeleton.points)) for skeleton in skeletons)
    return inverted_cost < min(
        upright_cost - MIN_INVERSION_GAIN, upright_cost / 2, MAX_INVERTED_COST * len(skeletons)
    )


def _estimate_rotation(components: list[Component], cost_function: CostFunction, *, is_image: bool) -> float:
    """Digits on a sloping line may be rotated or upright, so a rotation must also lower their cost."""
    if len(components) < MIN_SAMPLE_SIZE:
        return 0
    by_size = sorted(components, key=lambda component: -component.size)
    reference_size = by_size[min(len(by_size) // 4, MAX_SAMPLE_SIZE // 2)].size
    large = [component for component in by_size if component.size > reference_size / 2]
    sample = [
        component
        for component in large
        if component.size < MAX_ELONGATION * min(component.width, component.height)
    ][:MAX_SAMPLE_SIZE]
    if len(sample) < MIN_SAMPLE_SIZE:
        return 0
    skew = estimate_skew(large)
    angles = [skew] if abs(skew) > MAX_IGNORED_SKEW else []
    if is_image and sum(component.width - component.height for component in sample) > 0:
        angles += [np.pi / 2, -np.pi / 2]
    if not angles:
        return 0
    max_aspect_ratio = np.inf if is_image else MAX_DRAWN_ASPECT_RATIO

    def compute_rotation_cost(angle: float) -> float:
        rotated = [component.deskew(angle) for component in sample] if angle else sample
        costs = [
            cost_function(component.skeleton)
            + ASPECT_RATIO_WEIGHT * min(component.width / (component.height or 1e-9), max_aspect_ratio)
            for component in rotated
        ]
        return fmean(costs, [component.size**2 for component in sample]) + COST_PER_RADIAN * abs(angle)

    costs_by_angle = {angle: compute_rotation_cost(angle) for angle in [0, *angles]}
    best_angle = min(costs_by_angle, key=costs_by_angle.__getitem__)
    return best_angle if costs_by_angle[best_angle] < MAX_ROTATED_COST else 0
