"""Regenerate the README's screenshot."""

from tests.support import browser as driver

if __name__ == "__main__":
    with driver.run_server() as server, driver.launch_chromium() as browser:
        page = driver.open_page(browser.new_page(viewport={"width": 1366, "height": 768}), server.url)
        driver.draw_strokes(page, driver.make_strokes("3", 260, 180, 40))
        driver.wait_until_idle(page)
        page.screenshot(path=driver.ROOT / "docs" / "screenshot.png")
