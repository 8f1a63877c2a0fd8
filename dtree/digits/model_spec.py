"""`ModelSpec`: everything that differs between the digit trees. The instances are in `specs/`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from dtree.digits import pretrained
from dtree.digits.data import load_training_digits
from dtree.digits.explanations import Explainer
from dtree.digits.features import FeatureSet
from dtree.digits.fine_tuning import MAX_SAMPLES, FineTuningMethod
from dtree.digits.glyph import Glyph
from dtree.digits.samples import Sample
from dtree.i18n import InputError
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.base import BaseClassifier
from dtree.tree.structure import Tree


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelSpec:
    name: str  # in the API, URLs and file names; `_(name)` is the title on a page
    description: str  # untranslated: what its splits test
    training_description: str  # untranslated: what it learned from
    sort_key: int  # simpler models come first
    features: FeatureSet
    estimator_class: type[BaseClassifier]
    explainer_class: type[Explainer]  # formats its splits and finds its counterfactuals
    fit: Callable[[Dataset, str], BaseClassifier]  # from a training set and a criterion
    uses_generated_data: bool = True  # if not, its training set is scikit-learn's 1,437 digits
    denoises_labels: bool = False  # whether `fit` is given the labels of training/denoising.py
    fine_tuning: FineTuningMethod | None = None

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<ModelSpec {self.name}>"

    @property
    def can_fine_tune(self) -> bool:
        return self.fine_tuning is not None

    def can_read(self, glyph: Glyph) -> bool:
        return glyph.skeleton is not None or not self.features.requires_skeleton

    def load_model(self, criterion: str) -> BaseClassifier:
        """The unpruned model. It is cached and shared between threads, so callers must not modify it."""
        return _load_model(self, criterion)

    def load_training_sample(self) -> Dataset:
        """The training set or, if it uses generated data, a random sample of that."""
        if self.uses_generated_data:
            return pretrained.load_training_sample(self.features)
        return load_training_digits()

    def get_node_rows(self, tree: Tree, node: int) -> Dataset:
        """The stored training rows that reach `node` of this model's tree, pruned or fine-tuned."""
        rows = (
            pretrained.load_example_rows(self.features)
            if self.uses_generated_data
            else load_training_digits()
        )
        return rows[pretrained.compute_subtree_mask(tree, node)[tree.apply(rows.X)]]

    def get_node_examples(self, tree: Tree, node: int, criterion: str, count: int) -> list[tuple[Glyph, int]]:
        """Up to `count` training glyphs that reach `node`, with their labels.

        A node that fine-tuning added may have none.
        """
        if self.features.requires_skeleton:
            full_tree = self.load_model(criterion).tree_
            model_id = self.format_model_id(criterion)
            return pretrained.find_example_skeletons(model_id, full_tree, tree, node, self.features, count)
        rows = self.get_node_rows(tree, node)[:count]
        return [(Glyph.from_grid(grid), int(label)) for grid, label in zip(rows.X, rows.y, strict=True)]

    def fine_tune(self, model: BaseClassifier, samples: Sequence[Sample]) -> BaseClassifier:
        """A copy of `model` that predicts the labels of `samples`. The result is deterministic."""
        if self.fine_tuning is None:
            raise ValueError(
                f"the {self.name} tree cannot be fine-tuned: use Shapes, or an oblique tree such as Expert"
            )
        if len(samples) > MAX_SAMPLES:
            raise InputError(
                "{n:,} samples are too many to teach: the limit is {limit}", n=len(samples), limit=MAX_SAMPLES
            )
        return model.copy_with_tree(self.fine_tuning.fit(model, samples, self.features))

    def format_model_id(self, criterion: str) -> str:
        return f"{self.name.lower()}-{criterion}"


@cache
def _load_model(spec: ModelSpec, criterion: str) -> BaseClassifier:
    return spec.estimator_class.load(pretrained.MODEL_DIRECTORY / f"{spec.format_model_id(criterion)}.json")
