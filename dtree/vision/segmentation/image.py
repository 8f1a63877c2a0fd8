"""Segment an image, or determine that it holds no handwritten number."""

import io
import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from statistics import fmean, median

import numpy as np
from PIL import Image

from dtree.i18n import InputError
from dtree.vision.binarization.illumination import correct_illumination
from dtree.vision.binarization.labeling import LabelImage
from dtree.vision.binarization.table_rules import find_table_rules
from dtree.vision.image_io import Page
from dtree.vision.segmentation.clutter import MAX_COMPONENTS
from dtree.vision.segmentation.component import Component
from dtree.vision.segmentation.hypotheses import Hypothesis, find_best_hypothesis
from dtree.vision.segmentation.letters import is_straight_letter
from dtree.vision.segmentation.result import CostFunction, ImagePreview, Segmentation
from dtree.vision.segmentation.touching import split_touching_digits
from dtree.vision.skeleton import Skeleton

THUMBNAIL_SIZE = 400  # pixels
MAX_JPEG_SIZE = 1_600
IGNORED_INK_INTENSITY = 190
# (blur, gamma): fill in a noisy stroke, open a loop that a wide pen has closed, and join a faint stroke.
RETRACE_PARAMETERS = (0.03, 1), (0.015, 2), (0.005, 0.5)
MIN_RETRACE_GAIN = 0.2  # in the units of the cost function
MIN_CONTRAST = 50  # of 255; a light pencil has more


def segment_pages(pages: Iterable[Page], cost_function: CostFunction) -> Segmentation:
    """Segment each page, and append its rows to those of the pages before it."""
    result = Segmentation()
    for page_index, page in enumerate(pages):
        segmentation = _segment_page(page, cost_function)
        cells = [
            replace(cell, row=result.row_count + cell.row, page=page_index) for cell in segmentation.cells
        ]
        lines = result.lines + segmentation.lines
        result = Segmentation(
            lines,
            previews=result.previews + segmentation.previews,
            has_no_number=not lines and (result.has_no_number or segmentation.has_no_number),
            cells=(*result.cells, *cells),
            column_count=max(result.column_count, segmentation.column_count),
        )
    return result


def _segment_page(page: Page, cost_function: CostFunction) -> Segmentation:
    gray = np.asarray(page.image.convert("L"))
    hypothesis, variant = find_best_hypothesis(gray, cost_function)
    label_image = hypothesis.selection.label_image
    arrangement = hypothesis.selection.arrangement
    skeletons = _trace_digits(hypothesis, cost_function)
    if not skeletons:
        return Segmentation(
            previews=(_build_preview(page, label_image, []),), has_no_number=bool(np.ptp(gray))
        )
    label_scale = np.divide(label_image.labels.shape, variant.gray.shape)[::-1]
    rules = hypothesis.rules
    if not rules and len(arrangement.rows) > 1:  # those of a printed table were erased as ruling
        rules = find_table_rules(correct_illumination(variant.gray), include_faint=True)
    segmentation = arrangement.build_segmentation(
        skeletons.__getitem__, [rule.points * label_scale for rule in rules]
    )

    page_scale = page.original_size / (np.array(variant.gray.shape[::-1]) - 2 * variant.padding)
    cells = []
    for cell in segmentation.cells:
        corners = np.add(cell.box, (0, 0, 1, 1)).reshape(2, 2)  # a box includes its last pixel
        corners = ((corners / label_scale - variant.padding) * page_scale).clip(0, page.original_size)
        cells.append(replace(cell, box=tuple(corners.round().astype(int).ravel().tolist())))
    preview = _build_preview(page, label_image, arrangement.used_members)
    if segmentation.is_table or page.is_one_of_several:
        preview = replace(preview, jpeg=_encode_jpeg(page.image))
    return replace(segmentation, cells=tuple(cells), previews=(preview,))


