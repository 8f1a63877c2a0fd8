"""What dtree/jit.py gains from numba's private options and from its prefetch instruction."""

import os
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks import tables
from benchmarks.timing import format_duration, print_header, print_row
lazy from dtree import DecisionTreeClassifier, jit

COLUMNS = "Compile", "Fit classes, 50,000 × 20", "Fit pixels, 1,000,000 × 64", "Predict those"


def time_without(optimization: str) -> list[float]:
    """Runs in a new process, and changes `jit` before any kernel is defined."""
    if optimization == "_nrt=False":
        jit._OPTIONS["_nrt"] = True
    elif optimization == "no_cfunc_wrapper":
        del jit._OPTIONS[optimization]
    elif optimization == "prefetch":
        jit.prefetch = jit.inline_jitable(lambda array, flat_index: None)

    model = DecisionTreeClassifier()
    X, y = tables.make_noisy_digits(1_000_000)
    jobs = (
        partial(model.fit, *tables.make_continuous_classes(50_000, 20)),
        partial(model.fit, X, y),
        partial(model.predict, X),
    )
    durations = [timeit.repeat(job, timer=time.process_time, number=1, repeat=3) for job in jobs]
    compile_time = durations[0][0] - min(durations[0])
    return [compile_time, *map(min, durations)]


if __name__ == "__main__":
    print_header("Without", *COLUMNS)
    for optimization in ("nothing", "_nrt=False", "no_cfunc_wrapper", "prefetch"):
        with tempfile.TemporaryDirectory() as cache, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            os.environ.update(NUMBA_CACHE_DIR=cache, NUMBA_NUM_THREADS="1")
            print_row(optimization, *map(format_duration, pool.submit(time_without, optimization).result()))
