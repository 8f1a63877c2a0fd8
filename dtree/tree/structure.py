"""A fitted tree as flat arrays."""

from dataclasses import InitVar, dataclass, field, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from dtree.tree.questions import Question, Step
from dtree.tree.traversal import PACKED_NODE, PackedTree, compute_weighted_sum, find_leaves

LEAF = -1  # the children of a leaf
UNDEFINED = -2  # the feature and threshold of a node that has none, as in scikit-learn

# Where a node's training rows with a missing value went.
MISSING_LEFT = 0
MISSING_RIGHT = 1
MISSING_UNSEEN = -1  # there were none

_ARGMAX_CHUNK_SIZE = 100_000


def _per_node(dtype: type, leaf_value: int | None = None, **options: Any) -> Any:
    """A field with an entry for each node. Validation, pruning and saving read its metadata."""
    return field(metadata={"dtype": dtype, "leaf_value": leaf_value}, **options)


@dataclass(frozen=True, eq=False)
class Tree:
    """Entry i of each array describes node i. The root is node 0, and parents precede their children.

    The arrays are validated and then made read-only, since the compiled traversal checks no bounds.
    """

    n_features: int
    children_left: np.ndarray = _per_node(np.intp, LEAF)
    children_right: np.ndarray = _per_node(np.intp, LEAF)
    feature: np.ndarray = _per_node(np.intp, UNDEFINED)
    threshold: np.ndarray = _per_node(np.float64, UNDEFINED)
    # An oblique tree's weights, a row for each node. Any other tree has no rows here.
    patterns: np.ndarray  # type: ignore[misc]
    # The weight of each class or, in a single column, the predicted value.
    node_values: np.ndarray = _per_node(np.float64)
    impurity: np.ndarray = _per_node(np.float64)
    n_node_samples: np.ndarray = _per_node(np.intp)
    weighted_n_node_samples: np.ndarray = _per_node(np.float64)
    missing_direction: np.ndarray = _per_node(np.intp, MISSING_UNSEEN, default=None)
    margin: np.ndarray = _per_node(np.float64, 0, default=None)  # see Question.margin
    # A (node, code) pair for each category that goes right, in ascending order.
    right_categories: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.intp))
    # For each categorical feature, its categories in order of code.
    categories: dict[int, tuple[Any, ...]] = field(default_factory=dict)
    is_regression: bool = False
    # The builder's nodes are linked correctly by construction, and checking them slows a small fit by 4%.
    check_children: InitVar[bool] = True

    def __post_init__(self, check_children: bool) -> None:
        node_count = len(self.children_left)
        for name, metadata in NODE_ARRAYS.items():
            array = getattr(self, name)
            if array is None:
                array = np.full(node_count, metadata["leaf_value"], metadata["dtype"])
                object.__setattr__(self, name, array)
            expected_ndim = 2 if name == "node_values" else 1
            if array.ndim != expected_ndim or len(array) != node_count or node_count == 0:
                raise ValueError(f"{name} has shape {array.shape}, but the tree has {node_count} nodes")
            array.setflags(write=False)
        if self.patterns.shape not in ((0, self.n_features), (node_count, self.n_features)):
            raise ValueError(
                f"patterns has shape {self.patterns.shape}; expected ({node_count}, {self.n_features})"
            )
        if check_children:
            self._check_children()
        self._check_categories()
        self.patterns.setflags(write=False)
        self.right_categories.setflags(write=False)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Tree, tuple(getattr(self, field.name) for field in fields(self))

    def _check_children(self) -> None:
        internal_nodes = self.internal_nodes
        left = self.children_left[internal_nodes]
        right = self.children_right[internal_nodes]
        children = np.concatenate([left, right])
        children.sort()
        non_root_nodes = np.arange(1, self.node_count)
        if len(children) != len(non_root_nodes) or np.count_nonzero(children != non_root_nodes):
            raise ValueError("every node but the root must be the child of exactly one node")
        if np.count_nonzero(np.minimum(left, right) <= internal_nodes):
            raise ValueError("a node has a child that precedes it")
        if np.count_nonzero(self.children_right != LEAF) != len(internal_nodes):
            raise ValueError("a leaf has a right child")
        features = self.feature[internal_nodes].astype(np.uintp)  # a negative index becomes huge
        if not self.is_oblique and np.count_nonzero(features >= self.n_features):
            raise ValueError("a node splits on a feature that does not exist")

    def _check_categories(self) -> None:
        if not len(self.right_categories):
            return
        nodes, codes = self.right_categories.T
        is_ascending = (np.diff(nodes << 32 | codes) > 0).all()
        if not (is_ascending and np.isin(nodes, self.internal_nodes).all()):
            raise ValueError("the (node, code) pairs must name internal nodes, in ascending order")
        category_counts = [len(self.categories.get(feature, ())) for feature in self.feature[nodes].tolist()]
        if self.is_oblique or ((codes < 0) | (codes >= category_counts)).any():
            raise ValueError("a node splits on a category that does not exist")

    @property
    def node_count(self) -> int:
        return len(self.children_left)

    @property
    def n_leaves(self) -> int:
        return (self.node_count + 1) // 2

    @cached_property
    def max_depth(self) -> int:
        return int(self.depth.max())

    @property
    def is_oblique(self) -> bool:
        return len(self.patterns) > 0

    @property
    def value(self) -> np.ndarray:
        """Class fractions, or the predicted value, shaped as in scikit-learn: (nodes, 1, classes)."""
        return (self.node_values if self.is_regression else self.class_fractions)[:, None, :]

    @property
    def n_classes(self) -> np.ndarray:
        """The class count of the one output, as in scikit-learn. It is 1 for regression."""
        return np.array([self.node_values.shape[1]])

    @property
    def n_outputs(self) -> int:
        return 1

    @cached_property
    def missing_go_to_left(self) -> np.ndarray:
        """Where missing values go: as in training or, if the node had none, to the child with more rows."""
        left_is_larger = self.n_node_samples[self.children_left] > self.n_node_samples[self.children_right]
        goes_left = np.where(
            self.missing_direction == MISSING_UNSEEN, left_is_larger, self.missing_direction == MISSING_LEFT
        )
        goes_left[self.right_categories[:, 0]] = True
        return goes_left

    @cached_property
    def internal_nodes(self) -> np.ndarray:
        return (self.children_left != LEAF).nonzero()[0]

    @cached_property
    def class_fractions(self) -> np.ndarray:
        return self.node_values / self.node_values.sum(axis=1, keepdims=True)

    @cached_property
    def majority_class(self) -> np.ndarray:
        """The index of the class with the most weight in each node. A tie goes to the first."""
        # In chunks, since argmax copies a read-only array.
        chunks = np.array_split(self.node_values, 1 + self.node_values.size // _ARGMAX_CHUNK_SIZE)
        return np.concatenate([chunk.argmax(axis=1) for chunk in chunks])

    @cached_property
    def parent(self) -> np.ndarray:
        """Each node's parent. The root is its own."""
        parent = np.zeros(self.node_count, np.intp)
        for children in (self.children_left, self.children_right):
            parent[children[self.internal_nodes]] = self.internal_nodes
        return parent

    @cached_property
    def depth(self) -> np.ndarray:
        return self.sum_along_paths(np.ones(self.node_count, np.intp))

    @cached_property
    def gain(self) -> np.ndarray:
        """Each node's impurity, minus the weighted mean impurity of its children. It is 0 in a leaf."""
        weight = self.weighted_n_node_samples
        nodes = self.internal_nodes
        gain = np.zeros(self.node_count)
        gain[nodes] = self.impurity[nodes]
        for children in (self.children_left[nodes], self.children_right[nodes]):
            gain[nodes] -= weight[children] / weight[nodes] * self.impurity[children]
        return np.maximum(gain, 0)

    @property
    def weight_fraction(self) -> np.ndarray:
        """The fraction of the training weight that reaches each node."""
        return self.weighted_n_node_samples / self.weighted_n_node_samples[0]

    @cached_property
    def impurity_decrease(self) -> np.ndarray:
        """How much each node's split lowers the impurity of the whole tree."""
        return self.weight_fraction * self.gain

    @cached_property
    def branch_sign(self) -> np.ndarray:
        """1 for a right child, and -1 for any other node."""
        return np.where(self.children_right[self.parent] == np.arange(self.node_count), 1, -1)

    def sum_along_paths(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of `values` over the nodes on its path, without the root."""
        totals = values.astype(np.result_type(values, 0))
        totals[0] = 0
        # Pointer jumping: each round doubles the length of path summed, so 12 cover a depth of 4,000.
        ancestors = self.parent
        while ancestors.any():
            totals += totals[ancestors]
            ancestors = ancestors[ancestors]
        return totals

    def get_child(self, node: int, goes_right: bool) -> int:
        return int((self.children_right if goes_right else self.children_left)[node])

    def get_node_path(self, node: int) -> list[int]:
        """The nodes from the root down to `node`, inclusive."""
        nodes = [int(node)]
        while nodes[-1] != 0:
            nodes.append(int(self.parent[nodes[-1]]))
        return nodes[::-1]

    def question(self, node: int) -> Question:
        """The split of an internal node."""
        if node not in self._question_cache:
            self._question_cache[node] = self._build_question(node)
        return self._question_cache[node]

    @cached_property
    def _question_cache(self) -> dict[int, Question]:
        return {}

    def _build_question(self, node: int) -> Question:
        threshold = float(self.threshold[node])
        if self.is_oblique:
            return Question(threshold, None, self.patterns[node])
        feature = int(self.feature[node])
        start, end = self._category_offsets[node : node + 2]
        codes = tuple(self.right_categories[start:end, 1].tolist())
        return Question(
            threshold,
            feature,
            categories=tuple(self.categories[feature][code] for code in codes),
            codes=codes,
            if_missing=not self.missing_go_to_left[node],
            trained_with_missing=bool(self.missing_direction[node] != MISSING_UNSEEN),
            margin=float(self.margin[node]),
        )

    @cached_property
    def _category_offsets(self) -> np.ndarray:
        return np.searchsorted(self.right_categories[:, 0], np.arange(self.node_count + 1))

    @cached_property
    def _packed(self) -> PackedTree:
        children = np.column_stack([self.children_left, self.children_right])
        nodes = np.empty(self.node_count, PACKED_NODE)
        nodes["children"] = np.where(self.children_left[children] == LEAF, ~children, children)
        nodes["feature"] = self.feature
        nodes["threshold"] = self.threshold
        nodes["missing_goes_right"] = ~self.missing_go_to_left
        has_categories = len(self.right_categories) > 0
        return PackedTree(
            nodes=nodes,
            coef=self.patterns if self.is_oblique else None,
            category_offsets=self._category_offsets if has_categories else None,
            category_codes=self.right_categories[:, 1].astype(np.float64) if has_categories else None,
        )

    def apply(self, X: np.ndarray, start: int = 0) -> np.ndarray:
        """The leaf that each row of the encoded X reaches from the node `start`."""
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise ValueError(f"expected rows of {self.n_features} values, got shape {X.shape}")
        start = range(self.node_count)[start]  # raises IndexError for a node that does not exist
        start_node = ~start if self.children_left[start] == LEAF else start
        return find_leaves(self._packed, X, start_node, self.max_depth)

    def path(self, row: np.ndarray) -> tuple[Step, ...]:
        """The decision path of one encoded row, read back from the leaf that it reaches."""
        X = np.array([row], np.float64)
        nodes = self.get_node_path(self.apply(X)[0])
        return tuple(self._build_step(node, child, X[0]) for node, child in pairwise(nodes))

    def _build_step(self, node: int, child: int, row: np.ndarray) -> Step:
        question = self.question(node)
        if question.feature is None:
            return Step(node, question, float(compute_weighted_sum(self.patterns[node], row)), child)
        value = float(row[question.feature])
        categories = self.categories.get(question.feature, ())
        category = categories[int(value)] if 0 <= value < len(categories) else None
        return Step(node, question, value, child, category)


NODE_ARRAYS = {field.name: field.metadata for field in fields(Tree) if field.metadata}
