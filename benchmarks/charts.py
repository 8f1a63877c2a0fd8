"""Latency of the Accuracy and Trade-off pages in Chromium, from the input event to the finished charts.

python -m benchmarks.charts
"""

import statistics

from playwright.sync_api import Page

from benchmarks.timing import format_duration, print_header, print_row
from tests.support import browser as driver

SERVER_COUNT = 3
SLIDER_STEP_COUNT = 24
# Sets `window.latency` to the seconds from the next input event until the selector's content has changed.
START_TIMER = """([selector, minCount]) => {
    const getElements = () => [...document.querySelectorAll(selector)];
    const getContent = () => getElements().map((element) => element.outerHTML).join();
    const initialContent = getContent();
    let startTime;
    for (const name of ["pointerup", "keydown"]) {
        document.addEventListener(name, () => startTime = performance.now(), { capture: true, once: true });
    }
    window.latency = new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error(`${selector} did not change`)), 60000);
        const observer = new MutationObserver(() => {
            if (!startTime || getElements().length < minCount || getContent() === initialContent) return;
            observer.disconnect();
            requestAnimationFrame(() => resolve((performance.now() - startTime) / 1000));
        });
        observer.observe(document.body, { subtree: true, childList: true, attributes: true });
    });
}"""
ACCURACY_PARTS = (
    ".st-key-chart-trees-mnist .mark-rect path:first-child,"
    ".st-key-chart-trees-test .mark-rect path:first-child,"
    ".st-key-chart-confusion-matrix .role-mark.mark-text text:first-child, .digit-tiles a:first-child"
)
TRADE_OFF_PARTS = ".role-mark.mark-text text[font-weight=bold]"
CHANGED_BY_DEPTH = {
    "Accuracy": ".st-key-chart-confusion-matrix .role-mark.mark-text",
    "Trade-off": ".st-key-chart-pruning .role-mark.mark-symbol",
}


def time_navigation(page: Page, title: str, selector: str, part_count: int) -> float:
    page.evaluate(START_TIMER, [selector, part_count])
    page.get_by_role("link", name=title, exact=True).click()
    return page.evaluate("window.latency")


def time_depth_slider(page: Page, selector: str) -> float:
    slider = page.get_by_role("slider", name="Depth")
    slider.press("Home")
    latencies = []
    for step in range(SLIDER_STEP_COUNT):
        driver.wait_until_idle(page)
        page.evaluate(START_TIMER, [selector, 1])
        slider.press("ArrowRight" if step < SLIDER_STEP_COUNT // 2 else "ArrowLeft")
        latencies.append(page.evaluate("window.latency"))
    return statistics.median(latencies)


def main() -> None:
    results: dict[str, list[float]] = {}
    with driver.launch_chromium() as browser:
        for _server_index in range(SERVER_COUNT):
            with driver.run_server() as server:
                page = driver.open_page(browser.new_page(**driver.DESKTOP), server.url)
                latencies = {}
                for title, parts, count in (
                    ("Accuracy", ACCURACY_PARTS, 4),
                    ("Trade-off", TRADE_OFF_PARTS, 7),
                ):
                    latencies[f"First visit to {title}, on a new server"] = time_navigation(
                        page, title, parts, count
                    )
                    latencies[f"Depth slider on {title}"] = time_depth_slider(page, CHANGED_BY_DEPTH[title])
                page.close()
            for name, seconds in latencies.items():
                results.setdefault(name, []).append(seconds)
    print_header("Latency", "Median")
    for name, values in results.items():
        print_row(name, format_duration(statistics.median(values)))


if __name__ == "__main__":
    main()
