"""When kernels are compiled, interpreted and loaded from the cache, and how they fail."""

import gc
import importlib
import os
import signal
import subprocess
import sys
import threading
import time

import numba
import numpy as np
import pytest

from dtree import DecisionTreeClassifier, DigitReader, jit, kernel_cache
from dtree.digits.evaluation.mnist_features import load_mnist_features
from dtree.digits.evaluation.scoring import summarize_accuracy

KERNELS = """
from dtree.jit import interpretable, kernel
from sample_helpers import scale
import sample_constants

@kernel
def double(value):
    return scale(value) + sample_constants.OFFSETS[0]

@kernel
def increment_and_fail(counter):
    counter[0] += 1
    raise ValueError("failed after the increment")

@interpretable
@kernel
def sum_values(values):
    total = 0.0
    for value in values:
        total += value
    return total
"""
HELPERS = """
from dtree.jit import jitable
from sample_constants import FACTOR

@jitable
def scale(value):
    return FACTOR * value
"""
MODULES = {
    "sample_kernels": KERNELS,
    "sample_helpers": HELPERS,
    "sample_constants": "import numpy as np\nFACTOR = 2\nOFFSETS = np.array([0])\n",
}
FIT_WITH_EVERY_KERNEL = """
import numpy as np
from dtree import DecisionTreeClassifier, DecisionTreeRegressor, ObliqueTreeClassifier
rng = np.random.default_rng(0)
X, wide, y = rng.normal(size=(200, 3)), rng.integers(0, 200, (200, 33)), rng.integers(3, size=200)
X[:, 1:], X[::7] = X[:, 1:].round(), np.nan
models = [
    (DecisionTreeClassifier(criterion="gain_ratio", max_features=2, categorical_features=[2]), X),
    (DecisionTreeRegressor(criterion="absolute_error", categorical_features=[2]), X),
    (DecisionTreeRegressor(max_leaf_nodes=3, ccp_alpha=0.001), X),
    (DecisionTreeClassifier(criterion="entropy"), wide),
    (DecisionTreeClassifier(), (wide % 17).astype(np.uint8)),
    (ObliqueTreeClassifier(refine_epochs=1), wide[:, :3]),
]
leaves = [tree.set_params(max_depth=2, random_state=0).fit(X, y).apply(X).tolist() for tree, X in models]
"""


@pytest.fixture
def import_kernels(tmp_path, monkeypatch):
    """A function that imports the sample kernels anew, as another process would, with a private cache."""
    for name, source in MODULES.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(jit._Kernel, "interpreted_seconds", 0.0)
    for option, value in {"CACHE_DIR": str(tmp_path / "cache"), "CACHE_LOCATOR_CLASSES": ""}.items():
        monkeypatch.setattr(numba.config, option, value)
        monkeypatch.setenv(f"NUMBA_{option}", value)

    def unload_modules():
        kernel_cache._read_source.cache_clear()
        jit._log_compilation_once.cache_clear()
        for name in MODULES:
            sys.modules.pop(name, None)

    def reimport():
        unload_modules()
        return importlib.import_module("sample_kernels")

    yield reimport
    unload_modules()


def count_compilations(kernel):
    """The signatures that this process compiled itself."""
    return kernel.dispatcher.stats.cache_misses.total()


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("corruption", ["empty", "truncated", "garbage", "unwritable"])
def test_a_corrupt_cache_is_recompiled_and_replaced(suffix, corruption, import_kernels, tmp_path):
    assert import_kernels().double(2) == 4
    (path,) = tmp_path.rglob(f"*.{suffix}")
    if corruption == "unwritable":  # a directory at that path stops even the superuser
        path.unlink()
        path.mkdir()
    else:
        contents = {"empty": b"", "truncated": path.read_bytes()[:100], "garbage": b"x" * 999}
        path.write_bytes(contents[corruption])
    assert import_kernels().double(3) == 6
    double = import_kernels().double
    assert double(4) == 8
    assert count_compilations(double) == (1 if corruption == "unwritable" else 0)


def test_a_cache_file_for_another_signature_is_not_used(import_kernels, tmp_path):
    double = import_kernels().double
    assert (double(1), double(0.25)) == (2, 0.5)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert import_kernels().double(0.25) == 0.5


def test_a_kernel_that_raises_runs_once(import_kernels):
    counter = np.zeros(1)
    with pytest.raises(ValueError, match="failed after the increment"):
        import_kernels().increment_and_fail(counter)
    assert counter[0] == 1


