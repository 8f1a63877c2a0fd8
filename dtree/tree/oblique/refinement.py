"""Refine all the splits of an oblique tree together, by gradient ascent.

Growing is greedy: a split never learns what the splits below it need. So each split is temporarily made
soft: a sigmoid gives the probability of going right, and a row reaches several leaves at once. The
likelihood of its label is then differentiable in every weight, and Adam raises it. Afterwards the splits
are hard again.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dtree.jit import fastmath_jitable, kernel, prefetch
from dtree.tree.structure import LEAF, Tree

BATCH_SIZE = 256
MIN_REACH_PROBABILITY = 0.003  # a row does not follow a branch that it is less likely to reach
LIKELIHOOD_OFFSET = 0.2  # bounds the gradient of a badly predicted row, since its label may be wrong
COUNT_DECAY = 0.3  # the fraction of a node's class counts that is dropped in each epoch
_COUNT_SMOOTHING = 0.05
_MIN_EARLY_STOP_DEPTH = 3
_MAX_LOGIT = 30.0
_NOISE_POOL_SIZE = 1 << 16
_CHUNK_SIZE = 64 * BATCH_SIZE  # Ctrl-C is handled only between kernels


@dataclass(frozen=True)
class RefinementSchedule:
    epochs: int
    noise: float  # the deviation of the noise added to each value, which keeps splits away from the rows
    learning_rate: float = 0.04
    epsilon: float = 0.05  # Adam's: a smaller gradient takes less than a full step
    weight_decay: float = 0.005
    first_sharpness: float = 1.0  # multiplies the sigmoid's input
    last_sharpness: float = 3.0
    early_stop_fraction: float = 0.2  # of rows that stop at a random depth, so that truncated trees stay good
    prior_row_count: int = 0  # the nodes' class counts weigh as this many rows, if the data has fewer


class RefinementData(NamedTuple):
    X: np.ndarray  # standardized
    labels: np.ndarray
    weights: np.ndarray


class _EpochSettings(NamedTuple):
    learning_rate: float
    epsilon: float
    weight_decay: float
    sharpness: float


class _SoftTree(NamedTuple):
    children_left: np.ndarray
    children_right: np.ndarray
    depth: np.ndarray
    trainable_nodes: np.ndarray
    coef: np.ndarray  # a row for each node; the last column is the negated threshold
    gradient: np.ndarray
    first_moment: np.ndarray
    second_moment: np.ndarray
    class_fractions: np.ndarray
    class_counts: np.ndarray  # soft counts, from which the next epoch's fractions come


class _Visits(NamedTuple):
    """Buffers for the nodes that one row reaches, parents first."""

    nodes: np.ndarray
    parent_visits: np.ndarray
    reach_probabilities: np.ndarray  # from the root
    branch_probabilities: np.ndarray  # from the parent
    likelihoods: np.ndarray  # of the row's label, given that it reaches the node
    logit_gradients: np.ndarray  # of that likelihood
    noisy_row: np.ndarray  # with a last value of 1


def refine_tree(
    tree: Tree,
    data: RefinementData,
    schedule: RefinementSchedule,
    rng: np.random.Generator,
    trainable_nodes: np.ndarray | None = None,
) -> Tree:
    """`tree` with better splits at `trainable_nodes`, by default all. Its node statistics are then stale."""
    X = np.ascontiguousarray(data.X, np.float32)
    labels = data.labels.astype(np.intp)
    n_rows = len(X)
    n_classes = tree.node_values.shape[1]
    if X.shape[1] != tree.n_features or not n_rows == len(labels) == len(data.weights):
        raise ValueError(f"expected a label and a weight for each row of {tree.n_features} features")
    if not np.isin(labels, range(n_classes)).all():
        raise ValueError(f"labels must be class indices below {n_classes}")
    data = RefinementData(X, labels, data.weights / data.weights.mean())

    coef = np.column_stack([tree.patterns, -tree.threshold])
    trainable = np.intersect1d(
        tree.internal_nodes, tree.internal_nodes if trainable_nodes is None else trainable_nodes
    )
    class_counts = tree.node_values / tree.node_values[0].sum() * max(n_rows, schedule.prior_row_count)
    gradient, first_moment, second_moment = (np.zeros(coef.shape, np.float32) for _ in range(3))
    soft_tree = _SoftTree(
        children_left=np.array(tree.children_left),
        children_right=np.array(tree.children_right),
        depth=np.array(tree.depth),
        trainable_nodes=trainable,
        coef=coef.astype(np.float32),
        gradient=gradient,
        first_moment=first_moment,
        second_moment=second_moment,
        class_fractions=np.empty_like(class_counts),
        class_counts=class_counts,
    )
    visits = _Visits._make(
        [
            *np.empty((2, tree.node_count), np.intp),
            *np.empty((4, tree.node_count)),
            np.ones(coef.shape[1], np.float32),
        ]
    )
    noise_pool = rng.normal(0, schedule.noise, _NOISE_POOL_SIZE + coef.shape[1]).astype(np.float32)

    step_count = 0
    for epoch in range(schedule.epochs):
        settings = _compute_epoch_settings(schedule, epoch)
        smoothed_counts = class_counts + _COUNT_SMOOTHING
        soft_tree.class_fractions[:] = smoothed_counts / smoothed_counts.sum(axis=1, keepdims=True)
        class_counts *= 1 - COUNT_DECAY
        plan = _draw_epoch_plan(n_rows, tree.max_depth, schedule.early_stop_fraction, rng)
        for start in range(0, n_rows, _CHUNK_SIZE):
            chunk = plan[start : start + _CHUNK_SIZE]
            step_count = _train_on_rows(soft_tree, visits, data, chunk, noise_pool, settings, step_count)
    coef[trainable] = soft_tree.coef[trainable]
    return replace(tree, patterns=coef[:, :-1].copy(), threshold=-coef[:, -1])


def _compute_epoch_settings(schedule: RefinementSchedule, epoch: int) -> _EpochSettings:
    """The learning rate falls along a cosine, and the sharpness rises geometrically."""
    progress = epoch / schedule.epochs
    return _EpochSettings(
        learning_rate=schedule.learning_rate * (1 + math.cos(math.pi * progress)) / 2,
        epsilon=schedule.epsilon,
        weight_decay=float(schedule.weight_decay),
        sharpness=schedule.first_sharpness ** (1 - progress) * schedule.last_sharpness**progress,
    )


def _draw_epoch_plan(
    n_rows: int, max_depth: int, early_stop_fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """For each training step: a row, the depth at which it stops, and its offset in the noise pool."""
    early_depths = rng.integers(min(_MIN_EARLY_STOP_DEPTH, max_depth), max_depth + 1, n_rows)
    stop_depths = np.where(rng.random(n_rows) < early_stop_fraction, early_depths, max_depth)
    return np.column_stack(
        [rng.permutation(n_rows), stop_depths, rng.integers(_NOISE_POOL_SIZE, size=n_rows)]
    )


@kernel
def _train_on_rows(
    tree: _SoftTree,
    visits: _Visits,
    data: RefinementData,
    plan: np.ndarray,
    noise_pool: np.ndarray,
    settings: _EpochSettings,
    step_count: int,
) -> int:
    """Returns the number of Adam steps taken so far."""
    n_features = data.X.shape[1]
    for position in range(len(plan)):
        upcoming_row = plan[min(position + 2, len(plan) - 1), 0]
        prefetch(data.X, upcoming_row * n_features)
        row = plan[position, 0]
        stop_depth = plan[position, 1]
        noise = noise_pool[plan[position, 2] :]
        for feature in range(n_features):
            visits.noisy_row[feature] = data.X[row, feature] + noise[feature]
        n_visits = _propagate_forward(tree, visits, data.labels[row], stop_depth, settings.sharpness)
        _propagate_backward(tree, visits, n_visits, data.labels[row], data.weights[row])
        if (position + 1) % BATCH_SIZE == 0 or position + 1 == len(plan):
            step_count += 1
            _apply_adam_step(tree, settings, step_count)
    return step_count


@fastmath_jitable
def _propagate_forward(
    tree: _SoftTree, visits: _Visits, label: int, stop_depth: int, sharpness: float
) -> int:
    """List the nodes that the row reaches, and its probability of reaching each. Returns their count."""
    visits.nodes[0] = 0
    visits.reach_probabilities[0] = 1.0
    n_visits = 1
    visit = 0
    while visit < n_visits:
        node = visits.nodes[visit]
        visits.likelihoods[visit] = visits.logit_gradients[visit] = 0.0
        if tree.children_left[node] == LEAF or tree.depth[node] == stop_depth:
            visits.likelihoods[visit] = tree.class_fractions[node, label]
        else:
            weighted_sum = np.float32(0)
            for column in range(len(visits.noisy_row)):
                weighted_sum += tree.coef[node, column] * visits.noisy_row[column]
            logit = min(max(sharpness * float(weighted_sum), -_MAX_LOGIT), _MAX_LOGIT)
            right_probability = 1 / (1 + np.exp(-logit))
            left_branch = tree.children_left[node], 1 - right_probability
            right_branch = tree.children_right[node], right_probability
            for child, probability in (left_branch, right_branch):
                reach_probability = probability * visits.reach_probabilities[visit]
                if probability >= 0.5 or reach_probability > MIN_REACH_PROBABILITY:
                    visits.nodes[n_visits] = child
                    visits.parent_visits[n_visits] = visit
                    visits.branch_probabilities[n_visits] = probability
                    visits.reach_probabilities[n_visits] = reach_probability
                    n_visits += 1
        visit += 1
    return n_visits


@fastmath_jitable
def _propagate_backward(tree: _SoftTree, visits: _Visits, n_visits: int, label: int, weight: float) -> None:
    """Add the gradient of weight × log(likelihood + LIKELIHOOD_OFFSET), and the row's soft counts."""
    for visit in range(n_visits - 1, 0, -1):
        parent = visits.parent_visits[visit]
        probability = visits.branch_probabilities[visit]
        visits.likelihoods[parent] += probability * visits.likelihoods[visit]
        # A branch that was not followed must not count as a likelihood of zero.
        has_sibling = visit > 1 and visits.parent_visits[visit - 1] == parent
        has_sibling |= visit + 1 < n_visits and visits.parent_visits[visit + 1] == parent
        sign = 1 if visits.nodes[visit] == tree.children_right[visits.nodes[parent]] else -1
        if has_sibling:
            visits.logit_gradients[parent] += (
                sign * probability * (1 - probability) * visits.likelihoods[visit]
            )

    scale = weight / (visits.likelihoods[0] + LIKELIHOOD_OFFSET)
    for visit in range(n_visits):
        node = visits.nodes[visit]
        tree.class_counts[node, label] += weight * visits.reach_probabilities[visit]
        logit_gradient = np.float32(scale * visits.reach_probabilities[visit] * visits.logit_gradients[visit])
        if logit_gradient != 0:
            for column in range(len(visits.noisy_row)):
                tree.gradient[node, column] += logit_gradient * visits.noisy_row[column]


@fastmath_jitable
def _apply_adam_step(tree: _SoftTree, settings: _EpochSettings, step_count: int) -> None:
    """AdamW with β₁ = 0.9 and β₂ = 0.99, in float32. Clears the gradient."""
    step_size = np.float32(settings.learning_rate * np.sqrt(1 - 0.99**step_count) / (1 - 0.9**step_count))
    decay = np.float32(settings.learning_rate * settings.weight_decay)
    epsilon = np.float32(settings.epsilon)
    floor = np.float32(1e-20)  # keeps unvisited nodes out of subnormal numbers, which are very slow
    for node in tree.trainable_nodes:
        coef = tree.coef[node]
        gradient = tree.gradient[node]
        first_moment = tree.first_moment[node]
        second_moment = tree.second_moment[node]
        for column in range(len(coef)):
            first_moment[column] = (
                np.float32(0.9) * first_moment[column] + np.float32(0.1) * gradient[column] + floor
            )
            second_moment[column] = (
                np.float32(0.99) * second_moment[column] + np.float32(0.01) * gradient[column] ** 2 + floor
            )
            update = first_moment[column] / (np.sqrt(second_moment[column]) + epsilon)
            coef[column] += step_size * update - decay * coef[column]
            gradient[column] = 0
