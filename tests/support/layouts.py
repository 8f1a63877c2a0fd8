"""Lay out the strokes of digits: in close, wavy or sloping rows, touching, or in the cells of a table."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from dtree.digits.training.generator import rasterize_strokes

Strokes = list[np.ndarray]
DIGIT_HEIGHT = 100
MIN_DIGIT_ADVANCE = 30
CONTACT_DISTANCE = 2


def resize_digit(digit: Strokes, height: float = DIGIT_HEIGHT) -> Strokes:
    points = np.concatenate(digit)
    return [(stroke - points.min(axis=0)) * height / np.ptp(points[:, 1]) for stroke in digit]


def translate_strokes(strokes: Strokes, dx: float, dy: float) -> Strokes:
    return [np.add(stroke, (dx, dy)) for stroke in strokes]


def rotate_strokes(strokes: Strokes, degrees: float) -> Strokes:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return [stroke @ [[cos, sin], [-sin, cos]] for stroke in strokes]


def get_right_edge(strokes: Strokes) -> float:
    return np.concatenate(strokes)[:, 0].max()


def arrange_rows(
    rows: Sequence[Sequence[Strokes]], spacing=25.0, row_spacing=40.0, slope=0.0, amplitude=0.0
) -> Strokes:
    """The digits stay upright while each row rises by `slope` and oscillates by `amplitude`."""
    strokes = []
    for row_index, row in enumerate(rows):
        left = 0.0
        for digit in row:
            top = row_index * (DIGIT_HEIGHT + row_spacing) - slope * left + amplitude * np.sin(left / 150)
            positioned = translate_strokes(resize_digit(digit), left, top)
            strokes += positioned
            left = max(get_right_edge(positioned), left + MIN_DIGIT_ADVANCE) + spacing
    return strokes


def arrange_touching(digits: Sequence[Strokes]) -> Strokes:
    """Move each digit left until it touches the previous one."""
    previous = resize_digit(digits[0])
    strokes = list(previous)
    for digit in map(resize_digit, digits[1:]):
        previous_points = _interpolate_points(previous)
        points = _interpolate_points(digit)
        left = get_right_edge(previous)
        while left > previous_points[:, 0].min():
            distance = cdist(previous_points, np.add(points, (left, 0))).min()
            if distance <= CONTACT_DISTANCE:
                break
            left -= distance / 2
        previous = translate_strokes(digit, left, 0)
        strokes += previous
    return strokes


def arrange_in_boxes(rows: Sequence[Sequence[Strokes]], side: float = 160) -> Strokes:
    """Centre each digit in one square of a grid."""
    row_count, column_count = len(rows), len(rows[0])
    strokes = [np.array([[0, y], [column_count, y]]) * side for y in range(row_count + 1)]
    strokes += [np.array([[x, 0], [x, row_count]]) * side for x in range(column_count + 1)]
    for y, row in enumerate(rows):
        for x, digit in enumerate(map(resize_digit, row)):
            left = (x + 0.5) * side - get_right_edge(digit) / 2
            strokes += translate_strokes(digit, left, (y + 0.5) * side - DIGIT_HEIGHT / 2)
    return strokes


def arrange_table(
    cells: Sequence[Sequence[Sequence[Strokes]]],
    rng: np.random.Generator,
    *,
    is_ruled: bool,
    wobble: float = 0,
) -> tuple[Strokes, Strokes]:
    """Return the strokes of the numbers and of the rules. A cell is a list of digits, empty if blank.

    Sizes and positions vary at random. `wobble` is the rules' deviation, in percent of a digit's height."""
    numbers = [[_write_number(digits, rng) for digits in row] for row in cells]
    widths = np.array([[get_right_edge(number) if number else 0 for number in row] for row in numbers])
    padding = rng.uniform(55, 150) if is_ruled else rng.uniform(120, 260)
    column_edges = np.r_[0, np.cumsum(np.maximum(widths.max(axis=0), 60) + padding)]
    row_height = rng.uniform(150, 220)
    alignment = rng.choice([0, 0.5, 1])  # left, centre or right
    strokes = []
    for row, column in zip(*np.nonzero(widths), strict=True):
        slack = column_edges[column + 1] - column_edges[column] - padding - widths[row, column]
        left = column_edges[column] + padding / 2 + alignment * slack + rng.normal(0, 10)
        top = (row + 0.5) * row_height - DIGIT_HEIGHT / 2 + rng.normal(0, 7)
        strokes += translate_strokes(numbers[row][column], left, top)
    if not is_ruled:
        return strokes, []
    row_edges = np.arange(len(cells) + 1) * row_height
    rules = [_draw_rule(y, column_edges[-1], wobble, rng) for y in row_edges]
    rules += [_draw_rule(x, row_edges[-1], wobble, rng)[:, ::-1] for x in column_edges]
    return strokes, rules


def _write_number(digits: Sequence[Strokes], rng: np.random.Generator) -> Strokes:
    strokes = []
    left = 0.0
    for digit in digits:
        height = rng.uniform(85, 110)
        top = DIGIT_HEIGHT - height + rng.normal(0, 4)
        positioned = translate_strokes(resize_digit(digit, height), left, top)
        strokes += positioned
        left = get_right_edge(positioned) + rng.uniform(12, 35)
    return [np.add(stroke, (1, 0)) for stroke in strokes]  # a vertical 1 still has a positive right edge


def _draw_rule(y: float, length: float, wobble: float, rng: np.random.Generator) -> np.ndarray:
    """A horizontal line that wanders, and whose ends overshoot or fall short."""
    x = np.linspace(rng.normal(0, 2 * wobble), length + rng.normal(0, 2 * wobble), 60)
    waves = [
        np.sin(x / period + rng.uniform(0, 7)) * size for period, size in [(400, 1.2), (110, 0.5), (35, 0.15)]
    ]
    return np.column_stack([x, y + wobble * (sum(waves) + rng.normal(0, 0.5))])


def render_strokes(strokes: Strokes) -> np.ndarray:
    """White on black, at the same scale, with a stroke width of 5 pixels."""
    size = np.ptp(np.concatenate(strokes), axis=0).max()
    return np.pad(rasterize_strokes(strokes, int(size), 5 / size), 30)


def _interpolate_points(strokes: Strokes) -> np.ndarray:
    segments = [np.linspace(stroke[:-1], stroke[1:], 1 + 100 // len(stroke)) for stroke in strokes]
    return np.concatenate([points.reshape(-1, 2) for points in segments])
