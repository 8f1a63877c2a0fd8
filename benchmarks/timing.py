"""Time functions side by side, and print Markdown tables."""

import statistics
import time
from collections.abc import Callable

MIN_ROUNDS = 4
MAX_ROUNDS = 2000


def time_interleaved(functions: dict[str, Callable[[], object]], seconds: float = 1.0) -> dict[str, float]:
    """Each function's median time, without its first call unless that took over `seconds`.

    The calls are interleaved, so that noise affects all the functions alike.
    """
    durations: dict[str, list[float]] = {name: [] for name in functions}
    deadline = time.perf_counter() + seconds
    for round_count in range(1, MAX_ROUNDS + 1):
        for name, function in functions.items():
            if sum(durations[name]) > seconds:
                continue
            start = time.perf_counter()
            function()
            durations[name].append(time.perf_counter() - start)
        if round_count >= MIN_ROUNDS and time.perf_counter() > deadline:
            break
    return {name: statistics.median(samples[1:] or samples) for name, samples in durations.items()}


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def format_duration(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"
