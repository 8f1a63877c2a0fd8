"""The lab reports match their source, run, and give the app's numbers."""

import json

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from sklearn.metrics import confusion_matrix

from dtree.digits.data import load_test_digits
from dtree.digits.evaluation.validation_curves import evaluate_settings
from dtree.digits.settings import CCP_ALPHA_OPTIONS, CRITERIA, Settings
from dtree.digits.specs import TEXTBOOK
from examples.build_notebooks import NOTEBOOK_PATHS, build_notebook

EXPORT_CELL = """
import json
results = [*depth_results.to_dict("records"), *pruning_results.to_dict("records")]
print(json.dumps({"results": results, "confusion": confusion.tolist(), "alphas": ALPHAS}))
"""
FIGURE_COUNT = 6  # the digits, the tree, a path, the confusion matrix, depth × criterion, and pruning


@pytest.mark.parametrize("language", NOTEBOOK_PATHS)
def test_notebook_is_built_from_the_source(language):
    notebook = nbformat.read(NOTEBOOK_PATHS[language], as_version=4)
    assert notebook == build_notebook(language), "run python -m examples.build_notebooks"
    assert not any(set("«»") & set(cell.source) for cell in notebook.cells)


@pytest.mark.parametrize("language", NOTEBOOK_PATHS)
def test_notebook_draws_its_figures_and_reproduces_the_app(language):
    notebook = nbformat.read(NOTEBOOK_PATHS[language], as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(EXPORT_CELL))
    NotebookClient(notebook).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == FIGURE_COUNT
    exported = json.loads(outputs[-1].text)

    assert exported["alphas"] == list(CCP_ALPHA_OPTIONS)
    results = [result for result in exported["results"] if result["criterion"] in CRITERIA]
    assert {result["criterion"] for result in results} == set(CRITERIA)
    for result in results:
        scores = [result.pop(name) for name in ("leaves", "training", "validation")]
        point = evaluate_settings(Settings(TEXTBOOK, **result))
        expected = [point.leaf_count, point.training_accuracy, point.validation_accuracy]
        assert scores == pytest.approx(expected, abs=1e-12), result

    test_digits = load_test_digits()
    predictions = TEXTBOOK.load_model("entropy").predict(test_digits.X)
    assert np.array_equal(exported["confusion"], confusion_matrix(test_digits.y, predictions))
