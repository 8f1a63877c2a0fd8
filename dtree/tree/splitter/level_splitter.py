"""Split the nodes of one level: summarize them, search each type of feature, choose, and partition."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from dtree.parallel import get_thread_count, is_small_job, map_slices
from dtree.tree.splitter.binning import CATEGORICAL, SORTED, CodedColumns, Features
from dtree.tree.splitter.block_search import MAX_BLOCK_CODES, bind_block_search, count_blocks, pad_to_blocks
from dtree.tree.splitter.builder import GrowthLimits
from dtree.tree.splitter.category_search import bind_category_search
from dtree.tree.splitter.criteria import (
    ABSOLUTE_ERROR,
    EMPTY_TABLE,
    ENTROPY,
    GAIN_RATIO,
    GINI,
    build_n_log_n_table,
)
from dtree.tree.splitter.histogram_search import bind_histogram_search
from dtree.tree.splitter.median_search import bind_median_search
from dtree.tree.splitter.node_stats import TrainingSet
from dtree.tree.splitter.node_sums import NODE_SUMMARY, NodeBatch, SearchContext, Stage, summarize_nodes
from dtree.tree.splitter.partition import choose_splits, partition_lists, sample_features
from dtree.tree.splitter.sorted_search import bind_sorted_search
from dtree.tree.splitter.sparse_search import (
    MAX_SPARSE_COLUMNS,
    MAX_SPARSE_ROWS,
    SparseCodes,
    bind_sparse_search,
    build_sparse_codes,
    partition_sparse_codes,
)

MAX_CATEGORY_SUMS = 50_000_000  # the categories of one feature × the classes: 400 MB
_MAX_SCORES_PER_BATCH = 100_000  # nodes × features

# The block and sparse searches pay only for many columns and few classes.
_MIN_WIDE_COLUMNS = 32
_MAX_WIDE_CLASSES = 32
_MAX_SPARSE_ENTRIES = 50_000_000  # 800 MB
_MAX_DENSE_ENTRIES = 4_000_000  # with few zeros, histograms are faster once the entries outgrow the L3 cache

# The cost of one row of one feature, as parallel.py counts it.
_COST_PER_FEATURE = 2
_EXTRA_COST_PER_CATEGORICAL_FEATURE = 20
_MEDIAN_COST_FACTOR = 25


class LevelSplitter:
    """Holds one fit's buffers. `max_categories` is the largest number of categories in a feature."""

    def __init__(
        self,
        features: Features,
        training: TrainingSet,
        limits: GrowthLimits,
        *,
        max_categories: int,
        max_features: int,
        seed: int,
    ) -> None:
        self.features = features
        self.targets = training.targets
        self.limits = limits
        self.max_features = max_features
        self.seed = seed
        self.n_rows = len(training.targets)
        self.n_features = len(features.column_index)
        self.max_sums = max(training.n_classes, 2)
        self.max_groups = max_categories + 1  # missing values are a group too
        if self.max_groups * self.max_sums > MAX_CATEGORY_SUMS:
            raise ValueError(
                f"a column's {max_categories:,} categories times {self.max_sums:,} classes is over "
                f"the limit of {MAX_CATEGORY_SUMS:,}: drop that column, or group its categories"
            )

        weights = training.weights
        if training.is_weighted:
            # Scaling by a power of two is exact, and keeps squared weights from overflowing.
            weights = np.ldexp(weights, -np.frexp(weights.max())[1])
        self.total_weight = float(weights.sum() if training.is_weighted else self.n_rows)
        uses_table = training.criterion in (ENTROPY, GAIN_RATIO) and not training.is_weighted
        self.context = SearchContext(
            criterion=training.criterion,
            is_weighted=training.is_weighted,
            min_samples_leaf=limits.min_samples_leaf,
            min_leaf_weight=limits.min_weight_fraction_leaf * self.total_weight,
            scores_every_feature=max_features < self.n_features,
            n_log_n_table=build_n_log_n_table(self.n_rows) if uses_table else EMPTY_TABLE,
            rows=features.rows,
            weights=weights,
            sum_indices=np.empty(self.n_rows, np.uint32),
            first_sum_terms=np.empty(self.n_rows),
            node_sums=np.empty(self.n_rows),
        )
        self.goes_right = np.empty(self.n_rows, np.uint8)

        self.sorted_features = (features.column_index == SORTED).nonzero()[0]
        self.categorical_features = (features.column_index == CATEGORICAL).nonzero()[0]
        row_list_index = -1
        self.list_indices = np.concatenate(
            [self.sorted_features, self.categorical_features, [row_list_index]]
        )
        self.block_codes: np.ndarray | None = None
        self.sparse_codes: SparseCodes | None = None
        if features.coded and _suits_wide_search(features.coded, training):
            self._prepare_wide_search(features.coded)

        self.cost_per_row = _COST_PER_FEATURE * self.n_features
        self.cost_per_row += _EXTRA_COST_PER_CATEGORICAL_FEATURE * len(self.categorical_features)
        if training.criterion == ABSOLUTE_ERROR:
            self.cost_per_row *= _MEDIAN_COST_FACTOR
        # In a small fit, binding the stages for each level would take longer than running them.
        self.reusable_stages: list[Stage] = []
        if is_small_job(self.n_rows * self.cost_per_row):
            self.reusable_stages = self._bind_stages(self.n_rows, parallel_cost=0)

    def _prepare_wide_search(self, coded: CodedColumns) -> None:
        if coded.n_codes <= MAX_BLOCK_CODES:
            self.block_codes = pad_to_blocks(coded.codes)
        elif self.n_rows <= MAX_SPARSE_ROWS and len(coded.features) <= MAX_SPARSE_COLUMNS:
            nonzero_count = int(np.count_nonzero(coded.codes))
            is_sparse = 2 * nonzero_count <= coded.codes.size
            if nonzero_count <= (_MAX_SPARSE_ENTRIES if is_sparse else _MAX_DENSE_ENTRIES):
                self.sparse_codes = build_sparse_codes(coded, nonzero_count)

    def split_level(self, level: np.ndarray) -> None:
        """Threads share the nodes if those are of similar size, and otherwise the features."""
        if self.reusable_stages:
            _run_stages(self.reusable_stages, level)
            return
        node_sizes = level["end"] - level["start"]
        cumulative_sizes = node_sizes.cumsum()
        level_size = int(cumulative_sizes[-1])
        level_cost = level_size * self.cost_per_row
        if 2 * int(node_sizes.max()) * get_thread_count(level_cost) > level_size:
            self._split_in_batches(level, parallelize_features=True)
            return
        node_midpoints = cumulative_sizes - node_sizes // 2

        def split_nodes(rows: slice) -> None:
            """Split the nodes whose midpoints lie among these of the level's rows."""
            first_node, last_node = node_midpoints.searchsorted([rows.start, rows.stop], "right")
            self._split_in_batches(level[first_node:last_node], parallelize_features=False)

        map_slices(split_nodes, level_size, level_cost)

    def _split_in_batches(self, nodes: np.ndarray, *, parallelize_features: bool) -> None:
        batch_size = max(1, _MAX_SCORES_PER_BATCH // self.n_features)
        for start in range(0, len(nodes), batch_size):
            batch = nodes[start : start + batch_size]
            batch_cost = self.cost_per_row * int((batch["end"] - batch["start"]).sum())
            _run_stages(self._bind_stages(len(batch), batch_cost if parallelize_features else 0), batch)

    def _bind_stages(self, max_nodes: int, parallel_cost: int) -> list[Stage]:
        """The stages that split up to `max_nodes` nodes. Threads may share `parallel_cost` of work."""
        context_fields = tuple(self.context)
        shape = max_nodes, self.n_features
        batch = NodeBatch(np.empty(max_nodes, NODE_SUMMARY), np.empty(shape), np.empty(shape, np.int64))
        min_samples_split = self.limits.min_samples_split
        stages: list[Stage] = [
            partial(summarize_nodes, context_fields, self.targets, min_samples_split, *batch[:2])
        ]

        def add_stage(bind_slice: Callable[..., Stage], length: int, n_features: int | None = None) -> None:
            """Add a stage over range(length), which covers `n_features` features, by default `length`."""
            cost = parallel_cost * (n_features or length) // self.n_features
            if cost:
                stages.append(partial(_run_in_parallel, bind_slice, length, cost))
            elif length:
                stages.append(bind_slice(slice(0, length)))

        if coded := self.features.coded:
            slice_count = len(coded.features) if self.block_codes is None else count_blocks(coded)
            add_stage(partial(self._bind_coded_search, coded, batch), slice_count, len(coded.features))
        add_stage(partial(self._bind_sorted_search, batch), len(self.sorted_features))
        add_stage(partial(self._bind_category_search, batch), len(self.categorical_features))
        if self.context.scores_every_feature:
            stages.append(partial(sample_features, batch.scores, self.max_features, self.seed))
        stages.append(self._bind_split_choice(batch))
        add_stage(self._bind_partition, len(self.list_indices))
        if self.sparse_codes:
            stages.append(partial(cast(Any, partition_sparse_codes), *self.sparse_codes, self.goes_right))
        return stages

    def _bind_coded_search(self, coded: CodedColumns, batch: NodeBatch, subset: slice) -> Stage:
        if self.block_codes is not None:
            return bind_block_search(self.context, coded, self.block_codes, subset, batch)
        if self.sparse_codes:
            return bind_sparse_search(self.context, coded, self.sparse_codes, subset, self.max_sums, batch)
        return bind_histogram_search(self.context, coded, subset, self.max_sums, batch)

    def _bind_sorted_search(self, batch: NodeBatch, subset: slice) -> Stage:
        features = self.sorted_features[subset]
        if self.context.criterion == ABSOLUTE_ERROR:
            return bind_median_search(self.context, self.features.lists, features, batch)
        return bind_sorted_search(self.context, self.features.lists, features, self.max_sums, batch)

    def _bind_category_search(self, batch: NodeBatch, subset: slice) -> Stage:
        features = self.categorical_features[subset]
        return bind_category_search(
            self.context, self.features.lists, features, self.max_groups, self.max_sums, batch
        )

    def _bind_split_choice(self, batch: NodeBatch) -> Stage:
        coded = self.features.coded
        return partial(
            cast(Any, choose_splits),
            tuple(self.context),
            self.total_weight,
            self.limits.min_impurity_decrease,
            self.features.column_index,
            self.features.lists,
            coded.codes if coded else None,
            coded.missing_codes if coded else None,
            *batch,
            self.goes_right,
        )

    def _bind_partition(self, subset: slice) -> Stage:
        buffer = np.empty(self.n_rows, np.int64)
        return partial(
            partition_lists, self.features.lists, self.list_indices[subset], self.goes_right, buffer
        )


def _suits_wide_search(coded: CodedColumns, training: TrainingSet) -> bool:
    return (
        training.criterion in (GINI, ENTROPY)
        and not training.is_weighted
        and training.n_classes <= _MAX_WIDE_CLASSES
        and len(coded.features) >= _MIN_WIDE_COLUMNS
        and not np.count_nonzero(coded.has_missing)
    )


def _run_in_parallel(bind_slice: Callable[[slice], Stage], length: int, cost: int, nodes: np.ndarray) -> None:
    map_slices(lambda subset: bind_slice(subset)(nodes), length, cost)


def _run_stages(stages: list[Stage], nodes: np.ndarray) -> None:
    summarize, *later_stages = stages
    has_splittable_node = summarize(nodes)
    if has_splittable_node:
        for stage in later_stages:
            stage(nodes)
