"""The server's CPU time for one stroke on Draw, against a bare Streamlit page with the same canvas."""

import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
from streamlit.proto.WidgetStates_pb2 import WidgetState

from benchmarks.timing import format_duration, print_header, print_row
from dtree.ui.draw.examples import load_examples
from dtree.vision.strokes import Strokes
from tests.support.browser import ROOT, Server, run_server, wait_for_warm_up
from tests.support.client import Client, connect_client

ROUND_COUNT = 5
STROKES_PER_ROUND = 80
BARE_PAGE = """
import streamlit as st
from streamlit_drawable_canvas import st_canvas

drawing = st_canvas(stroke_width=12, width=520, height=340, key="canvas")
st.text(len(drawing.json_data["objects"]))
"""


def draw_on_bare_page(client: Client, strokes: Strokes) -> None:
    paths = [{"type": "Path", "path": [["Q", x, y, x, y] for x, y in stroke.tolist()]} for stroke in strokes]
    state = {"drawing": {"raw": {"objects": paths}, "data": None}}
    assert client.run(WidgetState(id=client.ids["canvas"], json_value=json.dumps(state))) == str(len(strokes))


def measure_cpu_time(server: Server, draw: Callable[[Strokes], object], drawings: list[Strokes]) -> float:
    """Seconds for each drawing."""
    process = psutil.Process(server.process.pid)
    start = sum(process.cpu_times()[:2])
    for strokes in drawings:
        draw(strokes)
    return (sum(process.cpu_times()[:2]) - start) / len(drawings)


def main() -> None:
    rng = np.random.default_rng(0)
    examples = cycle(load_examples())
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (directory / "bare.py").write_text(BARE_PAGE)
        options = ("--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
        bare_command = (
            sys.executable,
            "-m",
            "streamlit",
            "run",
            str(directory / "bare.py"),
            *options,
            "--server.port",
        )
        # Streamlit reads .streamlit/config.toml in the working directory.
        bare_directories = {"Bare page": directory, "Bare page with dtree's Streamlit options": ROOT}
        app_server = stack.enter_context(run_server())
        targets = {"Draw": (app_server, stack.enter_context(connect_client(app_server)).draw_strokes)}
        for name, working_directory in bare_directories.items():
            server = stack.enter_context(run_server(bare_command, cwd=working_directory))
            targets[name] = (server, partial(draw_on_bare_page, stack.enter_context(connect_client(server))))
        wait_for_warm_up(app_server)

        times: dict[str, list[float]] = {name: [] for name in targets}
        for _ in range(ROUND_COUNT):
            offsets = rng.integers(0, 20, (STROKES_PER_ROUND, 2))  # so that no drawing repeats
            drawings = [[stroke + offset for stroke in next(examples).strokes] for offset in offsets]
            for name, (server, draw) in targets.items():
                times[name].append(measure_cpu_time(server, draw, drawings))

    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    print_header("Page", "Server CPU for a stroke", "Draw ÷ this")
    for name, seconds in medians.items():
        print_row(name, format_duration(seconds), f"{medians['Draw'] / seconds:.2f}×")


if __name__ == "__main__":
    main()
