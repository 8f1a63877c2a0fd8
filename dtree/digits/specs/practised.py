"""Practised: the Textbook's kind of tree, on a far larger training set."""

from dtree.digits.explanations import PixelExplainer
from dtree.digits.features import GRID_FEATURES
from dtree.digits.model_spec import ModelSpec
from dtree.i18n import N_
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier


def fit_model(training_set: Dataset, criterion: str) -> DecisionTreeClassifier:
    model = DecisionTreeClassifier(
        criterion=criterion, max_depth=20, min_samples_leaf=20, max_leaf_nodes=4000
    )
    return model.fit(training_set.X, training_set.y)


SPEC = ModelSpec(
    name=N_("Practised"),
    description=N_("Asks about one pixel at a time."),
    training_description=N_("Learned from generated handwriting and warped copies of real digits."),
    sort_key=20,
    features=GRID_FEATURES,
    estimator_class=DecisionTreeClassifier,
    explainer_class=PixelExplainer,
    fit=fit_model,
)
