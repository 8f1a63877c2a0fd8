"""A feature matrix together with its labels."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples `X` of shape (n_samples, n_features) and labels `y`. Indexing and `+` act on both."""

    X: np.ndarray
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray | slice) -> Dataset:
        return Dataset(self.X[rows], self.y[rows])

    def __add__(self, other: Dataset) -> Dataset:
        return Dataset(np.concatenate([self.X, other.X]), np.concatenate([self.y, other.y]))
