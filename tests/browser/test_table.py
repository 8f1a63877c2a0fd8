"""The table page in a browser: importing, keeping what was chosen, and predicting."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from dtree.tables import classic
from dtree.ui.table.storage import MAX_STORED_BYTES
from tests.support.browser import (
    PHONE,
    ROOT,
    click_button,
    navigate_to,
    open_page,
    open_tab,
    run_server,
    wait_until_idle,
)
from tests.support.tables import MARKUP_NAMES, WATERMELON_CSV, write_churn_table, write_markup_table

PENGUINS = classic("penguins").rename(columns={"species": "种类"}).rename_axis("编号")
UNTIDY_PENGUINS = ("企鹅\n\n" + PENGUINS.to_csv(sep=";", decimal=",", na_rep="n/a")).encode("gbk")


def upload_table(page, name, data):
    page.locator("input[type=file]").first.set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": data}
    )
    expect(page.locator(".table-sources [aria-current]")).to_have_text(name)
    wait_until_idle(page)


def paste_rows(page, text):
    page.get_by_role("textbox", name="Rows from a spreadsheet").fill(text)
    click_button(page, "Grow the tree")
    wait_until_idle(page)


def locate_menu(page, label):
    return page.get_by_role("combobox", name=label)


def select_from_menu(page, label, option):
    """A menu closes when the page scrolls, so the page must be still before it is opened."""
    menu = locate_menu(page, label)
    wait_until_idle(page)
    menu.evaluate("menu => menu.scrollIntoView({block: 'center'})")
    wait_until_idle(page)
    menu.click()
    page.get_by_role("option", name=option, exact=True).click()
    wait_until_idle(page)


def locate_scores(page):
    return page.locator(".table-scores b")


def download_text(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path().read_text(encoding="utf-8-sig")


def test_an_untidy_file_gives_the_clean_tree_and_stays_private(open_app, tmp_path):
    page = open_app("table")
    clean_scores = locate_scores(page).all_inner_texts()
    upload_table(page, "企鹅.csv", UNTIDY_PENGUINS)
    expect(locate_scores(page)).to_have_text(clean_scores)
    expect(page.locator(".table-notes")).to_contain_text("Left out: “编号” (an ID for each row)")

    open_tab(page, "Download")
    (tmp_path / "企鹅.csv").write_bytes(UNTIDY_PENGUINS)
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n" + download_text(page, "Python lines")
    output = subprocess.check_output([sys.executable, "-X", "utf8", "-"], input=script.encode(), cwd=tmp_path)
    assert output.decode().split() == download_text(page, "Rules (text)").split()

    other_user = open_app("table?" + page.url.partition("?")[2])
    expect(other_user.locator(".error-message")).to_contain_text("Upload it again")
    assert "企鹅" not in other_user.content()


def test_each_file_keeps_its_own_choices(open_app):
    page = open_app("table")
    upload_table(page, "a.csv", UNTIDY_PENGUINS)
    select_from_menu(page, "Predict", "island")
    upload_table(page, "b.csv", WATERMELON_CSV.encode())
    expect(locate_menu(page, "Predict")).to_have_value("好瓜")
    select_from_menu(page, "Predict", "纹理")
    page.go_back()
    expect(locate_menu(page, "Predict")).to_have_value("island")
    page.reload()
    expect(locate_menu(page, "Predict")).to_have_value("island")
    navigate_to(page, "Teach")
    navigate_to(page, "Your table")
    expect(locate_menu(page, "Predict")).to_have_value("island")
    second_tab = open_page(page.context.new_page(), page.url)
    upload_table(second_tab, "b.csv", WATERMELON_CSV.encode())
    expect(locate_menu(second_tab, "Predict")).to_have_value("纹理")

    open_tab(second_tab, "Import")
    click_button(second_tab, "Remove all tables from this browser")
    expect(second_tab.locator(".table-sources [aria-current]")).to_have_text("Penguins")
    wait_until_idle(second_tab)
    page.reload()
    expect(page.locator(".error-message")).to_contain_text("does not have")


def test_a_table_survives_a_restart_of_the_server(open_app):
    with run_server() as first_server:
        page = open_app("table", first_server.url)
        upload_table(page, "a.csv", WATERMELON_CSV.encode())
        select_from_menu(page, "Predict", "纹理")
    with run_server(port=first_server.port):
        page.wait_for_selector("[data-test-connection-state=CONNECTED]", timeout=60_000)
        wait_until_idle(page)
        open_tab(page, "Download")
        expect(page.get_by_test_id("stMain")).to_contain_text("y = rows['纹理']")


def test_a_large_file_is_requested_again_and_regains_its_choices(open_app):
    remark = "x" * 1000
    rows = [
        f"{index % 7},{'ab'[index % 2]},{'pq'[index % 7 > 3]},{remark}\n"
        for index in range(MAX_STORED_BYTES // 1000)
    ]
    data = "".join(["size,group,kind,remark\n", *rows]).encode()
    page = open_app("table")
    upload_table(page, "large.csv", data)
    select_from_menu(page, "Predict", "group")
    page.reload()
    expect(page.locator(".error-message")).to_contain_text(
        "“large.csv” is too large for the browser to store"
    )
    upload_table(page, "large.csv", data)
    expect(locate_menu(page, "Predict")).to_have_value("group")


def test_pasted_rows_and_their_choices_survive_an_edit_and_a_reload(open_app):
    page = open_app("table?data=paste")
    paste_rows(page, WATERMELON_CSV)
    page.get_by_text("ID3", exact=True).click()
    expect(page.locator(".table-gains .selected").first).to_have_text("纹理 ✓ 0.381 1.447 0.263")
    paste_rows(page, WATERMELON_CSV + " ")
    page.get_by_role("textbox", name="Rows from a spreadsheet").fill(WATERMELON_CSV + "  ")  # typed, not sent
    wait_until_idle(page)
    page.reload()
    expect(page.get_by_role("textbox", name="Rows from a spreadsheet")).to_have_value(WATERMELON_CSV + "  ")
    expect(page.locator(".st-key-tree-view")).to_contain_text("≤ 0.3815")


def test_ambiguous_rows_are_asked_about_and_options_can_be_changed(open_app):
    page = open_app("table?data=paste")
    paste_rows(page, "a;y\n1;u\n2;v;w\n3;u\n")
    expect(page.locator(".error-message")).to_contain_text("line 3 has 3 cells")
    paste_rows(page, "a;y\n900;u\n1.250;v\n")
    expect(page.locator(".error-message")).to_contain_text("“1.250” in line 3")
    page.get_by_text("Comma: 1,5").click()
    expect(page.locator(".st-key-tree-view")).to_contain_text("a > 1075?")
    open_tab(page, "Import")
    select_from_menu(page, "Its type", "categories")
    expect(page.locator(".table-preview")).to_contain_text("1.250")


def test_a_rare_class_is_explained_and_new_rows_are_predicted(open_app):
    page = open_app("table")
    upload_table(page, "churn.csv", write_churn_table().encode())
    expect(page.locator(".table-explanation")).to_contain_text("“yes” is rare")
    page.get_by_text("Balanced class weights", exact=True).click()
    expect(page.locator(".st-key-tree-view")).to_contain_text("churn = yes")
    open_tab(page, "New rows")
    new_rows = {
        "name": "new.csv",
        "mimeType": "text/csv",
        "buffer": b"code,calls,plan\n00123,7,monthly\n=1,0,yearly\n",
    }
    page.locator("input[type=file]").last.set_input_files(new_rows)
    expect(page.locator(".table-preview")).to_contain_text("00123")
    wait_until_idle(page)
    page.reload()
    expect(page.locator(".table-preview")).to_contain_text("00123")
    wait_until_idle(page)
    expected = "code,calls,plan,prediction\n00123,7,monthly,yes\n'=1,0,yearly,no\n"
    assert download_text(page, "Predictions (CSV)") == expected


def test_a_typed_row_is_followed_on_a_phone_and_kept(open_app):
    page = open_app("table?data=iris&tab=row", **PHONE)
    prediction = page.locator(".table-path .lead")
    expect(prediction).to_contain_text("setosa")
    for name, value in ("petal length (cm)", "6"), ("petal width (cm)", "2.2"):
        page.get_by_role("spinbutton", name=name).fill(value)
    page.keyboard.press("Enter")
    expect(prediction).to_contain_text("virginica")
    open_tab(page, "The tree")
    open_tab(page, "Try a row")
    expect(prediction).to_contain_text("virginica")
    page.reload()
    expect(prediction).to_contain_text("virginica")
    select_from_menu(page, "What if these were missing?", "petal length (cm)")
    expect(page.locator(".table-path")).to_contain_text("It is missing.")
    assert page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth <= main.clientWidth")


@pytest.mark.parametrize("algorithm", ["CART", "ID3"])
def test_markup_in_a_table_stays_text(open_app, algorithm):
    page = open_app("table")
    upload_table(page, "<b>*a*.csv", write_markup_table().encode())
    page.get_by_text(algorithm, exact=True).click()
    main = page.get_by_test_id("stMain")
    for tab in "Try a row", "Download", "Import":
        wait_until_idle(page)
        open_tab(page, tab)
        for name in MARKUP_NAMES:
            expect(main).to_contain_text(name)
        expect(main.locator("img, script, strong, .katex")).to_have_count(0)
