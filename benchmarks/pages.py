"""The latency that a user sees, measured inside Chromium from the input event to the changed page."""

import statistics
from collections.abc import Callable
from functools import partial

from playwright.sync_api import Page

from benchmarks.timing import format_duration, print_header, print_row
from dtree.digits.settings import MAX_DEPTH
from dtree.digits.specs import MODEL_SPECS
from tests.support import browser as driver

# Resolves with the time from the last input event to the frame after the page has changed and is done.
LATENCY_SCRIPT = """(selector) => {
    const getContent = () => [...document.querySelectorAll(selector)].map((e) => e.innerHTML).join();
    const before = getContent();
    let start;
    for (const name of ["pointerup", "keyup"]) {
        document.addEventListener(name, () => start = performance.now(), true);
    }
    window.latency = new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error("the page did not change")), 15000);
        const checkPage = () => {
            const isDone = document.querySelector("[data-test-script-state=notRunning]")
                && !document.querySelector("[data-stale=true]");
            if (start && isDone && getContent() && getContent() !== before) {
                requestAnimationFrame(() => resolve((performance.now() - start) / 1000));
            } else setTimeout(checkPage, 2);
        };
        checkPage();
    });
}"""


def measure_latency(page: Page, action: Callable[[], object], selector: str) -> float:
    page.evaluate(LATENCY_SCRIPT, selector)
    action()
    seconds = page.evaluate("window.latency")
    driver.wait_until_idle(page)
    return seconds


def measure_stroke_latency(page: Page) -> float:
    times = []
    for digit in "0123679" * 2:
        driver.click_button(page, "Clear")
        times.append(
            measure_latency(
                page, partial(driver.draw_strokes, page, driver.make_strokes(digit)), ".st-key-answer"
            )
        )
    return statistics.median(times)


def measure_slider_latency(page: Page, depths: range) -> float:
    slider = page.locator(".st-key-depth input")
    track = page.locator(".st-key-depth").bounding_box()
    thumb = slider.bounding_box()

    def release_at(depth: int) -> None:
        page.mouse.click(
            track["x"] + 6 + (track["width"] - 12) * (depth - 1) / (MAX_DEPTH - 1),
            thumb["y"] + thumb["height"] / 2,
        )

    return statistics.median(measure_latency(page, partial(release_at, depth), ".view") for depth in depths)


def main() -> None:
    print_header("Median latency", *MODEL_SPECS)
    rows: dict[str, list[float]] = {}
    with driver.run_server() as server, driver.launch_chromium() as browser:
        driver.wait_for_warm_up(server)
        for spec in MODEL_SPECS:
            with browser.new_page(**driver.DESKTOP) as page:
                driver.open_page(page, f"{server.url}?tree={spec}")
                latencies = {"Pen lifts → answer": measure_stroke_latency(page)}
                titles = [*list(driver.PAGES.values())[1:], "Draw"]
                links = [
                    page.locator(".st-key-navigation").get_by_role("link", name=title, exact=True)
                    for title in titles
                ]
                first_round, *later_rounds = (
                    [measure_latency(page, link.click, "h1") for link in links] for _ in range(4)
                )
                latencies["Page switch, the slowest page"] = max(
                    map(statistics.median, zip(*later_rounds, strict=True))
                )
                latencies["First page switch of a session, the slowest page"] = max(first_round)
                for title in ("Draw", "Decision path", "Accuracy", "Trade-off"):
                    driver.navigate_to(page, title)
                    latencies[f"Slider released → {title}"] = measure_slider_latency(page, range(1, 5))
                for name, seconds in latencies.items():
                    rows.setdefault(name, []).append(seconds)
    for name, times in rows.items():
        print_row(name, *map(format_duration, times))


if __name__ == "__main__":
    main()
