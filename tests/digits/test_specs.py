import pickle

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from dtree import DecisionTreeClassifier, DecisionTreeRegressor, DigitReader
from dtree.digits.data import load_test_digits, load_training_digits
from dtree.digits.settings import CRITERIA, Settings
from dtree.digits.specs import MODEL_SPECS, TEXTBOOK


def test_digits_split_equals_train_test_split():
    expected = train_test_split(*load_digits(return_X_y=True), test_size=0.2, random_state=42)
    training_set, test_set = load_training_digits(), load_test_digits()
    assert all(
        map(np.array_equal, (training_set.X, test_set.X, training_set.y, test_set.y), expected, strict=True)
    )


@pytest.mark.parametrize("criterion", CRITERIA)
def test_stored_textbook_tree_equals_a_fresh_fit(criterion):
    digits = load_training_digits()
    expected = DecisionTreeClassifier(criterion=criterion).fit(digits.X, digits.y)
    assert TEXTBOOK.load_model(criterion).to_json() == expected.to_json()


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
def test_spec_keeps_its_identity_through_pickle(spec):
    assert pickle.loads(pickle.dumps(Settings(spec))) == Settings(spec)


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
def test_custom_model_is_treated_like_the_matching_spec(spec):
    inferred = DigitReader(spec.load_model("gini")).spec
    assert inferred.features is spec.features
    assert inferred.explainer_class is spec.explainer_class
    assert inferred.fine_tuning is spec.fine_tuning


def test_unknown_tree_name_raises_error():
    with pytest.raises(ValueError, match=r"Shapes.*not 'Oak'"):
        DigitReader.default(tree="Oak")


@pytest.mark.parametrize(
    ("model", "feature_count", "labels", "message"),
    [
        (RandomForestClassifier(2), 64, range(10), "not sklearn's RandomForestClassifier"),
        (DecisionTreeRegressor(), 64, range(10), "not dtree's DecisionTreeRegressor"),
        (DecisionTreeClassifier(), 64, None, "not fitted"),
        (DecisionTreeClassifier(), 784, range(10), "64 or 547 features, not on 784"),
        (DecisionTreeClassifier(), 64, range(3), r"0 to 9.*not \[0, 1, 2\]"),
        (DecisionTreeClassifier(), 64, "0123456789", r"integers 0 to 9.*not \['0'"),
    ],
)
def test_incompatible_model_raises_error(model, feature_count, labels, message):
    if labels:
        model.fit(np.eye(2 * len(labels), feature_count), [*labels, *labels])
    with pytest.raises(ValueError, match=message):
        DigitReader(model)
