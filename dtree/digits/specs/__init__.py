"""The digit trees. Each module of this package defines one, as `SPEC`, and is discovered here."""

import copyreg
import pkgutil
from dataclasses import replace
from importlib import import_module

from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.explanations import ObliqueShapeExplainer
from dtree.digits.features import FEATURE_SETS
from dtree.digits.model_spec import ModelSpec
from dtree.tree.estimators.base import BaseClassifier

_MODULES = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
MODEL_SPECS: tuple[ModelSpec, ...] = tuple(
    sorted((module.SPEC for module in _MODULES), key=lambda spec: spec.sort_key)
)


def get_spec(name: str) -> ModelSpec:
    for spec in MODEL_SPECS:
        if spec.name == name:
            return spec
    raise ValueError(f"tree must be one of {', '.join(map(str, MODEL_SPECS))}, not {name!r}")


TEXTBOOK = get_spec("Textbook")
PRACTISED = get_spec("Practised")
EXPERT = get_spec("Expert")
SHAPES = get_spec("Shapes")

# Specs compare by identity, so a pickled one must come back as the registered instance.
copyreg.pickle(ModelSpec, lambda spec: (get_spec, (spec.name,)))


def infer_spec(model: object) -> ModelSpec:
    """The spec that explains and fine-tunes a user's own `model`. Raises ValueError if it cannot read."""
    same_class = [spec for spec in MODEL_SPECS if isinstance(model, spec.estimator_class)]
    if not same_class or not isinstance(model, BaseClassifier):
        class_name = f"{type(model).__module__.partition('.')[0]}'s {type(model).__name__}"
        raise ValueError(
            f"model must be dtree's DecisionTreeClassifier or ObliqueTreeClassifier, not {class_name}"
        )
    if not hasattr(model, "tree_"):
        raise ValueError("model is not fitted yet: call fit first")
    features_by_count = {features.feature_count: features for features in FEATURE_SETS}
    features = features_by_count.get(model.n_features_in_)
    if features is None:
        counts = " or ".join(map(str, features_by_count))
        raise ValueError(f"model must be fitted on {counts} features, not on {model.n_features_in_}")
    classes = model.classes_.tolist()
    if classes not in (list(range(NOT_A_DIGIT)), list(range(NOT_A_DIGIT + 1))):
        raise ValueError(
            f"model.classes_ must be the integers 0 to 9, and optionally 10 (non-digit), not {classes[:12]}"
        )
    if closest := next((spec for spec in same_class if spec.features is features), None):
        return replace(closest, name="custom")
    # No pretrained tree is oblique on shape features.
    return replace(same_class[0], name="custom", features=features, explainer_class=ObliqueShapeExplainer)
