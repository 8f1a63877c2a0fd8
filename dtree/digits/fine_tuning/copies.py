"""Warped copies of a sample, which stand for other ways in which the same user might write it."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from dtree.digits.augmentation import warp_glyph
from dtree.digits.features import FeatureSet
from dtree.digits.samples import Sample

# Many samples vary enough among themselves, so they share a total number of copies.
TOTAL_COPIES = 1200
MIN_COPIES, MAX_COPIES = 8, 40

# Weak keys, so that a user's data is freed with their samples.
_COPY_CACHE: WeakKeyDictionary[Sample, dict[FeatureSet, np.ndarray]] = WeakKeyDictionary()


def extract_copy_features(samples: Sequence[Sample], features: FeatureSet) -> np.ndarray:
    """An array of shape (samples, copies, features). Copy 0 is the sample itself."""
    copy_count = min(max(TOTAL_COPIES // len(samples), MIN_COPIES), MAX_COPIES)
    return np.array([_get_copy_rows(sample, features, copy_count) for sample in samples])


def _get_copy_rows(sample: Sample, features: FeatureSet, copy_count: int) -> np.ndarray:
    cached = _COPY_CACHE.setdefault(sample, {})
    # The copies are seeded by the sample, so a prefix of a cached array equals a fresh, shorter one.
    if len(cached.get(features, ())) < copy_count:
        rng = np.random.default_rng(int(sample.content_hash, 16))
        copies = [
            warp_glyph(sample.glyph, rng, features.warp_strength, features.affine_strength)
            for _ in range(copy_count - 1)
        ]
        cached[features] = np.array([features.extract(glyph) for glyph in [sample.glyph, *copies]])
    return cached[features][:copy_count]
