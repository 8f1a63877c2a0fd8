"""Labeled digits with their features extracted, so that evaluating a tree on them is one traversal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from dtree.digits.data import load_mnist_images, load_test_digits
from dtree.digits.features import FEATURE_SETS, GRID_FEATURES, FeatureSet
from dtree.digits.finding import Readable, SegmentedInput, find
from dtree.digits.glyph import Glyph
from dtree.digits.samples import UNKNOWN_WRITER, Sample
from dtree.i18n import InputError
from dtree.tree.dataset import Dataset

UNMATCHABLE_LABEL = -1


@dataclass(frozen=True, eq=False)
class EvaluationSet:
    """Row i of each array describes digit i."""

    labels: np.ndarray
    writers: np.ndarray
    indices: np.ndarray  # into the inputs that the features were extracted from
    features: Mapping[str, np.ndarray]  # by the name of the FeatureSet
    has_skeleton: np.ndarray
    text_lengths: np.ndarray  # of any reader's text, which segmentation alone determines
    # Segmented as one glyph with a digit's proportions. Any other input is an error for every tree.
    is_single_digit: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray | slice) -> EvaluationSet:
        return EvaluationSet(
            self.labels[rows],
            self.writers[rows],
            self.indices[rows],
            {name: matrix[rows] for name, matrix in self.features.items()},
            self.has_skeleton[rows],
            self.text_lengths[rows],
            self.is_single_digit[rows],
        )

    @staticmethod
    def concatenate(parts: Sequence[EvaluationSet]) -> EvaluationSet:
        """The rows of all `parts`, with `indices` renumbered from 0."""
        return EvaluationSet(
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.writers for part in parts]),
            np.arange(sum(map(len, parts))),
            {name: np.concatenate([part.features[name] for part in parts]) for name in parts[0].features},
            np.concatenate([part.has_skeleton for part in parts]),
            np.concatenate([part.text_lengths for part in parts]),
            np.concatenate([part.is_single_digit for part in parts]),
        )

    @property
    def grids(self) -> np.ndarray:
        return self.features[GRID_FEATURES.name]

    def to_dataset(self, feature_set: FeatureSet) -> Dataset:
        """A plain dataset, in which an input that is not a single digit has a label that no tree predicts."""
        labels = np.where(self.is_single_digit, self.labels, UNMATCHABLE_LABEL)
        return Dataset(self.features[feature_set.name], labels)

    def match_samples(self, samples: Sequence[Sample]) -> np.ndarray:
        """True for each row that is one of `samples`. Grids are compared, so a translated copy matches."""
        if not samples:
            return np.zeros(len(self), bool)
        sample_grids = {sample.grid.tobytes() for sample in samples}
        return np.array([grid.tobytes() in sample_grids for grid in self.grids], bool)

    def exclude_samples(self, samples: Sequence[Sample]) -> EvaluationSet:
        is_match = self.match_samples(samples)
        return self[~is_match] if is_match.any() else self


@dataclass(frozen=True, eq=False)
class LabeledInputs:
    inputs: Sequence[Readable]
    labels: Sequence[int]
    writers: Sequence[str] | None = None

    @staticmethod
    def from_samples(samples: Sequence[Sample]) -> LabeledInputs:
        return LabeledInputs(
            samples, [sample.label for sample in samples], [sample.writer for sample in samples]
        )

    def __len__(self) -> int:
        return len(self.inputs)

    def extract_features(self) -> EvaluationSet:
        """Segment each input as the reader does. The result is cached."""
        return self._evaluation_set

    @cached_property
    def _evaluation_set(self) -> EvaluationSet:
        row_count = len(self)
        features = {
            feature_set.name: np.zeros((row_count, feature_set.feature_count), np.uint8)
            for feature_set in FEATURE_SETS
        }
        has_skeleton = np.ones(row_count, bool)
        text_lengths = np.zeros(row_count, np.intp)
        is_single_digit = np.zeros(row_count, bool)
        for row, ink in enumerate(self.inputs):
            segmented = _segment_input(ink)
            text = " ".join(segmented.format_lines(["0"] * len(segmented.glyphs)))
            text_lengths[row] = len(text)
            glyph = segmented.glyphs[0] if text == "0" else None
            is_single_digit[row] = glyph is not None and not glyph.shape_rejection
            if glyph is None and isinstance(ink, Sample):
                glyph = ink.glyph  # `match_samples` needs its grid
            if glyph is None:
                continue
            has_skeleton[row] = glyph.skeleton is not None
            for feature_set in FEATURE_SETS:
                if has_skeleton[row] or not feature_set.requires_skeleton:
                    features[feature_set.name][row] = feature_set.extract(glyph)
        writers = np.array([UNKNOWN_WRITER] * row_count if self.writers is None else self.writers, object)
        labels = np.array(self.labels, np.intp)
        return EvaluationSet(
            labels, writers, np.arange(row_count), features, has_skeleton, text_lengths, is_single_digit
        )


def _segment_input(ink: Readable) -> SegmentedInput:
    """Like `find`, but an input over the size limits has no glyphs, so that it does not abort a batch."""
    try:
        return find(ink)
    except InputError:
        return SegmentedInput(())


@cache
def load_test_digit_inputs() -> LabeledInputs:
    """scikit-learn's 360 test digits, which exist only as grids."""
    digits = load_test_digits()
    return LabeledInputs([Glyph.from_grid(grid) for grid in digits.X], digits.y.tolist())


@cache
def load_mnist_inputs() -> LabeledInputs:
    """All 5,000 images. Extracting their features takes seconds: `mnist_features` caches them."""
    return LabeledInputs(*load_mnist_images())
