"""Fit every digit tree, and write the model files with their stored training samples."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from dtree.digits import pretrained
from dtree.digits.data import load_training_digits
from dtree.digits.features import FEATURE_SETS, GRID_FEATURES, SKELETON_FEATURES, FeatureSet
from dtree.digits.model_spec import ModelSpec
from dtree.digits.samples import Sample
from dtree.digits.settings import CRITERIA
from dtree.digits.specs import MODEL_SPECS
from dtree.digits.training.datasets import build_datasets, create_glyph, select_sources, warp_grids
from dtree.digits.training.denoising import denoise_labels
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.base import BaseClassifier
from dtree.tree.splitter.criteria import CLASS_CRITERIA
from dtree.tree.splitter.node_stats import TrainingSet, recompute_node_stats

GLYPH_COUNT = 3_000_000
MAX_GRID_COUNT = 600_000  # the 8×8 trees learn from the first glyphs only, because Expert is slow to fit
WARPED_GRID_RATIO = 0.15  # warped copies of scikit-learn's training digits, per grid
STORED_SAMPLE_SIZE = 10_000
GRIDS_PER_LEAF = 3
SKELETONS_PER_LEAF = 2

type Models = Mapping[tuple[ModelSpec, str], BaseClassifier]


def rebuild_models(
    output_directory: Path, sample_sets: Sequence[Sequence[Sample]] = (), glyph_count: int = GLYPH_COUNT
) -> None:
    """Train on `glyph_count` glyphs, of which up to about half are augmented copies of `sample_sets`.

    Only generated glyphs and scikit-learn's digits are stored beside the models, never the samples.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    sample_size = min(STORED_SAMPLE_SIZE, glyph_count // 2)
    sources = select_sources(glyph_count, sample_sets, generated_prefix=sample_size)
    grid_count = min(MAX_GRID_COUNT, glyph_count)
    row_counts = {GRID_FEATURES: grid_count, SKELETON_FEATURES: glyph_count}
    datasets = build_datasets(sources, row_counts, show_progress=True)
    digits = load_training_digits()
    datasets[GRID_FEATURES] += warp_grids(digits, int(WARPED_GRID_RATIO * grid_count)) + digits

    models = _fit_models(datasets)

    generated_indices = np.flatnonzero([source is None for source in sources])
    arrays = pretrained.encode_training_sample(
        {features: datasets[features][:sample_size] for features in FEATURE_SETS}
    )
    grid_indices = generated_indices[generated_indices < grid_count]
    storable_grids = datasets[GRID_FEATURES][grid_indices] + datasets[GRID_FEATURES][grid_count:]
    arrays |= _select_example_grids(models, storable_grids, sample_size)
    arrays |= _select_example_skeletons(models, datasets[SKELETON_FEATURES], generated_indices)
    for (spec, criterion), model in models.items():
        model.save(output_directory / f"{spec.format_model_id(criterion)}.json")
    np.savez_compressed(output_directory / pretrained.SAMPLES_FILE, allow_pickle=False, **arrays)


def _fit_models(datasets: Mapping[FeatureSet, Dataset]) -> Models:
    models = {}
    for spec in tqdm(MODEL_SPECS, "Fitting trees"):
        dataset = datasets[spec.features] if spec.uses_generated_data else load_training_digits()
        fit_dataset = denoise_labels(dataset) if spec.denoises_labels else dataset
        with ThreadPoolExecutor() as pool:
            futures = {criterion: pool.submit(spec.fit, fit_dataset, criterion) for criterion in CRITERIA}
        for criterion, future in futures.items():
            model = future.result()
            models[spec, criterion] = (
                _count_true_labels(model, dataset) if spec.uses_generated_data else model
            )
    return models


def _count_true_labels(model: BaseClassifier, dataset: Dataset) -> BaseClassifier:
    """Predictions and confidences always come from the true labels, whichever labels chose the splits."""
    targets = TrainingSet.from_targets(dataset.y, None, CLASS_CRITERIA[model.criterion], model.n_classes_)
    tree = recompute_node_stats(model.tree_, dataset.X, targets)
    return model.copy_with_tree(replace(tree, impurity=tree.impurity.round(6)))  # for a smaller file


def _select_example_grids(models: Models, grids: Dataset, sample_size: int) -> dict[str, np.ndarray]:
    """Rows beyond the stored sample, for the leaves of the 8×8 trees that it does not fill."""
    indices = np.unique(
        np.concatenate(
            [
                _select_first_per_leaf(model.apply(grids.X), GRIDS_PER_LEAF)
                for (spec, _), model in models.items()
                if spec.uses_generated_data and spec.features is GRID_FEATURES
            ]
        )
    )
    return pretrained.encode_example_grids(grids[indices[indices >= sample_size]])


def _select_example_skeletons(
    models: Models, dataset: Dataset, generated_indices: np.ndarray
) -> dict[str, np.ndarray]:
    """Generated skeletons for each leaf of the trees that read skeletons."""
    skeleton_models = {
        spec.format_model_id(criterion): model
        for (spec, criterion), model in models.items()
        if spec.features is SKELETON_FEATURES
    }
    # Storing a skeleton rounds its points, which can change its leaf. So twice as many are tried.
    candidate_indices = [
        generated_indices[
            _select_first_per_leaf(model.apply(dataset.X)[generated_indices], 2 * SKELETONS_PER_LEAF)
        ]
        for model in skeleton_models.values()
    ]
    candidates = [create_glyph(index) for index in np.unique(np.concatenate(candidate_indices)).tolist()]
    pixel_lists = [pretrained.encode_skeleton(glyph) for glyph, _ in candidates]
    X = np.array([pretrained.decode_skeleton(pixels).shape_features for pixels in pixel_lists])
    leaves = {model_id: model.apply(X) for model_id, model in skeleton_models.items()}
    selected = np.unique(
        np.concatenate([_select_first_per_leaf(row, SKELETONS_PER_LEAF) for row in leaves.values()])
    )
    return pretrained.encode_example_skeletons(
        [pixel_lists[index] for index in selected],
        np.array([label for _, label in candidates])[selected],
        {model_id: model_leaves[selected] for model_id, model_leaves in leaves.items()},
    )


def _select_first_per_leaf(leaves: np.ndarray, count: int) -> np.ndarray:
    """The indices of the first `count` occurrences of each value in `leaves`."""
    order = np.argsort(leaves, kind="stable")
    rank_in_leaf = np.arange(len(leaves)) - np.searchsorted(leaves[order], leaves[order])
    return order[rank_in_leaf < count]
