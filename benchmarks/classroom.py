"""A class of users on loopback. They speak the browser's protocol: real browsers would time each other.

python -m benchmarks.classroom draw --users 100 --replicas 2
python -m benchmarks.classroom cold teach photos tables
"""

import argparse
import io
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import numpy as np
import pandas as pd
import psutil
from PIL import Image

from benchmarks.timing import format_duration, print_header, print_row
from dtree import DigitReader
from dtree.digits.samples import Sample
from dtree.digits.training.generator import generate_digit
from tests.support import scenes
from tests.support.browser import Server, list_process_tree, make_strokes, run_server, wait_for_warm_up
from tests.support.client import Client, connect_client

DRAW_INTERVAL_SECONDS = 2
PROBE_INTERVAL_SECONDS = 0.5

type Activity = Callable[[Client, np.random.Generator], list[float]]  # returns one user's latencies


def measure_seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def generate_drawing(rng: np.random.Generator) -> list[np.ndarray]:
    return [(2 * stroke + 170).round() for stroke in generate_digit(int(rng.integers(10)), rng)]


def draw_repeatedly(client: Client, rng: np.random.Generator, seconds: int) -> list[float]:
    drawings = [generate_drawing(rng) for _ in range(seconds // DRAW_INTERVAL_SECONDS)]
    expected_texts = [DigitReader.default().read(strokes).text for strokes in drawings]
    time.sleep(rng.uniform(0, DRAW_INTERVAL_SECONDS))
    latencies = []
    for strokes, expected in zip(drawings, expected_texts, strict=True):
        start = time.perf_counter()
        text = client.draw_strokes(strokes)
        latencies.append(time.perf_counter() - start)
        assert text == expected, "a user got another user's prediction"
        time.sleep(max(DRAW_INTERVAL_SECONDS - latencies[-1], 0))
    return latencies


def draw_once(client: Client, rng: np.random.Generator) -> list[float]:
    return [measure_seconds(client.draw_strokes, generate_drawing(rng))]


def teach_once(client: Client, rng: np.random.Generator) -> list[float]:
    strokes = generate_drawing(rng)
    client.draw_strokes(strokes)
    return [measure_seconds(client.add_sample, Sample(int(rng.integers(10)), strokes))]


def upload_photos(client: Client, _rng: np.random.Generator, photo: bytes) -> list[float]:
    start = time.perf_counter()
    assert client.upload_files({f"{index}.jpg": photo for index in range(3)}) == "2027"
    return [time.perf_counter() - start]


def upload_table(client: Client, rng: np.random.Generator, table: bytes) -> list[float]:
    client.navigate_to("table", "source=file")
    distinct_table = f"id{rng.integers(10**9)}".encode() + table  # identical jobs would be run only once
    return [measure_seconds(client.upload_files, {"table.csv": distinct_table})]


def create_photo(megapixels: int) -> bytes:
    """With sensor noise, so that the file is as large as a real one."""
    rng = np.random.default_rng(0)
    size = [round(side * (megapixels / 12) ** 0.5) for side in (4000, 3000)]
    grey = np.asarray(scenes.render_photo(make_strokes("2027"), rng).convert("L").resize(size), np.int16)
    noisy = (grey + rng.integers(-9, 10, grey.shape, np.int16)).clip(0, 255).astype(np.uint8)
    Image.fromarray(noisy).convert("RGB").save(file := io.BytesIO(), "JPEG", quality=88)
    return file.getvalue()


def create_table(row_count: int, column_count: int) -> bytes:
    values = np.random.default_rng(0).normal(size=(row_count, column_count)).round(3)
    frame = pd.DataFrame(values).add_prefix("x")
    frame["target"] = np.where(values[:, 0] * values[:, 1] + values[:, 2] > 0, "yes", "no")
    return frame.to_csv(index=False).encode()


def measure_memory(servers: list[Server]) -> int:
    """Of the servers and their workers. On Linux, pages that they share count once."""
    byte_count = 0
    for server in servers:
        for process in list_process_tree(server.process.pid):
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_full_info()
                byte_count += getattr(memory, "pss", memory.rss)
    return byte_count


@contextmanager
def run_replicas(replica_count: int, is_cold: bool) -> Iterator[list[Server]]:
    with ExitStack() as stack:
        environment = dict(os.environ)
        if is_cold:
            directory = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            environment |= {"NUMBA_CACHE_DIR": directory, "XDG_CACHE_HOME": directory}
        servers = [stack.enter_context(run_server(env=environment)) for _ in range(replica_count)]
        if not is_cold:
            for server in servers:
                wait_for_warm_up(server)
        yield servers


def run_class(
    servers: list[Server], title: str, user_count: int, activity: Activity, probe_activity: Activity
) -> None:
    """One more user, the probe, repeats `probe_activity` meanwhile."""
    is_finished = threading.Event()

    def watch_memory() -> int:
        peak_bytes = 0
        while not is_finished.wait(PROBE_INTERVAL_SECONDS):
            peak_bytes = max(peak_bytes, measure_memory(servers))
        return peak_bytes

    def run_probe(client: Client) -> list[float]:
        rng = np.random.default_rng(user_count)
        latencies = probe_activity(client, rng)
        while not is_finished.wait(PROBE_INTERVAL_SECONDS):
            latencies += probe_activity(client, rng)
        return latencies

    with ExitStack() as stack, ThreadPoolExecutor(user_count + 2) as threads:
        probe, *clients = (
            stack.enter_context(connect_client(servers[index % len(servers)]))
            for index in range(user_count + 1)
        )
        peak_memory = threads.submit(watch_memory)
        probe_latencies = threads.submit(run_probe, probe)
        try:
            rngs = map(np.random.default_rng, range(user_count))
            latencies = np.concatenate(list(threads.map(activity, clients, rngs)))
        finally:
            is_finished.set()
        durations = [*np.percentile(latencies, [50, 95]), np.percentile(probe_latencies.result(), 95)]
        error_count = sum(client.n_errors for client in clients)
        print_row(
            title, *map(format_duration, durations), f"{peak_memory.result() / 1e6:.0f} MB", error_count
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="+", choices=["draw", "cold", "teach", "photos", "tables", "wide"])
    parser.add_argument("--users", type=int, default=30)
    parser.add_argument("--replicas", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=20, help="of drawing")
    options = parser.parse_args()
    print_header("Scenario", "Median", "95th percentile", "The probe's 95th", "Peak memory", "Errors")
    for scenario in options.scenarios:
        user_count, probe_activity = options.users, draw_once
        match scenario:
            case "draw" | "cold":
                activity = partial(draw_repeatedly, seconds=options.seconds)
            case "teach":
                activity = teach_once
            case "photos":
                activity = partial(upload_photos, photo=create_photo(12))
            case "tables":
                user_count, probe_activity = 10, teach_once
                activity = partial(upload_table, table=create_table(105_000, 29))
            case "wide":
                user_count, probe_activity = 1, teach_once
                activity = partial(upload_table, table=create_table(9_990, 999))
        DigitReader.default().read(make_strokes("7"))
        with run_replicas(options.replicas, is_cold=scenario == "cold") as servers:
            run_class(servers, f"{scenario}, {user_count} users", user_count, activity, probe_activity)


if __name__ == "__main__":
    main()
