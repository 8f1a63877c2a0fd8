"""Labelled points on a plane: the built-in datasets, and the points that a user adds."""

import re
from enum import StrEnum
from functools import cache

import numpy as np
from sklearn import datasets

from dtree.tree.dataset import Dataset

PLANE_SIZE = 100  # coordinates are integers from 0 to 99
AXIS_NAMES = ["x", "y"]
CLASS_NAMES = ["A", "B", "C"]
BUILTIN_POINT_COUNT = 120
MAX_ADDED_POINTS = 200  # at five characters each, they fit in a URL
VALIDATION_INTERVAL = 3  # on a blank plane, every third added point is held out


class PlaneDataset(StrEnum):
    MOONS = "moons"
    BLOBS = "blobs"
    SLOPE = "slope"
    RING = "ring"
    BLANK = "blank"


def parse_points(text: str) -> Dataset:
    """Parse five digits for each point: its class, then two each for x and y. Other text is ignored."""
    pattern = rf"([0-{len(CLASS_NAMES) - 1}])([0-9]{{2}})([0-9]{{2}})"
    rows = np.array(re.findall(pattern, text)[:MAX_ADDED_POINTS], int).reshape(-1, 3)
    return Dataset(rows[:, 1:], rows[:, 0])


def split_train_validation(dataset: PlaneDataset, added_points: Dataset) -> tuple[Dataset, Dataset]:
    """A built-in dataset generates its own validation points. A blank plane holds out some added points."""
    if dataset != PlaneDataset.BLANK:
        return generate_points(dataset) + added_points, generate_points(dataset, seed=1)
    is_validation = np.arange(1, len(added_points) + 1) % VALIDATION_INTERVAL == 0
    return added_points[~is_validation], added_points[is_validation]


def has_several_classes(points: Dataset) -> bool:
    return len(np.unique(points.y)) > 1


@cache
def generate_points(dataset: PlaneDataset, seed: int = 0) -> Dataset:
    match dataset:
        case PlaneDataset.BLOBS:
            centers = [(24, 34), (66, 72), (72, 28)]
            X, y = datasets.make_blobs(
                BUILTIN_POINT_COUNT, centers=centers, cluster_std=11, random_state=seed
            )
        case PlaneDataset.MOONS:
            X, y = datasets.make_moons(BUILTIN_POINT_COUNT, noise=0.13, random_state=seed)
            X = X * (27, 42) + (36, 39)
        case PlaneDataset.SLOPE:
            X = np.random.default_rng(seed).integers(3, PLANE_SIZE - 3, (BUILTIN_POINT_COUNT, 2))
            y = X[:, 1] > X[:, 0]
        case PlaneDataset.RING:
            X, y = datasets.make_circles(BUILTIN_POINT_COUNT, noise=0.11, factor=0.35, random_state=seed)
            X = X * 38 + PLANE_SIZE / 2
        case PlaneDataset.BLANK:
            X, y = np.empty((0, 2)), np.empty(0)
    return Dataset(np.clip(X.round(), 0, PLANE_SIZE - 1).astype(int), y.astype(int))
