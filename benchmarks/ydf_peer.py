# /// script
# requires-python = "==3.14.*"
# dependencies = ["pandas", "pyarrow", "ydf"]
# ///
"""YDF's CART as a benchmark peer. It has no wheel for Python 3.15, so uv runs this file on Python 3.14.

The parent and this script exchange pickles over pipes. The data is sent before the timing starts.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial

import pandas as pd


def prepare_ydf(X, y, *, is_regression: bool, max_depth, min_samples_leaf, n_threads) -> Callable:
    """A function that fits a tree in the subprocess, and returns a function that predicts with it.

    The subprocess holds one dataset, so this invalidates the functions that earlier calls returned.
    """
    parameters = {
        "max_depth": max_depth + 1 if max_depth else -1,  # YDF counts the root as depth 1
        "min_examples": min_samples_leaf,
        "validation_ratio": 0.0,  # or it holds rows back for pruning
        "num_threads": n_threads,
    }
    _send_request("prepare", _to_frame(X).assign(y=y), is_regression, parameters)

    def predict(X_test):
        return _send_request("predict", _to_frame(X_test))

    def fit():
        _send_request("fit")
        return predict

    return fit


def _to_frame(X) -> pd.DataFrame:
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")


@cache
def _start_subprocess() -> subprocess.Popen:
    command = ["uv", "run", "--quiet", "--python", "3.14", "--script", __file__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _send_request(*request):
    process = _start_subprocess()
    pickle.dump(request, process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


def serve_requests() -> None:
    """Runs in the subprocess, until the parent exits."""
    responses = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # YDF's messages must not corrupt the responses
    import ydf  # exists only on Python 3.14, which has no lazy imports

    train = model = None
    while sys.stdin.buffer.peek():
        response = None
        match pickle.load(sys.stdin.buffer):
            case "prepare", frame, is_regression, parameters:
                task = ydf.Task.REGRESSION if is_regression else ydf.Task.CLASSIFICATION
                learner = ydf.CartLearner("y", task=task, **parameters)
                train = partial(learner.train, frame, verbose=0)
            case ("fit",):
                model = train()
            case "predict", frame:
                is_regression = model.task() == ydf.Task.REGRESSION
                response = model.predict(frame) if is_regression else model.predict_class(frame).astype(int)
        pickle.dump(response, responses)
        responses.flush()


if __name__ == "__main__":
    serve_requests()