def _trace_digits(hypothesis: Hypothesis, cost_function: CostFunction) -> dict[Component, list[Skeleton]]:
    """Map each character to the skeletons of its digits. The result is empty if there is no number."""
    if not _is_handwritten_number(hypothesis, mean_confidence=1):
        return {}
    label_image = hypothesis.selection.label_image
    arrangement = hypothesis.selection.arrangement
    traced = {
        character: _trace_best_skeleton(label_image, cost_function, character)
        for character in arrangement.characters
    }
    rows = [[traced[character] for character in row] for row in arrangement.rows]
    parts = split_touching_digits(rows, cost_function)
    digits = list(chain.from_iterable(parts.values()))
    if not _is_handwritten_number(hypothesis, fmean(math.exp(-cost_function(digit)) for digit in digits)):
        return {}
    _check_component_count(label_image, len(digits))
    return {character: parts[skeleton] for character, skeleton in traced.items()}


def _trace_best_skeleton(
    label_image: LabelImage, cost_function: CostFunction, component: Component
) -> Skeleton:
    skeleton = component.skeleton
    cost = cost_function(skeleton)
    if cost < MIN_RETRACE_GAIN or skeleton.size < 2 * skeleton.stroke_width or is_straight_letter(skeleton):
        return skeleton
    alternatives = [
        component.apply_rotation(label_image.trace_skeleton(component.members, blur, gamma))
        for blur, gamma in RETRACE_PARAMETERS
    ]
    best = min(alternatives, key=cost_function)
    return best if cost_function(best) < cost - MIN_RETRACE_GAIN else skeleton


def _is_handwritten_number(hypothesis: Hypothesis, mean_confidence: float) -> bool:
    """A number has high contrast, high confidence and an empty background."""
    candidates = hypothesis.selection.candidates
    if not candidates:
        return False
    # Any fragment of ruling is classified as a 1, so 1s alone need more contrast.
    min_contrast: float = MIN_CONTRAST
    if not any(candidate.is_distinctive for candidate in candidates):
        min_contrast *= 2.5 if all(candidate.is_truncated for candidate in candidates) else 1.5
    contrast_score = min(median(candidate.contrast for candidate in candidates) / min_contrast, 1) ** 3

    # A few characters that explain the whole image are kept, so that the tree can reject them itself.
    total_coverage = hypothesis.coverage * (1 - hypothesis.ruling_fraction)
    is_noise_free = hypothesis.selection.label_image.field.is_noise_free
    are_strokes = all(candidate.confidence > 0 for candidate in candidates)
    if len(candidates) < 4 and total_coverage * contrast_score > 0.9 and (is_noise_free or are_strokes):
        return True

    isolation_score = fmean(candidate.isolation**4 if candidate.confidence else 0 for candidate in candidates)
    score = mean_confidence * isolation_score * hypothesis.coverage**0.5 * contrast_score
    # One digit may have a low score by chance. Many characters with a low mean are printed text.
    return score > 0.45 - 0.27 / math.sqrt(len(candidates))


def _check_component_count(label_image: LabelImage, character_count: int) -> None:
    """Components beyond MAX_COMPONENTS were skipped, which is harmless only if they are noise."""
    if np.count_nonzero(label_image.peak_contrasts) > MAX_COMPONENTS and character_count > MAX_COMPONENTS / 2:
        raise InputError("the image has over {limit} marks: crop it to fewer", limit=MAX_COMPONENTS)


def _build_preview(page: Page, label_image: LabelImage, used_labels: list[int]) -> ImagePreview:
    intensities = np.where(label_image.peak_contrasts, IGNORED_INK_INTENSITY, 255).astype(np.uint8)
    intensities[used_labels] = 0
    ink = Image.fromarray(intensities.take(label_image.labels))
    return ImagePreview(_create_thumbnail(page.image), _create_thumbnail(ink), page.original_size)


def _encode_jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.reduce(math.ceil(max(image.size) / MAX_JPEG_SIZE)).save(file, "JPEG")
    return file.getvalue()


def _create_thumbnail(image: Image.Image) -> Image.Image:
    return image.reduce(math.ceil(max(image.size) / THUMBNAIL_SIZE))
