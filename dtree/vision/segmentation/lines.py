"""Link each character to its right neighbour, so that a line of text may slope or curve."""

import numpy as np

from dtree.vision.segmentation.component import Component

MAX_NEIGHBOR_ANGLE = np.radians(48)  # between neighbours in a line that slopes by 35°
MAX_Y_OFFSET = 0.65  # between neighbours, as a fraction of the taller one's height
MAX_HEIGHT_RATIO = 3.5
# A link's cost per digit height. DX_WEIGHT is high enough that a link does not skip a low or small digit.
DX_WEIGHT = 2
DY_WEIGHT = 3
MAX_ALIGNMENT_SLOPE = 0.25
MAX_SAMPLE_SIZE = 100  # characters
LINE_COST = 7  # also the maximum cost of a link


def estimate_skew(characters: list[Component]) -> float:
    """Return the median angle to the nearest horizontal neighbour, as in O'Gorman's docstrum."""
    centers = _get_complex_centers(characters)
    offsets = centers - centers[:: len(centers) // MAX_SAMPLE_SIZE + 1, None]
    offsets = np.where(offsets.real < 0, -offsets, offsets)
    is_neighbor = (np.abs(np.angle(offsets)) < MAX_NEIGHBOR_ANGLE) & (offsets != 0)
    if not is_neighbor.any():
        return 0.0
    nearest_indices = np.where(is_neighbor, np.abs(offsets), np.inf).argmin(axis=1)
    nearest_offsets = offsets[np.arange(len(offsets)), nearest_indices]
    return float(np.median(np.angle(nearest_offsets[is_neighbor.any(axis=1)])))


def estimate_alignment_slope(characters: list[Component]) -> float:
    """Return the dy/dx that puts the most pairs of characters on one line.

    It uses distant pairs, so it is more precise than `estimate_skew`, but it covers only small angles."""
    if len(characters) < 2:
        return 0.0
    sample = characters[:: len(characters) // MAX_SAMPLE_SIZE + 1]
    centers = _get_complex_centers(sample) / (np.median([character.height for character in sample]) or 1)
    offsets = (centers - centers[:, None])[np.triu_indices(len(sample), 1)]
    slopes = np.linspace(-MAX_ALIGNMENT_SLOPE, MAX_ALIGNMENT_SLOPE, 51)
    residuals = offsets.imag - slopes[:, None] * offsets.real
    scores = np.exp(-8 * residuals**2).sum(axis=1) - np.abs(slopes)  # ties favour a level line
    return float(slopes[scores.argmax()])


def link_rows(characters: list[Component]) -> list[list[Component]]:
    """Return the rows from top to bottom, each from left to right."""
    if len(characters) < 2:
        return [characters] if characters else []
    # Both estimates are unreliable for a few characters, so an angle of 0 is tried too.
    angles = dict.fromkeys([0.0, estimate_skew(characters), np.arctan(estimate_alignment_slope(characters))])
    candidates = [_link_at_angle(characters, angle) for angle in angles]
    _, rows = min(candidates, key=lambda candidate: candidate[0])
    return rows


def _link_at_angle(characters: list[Component], angle: float) -> tuple[float, list[list[Component]]]:
    """Accept links greedily, the cheapest first. Return the total cost and the rows."""
    centers = _get_complex_centers(characters) * np.exp(-1j * angle)
    heights = np.array([character.height or 1 for character in characters])
    lefts, rights, costs = _find_links(centers, heights)
    successors: dict[int, int] = {}
    row_starts = set(range(len(characters)))
    total_cost = 0.0
    order = np.argsort(costs)
    for left, right, cost in zip(lefts[order].tolist(), rights[order].tolist(), costs[order], strict=True):
        if left not in successors and right in row_starts:
            successors[left] = right
            row_starts.remove(right)
            total_cost += min(cost, LINE_COST)
    rows = [[start] for start in row_starts]
    for row in rows:
        while row[-1] in successors:
            row.append(successors[row[-1]])
    rows.sort(key=lambda row: centers[row].imag.mean())
    total_cost += LINE_COST * len(rows)
    return total_cost, [[characters[index] for index in row] for row in rows]


def _find_links(centers: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the left index, the right index and the cost of each admissible link."""
    x, y = centers.real, centers.imag
    max_dy = MAX_Y_OFFSET * heights
    dy = np.abs(y - y[:, None])
    lefts, rights = np.nonzero((x > x[:, None]) & ((dy < max_dy) | (dy < max_dy[:, None])))
    offsets = (centers[rights] - centers[lefts]) / np.maximum(heights[lefts], heights[rights])
    log_height_ratios = np.abs(np.log(heights[rights] / heights[lefts]))
    costs = DX_WEIGHT * offsets.real + DY_WEIGHT * np.abs(offsets.imag) + log_height_ratios
    is_similar = log_height_ratios < np.log(MAX_HEIGHT_RATIO)
    return lefts[is_similar], rights[is_similar], costs[is_similar]


def _get_complex_centers(characters: list[Component]) -> np.ndarray:
    return np.array([complex(character.center_x, character.center_y) for character in characters])
