"""dtree beside scikit-learn, YDF's CART and one LightGBM tree: warm, with the same parameters."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import product

import numba
import numpy as np
import psutil
import sklearn.tree
from sklearn.metrics import accuracy_score, r2_score
lazy import lightgbm

import dtree
from benchmarks import tables
from benchmarks.timing import format_duration, print_header, print_row, time_interleaved
from benchmarks.ydf_peer import prepare_ydf

LIBRARIES = {"dtree": dtree, "scikit-learn": sklearn.tree}
THREAD_COUNT = numba.config.NUMBA_NUM_THREADS
DEPTHS = 10, None
PIXEL_DATASETS = {"digits, 1,797 × 64": tables.load_digits_dataset, "MNIST, 5,000 × 784": tables.load_mnist}
MAIN_DATASETS = PIXEL_DATASETS | {
    "pixels, 100,000 × 64": partial(tables.make_noisy_digits, 100_000),
    "classes, 50,000 × 20": partial(tables.make_continuous_classes, 50_000, 20),
    "regression, 50,000 × 20": partial(tables.make_regression, 50_000, 20),
    "regression, 100,000 × 20, 255 bins": partial(tables.make_regression, 100_000, 20),
}
OTHER_DATASETS = {
    "wide, 200 × 10,000": partial(tables.make_continuous_classes, 200, 10_000),
    "tall, 400,000 × 2": partial(tables.make_continuous_classes, 400_000, 2),
    "100 classes, 10,000 × 20": partial(tables.make_continuous_classes, 10_000, 20, 100),
    "mixed columns, 50,000 × 24": partial(tables.make_mixed_columns, 50_000),
    "tiny, 32 × 4": partial(tables.make_continuous_classes, 32, 4),
    "alternating labels, 2,500 × 1": partial(tables.make_alternating_labels, 2500),
}

type Fit = Callable[[], Callable[[np.ndarray], np.ndarray]]  # returns the fitted model's predict


def prepare_estimator(library: str, X, y, criterion="gini", max_depth=None, **parameters) -> Fit:
    module = LIBRARIES[library]
    cls = module.DecisionTreeRegressor if criterion == "squared_error" else module.DecisionTreeClassifier
    return lambda: (
        cls(criterion=criterion, max_depth=max_depth, random_state=0, **parameters).fit(X, y).predict
    )


def prepare_lightgbm(X, y, *, is_regression: bool, max_depth, min_samples_leaf, n_threads) -> Fit:
    model = (lightgbm.LGBMRegressor if is_regression else lightgbm.LGBMClassifier)(
        n_estimators=1,
        learning_rate=1,
        max_depth=max_depth or -1,
        num_leaves=2**max_depth if max_depth else min(len(y) // min_samples_leaf, 131_072),
        min_child_samples=min_samples_leaf,
        min_child_weight=0,
        n_jobs=n_threads,
        verbose=-1,
    )
    return lambda: model.fit(X, y).predict


def prepare_fits(X, y, criterion: str, max_depth, *, is_binned: bool, with_peers: bool) -> dict[str, Fit]:
    fits = {
        "dtree": prepare_estimator("dtree", X, y, criterion, max_depth, max_bins=255 if is_binned else None),
        "scikit-learn": prepare_estimator("scikit-learn", X, y, criterion, max_depth),
    }
    peer_parameters = {
        "is_regression": criterion == "squared_error",
        "max_depth": max_depth,
        "min_samples_leaf": 1,
        "n_threads": THREAD_COUNT,
    }
    if with_peers and criterion != "gini":  # YDF has no Gini
        fits["YDF"] = prepare_ydf(X, y, **peer_parameters)
    if with_peers and is_binned:
        fits["LightGBM"] = prepare_lightgbm(X, y, **peer_parameters)
    return fits


def format_results(times: dict[str, float], scores: dict[str, float], peers: list[str]) -> list[str]:
    """dtree's time, and then each peer's as a multiple of it, with the held-out scores."""
    ratios = [
        f"{times[peer] / times['dtree']:.1f}× ({scores[peer]:.3f})" if peer in times else "–"
        for peer in peers
    ]
    return [f"{format_duration(times['dtree'])} ({scores['dtree']:.3f})", *ratios]


def compare_fits(datasets: dict, *, with_peers: bool) -> None:
    peers = ["scikit-learn", "YDF", "LightGBM"] if with_peers else ["scikit-learn"]
    print_header("Fit", "Criterion", "Depth", "dtree (score)", *(f"{peer} takes (score)" for peer in peers))
    for name, load_dataset in datasets.items():
        X, y = load_dataset()
        is_regression = y.dtype.kind == "f"
        metric = r2_score if is_regression else accuracy_score
        is_test = np.arange(len(y)) % 5 == 0
        prepare = partial(prepare_fits, is_binned="bins" in name, with_peers=with_peers)
        for criterion, depth in product(["squared_error"] if is_regression else ["gini", "entropy"], DEPTHS):
            times = time_interleaved(prepare(X, y, criterion, depth))
            # The scores come from a second fit, without the test rows.
            fits = prepare(X[~is_test], y[~is_test], criterion, depth)
            scores = {library: metric(y[is_test], fit()(X[is_test])) for library, fit in fits.items()}
            print_row(name, criterion, depth or "any", *format_results(times, scores, peers))


def compare_dataframe_fits() -> None:
    """Every library receives the DataFrame itself. scikit-learn takes categories from version 1.10."""
    X, y = tables.make_missing_and_categorical(120_000)
    X, X_test, y, y_test = X[:100_000], X[100_000:], y[:100_000], y[100_000:]
    dtree.DecisionTreeClassifier().fit(X[:500], y[:500])  # compiling is timed separately
    peers = ["scikit-learn", "YDF", "LightGBM"]
    print_header("100,000 × 30 with missing values and categories", "dtree (accuracy)", *peers)
    for max_depth, min_samples_leaf in ((6, 1), (10, 1), (None, 20)):
        limits = {"max_depth": max_depth, "min_samples_leaf": min_samples_leaf}
        fits = {
            library: prepare_estimator(library, X, y, categorical_features="from_dtype", **limits)
            for library in LIBRARIES
        }
        for peer, prepare in {"YDF": prepare_ydf, "LightGBM": prepare_lightgbm}.items():
            fits[peer] = prepare(X, y, is_regression=False, n_threads=THREAD_COUNT, **limits)
        times = time_interleaved(fits)
        scores = {library: accuracy_score(y_test, fit()(X_test)) for library, fit in fits.items()}
        print_row(
            f"depth {max_depth or 'any'}, leaves from {min_samples_leaf}",
            *format_results(times, scores, peers),
        )


def compare_leaf_limited_fits() -> None:
    X, y = tables.make_many_classes(300_000)
    fits = {library: prepare_estimator(library, X, y, max_leaf_nodes=50) for library in LIBRARIES}
    megabytes = measure_extra_memory(fits["dtree"])
    times = time_interleaved(fits)
    print_header("Fit", "dtree", "scikit-learn takes", "dtree's extra memory")
    print_row(
        "50 leaves, 300,000 × 16, 1,000 classes",
        format_duration(times["dtree"]),
        f"{times['scikit-learn'] / times['dtree']:.1f}×",
        f"{megabytes:.0f} MB",
    )


def compare_predictions() -> None:
    print_header("Predict", "Depth", "dtree", "scikit-learn takes")
    datasets = {
        "pixels": tables.make_noisy_digits(100_000),
        "continuous": tables.make_continuous_classes(100_000, 20),
    }
    for (name, (X, y)), depth in product(datasets.items(), DEPTHS):
        predictors = {library: prepare_estimator(library, X, y, max_depth=depth)() for library in LIBRARIES}
        for rows in (X, X[:1]):
            calls = {library: partial(predict, rows) for library, predict in predictors.items()}
            times = time_interleaved(calls, 0.5)
            print_row(
                f"{name}, {len(rows):,} × {X.shape[1]}",
                depth or "any",
                format_duration(times["dtree"]),
                f"{times['scikit-learn'] / times['dtree']:.1f}×",
            )


def measure_extra_memory(fit: Fit) -> float:
    """The peak growth of this process while `fit` runs, in MB."""
    process = psutil.Process()
    initial_bytes = peak_bytes = process.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(fit)
        while not future.done():
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(0.002)
    return (peak_bytes - initial_bytes) / 1e6


def measure_large_fit_memory(library: str, dtype: str) -> float:
    X, y = tables.make_noisy_digits(1_000_000)
    X = X.astype(dtype)
    prepare_estimator(library, X[:5000], y[:5000])()  # loads the kernels
    return measure_extra_memory(prepare_estimator(library, X, y))


def compare_scales() -> None:
    print_header("1,000,000 × 64 pixels", "Depth", "dtree", "Times 100,000 rows")
    datasets = {"small": tables.make_noisy_digits(100_000), "large": tables.make_noisy_digits(1_000_000)}
    for criterion, depth in product(("gini", "entropy"), DEPTHS):
        fits = {size: prepare_estimator("dtree", X, y, criterion, depth) for size, (X, y) in datasets.items()}
        times = time_interleaved(fits, 3)
        ratio = times["large"] / times["small"]
        print_row(criterion, depth or "any", format_duration(times["large"]), f"{ratio:.1f}×")
    print_header("Extra memory for that, at any depth", *LIBRARIES)
    for dtype in ("float64", "float32", "uint8"):
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            futures = [pool.submit(measure_large_fit_memory, library, dtype) for library in LIBRARIES]
            print_row(dtype, *(f"{future.result():.0f} MB" for future in futures))


def time_first_calls() -> None:
    print_header("First fit and predict in a process", "Compiling", "From the cache on disk")
    for dataset in ("iris", "digits"):
        script = (
            f"import time, dtree, sklearn.datasets as data; X, y = data.load_{dataset}(return_X_y=True);"
            "tree = dtree.DecisionTreeClassifier(); start = time.perf_counter();"
            "tree.fit(X, y).predict(X); print(time.perf_counter() - start)"
        )
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            outputs = [
                subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in range(2)
            ]
        print_row(dataset, *(format_duration(float(output)) for output in outputs))


BENCHMARKS = {
    "pixels": partial(compare_fits, PIXEL_DATASETS, with_peers=False),
    "fit": partial(compare_fits, MAIN_DATASETS, with_peers=False),
    "peers": partial(compare_fits, MAIN_DATASETS, with_peers=True),
    "shapes": partial(compare_fits, OTHER_DATASETS, with_peers=False),
    "real": compare_dataframe_fits,
    "leaves": compare_leaf_limited_fits,
    "predict": compare_predictions,
    "scale": compare_scales,
    "first": time_first_calls,
}
DEFAULT_BENCHMARKS = [name for name in BENCHMARKS if name not in ("pixels", "fit")]  # "peers" includes both

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=list(BENCHMARKS), help="default: all")
    names = parser.parse_args().names or DEFAULT_BENCHMARKS
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    for load_dataset in PIXEL_DATASETS.values():  # compiling is timed separately
        dtree.DecisionTreeClassifier().fit(*load_dataset())
    for name in names:
        BENCHMARKS[name]()
