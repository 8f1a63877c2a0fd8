"""Build the training sets from generated glyphs and from augmented copies of real samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from dtree.digits.augmentation import warp_grid, warp_skeleton, warp_strokes
from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.features import FeatureSet
from dtree.digits.glyph import Glyph
from dtree.digits.samples import Sample
from dtree.digits.training.generator import (
    digitize_skeleton,
    digitize_strokes,
    generate_digit,
    generate_non_digit,
    normalize_size,
)
from dtree.tree.dataset import Dataset

SEED = 0
NON_DIGIT_FRACTION = 0.1  # with more, more untidy digits are rejected; with less, more letters are accepted
MAX_REAL_FRACTION = 0.48  # on held-out writers, a third to a half scored best
MAX_COPIES = 300  # of one sample on average, so that a small file cannot displace the generated glyphs
LETTER_WEIGHT = 0.4  # copies of a real non-digit, relative to those of a digit
WARP_STRENGTH_RANGE = 0.3, 1.3
BATCH_SIZE = 5000
MIN_PARALLEL_BATCHES = 5  # fewer do not pay for starting the worker processes

type Source = Sample | None  # of one training glyph: a real sample to augment, or None to generate it


def select_sources(
    glyph_count: int, sample_sets: Sequence[Sequence[Sample]], generated_prefix: int
) -> list[Source]:
    """The source of each glyph, in random order, except that the first `generated_prefix` are generated.

    A sample set's share grows with the square root of its size, so that a large one does not swamp the rest.
    """
    sources: list[Source] = [None] * glyph_count
    samples = [_normalize_sample(sample) for sample_set in sample_sets for sample in sample_set]
    if not samples:
        return sources
    weights = np.array(
        [
            (LETTER_WEIGHT if sample.label == NOT_A_DIGIT else 1) / np.sqrt(len(sample_set))
            for sample_set in sample_sets
            for sample in sample_set
        ]
    )
    open_count = glyph_count - generated_prefix
    copy_count = min(int(MAX_REAL_FRACTION * open_count), MAX_COPIES * len(samples))
    rng = np.random.default_rng(SEED)
    glyph_indices = generated_prefix + rng.choice(open_count, copy_count, replace=False)
    sample_indices = rng.choice(len(samples), copy_count, p=weights / weights.sum())
    for glyph_index, sample_index in zip(glyph_indices.tolist(), sample_indices.tolist(), strict=True):
        sources[glyph_index] = samples[sample_index]
    return sources


def _normalize_sample(sample: Sample) -> Sample:
    return replace(sample, strokes=normalize_size(sample.strokes)) if sample.strokes else sample


def create_glyph(index: int, source: Source = None, seed: int = SEED) -> tuple[Glyph, int]:
    """Training glyph number `index`, and its label. It depends only on the arguments."""
    rng = np.random.default_rng([seed, index])
    if source is not None:
        return _augment_sample(source, rng), source.label
    if rng.random() < NON_DIGIT_FRACTION:
        return Glyph(digitize_strokes(generate_non_digit(rng), rng)), NOT_A_DIGIT
    return Glyph(digitize_strokes(generate_digit(index % 10, rng), rng)), index % 10


def _augment_sample(sample: Sample, rng: np.random.Generator) -> Glyph:
    strength = rng.uniform(*WARP_STRENGTH_RANGE)
    if sample.strokes:
        return Glyph(digitize_strokes(warp_strokes(sample.strokes, rng, strength, strength), rng))
    assert sample.skeleton is not None
    return Glyph(digitize_skeleton(warp_skeleton(sample.skeleton, rng, strength, strength), rng))


def build_datasets(
    sources: Sequence[Source],
    row_counts: Mapping[FeatureSet, int],
    seed: int = SEED,
    *,
    show_progress: bool = False,
) -> dict[FeatureSet, Dataset]:
    """For each feature set, the rows of the first `row_counts[features]` glyphs, on any number of cores."""
    labels = np.empty(len(sources), np.uint8)
    matrices = {
        features: np.empty((count, features.feature_count), np.uint8)
        for features, count in row_counts.items()
    }
    starts = range(0, len(sources), BATCH_SIZE)
    jobs = (
        delayed(_build_batch)(start, sources[start : start + BATCH_SIZE], list(row_counts.items()), seed)
        for start in starts
    )
    results = Parallel(n_jobs=-1 if len(starts) >= MIN_PARALLEL_BATCHES else 1, return_as="generator")(jobs)
    progress = tqdm(starts, "Extracting features", disable=not show_progress)
    for (batch_labels, batch_matrices), start in zip(results, progress, strict=True):
        labels[start : start + BATCH_SIZE] = batch_labels
        for matrix, batch_matrix in zip(matrices.values(), batch_matrices, strict=True):
            matrix[start : start + BATCH_SIZE] = batch_matrix
    return {features: Dataset(matrix, labels[: len(matrix)]) for features, matrix in matrices.items()}


def _build_batch(
    start: int, sources: Sequence[Source], row_counts: Sequence[tuple[FeatureSet, int]], seed: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    examples = [create_glyph(index, source, seed) for index, source in enumerate(sources, start)]
    matrices = []
    for features, row_count in row_counts:
        rows = [features.extract(glyph) for glyph, _ in examples[: max(row_count - start, 0)]]
        matrices.append(np.array(rows, np.uint8).reshape(-1, features.feature_count))
    return np.array([label for _, label in examples]), matrices


def warp_grids(originals: Dataset, copy_count: int) -> Dataset:
    """`copy_count` warped copies in all, of digits that have no skeleton."""
    rng = np.random.default_rng(SEED)
    copies = originals[np.arange(copy_count) % len(originals)]
    return Dataset(np.array([warp_grid(grid, rng).ravel() for grid in copies.X]), copies.y)
