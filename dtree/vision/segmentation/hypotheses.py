"""Search over binarization parameters for the hypothesis whose digits best explain the image's edges.

The parameters are the ink's polarity, the resolution, and whether straight lines are ruling or strokes.
Each hypothesis is segmented in full, the fastest first, until one is conclusive.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

import cv2
import numpy as np

from dtree.vision.binarization.borders import erase_window_frame, measure_border_fraction, pad_tight_crop
from dtree.vision.binarization.filters import apply_morphology, compute_gradient, downscale_image, resize_mask
from dtree.vision.binarization.illumination import FlatField, correct_illumination, find_page
from dtree.vision.binarization.labeling import MIN_CONTRAST, LabelImage, label_components
from dtree.vision.binarization.ruling import detect_ruling
from dtree.vision.binarization.table_rules import MIN_DIGIT_COUNT, Rule, erase_rules, find_table_rules
from dtree.vision.segmentation.clutter import MIN_CONFIDENCE, Candidate, Selection, select_handwriting
from dtree.vision.segmentation.component import Component
from dtree.vision.segmentation.letters import is_straight_letter
from dtree.vision.segmentation.result import CostFunction

# Pixel counts. Downscaling removes noise, fills in hatching and reduces blur.
RESOLUTIONS = 10_000, 40_000, 160_000, 640_000
EDGE_RESOLUTION = RESOLUTIONS[2]
MIN_RESOLVED_HEIGHT = 40  # pixels; for smaller digits a higher resolution is tried
MIN_FADED_DOT_CONTRAST = 0.12  # of the digits' contrast
FADED_DOT_FACTOR = 0.8
RULING_WEIGHT = 0.7  # the score of an edge of ruling, where that of a certain digit is 1
UNLIKELY_POLARITY_WEIGHT = 0.7
UNPADDED_WEIGHT = 0.8  # for a tight crop, which is tried with a margin first
CONCLUSIVE_FIT = 0.75  # no other hypothesis is tried
ACCEPTABLE_FIT = 0.5  # the other polarity is not tried
MIN_GRID_RULES = 5  # this many are certainly a table, so no hypothesis keeps them
MIN_FRAMED_FIT = 0.7  # frames count as ruling if the remaining edges have this fit
MAX_RULING_CONTRAST = 0.6  # of the image's maximum; darker lines may be strokes


@dataclass(frozen=True, eq=False)
class Hypothesis:
    selection: Selection
    coverage: float  # the characters' fraction of the edge energy outside the ruling
    fit: float  # the same, weighted by each character's score and resolution
    ruling_fraction: float  # of the total edge energy
    is_conclusive: bool
    rules: Sequence[Rule] = ()  # those of a table, which were erased

    @property
    def score(self) -> float:
        return RULING_WEIGHT * self.ruling_fraction + self.fit * (1 - self.ruling_fraction)


@dataclass(frozen=True, eq=False)
class Variant:
    """The image with one choice of polarity and margin."""

    gray: np.ndarray  # dark ink on a light background
    weight: float  # the prior of that choice
    padding: int = 0  # pixels added on each side


def find_best_hypothesis(image: np.ndarray, cost_function: CostFunction) -> tuple[Hypothesis, Variant]:
    scores: dict[tuple[Hypothesis, Variant], float] = {}
    for variant in _generate_variants(erase_window_frame(downscale_image(image, RESOLUTIONS[-1]))):
        for hypothesis in _generate_hypotheses(variant.gray, cost_function):
            scores[hypothesis, variant] = variant.weight * hypothesis.score
            if hypothesis.is_conclusive:
                break
        best_hypothesis, best_variant = max(scores, key=scores.__getitem__)
        has_printed_text = any(hypothesis.selection.has_printed_text for hypothesis, _ in scores)
        if best_hypothesis.fit > ACCEPTABLE_FIT or has_printed_text:  # legible text confirms the polarity
            break
    return best_hypothesis, best_variant


def _generate_variants(gray: np.ndarray) -> Iterator[Variant]:
    """Yield the most likely variant first."""
    weight = 1.0
    # In a tight crop the ink may cover most of the area, but it covers less of the border than of the rest.
    is_dark = gray < (int(gray.min()) + int(gray.max())) / 2
    cropped = 255 - gray if measure_border_fraction(is_dark) > is_dark.mean() else gray
    for polarized, polarity_weight in (cropped, 1), (255 - cropped, UNLIKELY_POLARITY_WEIGHT):
        padded = pad_tight_crop(polarized)
        if padded is None:
            break
        yield Variant(padded, polarity_weight, padding=(len(padded) - len(gray)) // 2)
        weight = UNPADDED_WEIGHT
    if _has_light_ink(downscale_image(gray, RESOLUTIONS[0])):
        gray = 255 - gray
    yield Variant(gray, weight)
    yield Variant(255 - gray, weight * UNLIKELY_POLARITY_WEIGHT)


def _has_light_ink(gray: np.ndarray) -> bool:
    """Most pixels are background, so the large deviations from the local median are ink."""
    narrow, wide = (gray - cv2.medianBlur(gray, window).astype(np.float32) for window in (5, 31))
    # The corners of a page deviate too, but less in the narrow window, which therefore has more weight.
    signed_energy = 20 * narrow * np.abs(narrow) + wide * np.abs(wide)
    return bool(signed_energy.sum() > np.abs(signed_energy).sum() / 4)  # biased toward dark ink


def _generate_hypotheses(gray: np.ndarray, cost_function: CostFunction) -> Iterator[Hypothesis]:
    """Assume dark ink: over the whole image, then on a page, then without a table's rules, then with them."""
    resolutions = sorted({min(resolution, gray.size) for resolution in RESOLUTIONS})
    edge_energy = _compute_edge_energy(gray)
    yield Evaluator(cost_function).evaluate_image(gray, resolutions[0], edge_energy)

    page_mask, smooth_mask = find_page(correct_illumination(downscale_image(gray, EDGE_RESOLUTION)))
    smooth_mask = resize_mask(smooth_mask, edge_energy)
    evaluator = Evaluator(cost_function, page_mask, smooth_mask)
    yield evaluator.evaluate_image(gray, min(RESOLUTIONS[1], gray.size), edge_energy * smooth_mask)

    field = correct_illumination(gray, page_mask)
    is_table = False
    if rules := find_table_rules(field):
        erased = correct_illumination(erase_rules(field, rules), page_mask)
        for hypothesis in evaluator.evaluate_ruling(erased, resolutions[-2:], resolutions[-2:]):
            # With fewer digits, the rules were found on a digit height that came from clutter.
            if len(hypothesis.selection.candidates) >= MIN_DIGIT_COUNT:
                is_table |= len(rules) >= MIN_GRID_RULES
                yield replace(hypothesis, rules=rules)
    if not is_table:
        yield from evaluator.evaluate_ruling(field, resolutions, resolutions[2:])


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Segments and scores versions of one image."""

    cost_function: CostFunction
    page_mask: np.ndarray | None = None
    smooth_mask: np.ndarray | int = 1  # the edges outside it are ignored

    def evaluate_image(
        self, gray: np.ndarray, resolution: int, edge_energy: np.ndarray, ruling_fraction: float = 0
    ) -> Hypothesis:
        field = correct_illumination(downscale_image(gray, resolution), self.page_mask)
        selection = select_handwriting(label_components(field), self.cost_function)
        return _score_selection(selection, edge_energy, ruling_fraction, is_downscaled=resolution < gray.size)

    def evaluate_ruling(
        self, field: FlatField, unruled_resolutions: list[int], ruled_resolutions: list[int]
    ) -> Iterator[Hypothesis]:
        """Evaluate the image without its ruling and, if the lines may be strokes, with it."""
        total_energy = _compute_edge_energy(field.gray) * self.smooth_mask
        ruling = detect_ruling(field)
        if ruling.any():
            unruled = cv2.add(field.gray, cv2.multiply(ruling, field.background, scale=1 / 255))
            unruled_energy = _compute_edge_energy(unruled) * self.smooth_mask
            ruling_fraction = max(1 - unruled_energy.sum() / (total_energy.sum() + 1), 0)
            is_faint = ruling.max() < MAX_RULING_CONTRAST * field.contrast.max()
            for resolution in unruled_resolutions:
                hypothesis = self.evaluate_image(unruled, resolution, unruled_energy, ruling_fraction)
                yield hypothesis if is_faint else replace(hypothesis, is_conclusive=False)
            if is_faint:
                return
        for resolution in ruled_resolutions:
            yield self.evaluate_image(field.gray, resolution, total_energy)


def _compute_edge_energy(gray: np.ndarray) -> np.ndarray:
    return compute_gradient(downscale_image(gray, EDGE_RESOLUTION), noise_factor=2).astype(np.float32) ** 2


def _score_selection(
    selection: Selection, edge_energy: np.ndarray, ruling_fraction: float, *, is_downscaled: bool
) -> Hypothesis:
    characters = selection.arrangement.characters
    if not characters:
        return Hypothesis(selection, 0, 0, ruling_fraction, is_conclusive=False)
    label_image = selection.label_image
    digit_height = median(character.height for character in characters)
    resolution_factor = min(digit_height / MIN_RESOLVED_HEIGHT, 1) if is_downscaled else 1
    if is_downscaled and resolution_factor == 1 and _has_faded_dot(selection):
        resolution_factor = FADED_DOT_FACTOR
    coverage = _measure_coverage(dict.fromkeys(characters, 1), label_image, edge_energy)
    scores = {candidate.component: candidate.handwriting_score for candidate in selection.candidates}
    fit = _measure_coverage(scores, label_image, edge_energy) * resolution_factor**0.5
    if coverage > CONCLUSIVE_FIT and all(map(_is_letter, selection.candidates)):
        # Otherwise a hypothesis that erases some of its strokes would win, and read the rest as 1s.
        return Hypothesis(selection, coverage, coverage, ruling_fraction, is_conclusive=True)
    if selection.frames:
        unframed_fraction = 1 - _measure_coverage(
            dict.fromkeys(selection.frames, 1), label_image, edge_energy
        )
        if unframed_fraction > 0 and fit > MIN_FRAMED_FIT * unframed_fraction:
            return Hypothesis(
                selection,
                coverage=min(coverage / unframed_fraction, 1),
                fit=min(fit / unframed_fraction, 1),
                ruling_fraction=1 - unframed_fraction * (1 - ruling_fraction),
                is_conclusive=False,
            )
    is_conclusive = resolution_factor == 1 and fit > CONCLUSIVE_FIT
    return Hypothesis(selection, coverage, fit, ruling_fraction, is_conclusive)


def _has_faded_dot(selection: Selection) -> bool:
    """Test for unread contrast on the baseline of a short row. Downscaling fades a dot more than a stroke."""
    row, *other_rows = selection.arrangement.rows
    if other_rows or len(row) < 2 or row[0].rotation is not None:
        return False
    label_image = selection.label_image
    height = median(character.height for character in row)
    baseline = median(character.box[3] for character in row)
    window = (
        slice(max(int(baseline - 0.25 * height), 0), int(baseline + 0.15 * height) + 1),
        slice(int(row[0].center_x), int(row[-1].center_x) + 1),
    )
    members = selection.arrangement.used_members
    is_unread = label_image.build_mask(members, window, dilation=2) == 0
    min_contrast = MIN_FADED_DOT_CONTRAST * label_image.get_contrast(members) + MIN_CONTRAST / 2
    return bool((label_image.field.contrast[window][is_unread] > min_contrast).any())


def _is_letter(candidate: Candidate) -> bool:
    is_rejected = candidate.confidence < MIN_CONFIDENCE and candidate.is_distinctive
    return is_rejected and is_straight_letter(candidate.component.skeleton)


def _measure_coverage(
    weights: dict[Component, float], label_image: LabelImage, edge_energy: np.ndarray
) -> float:
    """Return the weighted fraction of `edge_energy` that lies on or next to the components."""
    label_weights = np.zeros(len(label_image.boxes), np.float32)
    for component, weight in weights.items():
        label_weights[list(component.members)] = weight
    pixel_weights = apply_morphology(label_weights.take(label_image.labels), cv2.MORPH_DILATE, 5)
    return float(np.vdot(edge_energy, resize_mask(pixel_weights, edge_energy)) / (edge_energy.sum() + 1))
