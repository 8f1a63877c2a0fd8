import csv
import io
import re

from PIL import Image
from playwright.sync_api import expect

from dtree.digits.evaluation.validation_curves import compute_depth_curve, recommend_settings
from dtree.digits.settings import Settings
from dtree.digits.specs import TEXTBOOK

LAPTOP_VIEWPORT = {"width": 1366, "height": 768}


def download_file(page, container, label):
    with page.expect_download() as download:
        container.get_by_role("button", name=label).click()
    return download.value.path().read_bytes()


def test_opens_on_real_trees_within_the_first_screen(open_app):
    page = open_app("trade_off", viewport=LAPTOP_VIEWPORT)
    peak = recommend_settings(Settings())
    expect(page.get_by_text(f"Shapes peaks at {peak.validation_accuracy:.1%}")).to_be_visible()
    expect(page.locator(".st-key-chart-accuracy-by-depth-shapes")).to_contain_text(
        f"peak: {peak.validation_accuracy:.1%}"
    )
    for key in ("accuracy-by-depth-textbook", "accuracy-by-depth-shapes", "cost-by-depth", "pruning"):
        chart = page.locator(f".st-key-chart-{key}")
        expect(chart.locator(".mark-line path")).to_have_count(4)
        expect(chart).to_be_in_viewport(ratio=1)
    expect(page.locator(".st-key-chart-scores-by-depth")).to_be_in_viewport(ratio=1)


def test_chart_downloads_as_png_and_as_csv_with_its_folds_and_seed(open_app):
    page = open_app("trade_off?tree=Textbook")
    chart = page.locator(".st-key-chart-accuracy-by-depth-textbook")
    rows = list(csv.DictReader(io.StringIO(download_file(page, chart, "CSV").decode("utf-8-sig"))))
    expected = [point.validation_accuracy for point in compute_depth_curve(Settings(TEXTBOOK, "gini"))]
    assert [float(row["Gini, validation"]) for row in rows] == expected
    assert re.search(r"5-fold.*seed 0.*random_state=42", rows[0]["Note"])
    for container in (chart, page.locator(".st-key-chart-scores-by-depth")):
        assert Image.open(io.BytesIO(download_file(page, container, "PNG"))).format == "PNG"


def test_adopting_the_best_setting_is_one_history_step(open_app):
    page = open_app("trade_off?tab=best&tree=Textbook&depth=2&node_size=50&pruning=0.03")
    chart = page.locator(".st-key-chart-accuracy-by-depth-textbook")
    initial_url = page.url
    initial_label = chart.get_by_text("now:").text_content()
    expect(page.get_by_text("The best setting is not on these curves")).to_be_visible()
    page.get_by_role("link", name="Use the best setting").click()
    best = f"{recommend_settings(Settings(TEXTBOOK, 'entropy', 2, 50, 0.03)).validation_accuracy:.1%}"
    expect(chart.get_by_text(f"now: {best}")).to_be_visible()
    expect(chart.get_by_text(f"peak: {best}")).to_be_visible()
    expect(page.get_by_text("Use the best setting")).to_have_count(0)
    page.go_back()
    expect(chart.get_by_text(initial_label)).to_be_visible()
    assert page.url == initial_url


def test_wrong_labels_view_responds_to_its_controls(open_app):
    page = open_app("trade_off?tab=overfitting&tree=Textbook")
    headline = page.locator(".st-key-headline")
    expect(headline).to_contain_text("the tree overfits")
    page.get_by_label("Plot against").get_by_text("Pruning").click()
    expect(headline).to_contain_text("lifts validation accuracy")
    page.get_by_role("slider", name="Wrong labels").press("Home")
    expect(headline).to_contain_text("No amount of pruning shown gains two points")
