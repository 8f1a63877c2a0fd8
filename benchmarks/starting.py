"""Start-up time of the commands and the app, without and with compiled kernels."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, expect

from benchmarks.timing import format_duration, print_header, print_row
from tests.support import browser as driver
from tests.support import scenes

BATCH_SIZE = 3000


def time_module(arguments: list, environment: dict) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def time_first_prediction(browser: Browser, environment: dict) -> float:
    page = browser.new_page(**driver.DESKTOP)
    start = time.perf_counter()
    with driver.run_server(env=environment) as server, page:
        page.goto(server.url)
        driver.draw_strokes(page, driver.make_strokes("7"))
        expect(driver.locate_answer(page)).to_have_text("7", timeout=60_000)
        return time.perf_counter() - start


def main() -> None:
    print_header("From the command to", "No compiled kernels", "Later")
    with tempfile.TemporaryDirectory() as directory, driver.launch_chromium() as browser:
        rng = np.random.default_rng(0)
        for index in range(BATCH_SIZE):
            image = scenes.SCENES["28×28"](driver.make_strokes(str(index % 10)), rng)
            Path(directory, f"{index}.png").write_bytes(image)
        jobs = {
            "`dtree --help`": partial(time_module, ["dtree", "--help"]),
            "`dtree read`, one image": partial(time_module, ["dtree", "read", f"{directory}/0.png"]),
            "`dtree read`, 3,000 images": partial(time_module, ["dtree", "read", f"{directory}/*.png"]),
            "`dtree`, the first prediction": partial(time_first_prediction, browser),
        }
        time_module(["dtree.ui.server.warm_up"], dict(os.environ))
        for index, (name, job) in enumerate(jobs.items()):
            empty_caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], f"{directory}/cache{index}")
            cold_seconds = job(os.environ | empty_caches)
            print_row(name, format_duration(cold_seconds), format_duration(job(dict(os.environ))))


if __name__ == "__main__":
    main()
