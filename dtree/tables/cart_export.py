"""A table's CART tree as diagram nodes and as rules, with the target's name, class rates and dates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtree.i18n import _
from dtree.tables import dates
from dtree.tables.options import ColumnType
from dtree.tables.task import find_rare_class, is_numeric
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier, DecisionTreeRegressor
from dtree.tree.export.captions import Captions
from dtree.tree.export.fitted import FittedNodes
from dtree.tree.export.nodes import to_single_line
from dtree.tree.questions import Asks
from dtree.tree.structure import LEAF

MAX_NAME_LENGTH = 28
MAX_RULE_CLASSES = 5


def format_rate(fraction: float) -> str:
    """A percentage that is 0% or 100% only if it is exactly that."""
    if fraction in (0, 1) or 0.0095 < fraction < 0.99:
        return f"{fraction:.0%}"
    if fraction < 0.001:
        return "<0.1%"
    return ">99.9%" if fraction > 0.999 else f"{fraction:.1%}"


def format_estimate(value: float) -> str:
    """A regression's prediction in six significant digits, or more where that avoids an exponent."""
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


@dataclass(frozen=True, eq=False)
class CartDescription:
    estimator: DecisionTreeClassifier | DecisionTreeRegressor
    target: str
    class_sizes: pd.Series | None  # of the training rows, in the order of `classes_`; None for regression
    column_types: Mapping[str, str]

    @cached_property
    def captions(self) -> Captions:
        return Captions.from_estimator(self.estimator)

    @cached_property
    def class_counts(self) -> np.ndarray:
        """The number of rows of each class in each node. With class weights, the tree stores weights."""
        assert self.class_sizes is not None
        weights = self.captions.tree.node_values
        return np.round(weights * (self.class_sizes.to_numpy() / weights[0]))

    def _format_temporal_threshold(self, node: int) -> tuple[str, str] | None:
        """The feature's name and the threshold, if the node splits on a date or a time."""
        split = self.captions.tree.question(node)
        assert split.feature is not None
        column_type = self.column_types.get(self.estimator.feature_names_in_[split.feature])
        if split.asks is not Asks.ABOVE or column_type not in dates.TEMPORAL_TYPES:
            return None
        return self.captions.feature_names[split.feature], dates.format_value(
            split.threshold, ColumnType(column_type)
        )

    def _does_missing_go(self, node: int, goes_right: bool) -> bool:
        split = self.captions.tree.question(node)
        return bool(split.trained_with_missing and split.if_missing == goes_right)

    def format_split(self, node: int) -> str:
        if (temporal := self._format_temporal_threshold(node)) is None:
            return self.captions.format_split(node)
        name, threshold = temporal
        if self._does_missing_go(node, goes_right=True):
            return _("{feature} after {threshold} or missing?", feature=name, threshold=threshold)
        return _("{feature} after {threshold}?", feature=name, threshold=threshold)

    def format_rule(self, node: int, goes_right: bool) -> str:
        if (temporal := self._format_temporal_threshold(node)) is None:
            return self.captions.format_rule(node, goes_right)
        name, threshold = temporal
        suffix = " or missing" if self._does_missing_go(node, goes_right) else ""
        return f"{name} {'after' if goes_right else 'up to'} {threshold}{suffix}"

    def format_leaf_title(self, node: int) -> str:
        """Such as "species = Adelie (96%)". If a class is rare, every leaf gives the rate of that class."""
        tree, class_names = self.captions.tree, self.captions.class_names
        target = to_single_line(self.target, MAX_NAME_LENGTH)
        if self.class_sizes is None or class_names is None:
            return f"{target} = {self.captions.format_number(tree.node_values[node, 0])}"
        rates = self.class_counts[node] / self.class_counts[node].sum()
        label = tree.majority_class[node]
        detail = format_rate(rates[label])
        if (
            find_rare_class(self.class_sizes) is not None
            and (rare_label := self.class_sizes.argmin()) != label
        ):
            rare_name = to_single_line(class_names[rare_label], MAX_NAME_LENGTH)
            detail = f"{rare_name}: {format_rate(rates[rare_label])}"
        return f"{target} = {to_single_line(class_names[label], MAX_NAME_LENGTH)} ({detail})"

    def format_rules(self) -> str:
        """Indented as `export_text` does it."""
        tree = self.captions.tree

        def format_lines(node: int, indent: str) -> Iterator[str]:
            if tree.children_left[node] == LEAF:
                yield f"{indent}|--- {self._format_leaf_rule(node)}\n"
                return
            for goes_right in False, True:
                yield f"{indent}|--- {self.format_rule(node, goes_right)}\n"
                yield from format_lines(tree.get_child(node, goes_right), indent + "|   ")

        return "".join(format_lines(0, ""))

    def _format_leaf_rule(self, node: int) -> str:
        tree, class_names = self.captions.tree, self.captions.class_names
        if class_names is None:
            estimate = format_estimate(tree.node_values[node, 0])
            return f"{self.target} = {estimate} (n = {tree.n_node_samples[node]})"
        counts = dict(zip(class_names, self.class_counts[node], strict=True))
        return format_class_rule(self.target, class_names[tree.majority_class[node]], counts)

    def build_nodes(self) -> FittedNodes:
        if self.class_sizes is None or not getattr(self.estimator, "class_weight", None):
            return _TableNodes(self.captions, self.format_split, description=self)
        # The diagram shows rows, not weights. The impurity is of the weights, so it is omitted.
        counts = self.class_counts
        tree = replace(self.captions.tree, node_values=counts, weighted_n_node_samples=counts.sum(axis=1))
        return _TableNodes(
            replace(self.captions, tree=tree), self.format_split, impurity=False, description=self
        )


@dataclass(frozen=True, kw_only=True)
class _TableNodes(FittedNodes):
    description: CartDescription

    @cached_property
    def _weighted_nodes(self) -> FittedNodes:
        return FittedNodes(self.description.captions)

    def __getitem__(self, index: Any) -> Any:
        node = super().__getitem__(index)
        if node.branches:
            return node
        tint = node.tint if self.captions is self.description.captions else self._weighted_nodes[index].tint
        return replace(node, title=self.description.format_leaf_title(index), tint=tint)


def format_class_rule(target: str, prediction: object, counts: Mapping[str, float]) -> str:
    """Such as "churn = no (n = 120; no 93%, yes 7%)"."""
    total = sum(counts.values())
    ranked_names = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])
    rates = [f"{name} {format_rate(counts[name] / total)}" for name in ranked_names[:MAX_RULE_CLASSES]]
    if len(ranked_names) > MAX_RULE_CLASSES:
        rates.append("…")
    details = [f"n = {total:.0f}", ", ".join(rates)] if rates else ["n = 0"]
    return f"{target} = {prediction} ({'; '.join(details)})"


def format_rules(
    estimator: DecisionTreeClassifier | DecisionTreeRegressor,
    y: pd.Series,
    column_types: Mapping[str, str] | None = None,
) -> str:
    """The rules of a tree that was fitted on a DataFrame and the target `y`."""
    class_sizes = None if is_numeric(y) else pd.Series(np.bincount(y.factorize(sort=True)[0]))
    return CartDescription(estimator, str(y.name), class_sizes, column_types or {}).format_rules()
