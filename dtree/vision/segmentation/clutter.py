"""Separate handwriting from clutter: noise, objects on the desk, line fragments and truncated shapes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from operator import attrgetter
from statistics import fmean

import numpy as np

from dtree.vision.binarization.labeling import MIN_RELATIVE_CONTRAST, LabelImage
from dtree.vision.segmentation.arrangement import Arrangement, arrange_components
from dtree.vision.segmentation.component import Component
from dtree.vision.segmentation.frames import remove_frames
from dtree.vision.segmentation.result import CostFunction
from dtree.vision.skeleton import TRACE_SIZE

MAX_COMPONENTS = 1_000
REFERENCE_CANDIDATE_COUNT = 30  # the largest components
MIN_DIGIT_SIZE = 7  # pixels
# Skeleton lengths, in multiples of the skeleton's size.
MAX_LENGTH = 6
MAX_STRAIGHT_LENGTH = 1.15
MAX_SKELETON_THICKNESS = 1.6  # points per pixel of length; a filled region has more
MIN_CONFIDENCE = 0.3
# Over this many components are tested by a sample first, so that a page of text is rejected quickly.
MIN_CROWD_SIZE = 60
CROWD_SAMPLE_SIZE = 30
CROWD_SIZES = MIN_CROWD_SIZE, 300
MIN_CROWD_SCORES = 0.15, 0.45  # at those sizes; a smaller crowd is affordable to segment in full
MIN_TEXT_ISOLATION = 0.8
MIN_DOT_CONTRAST_RATIO = 0.45  # blur fades a dot more than a stroke
MIN_CONTRAST_RATIO = 0.65  # between characters written with one pen
MIN_TABLE_ROWS = 3
MIN_FRAME_SIZE = 2.5  # in multiples of the reference digit's size
MAX_NEIGHBOR_SPACING = 1.2  # in multiples of the reference digit's height

# Terms of the dissimilarity between a candidate and the reference digit.
HEIGHT_WEIGHT = 2
CONTRAST_WEIGHT = 2
ISOLATION_WEIGHT = 5
TRUNCATION_PENALTY = 0.5
MAX_DISSIMILARITY = 2  # a digit may differ in one term, but clutter differs in several
MAX_NEIGHBOR_DISSIMILARITY = 2.8


@dataclass(frozen=True, eq=False)
class Candidate:
    """A component with the measurements that distinguish a handwritten digit from clutter."""

    component: Component
    contrast: int
    isolation: float  # the fraction of its surroundings that is empty background
    confidence: float  # 0 if it is not a stroke
    is_truncated: bool  # it touches the image's border

    @property
    def is_distinctive(self) -> bool:
        """Any straight fragment is classified as a 1, and a truncated shape may be anything."""
        return self.component.skeleton.length > MAX_STRAIGHT_LENGTH and not self.is_truncated

    @property
    def handwriting_score(self) -> float:
        """The square root and the offset preserve some score for touching or noisy digits."""
        return (math.sqrt(self.confidence) + 0.02) * self.isolation * (1 if self.is_distinctive else 0.75)

    @property
    def reference_score(self) -> float:
        """How suitable it is as the reference digit, with which the other candidates are compared."""
        weight = 1 if self.is_distinctive else 0.5
        return self.handwriting_score**2 * weight * self.contrast * math.sqrt(self.component.size)

    def measure_dissimilarity(self, reference: Candidate) -> float:
        if self is reference:
            return 0
        height_ratio = (self.component.height + 1) / (reference.component.height + 1)
        dissimilarity = HEIGHT_WEIGHT * abs(math.log(height_ratio))
        dissimilarity += CONTRAST_WEIGHT * max(math.log(reference.contrast / self.contrast), 0)
        dissimilarity += ISOLATION_WEIGHT * max(reference.isolation - self.isolation, 0)
        dissimilarity += 1 - self.confidence if self.is_distinctive else 1
        if self.is_truncated:
            dissimilarity += TRUNCATION_PENALTY
        return dissimilarity


@dataclass(frozen=True, eq=False)
class Selection:
    label_image: LabelImage
    arrangement: Arrangement
    candidates: list[Candidate]  # one for each character
    frames: set[Component]  # boxes, tables and margins
    has_printed_text: bool = False


def select_handwriting(label_image: LabelImage, cost_function: CostFunction) -> Selection:
    """Select the row that most resembles handwriting, and the rows that resemble that row."""
    measure = cache(partial(_measure_candidate, label_image=label_image, cost_function=cost_function))
    components = [
        Component(label_image.find_contour(label), (label,), label_image.trace_skeleton)
        for label in label_image.get_ink_labels()[:MAX_COMPONENTS]
    ]
    components, has_printed_text = _remove_crowd(components, measure)
    largest = [
        measure(component)
        for component in components[:REFERENCE_CANDIDATE_COUNT]
        if component.size >= MIN_DIGIT_SIZE
    ]
    if not any(candidate.isolation > 0.5 for candidate in largest):
        return Selection(label_image, Arrangement([], {}), [], set(), has_printed_text)

    reference = _select_reference(largest)
    frames = set(components) - set(remove_frames(components))
    frames |= {candidate.component for candidate in largest if _is_oversized(candidate, reference)}
    min_contrast = MIN_RELATIVE_CONTRAST * reference.contrast
    components = [
        component
        for component in components
        if component not in frames and label_image.get_contrast(component.members) > min_contrast
    ]
    unfiltered = arrange_components(components, cost_function, is_image=True)
    rows = [
        [measure(character) for character in row]
        for row in unfiltered.rows
        if max(character.size for character in row) >= MIN_DIGIT_SIZE
    ]
    trimmed_rows = [_trim_row(row, []) for row in rows]
    if len(rows) >= MIN_TABLE_ROWS:  # in a table, a number's neighbours are above and below it
        trimmed_rows = [
            _trim_row(
                row,
                list(chain(*trimmed_rows[max(index - 2, 0) : index], *trimmed_rows[index + 1 : index + 3])),
            )
            for index, row in enumerate(rows)
        ]
    rows = _select_rows(trimmed_rows)
    satellites = {
        anchor: _remove_faint_satellites(anchor, satellites, label_image)
        for anchor, satellites in unfiltered.satellites.items()
    }
    arrangement = Arrangement([[candidate.component for candidate in row] for row in rows], satellites)
    return Selection(
        label_image, arrangement, [candidate for row in rows for candidate in row], frames, has_printed_text
    )


def _remove_crowd(
    components: list[Component], measure: Callable[[Component], Candidate]
) -> tuple[list[Component], bool]:
    """Remove numerous components that are not digits. Also return whether they were printed text."""
    crowd = [component for component in components if component.size >= MIN_DIGIT_SIZE]
    if len(crowd) < MIN_CROWD_SIZE:
        is_noisy = len(components) > MAX_COMPONENTS / 2
        return components[: 2 * MIN_CROWD_SIZE] if is_noisy else components, False
    sample = [measure(component) for component in crowd[:: len(crowd) // CROWD_SAMPLE_SIZE]]
    if _is_handwritten_crowd(sample, len(crowd)):
        return components, False
    isolation = fmean(candidate.isolation for candidate in sample)
    min_height = 1.5 * np.quantile([component.height for component in crowd], 0.8)
    taller = [component for component in crowd if component.height > min_height]
    return taller[:MIN_CROWD_SIZE], len(crowd) > CROWD_SIZES[1] and isolation > MIN_TEXT_ISOLATION


def _is_handwritten_crowd(sample: list[Candidate], crowd_size: int) -> bool:
    # Low-resolution text breaks into straight fragments, each of which is a confident 1.
    score = fmean(
        candidate.confidence * candidate.isolation * (1 if candidate.is_distinctive else 0.4)
        for candidate in sample
    )
    return bool(score > np.interp(crowd_size, CROWD_SIZES, MIN_CROWD_SCORES))


def _measure_candidate(
    component: Component, label_image: LabelImage, cost_function: CostFunction
) -> Candidate:
    contrast = label_image.get_contrast(component.members)
    window = label_image.get_window(component.members, margin=int(0.3 * component.size) + 4)
    activity = np.maximum(label_image.field.contrast[window], label_image.field.background_gradient[window])
    surroundings = activity[label_image.build_mask(component.members, window, dilation=2) == 0]
    isolation = 1 - np.count_nonzero(surroundings > contrast / 5) / (len(surroundings) + 1)
    confidence = math.exp(-cost_function(component.skeleton)) if _is_stroke(component) else 0
    rows, columns = label_image.get_window(component.members)
    height, width = label_image.labels.shape
    is_truncated = rows.start == 0 or columns.start == 0 or rows.stop == height or columns.stop == width
    return Candidate(component, contrast, isolation, confidence, is_truncated)


def _is_stroke(component: Component) -> bool:
    """Exclude blobs and meshes, which a tree would classify as some digit."""
    skeleton = component.skeleton
    is_thin = len(skeleton.points) < MAX_SKELETON_THICKNESS * TRACE_SIZE * skeleton.length
    contour_length = len(component.points)  # the contour runs along both sides of a stroke
    is_short = skeleton.length < MAX_LENGTH and contour_length < 2 * MAX_LENGTH * component.size
    return component.size >= MIN_DIGIT_SIZE and is_thin and is_short


def _select_reference(candidates: list[Candidate]) -> Candidate:
    return max(candidates, key=attrgetter("reference_score"))


def _is_oversized(candidate: Candidate, reference: Candidate) -> bool:
    """Detect a margin or a table, to which the digits would otherwise be attached as satellites."""
    if reference.confidence < MIN_CONFIDENCE or not reference.is_distinctive:
        return False
    if candidate.component.size < MIN_FRAME_SIZE * reference.component.size:
        return False
    is_tall = candidate.component.height > MIN_FRAME_SIZE * reference.component.height
    return not candidate.is_distinctive or (is_tall and candidate.confidence < MIN_CONFIDENCE)


def _trim_row(row: list[Candidate], adjacent_rows: list[Candidate]) -> list[Candidate]:
    """Remove clutter from the ends of the row. High-contrast ink between two digits is always kept."""
    reference = _select_reference(row)
    digits = [
        candidate.component
        for candidate in row
        if candidate.measure_dissimilarity(reference) < MAX_DISSIMILARITY
    ]

    def is_in_row(candidate: Candidate) -> bool:
        is_interior = digits[0].center_x < candidate.component.center_x < digits[-1].center_x
        if is_interior and candidate.contrast > MIN_CONTRAST_RATIO * reference.contrast:
            return True
        spacing = min(-candidate.component.measure_x_overlap(digit) for digit in digits)
        is_neighbor = spacing < MAX_NEIGHBOR_SPACING * reference.component.height
        is_neighbor |= any(
            candidate.component.measure_x_overlap(other.component) > 0 for other in adjacent_rows
        )
        threshold = MAX_NEIGHBOR_DISSIMILARITY if is_neighbor else MAX_DISSIMILARITY
        return candidate.measure_dissimilarity(reference) < threshold

    return list(filter(is_in_row, row))


def _select_rows(rows: list[list[Candidate]]) -> list[list[Candidate]]:
    if not rows:
        return []
    best_row = max(rows, key=lambda row: sum(candidate.reference_score for candidate in row))
    reference = _select_reference(best_row)

    def is_handwriting(row: list[Candidate]) -> bool:
        best = _select_reference(row)
        return best.confidence > MIN_CONFIDENCE and best.measure_dissimilarity(reference) < MAX_DISSIMILARITY

    return [row for row in rows if row is best_row or is_handwriting(row)]


def _remove_faint_satellites(
    anchor: Component, satellites: list[Component], label_image: LabelImage
) -> list[Component]:
    min_contrast = MIN_DOT_CONTRAST_RATIO * label_image.get_contrast(anchor.members)
    return [
        satellite for satellite in satellites if label_image.get_contrast(satellite.members) > min_contrast
    ]
