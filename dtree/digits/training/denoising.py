"""Denoise training labels with a small neural network, which is discarded afterwards.

Strong warps make some glyphs ambiguous, and a few real samples are mislabelled. A tree spends its deepest
splits on that noise. Choosing the splits against the network's labels generalises better to new writers.
"""

import numpy as np
from sklearn.neural_network import MLPClassifier

from dtree.tree.dataset import Dataset

HIDDEN_UNIT_COUNT = 256
LEARNING_RATE = 0.002
BATCH_SIZES = (512, 4096)  # one epoch each; the larger batch acts as a learning rate decay
MIN_STEPS_PER_EPOCH = 400  # a small dataset gets smaller batches
CHUNK_SIZE = 65_536  # rows converted to float32 at once


def denoise_labels(dataset: Dataset) -> Dataset:
    """`dataset` with each label replaced by the network's prediction."""
    network = MLPClassifier((HIDDEN_UNIT_COUNT,), learning_rate_init=LEARNING_RATE, random_state=0)
    rng = np.random.default_rng(0)
    classes = np.unique(dataset.y)
    chunk_count = -(-len(dataset) // CHUNK_SIZE)
    for batch_size in BATCH_SIZES:
        network.set_params(batch_size=min(batch_size, max(len(dataset) // MIN_STEPS_PER_EPOCH, 1)))
        for rows in np.array_split(rng.permutation(len(dataset)), chunk_count):
            network.partial_fit(_scale_features(dataset.X[rows]), dataset.y[rows], classes=classes)
    predictions = [
        network.predict(_scale_features(chunk)) for chunk in np.array_split(dataset.X, chunk_count)
    ]
    return Dataset(dataset.X, np.concatenate(predictions))


def _scale_features(X: np.ndarray) -> np.ndarray:
    """The square root keeps large areas from dominating counts."""
    return np.sqrt(X, dtype=np.float32) / 2
