import re
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from dtree.ui.learn.course import STEPS
from tests.support.browser import ROOT, locate_answer, open_page

LINKS = re.findall(r"\(http://127\.0\.0\.1:8501/(.*?)\)", (ROOT / "docs" / "lesson.md").read_text("utf-8"))
TAB_LABELS = {step_id: step.title for step_id, step in STEPS.items()} | {
    "tree": "The tree",
    "overfitting": "wrong labels",
}
SELECTED_OPTION = "[aria-checked=true], [aria-pressed=true], label:has(:checked)"


def expect_parameter_is_applied(page, name, value):
    match name:
        case "step" | "tab":
            expect(page.get_by_role("tab", selected=True)).to_contain_text(TAB_LABELS[value])
        case "threshold" | "splits" | "max_depth" | "noise" | "pruned" | "curve_depth":
            expect(page.locator(f"input[name={name}]")).to_have_value(value)
        case "examples":
            expect(page.get_by_text(f"{int(value):,}", exact=True).first).to_be_visible()
        case "wrong":
            expect(page.get_by_text(f"{value}%", exact=True).first).to_be_visible()
        case "against" if value == "examples":
            expect(page.get_by_role("radio", name="Data size")).to_be_checked()
        case "data" if value == "penguins":
            expect(page.get_by_text("flipper length (mm)").first).to_be_attached()
        case "levels":
            expect(page.get_by_role("slider", name="Depth")).to_have_value(value)
        case _:
            option = page.locator(SELECTED_OPTION).filter(has_text=value).first
            expect(option, f"{name}={value} is not selected").to_be_attached()


def test_every_lesson_link_opens_the_view_that_it_names(open_app, server):
    page = open_app("learn")
    assert len(LINKS) > 15
    for link in dict.fromkeys(LINKS):
        open_page(page, server.url + link)
        expect(page.get_by_test_id("stException")).to_have_count(0)
        url = urlsplit(link)
        if url.fragment and not url.path:
            expect(locate_answer(page)).to_have_text("4")
        for name, value in parse_qsl(url.query):
            expect_parameter_is_applied(page, name, value)
