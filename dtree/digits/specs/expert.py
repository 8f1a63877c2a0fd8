"""Expert: an oblique tree, whose splits each test a weighted sum of all 64 pixels."""

from dataclasses import replace

from dtree.digits.explanations import ObliqueExplainer
from dtree.digits.features import GRID_FEATURES
from dtree.digits.fine_tuning.weight_refinement import WEIGHT_REFINEMENT
from dtree.digits.model_spec import ModelSpec
from dtree.i18n import N_
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.oblique import ObliqueTreeClassifier


def fit_model(training_set: Dataset, criterion: str) -> ObliqueTreeClassifier:
    model = ObliqueTreeClassifier(
        criterion=criterion,
        max_depth=12,
        min_samples_leaf=25,
        max_leaf_nodes=800,
        refine_epochs=45,
        noise=0.36,
        shared_scale=True,
    ).fit(training_set.X, training_set.y)
    # Three decimals keep the file small. Sums are then multiples of 0.001, so none equals a threshold.
    rounded = replace(
        model.tree_, patterns=model.tree_.patterns.round(3), threshold=model.tree_.threshold.round(2) + 0.0005
    )
    return model.copy_with_tree(rounded)


SPEC = ModelSpec(
    name=N_("Expert"),
    description=N_("Asks about whole patterns of pixels."),
    training_description=N_("Learned from generated handwriting and warped copies of real digits."),
    sort_key=30,
    features=GRID_FEATURES,
    estimator_class=ObliqueTreeClassifier,
    explainer_class=ObliqueExplainer,
    fit=fit_model,
    fine_tuning=WEIGHT_REFINEMENT,
)
