"""Run kernels on several threads. Job sizes are given as a cost: about the number of array cells read."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba

# Below this cost, handing work to another thread takes longer than it saves.
MIN_COST_PER_THREAD = 250_000
# A kernel cannot be interrupted. A larger job is sliced, so that Ctrl-C cancels the slices not yet started.
MAX_COST_PER_SLICE = 200_000_000


def is_small_job(cost: int) -> bool:
    return cost < 2 * MIN_COST_PER_THREAD


def get_thread_count(cost: int) -> int:
    """The threads for a job of this cost: at most NUMBA_NUM_THREADS, which defaults to the usable cores."""
    max_thread_count: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    return max(1, min(max_thread_count, cost // MIN_COST_PER_THREAD))


def map_slices[Result](function: Callable[[slice], Result], length: int, cost: int) -> list[Result]:
    """Call `function` on consecutive slices that cover range(length), in parallel if `cost` is large.

    Unlike numba's parallel loops, a thread pool for each call is safe to enter from many threads at once.
    """
    if is_small_job(cost):
        return [function(slice(0, length))]
    thread_count = get_thread_count(cost)
    slices_per_thread = math.ceil(cost / (thread_count * MAX_COST_PER_SLICE))
    slice_count = min(thread_count * slices_per_thread, length)
    if slice_count <= 1 and cost <= MAX_COST_PER_SLICE:
        return [function(slice(0, length))]
    slices = [
        slice(length * index // slice_count, length * (index + 1) // slice_count)
        for index in range(slice_count)
    ]
    executor = ThreadPoolExecutor(thread_count)
    try:
        return list(executor.map(function, slices))
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