@pytest.mark.parametrize(
    ("module", "old", "new", "expected"),
    [
        ("sample_constants", "FACTOR = 2", "FACTOR = 3", 30),
        ("sample_constants", "[0]", "[1]", 21),
        ("sample_helpers", "FACTOR * value", "FACTOR + value", 12),
    ],
)
def test_an_edit_in_another_file_invalidates_the_cache(module, old, new, expected, import_kernels, tmp_path):
    assert import_kernels().double(10) == 20
    (tmp_path / f"{module}.py").write_text(MODULES[module].replace(old, new))
    assert import_kernels().double(10) == expected


def test_compiling_is_logged_once_and_loading_is_not(import_kernels, caplog):
    for expected_message_count in (1, 0):
        caplog.clear()
        double = import_kernels().double
        assert (double(1), double(0.5)) == (2, 1)
        assert len(caplog.messages) == expected_message_count


def test_compiling_leaves_the_garbage_collector_alone(import_kernels, monkeypatch):
    for name in ("disable", "enable", "freeze"):
        monkeypatch.setattr(gc, name, lambda name=name: pytest.fail(f"gc.{name} was called"))
    assert import_kernels().double(1) == 2


def test_small_calls_are_interpreted_until_the_budget_is_spent(import_kernels, monkeypatch):
    sum_values = import_kernels().sum_values
    monkeypatch.setattr(jit, "INTERPRETER_BUDGET_SECONDS", 1e-9)
    for expected_count in (0, 1):
        assert sum_values(np.ones(jit.MAX_INTERPRETED_SIZE)) == jit.MAX_INTERPRETED_SIZE
        assert count_compilations(sum_values) == expected_count


def test_a_large_call_is_compiled_and_then_serves_small_calls_from_the_cache(import_kernels):
    import_kernels().sum_values(np.ones(jit.MAX_INTERPRETED_SIZE + 1))
    sum_values = import_kernels().sum_values
    assert sum_values(np.ones(3)) == 3
    assert sum_values.dispatcher.stats.cache_hits.total() == 1


def test_the_interpreter_can_be_disabled(import_kernels):
    sum_values = import_kernels().sum_values
    with jit.disable_interpreter():
        assert sum_values(np.ones(3)) == 3
    assert count_compilations(sum_values) == 1


def test_a_subprocess_compiles_while_small_calls_are_interpreted(import_kernels):
    kernels = import_kernels()
    with jit.compile_in_background():
        assert kernels.sum_values(np.ones(3)) == 3
        assert not kernels.sum_values.dispatcher.signatures
        assert kernels.double(2) == 4  # waits for both compilations
        assert kernels.sum_values(np.ones(4)) == 4
    assert kernels.sum_values.dispatcher.signatures
    assert count_compilations(kernels.sum_values) == count_compilations(kernels.double) == 0


def test_a_kernel_is_compiled_in_process_if_the_subprocess_fails(import_kernels, tmp_path):
    kernels = import_kernels()
    (tmp_path / "sample_kernels.py").write_text("import os; os._exit(1)")
    with jit.compile_in_background():
        assert (kernels.double(2), kernels.double(0.25)) == (4, 0.5)


def test_plain_python_grows_the_same_trees():
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", FIT_WITH_EVERY_KERNEL + "print(leaves)"]
    output = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, text=True)
    namespace = {}
    with jit.disable_interpreter():
        exec(FIT_WITH_EVERY_KERNEL, namespace)
    assert output.strip() == str(namespace["leaves"])


def test_ctrl_c_stops_a_fit_that_would_take_many_minutes(request):
    # A background job starts with SIGINT ignored.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    X = np.arange(10.0**6)[:, None]
    model = DecisionTreeClassifier().fit(X[:9], np.arange(9) % 2)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    start = time.thread_time()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, np.arange(len(X)) % 2)
    assert time.thread_time() - start < 30
    assert model.get_depth() == 8


def test_the_first_prediction_and_accuracy_need_no_compilation(tmp_path):
    load_mnist_features()  # the script reads them from the disk cache
    script = """
from dtree import DigitReader, jit
from dtree.digits.evaluation.scoring import summarize_accuracy
from dtree.digits.specs import MODEL_SPECS
jit.INTERPRETER_BUDGET_SECONDS = float("inf")
print(*(DigitReader.default(spec).read([[(10, 10), (80, 10), (35, 120)]]).text for spec in MODEL_SPECS))
print(summarize_accuracy(DigitReader.default()).accuracy)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_CACHE_LOCATOR_CLASSES": ""}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    predictions, accuracy = output.splitlines()
    assert not list(tmp_path.rglob("*.nbc"))
    assert set(predictions.split()) == {"7"}
    with jit.disable_interpreter():
        assert float(accuracy) == summarize_accuracy(DigitReader.default()).accuracy
