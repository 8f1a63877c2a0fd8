"""Segment ink into glyphs. This is the slow part of reading, and does not depend on a reader's settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from dtree.digits.glyph import Glyph
from dtree.digits.samples import Sample
from dtree.digits.segmentation_cost import compute_glyph_cost
from dtree.vision.segmentation.pipeline import Ink, is_image, segment_ink, trace_single_digit
from dtree.vision.segmentation.result import Cell, Segmentation
from dtree.vision.skeleton import Skeleton, trace_strokes
from dtree.vision.strokes import Strokes, check_strokes

MAX_PARTS = 4  # the most glyphs into which one digit of an image may have been split


@dataclass(frozen=True, eq=False)
class SegmentedInput:
    """The glyphs of a drawing or an image, in reading order. Any reader can classify them."""

    glyphs: tuple[Glyph, ...]
    segmentation: Segmentation | None = None  # None if the input was already one glyph
    strokes: Strokes = field(default_factory=list)  # all the strokes of a drawing

    @cached_property
    def merged_glyph(self) -> Glyph | None:
        """The union of the glyphs, if they are few enough to be the parts of one digit."""
        skeletons = [glyph.skeleton for glyph in self.glyphs if glyph.skeleton]
        if not 0 < len(skeletons) <= MAX_PARTS:
            return None
        if len(skeletons) == 1:
            return self.glyphs[0]
        points = np.concatenate([skeleton.points for skeleton in skeletons])
        total_length = sum(skeleton.length * skeleton.size for skeleton in skeletons)
        size = np.ptp(points, axis=0).max() or 1
        return Glyph(Skeleton(points, skeletons[0].stroke_width, total_length / size))

    def format_lines(self, texts: Sequence[str]) -> list[str]:
        """Return the text of each line, given the text of each glyph."""
        if self.segmentation is None:
            return list(texts)
        return self.segmentation.format_lines(dict(zip(self.segmentation.skeletons, texts, strict=True)))


Readable = Ink | SegmentedInput | Glyph | Sample


def find(ink: Readable, joined: Sequence[Sequence[int]] = ()) -> SegmentedInput:
    """Segment `ink`. Each of `joined` lists the indices of strokes that are known to be one digit."""
    if isinstance(ink, SegmentedInput):
        return ink
    if isinstance(ink, Glyph):
        return SegmentedInput((ink,))
    if isinstance(ink, Sample):
        return find(ink.strokes if ink.strokes and ink.fixed_grid is None else ink.glyph)
    is_drawn = not is_image(ink)
    get_glyph = cache(Glyph)  # a glyph caches the features that the cost function extracts

    def compute_cost(skeleton: Skeleton) -> float:
        return compute_glyph_cost(get_glyph(skeleton), is_drawn=is_drawn)

    segmentation = segment_ink(ink, cost_function=compute_cost, stroke_groups=joined)
    if not is_drawn:
        return SegmentedInput(tuple(map(get_glyph, segmentation.skeletons)), segmentation)
    glyphs = tuple(Glyph(skeleton, segmentation.strokes[skeleton]) for skeleton in segmentation.skeletons)
    return SegmentedInput(glyphs, segmentation, check_strokes(ink))


def find_single_glyph(ink: Ink) -> Glyph:
    """Return the glyph of ink that is known to be one digit: for an image, the one that `find` gives."""
    skeleton, strokes = trace_single_digit(ink)  # raises if an image holds no digit, or several
    if strokes:
        return Glyph(skeleton, strokes)
    return find(ink).merged_glyph or Glyph(skeleton)


def merge_taught_parts(segmented: SegmentedInput, samples: Sequence[Sample]) -> SegmentedInput:
    """Merge the glyphs that are the parts of one of `samples`."""
    if not samples or segmented.segmentation is None:
        return segmented
    if segmented.strokes:
        return _merge_taught_strokes(segmented, samples)
    glyph = segmented.merged_glyph
    if glyph and glyph.skeleton and any(sample.content_hash == glyph.content_hash for sample in samples):
        line = (glyph.skeleton,)
        corners = np.reshape([cell.box for cell in segmented.segmentation.cells], (-1, 2))
        cell = Cell(line, row=0, column=0, box=(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()))
        segmentation = replace(segmented.segmentation, lines=(line,), cells=(cell,), column_count=1)
        return SegmentedInput((glyph,), segmentation)
    return segmented


def _is_rotated(glyph: Glyph) -> bool:
    assert glyph.skeleton is not None
    return not np.array_equal(glyph.skeleton.points, trace_strokes(glyph.strokes).points)


def _merge_taught_strokes(segmented: SegmentedInput, samples: Sequence[Sample]) -> SegmentedInput:
    stroke_indices = {stroke.tobytes(): index for index, stroke in enumerate(segmented.strokes)}
    missing_index = -1

    def get_indices(strokes: Strokes) -> frozenset[int]:
        return frozenset(stroke_indices.get(stroke.tobytes(), missing_index) for stroke in strokes)

    groups: list[frozenset[int]] = []
    for sample in reversed(samples):  # the latest sample of a stroke takes precedence
        indices = get_indices(sample.strokes)
        if indices and missing_index not in indices and all(indices.isdisjoint(group) for group in groups):
            groups.append(indices)
    # A sample was learned unrotated, so a deskewed glyph must be traced again.
    unrotated_groups = {
        indices
        for glyph in segmented.glyphs
        if (indices := get_indices(glyph.strokes)) in groups and not _is_rotated(glyph)
    }
    if set(groups) == unrotated_groups:
        return segmented
    return find(segmented.strokes, [sorted(group) for group in groups])
