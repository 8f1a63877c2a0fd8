"""Textbook: an axis-aligned tree on the pixels of scikit-learn's 1,437 training digits."""

from dtree.digits.explanations import PixelExplainer
from dtree.digits.features import GRID_FEATURES
from dtree.digits.model_spec import ModelSpec
from dtree.i18n import N_
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier


def fit_model(training_set: Dataset, criterion: str) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion=criterion).fit(training_set.X, training_set.y)


SPEC = ModelSpec(
    name=N_("Textbook"),
    description=N_("Asks about one pixel at a time."),
    training_description=N_("Learned from scikit-learn's 1,437 training digits."),
    sort_key=10,
    features=GRID_FEATURES,
    estimator_class=DecisionTreeClassifier,
    explainer_class=PixelExplainer,
    fit=fit_model,
    uses_generated_data=False,
)
