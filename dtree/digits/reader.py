"""Read handwriting: segment the ink, extract each glyph's features, and classify it."""

import copy
from collections.abc import Iterable
from functools import cache

import numpy as np

from dtree.digits.explanations import Explainer
from dtree.digits.finding import Readable, find, find_single_glyph, merge_taught_parts
from dtree.digits.glyph import Glyph
from dtree.digits.model_spec import ModelSpec
from dtree.digits.reading import DigitReading, Reading
from dtree.digits.samples import Sample, deduplicate_samples
from dtree.digits.settings import Settings, apply_settings
from dtree.digits.specs import get_spec, infer_spec
from dtree.i18n import InputError
from dtree.tree.estimators.base import BaseClassifier
from dtree.vision.segmentation.pipeline import Ink


class DigitReader:
    """One tree, and the pipeline from ink to its prediction. It is immutable, so threads may share it."""

    def __init__(
        self, model: BaseClassifier, settings: Settings | None = None, spec: ModelSpec | None = None
    ):
        """`model` is fitted on 8×8 grids or on shape features, and is pruned by `settings`."""
        self.spec = spec or infer_spec(model)
        self.settings = settings
        self.full_model = model
        self.model = model if settings is None else apply_settings(model, settings)
        self.samples: tuple[Sample, ...] = ()  # those that it was fine-tuned on
        self.base: DigitReader | None = None  # the same reader before fine-tuning

    @staticmethod
    @cache
    def default(tree: str | ModelSpec | None = None) -> DigitReader:
        """The app's reader under default settings, for the default tree or the named one."""
        return DigitReader.from_settings(Settings() if tree is None else Settings(get_spec(str(tree))))

    @staticmethod
    def from_settings(settings: Settings) -> DigitReader:
        return DigitReader(settings.spec.load_model(settings.criterion), settings, settings.spec)

    @property
    def explainer(self) -> Explainer:
        return self.spec.explainer_class(self.model.tree_)

    @property
    def can_fine_tune(self) -> bool:
        return self.spec.can_fine_tune

    def can_read(self, glyph: Glyph) -> bool:
        return self.spec.can_read(glyph)

    def with_settings(self, settings: Settings) -> DigitReader:
        """A reader with the same model, fine-tuned or not, pruned by other `settings`."""
        reader = copy.copy(self)
        reader.settings = settings
        reader.model = apply_settings(self.full_model, settings)
        reader.base = self.base and self.base.with_settings(settings)
        return reader

    def taught(self, examples: Iterable[tuple[Ink, int] | Sample]) -> DigitReader:
        """A new reader that is also fine-tuned on `examples`. Those that it cannot read are skipped."""
        new_samples = [sample for sample in map(_to_sample, examples) if self.can_read(sample.glyph)]
        samples = deduplicate_samples([*self.samples, *new_samples])
        if not samples:
            return self
        base = self.base or self
        reader = DigitReader(self.spec.fine_tune(base.full_model, samples), self.settings, self.spec)
        reader.samples = samples
        reader.base = base
        return reader

    def read(self, ink: Readable) -> Reading:
        """Read strokes in screen pixels, an image, the path of an image, or the result of `find`."""
        segmented = merge_taught_parts(find(ink), self.samples)
        digits = tuple(map(self.read_glyph, segmented.glyphs))
        return Reading(
            segmented.format_lines([digit.text for digit in digits]), digits, segmented.segmentation
        )

    def read_glyph(self, glyph: Glyph, row: np.ndarray | None = None) -> DigitReading:
        """Classify one glyph. A `row` replaces its features, to evaluate a counterfactual."""
        if not self.can_read(glyph):
            raise InputError("this digit is only an 8×8 grid, so it has no line to measure shape features on")
        # A glyph that the user labelled as a digit is not rejected for its proportions.
        is_labelled = any(sample.content_hash == glyph.content_hash for sample in self.samples)
        return DigitReading(
            glyph,
            self.spec,
            self.model.tree_,
            self.spec.features.extract(glyph) if row is None else row,
            None if is_labelled else glyph.shape_rejection,
            self.base.read_glyph(glyph, row) if self.base else None,
        )

    def read_grid(self, grid: np.ndarray) -> DigitReading:
        return self.read_glyph(Glyph.from_grid(grid))


def _to_sample(example: tuple[Ink, int] | Sample) -> Sample:
    if isinstance(example, Sample):
        return example
    ink, label = example
    return Sample.from_glyph(find_single_glyph(ink), label)
