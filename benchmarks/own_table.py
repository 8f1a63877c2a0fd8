"""How long Your table takes, in Chromium, from picking a file to its tree, and from a slider to the page."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Page

from benchmarks.pages import measure_latency
from benchmarks.tables import make_continuous_classes
from benchmarks.timing import format_duration, print_header, print_row
from tests.support import browser as driver

ROW_COUNT = 100_000


def make_survey() -> pd.DataFrame:
    """Thirty columns: measurements with missing values, five of categories, and a class."""
    X, y = make_continuous_classes(ROW_COUNT, 29, 3)
    table = pd.DataFrame(X).add_prefix("x").mask(np.random.default_rng(0).random(X.shape) < 0.02)
    for name in table.columns[:5]:
        table[name] = pd.qcut(table[name], 8, labels=list("甲乙丙丁戊己庚辛"))
    return table.assign(kind=np.array(["低", "中", "高"])[y])


def generate_files(with_workbook: bool) -> Iterator[tuple[str, str, bytes]]:
    table = make_survey()
    yield "100,000 × 30, every digit", "digits.csv", table.to_csv(index=False).encode()
    compact_csv = table.round(2).to_csv(index=False, sep=";", decimal=",").encode("gbk")
    yield "100,000 × 30, GBK with decimal commas", "commas.csv", compact_csv
    amounts = table.round(2).assign(kind=(table["x5"].fillna(0) * table["x6"].fillna(0)).round(2))
    yield "100,000 × 30, regression", "amounts.csv", amounts.to_csv(index=False).encode()
    header, rows = compact_csv.split(b"\n", 1)
    yield "300,000 × 30", "three.csv", header + b"\n" + rows * 3
    yield "1,000,000 × 30", "ten.csv", header + b"\n" + rows * 10
    if with_workbook:
        with tempfile.TemporaryFile() as file:
            table.round(2).to_excel(file, index=False, engine="xlsxwriter")
            file.seek(0)
            yield "100,000 × 30, Excel", "book.xlsx", file.read()


def measure_upload(page: Page, path: Path) -> tuple[float, bool]:
    """The seconds until the page is idle, and whether it shows a tree."""
    start = time.perf_counter()
    page.locator("input[type=file]").first.set_input_files(path)
    page.wait_for_function(
        """(name) => document.querySelector('.table-sources [aria-current]')?.textContent === name
            && document.querySelector('[data-test-script-state=notRunning]')
            && !document.querySelector('[data-stale=true]')""",
        arg=path.name,
        timeout=90_000,
    )
    seconds = time.perf_counter() - start
    driver.wait_until_idle(page)
    return seconds, page.locator(".error-message").count() == 0


def measure_slider_latency(page: Page) -> float:
    """Streamlit waits 200 ms after a key, and not after a click."""
    track = page.get_by_test_id("stSlider").bounding_box()
    y = page.get_by_role("slider").bounding_box()["y"] + 4
    clicks = [
        partial(page.mouse.click, track["x"] + track["width"] * fraction, y)
        for fraction in (0.2, 0.97, 0.4, 0.8, 0.1)
    ]
    return statistics.median(measure_latency(page, click, ".table-scores") for click in clicks)


def get_cpu_seconds(server: driver.Server) -> float:
    process = psutil.Process(server.process.pid)
    return sum(sum(member.cpu_times()[:2]) for member in [process, *process.children(recursive=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--excel", action="store_true", help="add a workbook, which takes a minute to write")
    arguments = parser.parse_args()
    print_header("Table", "File", "To the tree", "Server CPU", "Depth slider")
    with (
        driver.run_server() as server,
        driver.launch_chromium() as browser,
        tempfile.TemporaryDirectory() as directory,
    ):
        page = driver.open_page(browser.new_context(**driver.DESKTOP).new_page(), server.url + "table")
        for label, name, data in generate_files(arguments.excel):
            (path := Path(directory, name)).write_bytes(data)
            start_cpu_seconds = get_cpu_seconds(server)
            seconds, has_tree = measure_upload(page, path)
            cpu_seconds = get_cpu_seconds(server) - start_cpu_seconds
            slider_latency = format_duration(measure_slider_latency(page)) if has_tree else "refused"
            print_row(
                label, f"{len(data) / 1e6:.0f} MB", f"{seconds:.1f} s", f"{cpu_seconds:.1f} s", slider_latency
            )


if __name__ == "__main__":
    main()
