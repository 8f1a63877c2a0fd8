"""A decision tree as a textbook gives it: short, recursive and slow. It needs only NumPy.

X has one row for each sample and one column for each feature. y has each sample's label or number.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

type Impurity = Callable[[np.ndarray], float]
type Criterion = Callable[..., float]  # an impurity function, or gain_ratio

TOLERANCE = 1e-12  # scores this close, relative to their size, differ only by rounding


@dataclass(frozen=True)
class Split:
    """The test "is this feature above this threshold?", and its score under the criterion."""

    feature: int
    threshold: float
    gain: float

    def goes_right(self, X: np.ndarray) -> np.ndarray:
        """Test one sample, or each row of X. True goes to the right child, and False to the left."""
        return X[..., self.feature] > self.threshold


@dataclass(frozen=True)
class Node:
    """A node of the tree. A leaf has no split and no children."""

    y: np.ndarray  # the labels of the training samples that reach this node
    split: Split | None = None
    children: tuple[Node, ...] = ()  # the left child, then the right child


# Step 1. Measure the impurity of a node: how mixed its labels are. A node of one class scores 0.
def gini(y: np.ndarray) -> float:
    """Gini index, 1 − Σ p²: the probability that two samples drawn at random have different labels."""
    _, class_counts = np.unique(y, return_counts=True)
    p = class_counts / len(y)  # each class's fraction of the samples
    return float(1 - np.sum(p**2))


def entropy(y: np.ndarray) -> float:
    """Entropy, Σ p log₂(1/p): how many yes/no questions, on average, it takes to learn a sample's label."""
    _, class_counts = np.unique(y, return_counts=True)
    p = class_counts / len(y)  # each class's fraction of the samples
    return float(np.sum(p * np.log2(1 / p)))


def squared_error(y: np.ndarray) -> float:
    """For regression: the mean squared distance of the targets from their mean."""
    return float(np.mean((y - np.mean(y)) ** 2))


def absolute_error(y: np.ndarray) -> float:
    """For regression: the mean distance from the median, which is less sensitive to outliers."""
    return float(np.mean(np.abs(y - np.median(y))))


IMPURITIES = {"gini": gini, "entropy": entropy, "squared_error": squared_error}


# Step 2. Score a split by how much impurity it removes.
def gain(y: np.ndarray, goes_right: np.ndarray, impurity: Impurity) -> float:
    """The impurity before the split minus the impurity after it. With entropy, this is information gain."""
    left, right = y[~goes_right], y[goes_right]
    # Weight each child by its size, so that a tiny pure child counts for little.
    impurity_after = (len(left) * impurity(left) + len(right) * impurity(right)) / len(y)
    return impurity(y) - impurity_after


def gain_ratio(y: np.ndarray, goes_right: np.ndarray) -> float:
    """C4.5's score: information gain divided by split information, the entropy of the children's sizes."""
    return gain(y, goes_right, entropy) / entropy(goes_right)


# Step 3. Try every split, and keep the best.
def iter_splits(X: np.ndarray, y: np.ndarray, criterion: Criterion, min_samples_leaf: int) -> Iterator[Split]:
    """Yield every candidate split with its score."""
    for feature, column in enumerate(X.T):
        # All thresholds between two adjacent values split the samples alike, so try only the midpoint.
        values = np.unique(column).astype(float)
        for threshold in (values[:-1] + values[1:]) / 2:
            goes_right = column > threshold
            # Skip a split that leaves too few samples in either child.
            if min_samples_leaf <= goes_right.sum() <= len(y) - min_samples_leaf:
                score = (
                    gain_ratio(y, goes_right) if criterion is gain_ratio else gain(y, goes_right, criterion)
                )
                yield Split(feature, float(threshold), score)


def best_split(X: np.ndarray, y: np.ndarray, criterion: Criterion, min_samples_leaf: int = 1) -> Split | None:
    """Return the split with the highest score, or None if the samples cannot be split."""
    margin = TOLERANCE if criterion is gain_ratio else TOLERANCE * criterion(y)
    best = None
    for split in iter_splits(X, y, criterion, min_samples_leaf):
        # A tie goes to the first feature, then to the lowest threshold.
        if best is None or split.gain > best.gain + margin:
            best = split
    return best


