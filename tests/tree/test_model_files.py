import json
import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from dtree import DecisionTreeClassifier, DecisionTreeRegressor, ObliqueTreeClassifier
from dtree.tree.questions import Asks

ALL_ESTIMATORS = [DecisionTreeClassifier, DecisionTreeRegressor, ObliqueTreeClassifier]
X, Y = load_iris(return_X_y=True, as_frame=True)
MIXED = (
    X.iloc[:, 2:3]
    .mask(Y == 2)
    .assign(bed=np.array(["南", "north", None])[(Y > 0) + 0])[["bed", X.columns[2]]]
)


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS)
@pytest.mark.parametrize("depth", [0, 3])
def test_save_and_load_round_trip(estimator_class, depth, tmp_path):
    model = estimator_class(max_depth=np.int64(3)).fit(X, Y if depth else 0 * Y)
    model.save(tmp_path / "tree.json")
    loaded = estimator_class.load(tmp_path / "tree.json")
    assert loaded.to_json() == model.to_json()
    assert loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert np.array_equal(loaded.feature_importances_, model.feature_importances_)


def test_missing_values_and_categories_round_trip(tmp_path):
    model = DecisionTreeClassifier(categorical_features=MIXED.columns[:1]).fit(MIXED, Y)
    assert [model.tree_.question(node).asks for node in model.tree_.internal_nodes] == [
        Asks.ONE_OF,
        Asks.MISSING,
    ]
    model.save(tmp_path / "tree.json")
    loaded = DecisionTreeClassifier.load(tmp_path / "tree.json")
    assert loaded.to_json() == model.to_json()
    assert loaded.score(MIXED, Y) == 1


@pytest.mark.parametrize("labels", [["é", "b", "0"], [True, False, True], [3, -1, 7]])
def test_labels_and_class_weights_keep_their_type(labels, tmp_path):
    model = DecisionTreeClassifier(class_weight={labels[0]: 2}).fit(X, np.array(labels)[Y])
    model.save(tmp_path / "tree.json")
    loaded = DecisionTreeClassifier.load(tmp_path / "tree.json")
    assert loaded.class_weight == {labels[0]: 2}
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS)
def test_files_of_format_1_load(estimator_class):
    model = estimator_class.load(Path(__file__).parent / "format_1" / f"{estimator_class.__name__}.json")
    assert model.predict([[1, 1], [1, 0], [0, 1], [0, 0]]).tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS)
def test_files_of_format_1_keep_their_predictions(estimator_class):
    directory, features = Path(__file__).parent / "format_1", X.iloc[:, 1:3].assign(wide=X.iloc[:, 3] > 1.7)
    model = estimator_class.load(directory / f"iris_{estimator_class.__name__}.json")
    old, new = (
        json.loads((directory / f"iris_{estimator_class.__name__}.json").read_text()),
        json.loads(model.to_json()),
    )
    assert (
        model.apply(features).tolist()
        == json.loads((directory / "iris_leaves.json").read_text())[estimator_class.__name__]
    )
    assert old.pop("parameters").items() <= new["parameters"].items()
    assert [key for key in old if old[key] != new[key]] == ["version"]


def test_a_failed_save_keeps_the_previous_file(tmp_path, monkeypatch):
    path = tmp_path / "tree.json"
    path.write_text("old")

    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        DecisionTreeClassifier().fit(X, Y).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text[:100], "truncated"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: '{"a": 1}', "not a dtree model"),
        (lambda text: text.replace('"version":2', '"version":3'), "version 3"),
        (lambda text: text.replace("Classifier", "Regressor"), "holds a DecisionTreeRegressor"),
        (lambda text: text.replace('"threshold"', '"other"'), "'threshold' is missing"),
        (lambda text: text.replace('"children_left":[1', '"children_left":[0'), "child of exactly one"),
        (lambda text: text.replace('"feature":[2', '"feature":[4'), "feature that does not exist"),
        (lambda text: text.replace('"threshold":[2.45', '"threshold":[NaN'), "finite"),
    ],
)
def test_a_corrupt_file_raises_an_error_with_the_cause(corrupt, message, tmp_path):
    (tmp_path / "tree.json").write_text(corrupt(DecisionTreeClassifier().fit(X, Y).to_json()))
    with pytest.raises(ValueError, match=message):
        DecisionTreeClassifier.load(tmp_path / "tree.json")


def iterate_entries(container):
    """Every (container, key) of a JSON document, but only the first two entries of a list."""
    for key in list(container) if isinstance(container, dict) else range(min(len(container), 2)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from iterate_entries(container[key])


@pytest.mark.parametrize("estimator_class", ALL_ESTIMATORS)
def test_any_corruption_is_rejected_or_leaves_a_working_tree(estimator_class, tmp_path):
    features = X if estimator_class is ObliqueTreeClassifier else MIXED
    document, path = (
        json.loads(estimator_class(max_depth=2).fit(features, Y).to_json()),
        tmp_path / "tree.json",
    )
    rows, rejected_count, loaded_count = estimator_class().fit(features, Y).encode(features), 0, 0
    for container, key in list(iterate_entries(document)):
        original_value = container[key]
        for container[key] in [-2, -1, 0, 3, 1000, 10**30, 0.5, None, "x", [], [[1]], {}]:
            path.write_text(json.dumps(document))
            try:
                model = estimator_class.load(path)
            except ValueError as error:
                assert str(path) in str(error)  # noqa: PT017
                rejected_count += 1
                continue
            assert (model.tree_.children_left[model.tree_.apply(rows)] == -1).all()
            assert model.export_text()
            assert np.isfinite(model.feature_importances_).all()
            loaded_count += 1
        container[key] = original_value
    assert rejected_count > loaded_count > 50
