"""The result of reading: the text, the table of numbers, and each digit's prediction and decision path."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dtree.digits.confidence import LOW_CONFIDENCE, ClassCounts, RejectionReason, get_leaf_rejection
from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.explanations import Explainer
from dtree.digits.glyph import Glyph
from dtree.digits.model_spec import ModelSpec
from dtree.digits.samples import UNKNOWN_WRITER, Sample
from dtree.i18n import get_language, use_language
from dtree.tree.structure import Step, Tree
from dtree.vision.proportions import ShapeRejection
from dtree.vision.segmentation.result import Box, ImagePreview, Segmentation, format_tokens
from dtree.vision.skeleton import Skeleton
from dtree.vision.strokes import Strokes
lazy from dtree.templates import render

MAX_NOTEBOOK_DIGITS = 20


@dataclass(frozen=True, eq=False, repr=False)
class DigitReading:
    """One tree's prediction for one glyph."""

    glyph: Glyph
    spec: ModelSpec
    tree: Tree
    row: np.ndarray  # the tree's features: the grid's 64 pixels, or the shape features
    shape_rejection: ShapeRejection | None = None
    base: DigitReading | None = None  # the prediction before fine-tuning, if the reader is fine-tuned

    @cached_property
    def path(self) -> tuple[Step, ...]:
        return self.tree.path(self.row)

    @cached_property
    def explainer(self) -> Explainer:
        return self.spec.explainer_class(self.tree)

    @cached_property
    def leaf(self) -> int:
        return int(self.tree.apply(self.row[None])[0])

    @property
    def digit(self) -> int:
        """The predicted class, even if it is withheld. 10 is the class of non-digits."""
        return int(self.tree.majority_class[self.leaf])

    @cached_property
    def withheld(self) -> RejectionReason | None:
        if self.shape_rejection:
            return RejectionReason(self.shape_rejection)
        return get_leaf_rejection(self.tree, self.leaf)

    @property
    def text(self) -> str:
        return "?" if self.withheld else str(self.digit)

    @property
    def class_counts(self) -> ClassCounts:
        return ClassCounts(self.tree.node_values[self.leaf])

    @property
    def chances(self) -> np.ndarray:
        """The probability of each digit. The remainder is that of a non-digit."""
        return self.class_counts.probabilities[:NOT_A_DIGIT]

    @property
    def confidence(self) -> float:
        """The probability that `text` is correct, which is 0 for a "?"."""
        return 0.0 if self.withheld else float(self.chances[self.digit])

    @property
    def is_weak(self) -> bool:
        return not self.withheld and self.confidence < LOW_CONFIDENCE

    def why(self, language: str = "en") -> list[str]:
        """Return a sentence for each step of the decision path."""
        with use_language(language):
            return [self.explainer.format_step(step) for step in self.path]

    @property
    def is_changed_by_fine_tuning(self) -> bool:
        return self.base is not None and self.base.text != self.text

    @property
    def fine_tuned_steps(self) -> tuple[Step, ...]:
        """The steps whose splits fine-tuning added or changed."""
        if self.base is None:
            return ()
        base_splits = {(step.question.feature, step.question.threshold) for step in self.base.path}
        return tuple(
            step for step in self.path if (step.question.feature, step.question.threshold) not in base_splits
        )

    @property
    def grid(self) -> np.ndarray:
        return self.glyph.grid.astype(int)

    @property
    def skeleton(self) -> Skeleton | None:
        return self.glyph.skeleton

    @property
    def strokes(self) -> Strokes:
        return self.glyph.strokes

    def to_sample(self, label: int, writer: str = UNKNOWN_WRITER) -> Sample:
        return Sample.from_glyph(self.glyph, label, writer)

    def __repr__(self) -> str:
        return f"<DigitReading {self.text!r}, confidence {self.confidence:.2f}, {len(self.path)} questions>"

    def _repr_html_(self) -> str:
        return _render_notebook_html([self], title=None, preview=None)


@dataclass(frozen=True)
class NumberReading:
    """One cell of the table that is not blank."""

    text: str
    row: int
    column: int
    box: Box  # left, top, right, bottom
    page: int
    digits: tuple[DigitReading, ...] = field(repr=False)

    @property
    def confidence(self) -> float:
        """The product of the digits' confidences, or 0 if any character is a "?"."""
        return 0.0 if "?" in self.text else math.prod(digit.confidence for digit in self.digits)


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    lines: list[str]
    digits: tuple[DigitReading, ...]  # in reading order
    writing: Segmentation | None = None  # None for a lone glyph, such as a test digit

    @property
    def text(self) -> str:
        return " ".join(self.lines)

    @cached_property
    def numbers(self) -> tuple[NumberReading, ...]:
        """Row by row, from left to right. Empty for a lone glyph, which has no position."""
        if self.writing is None:
            return ()
        digits = dict(zip(self.writing.skeletons, self.digits, strict=True))
        texts = {skeleton: digit.text for skeleton, digit in digits.items()}
        return tuple(
            NumberReading(
                format_tokens(cell.tokens, texts),
                cell.row,
                cell.column,
                cell.box,
                cell.page,
                tuple(digits[token] for token in cell.tokens if isinstance(token, Skeleton)),
            )
            for cell in self.writing.cells
        )

    @property
    def table(self) -> list[list[str]]:
        """The text of each cell, which is "" for a blank one."""
        if self.writing is None:
            return [[line] for line in self.lines]
        rows = [[""] * self.writing.column_count for _ in range(self.writing.row_count)]
        for number in self.numbers:
            rows[number.row][number.column] = number.text
        return rows

    @property
    def is_table(self) -> bool:
        """Whether there are several rows, or over two columns."""
        return self.writing is not None and self.writing.is_table

    def __repr__(self) -> str:
        return f"<Reading {self.text!r}>"

    def _repr_html_(self) -> str:
        preview = self.writing.preview if self.writing else None
        return _render_notebook_html(self.digits, "\n".join(self.lines), preview)


def _render_notebook_html(
    digits: Sequence[DigitReading], title: str | None, preview: ImagePreview | None
) -> str:
    jpeg = io.BytesIO()
    if preview:
        preview.thumbnail.save(jpeg, "JPEG")
    return render(
        "digits/reading.html",
        title=title,
        jpeg_base64=base64.b64encode(jpeg.getvalue()).decode(),
        digits=digits[:MAX_NOTEBOOK_DIGITS],
        hidden_count=len(digits) - MAX_NOTEBOOK_DIGITS,
        language=get_language(),
    )