# Step 4. Grow the tree greedily: take the best split now, and repeat in each child without looking ahead.
def grow(
    X: np.ndarray,
    y: np.ndarray,
    criterion: Criterion = gini,
    max_depth: float = np.inf,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    validation: tuple[np.ndarray, np.ndarray] | None = None,
) -> Node:
    """Grow the tree for these samples. Pass a validation set (X, y) to pre-prune a classification tree."""
    leaf = Node(y)
    # Stop at the depth limit, in a small node, or in a pure node.
    if max_depth == 0 or len(y) < min_samples_split or np.all(y == y[0]):
        return leaf
    # A split with zero gain is still taken: in XOR only the second split removes impurity.
    split = best_split(X, y, criterion, min_samples_leaf)
    if split is None:
        return leaf
    (X_left, y_left), (X_right, y_right) = partition_samples(split, X, y)

    left_validation = right_validation = None
    if validation is not None:
        # Pre-pruning: stop unless this one split reduces the errors on the validation set.
        stump = Node(y, split, (Node(y_left), Node(y_right)))
        if count_errors(stump, *validation) >= count_errors(leaf, *validation):
            return leaf
        left_validation, right_validation = partition_samples(split, *validation)

    # Recurse: each child is a smaller problem of the same kind, one level deeper.
    limits = (max_depth - 1, min_samples_split, min_samples_leaf)
    left_child = grow(X_left, y_left, criterion, *limits, left_validation)
    right_child = grow(X_right, y_right, criterion, *limits, right_validation)
    return Node(y, split, (left_child, right_child))


def partition_samples(split: Split, X: np.ndarray, y: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return (X, y) for the left child, then for the right child."""
    goes_right = split.goes_right(X)
    return [(X[~goes_right], y[~goes_right]), (X[goes_right], y[goes_right])]


# Step 5. To predict, follow the splits down to a leaf, and use the training samples that reached it.
def find_leaf(node: Node, sample: np.ndarray) -> Node:
    """Return the leaf that this sample reaches."""
    if node.split is None:
        return node
    left_child, right_child = node.children
    return find_leaf(right_child if node.split.goes_right(sample) else left_child, sample)


def predict_label(tree: Node, sample: np.ndarray) -> object:
    """Classification: the majority class of the sample's leaf. A tie goes to the smallest label."""
    labels, class_counts = np.unique(find_leaf(tree, sample).y, return_counts=True)
    return labels[np.argmax(class_counts)]


def predict_number(tree: Node, sample: np.ndarray) -> float:
    """Regression: the mean target of the sample's leaf."""
    return float(np.mean(find_leaf(tree, sample).y))


def count_errors(tree: Node, X: np.ndarray, y: np.ndarray) -> int:
    """Count the samples that the tree misclassifies."""
    return sum(int(predict_label(tree, sample) != label) for sample, label in zip(X, y, strict=True))


# Step 6. Post-pruning: grow the whole tree first, then replace unhelpful subtrees by leaves, bottom up.
def prune_reduced_error(node: Node, X: np.ndarray, y: np.ndarray) -> Node:
    """Reduced-error pruning: return the smallest subtree with the fewest errors on a validation set."""
    if node.split is None:
        return node
    # Prune the children first, each on the validation samples that reach it.
    left, right = partition_samples(node.split, X, y)
    left_child = prune_reduced_error(node.children[0], *left)
    right_child = prune_reduced_error(node.children[1], *right)
    subtree = Node(node.y, node.split, (left_child, right_child))
    # Keep the subtree only if it makes fewer errors than one leaf would. A tie goes to the simpler tree.
    leaf = Node(node.y)
    return subtree if count_errors(subtree, X, y) < count_errors(leaf, X, y) else leaf


def prune_cost_complexity(tree: Node, alpha: float, impurity: Impurity = gini) -> Node:
    """Cost-complexity pruning: return the smallest subtree that minimises impurity + alpha × leaf count."""

    def compute_cost(node: Node) -> float:
        # Each leaf costs alpha, plus its impurity weighted by its fraction of all the training samples.
        return sum(alpha + impurity(leaf.y) * len(leaf.y) / len(tree.y) for leaf in list_leaves(node))

    def prune_node(node: Node) -> Node:
        # Prune the children first. Then keep the subtree only if it costs less than one leaf would.
        subtree = Node(node.y, node.split, tuple(prune_node(child) for child in node.children))
        leaf = Node(node.y)
        return subtree if compute_cost(subtree) < compute_cost(leaf) * (1 - TOLERANCE) else leaf

    # As in scikit-learn, an alpha of 0 prunes nothing.
    return prune_node(tree) if alpha > 0 else tree


def list_leaves(node: Node) -> list[Node]:
    """Return the leaves of this subtree, from left to right."""
    if node.split is None:
        return [node]
    return [leaf for child in node.children for leaf in list_leaves(child)]
