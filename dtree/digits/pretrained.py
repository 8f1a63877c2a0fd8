"""The file of training examples that `dtree rebuild` stores beside the models, and look-ups in it."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from dtree.digits.features import GRID_FEATURES, FeatureSet
from dtree.digits.glyph import Glyph
from dtree.tree.dataset import Dataset
from dtree.tree.structure import LEAF, Tree
from dtree.vision.skeleton import TRACE_SIZE, Skeleton

MODEL_DIRECTORY = Path(__file__).parent / "models"
SAMPLES_FILE = "examples.npz"
MAX_CANDIDATES = 40  # skeletons tested for one node: one that fine-tuning added may have no example


@cache
def _load_array(name: str) -> np.ndarray:
    with np.load(MODEL_DIRECTORY / SAMPLES_FILE) as arrays:
        return np.ascontiguousarray(arrays[name])


def encode_training_sample(datasets: Mapping[FeatureSet, Dataset]) -> dict[str, np.ndarray]:
    # In column-major order similar values are adjacent, which compresses better.
    arrays = {f"sample_{features.name}": np.asfortranarray(rows.X) for features, rows in datasets.items()}
    return arrays | {"sample_labels": datasets[GRID_FEATURES].y}


def load_training_sample(features: FeatureSet) -> Dataset:
    """The first training glyphs, which are generated. Row i is the same glyph in every feature set."""
    return Dataset(_load_array(f"sample_{features.name}"), _load_array("sample_labels"))


def encode_example_grids(grids: Dataset) -> dict[str, np.ndarray]:
    return {"example_grids": grids.X, "example_grid_labels": grids.y.astype(np.uint8)}


@cache
def load_example_rows(features: FeatureSet) -> Dataset:
    """The training sample and, for grids, further rows that reach the leaves which it misses."""
    sample = load_training_sample(features)
    if features is not GRID_FEATURES:
        return sample
    return sample + Dataset(_load_array("example_grids"), _load_array("example_grid_labels"))


def encode_skeleton(glyph: Glyph) -> np.ndarray:
    """The gaps between the skeleton's pixels, in raster order, in a square image of TRACE_SIZE."""
    assert glyph.skeleton is not None
    scale = (TRACE_SIZE - 1) / (glyph.skeleton.size or 1)
    x, y = np.rint((glyph.skeleton.points - glyph.skeleton.box[:2]) * scale).T
    return np.diff(np.unique(y * TRACE_SIZE + x), prepend=0).astype(np.uint16)


def decode_skeleton(pixel_gaps: np.ndarray) -> Glyph:
    y, x = np.divmod(np.cumsum(pixel_gaps), TRACE_SIZE)
    return Glyph(Skeleton(np.column_stack([x, y]).astype(float), 0.0, len(x) / TRACE_SIZE))


def encode_example_skeletons(
    skeletons: Sequence[np.ndarray], labels: np.ndarray, leaves_by_model: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """`skeletons` are results of `encode_skeleton`. `leaves_by_model` has each one's leaf, by model id."""
    return {
        "skeleton_pixel_gaps": np.concatenate(skeletons),
        "skeleton_offsets": np.cumsum([0, *map(len, skeletons)]).astype(np.int32),
        "skeleton_labels": labels.astype(np.uint8),
        **{f"leaves_{model_id}": leaves.astype(np.int32) for model_id, leaves in leaves_by_model.items()},
    }


def find_example_skeletons(
    model_id: str, full_tree: Tree, tree: Tree, node: int, features: FeatureSet, count: int
) -> list[tuple[Glyph, int]]:
    """Stored glyphs that reach `node` of `tree`, which is `full_tree` after pruning or fine-tuning."""
    in_full_subtree = compute_subtree_mask(full_tree, _find_original_node(full_tree, tree, node))
    indices = np.flatnonzero(in_full_subtree[_load_array(f"leaves_{model_id}")])[:MAX_CANDIDATES]
    in_subtree = compute_subtree_mask(tree, node)
    matches = (
        (glyph, label)
        for glyph, label in map(_load_example_skeleton, indices)
        if in_subtree[tree.apply(features.extract(glyph)[None])[0]]
    )
    return list(islice(matches, count))


def _load_example_skeleton(index: int) -> tuple[Glyph, int]:
    start, end = _load_array("skeleton_offsets")[index : index + 2]
    return decode_skeleton(_load_array("skeleton_pixel_gaps")[start:end]), int(
        _load_array("skeleton_labels")[index]
    )


def compute_subtree_mask(tree: Tree, node: int) -> np.ndarray:
    """True for `node` and its descendants."""
    if node == 0:
        return np.ones(tree.node_count, bool)
    return tree.sum_along_paths(np.arange(tree.node_count) == node) > 0


def _find_original_node(full_tree: Tree, tree: Tree, node: int) -> int:
    """The node of `full_tree` that corresponds to `node`, or the leaf below which it was added."""
    original = 0
    for parent, child in pairwise(tree.get_node_path(node)):
        if full_tree.children_left[original] != LEAF and full_tree.feature[original] == tree.feature[parent]:
            original = full_tree.get_child(original, tree.branch_sign[child] > 0)
    return original
