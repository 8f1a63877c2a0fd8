"""Adapt a tree to one user's handwriting. Each `ModelSpec` names its method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dtree.digits.explanations import Explainer
from dtree.digits.features import FeatureSet
from dtree.digits.samples import Sample
from dtree.tree.estimators.base import BaseClassifier
from dtree.tree.structure import Step, Tree

MAX_SAMPLES = 500
MAX_DEPTH = 30  # deeper than any pretrained tree, so that there is room to add splits


@dataclass(frozen=True)
class FineTuningMethod:
    fit: Callable[[BaseClassifier, Sequence[Sample], FeatureSet], Tree]
    # Sentences about those steps of a path that `fit` added or changed.
    describe_changes: Callable[[Explainer, Sequence[Step]], list[str]]
