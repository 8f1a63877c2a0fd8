"""Fitted estimators as versioned JSON. docs/formats.md describes the format."""

import json
import os
import secrets
import shutil
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from dtree.tree.estimators.validation import check_parameters
from dtree.tree.structure import LEAF, MISSING_LEFT, MISSING_RIGHT, MISSING_UNSEEN, NODE_ARRAYS, Tree

FORMAT = "dtree"
VERSION = 2
_FILE_KEYS = {"node_values": "outcome", "missing_direction": "gaps"}  # where they differ from Tree's fields
_OPTIONAL_ARRAYS = ("missing_direction", "margin")  # version 1 has neither; version 2 omits a default one


def serialize_model(estimator: Any, tree: Tree) -> str:
    parameters = estimator.get_params()
    if isinstance(parameters.get("class_weight"), dict):  # JSON keys can only be strings
        parameters["class_weight"] = list(parameters["class_weight"].items())
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None
    if np.ndim(parameters.get("categorical_features")) == 1:
        parameters["categorical_features"] = list(parameters["categorical_features"])
    arrays = {name: getattr(tree, name) for name in NODE_ARRAYS}
    # JSON has no infinity.
    arrays["threshold"] = np.where(tree.threshold == np.inf, np.array(None), tree.threshold)
    for name in _OPTIONAL_ARRAYS:
        if (arrays[name] == NODE_ARRAYS[name]["leaf_value"]).all():
            del arrays[name]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": type(estimator).__name__,
        "parameters": parameters,
        "n_features": tree.n_features,
        "feature_names": getattr(estimator, "feature_names_in_", None),
        "feature_scales": getattr(estimator, "feature_scales_", None),
        "classes": getattr(estimator, "classes_", None),
        "tree": {_FILE_KEYS.get(name, name): array for name, array in arrays.items()},
        "categories": list(tree.categories.items()),
        "listed": tree.right_categories,
        "patterns": tree.patterns[tree.internal_nodes] if tree.is_oblique else None,
    }
    return json.dumps(document, default=_to_builtin, allow_nan=False, separators=(",", ":"))


def _to_builtin(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind in "SMm":
        raise ValueError(f"only numbers and text can be saved, not {value!r}")
    return value.tolist()


def write_atomically(path: str | PathLike[str], text: str) -> None:
    target = Path(os.path.realpath(path))
    temporary_path = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with temporary_path.open("x", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        temporary_path.unlink(missing_ok=True)


def load_model[Estimator](estimator_class: type[Estimator], path: str | PathLike[str]) -> Estimator:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a dtree model: it is not JSON, or is truncated ({error})") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a dtree model")
    if document.get("version") not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} has format version {document.get('version')!r}; this dtree reads 1 to {VERSION}"
        )
    if document.get("estimator") != estimator_class.__name__:
        raise ValueError(f"{path} holds a {document.get('estimator')}, not a {estimator_class.__name__}")
    try:
        return _decode_model(estimator_class, document)
    except KeyError as error:
        raise ValueError(f"{path} is corrupt: {error} is missing") from error
    except (ValueError, TypeError, IndexError, OverflowError, MemoryError) as error:
        raise ValueError(f"{path} is corrupt: {error}") from error


def _decode_model(estimator_class: Any, document: dict[str, Any]) -> Any:
    parameters = dict(document["parameters"])
    if isinstance(parameters.get("class_weight"), list):
        parameters["class_weight"] = dict(parameters["class_weight"])
    estimator = estimator_class(**parameters)
    check_parameters(estimator, estimator.criteria)
    tree = estimator.tree_ = _decode_tree(document)
    n_features = estimator.n_features_in_ = tree.n_features
    if document["feature_names"] is not None:
        estimator.feature_names_in_ = _decode_labels(document, "feature_names", n_features).astype(object)
    if tree.is_oblique != ("refine_epochs" in parameters):
        raise ValueError("'patterns' must be present for an oblique tree, and null for any other")
    if tree.is_oblique:
        estimator.feature_scales_ = _decode_numbers(document, "feature_scales", np.float64).reshape(
            n_features
        )
    if is_classifier(estimator):
        estimator.classes_ = _decode_labels(document, "classes", tree.node_values.shape[1])
        if (tree.node_values < 0).any() or not (tree.node_values > 0).any(axis=1).all():
            raise ValueError("a node has negative class weights, or none")
    elif tree.node_values.shape[1] != 1:
        raise ValueError("'outcome' must hold one value for each node of a regression tree")
    return estimator


def _decode_tree(document: dict[str, Any]) -> Tree:
    n_features = document["n_features"]
    if type(n_features) is not int or n_features < 1:
        raise ValueError(f"n_features must be an integer >= 1; got {n_features!r}")
    arrays = _decode_node_arrays(dict(document["tree"]))
    if document["version"] > 1:
        arrays["categories"] = _decode_categories(document["categories"], n_features)
        if document["listed"] != []:
            pair_count = len(document["listed"])
            arrays["right_categories"] = _decode_numbers(document, "listed", np.intp).reshape(pair_count, 2)
    patterns = np.empty((0, n_features))
    if document["patterns"] is not None:
        is_internal = arrays["children_left"] != LEAF
        weights = _decode_numbers(document, "patterns", np.float64).reshape(is_internal.sum(), n_features)
        patterns = np.zeros((len(is_internal), n_features))
        patterns[is_internal] = weights
    return Tree(n_features, patterns=patterns, is_regression=document["classes"] is None, **arrays)


def _decode_node_arrays(section: dict[str, Any]) -> dict[str, Any]:
    null_threshold_nodes = [node for node, value in enumerate(section["threshold"]) if value is None]
    for node in null_threshold_nodes:
        section["threshold"][node] = 0
    arrays = {}
    for name, metadata in NODE_ARRAYS.items():
        key = _FILE_KEYS.get(name, name)
        if key in section or name not in _OPTIONAL_ARRAYS:
            arrays[name] = _decode_numbers(section, key, metadata["dtype"])
    arrays["threshold"][null_threshold_nodes] = np.inf
    valid_directions = MISSING_LEFT, MISSING_RIGHT, MISSING_UNSEEN
    if not np.isin(arrays.get("missing_direction", MISSING_UNSEEN), valid_directions).all():
        raise ValueError(f"every entry of 'gaps' must be one of {valid_directions}")
    if (arrays["weighted_n_node_samples"] <= 0).any() or (arrays["n_node_samples"] <= 0).any():
        raise ValueError("a node has no training rows")
    return arrays


def _decode_categories(pairs: Any, n_features: int) -> dict[int, tuple[Any, ...]]:
    for feature, categories in pairs:
        is_valid_pair = type(feature) is int and 0 <= feature < n_features and isinstance(categories, list)
        if not is_valid_pair or None in categories or len(set(categories)) < len(categories):
            raise ValueError("'categories' must pair feature indices with lists of distinct values")
    return {feature: tuple(categories) for feature, categories in pairs}


def _decode_numbers(section: dict[str, Any], key: str, dtype: type) -> np.ndarray:
    array = np.array(section[key])
    valid_kinds, description = ("i", "integers") if dtype is np.intp else ("if", "finite numbers")
    if array.dtype.kind not in valid_kinds or not np.isfinite(array).all():
        raise ValueError(f"{key!r} must hold {description}")
    return array.astype(dtype)


def _decode_labels(section: dict[str, Any], key: str, expected_count: int) -> np.ndarray:
    labels = np.array(section[key])
    if labels.shape != (expected_count,) or labels.dtype == object:
        raise ValueError(f"{key!r} must list {expected_count} strings or numbers")
    return labels
