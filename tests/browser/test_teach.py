import pytest
from playwright.sync_api import expect

from dtree.digits.samples import Sample, dump_samples, parse_samples
from dtree.ui.teach.sample_list import get_default_port_url
from tests.support.browser import (
    PHONE,
    click_button,
    correct_label,
    draw_strokes,
    expect_sample_count,
    get_stored_labels,
    locate_answer,
    make_strokes,
    navigate_to,
    upload_files,
    wait_until_idle,
)

THIRTY_SAMPLES = dump_samples(
    Sample(index % 10, make_strokes(str(index % 10), 100 + index)) for index in range(30)
)


def test_correction_affects_one_session_and_a_second_replaces_it(open_app):
    page, other_page = open_app(), open_app()
    draw_strokes(page, make_strokes("3"))
    for label in (5, 8):
        correct_label(page, label)
        expect(locate_answer(page)).to_have_text(str(label))
        assert get_stored_labels(page) == [label]
    expect(page.get_by_text("has learned it")).to_be_visible()
    draw_strokes(other_page, make_strokes("3"))
    expect(locate_answer(other_page)).to_have_text("3")


def test_forgetting_deletes_the_sample_of_the_drawing_shown_and_no_other(open_app):
    page = open_app()
    for drawn, label in (("3", 8), ("7", 1), ("6", 5)):
        click_button(page, "Clear")
        draw_strokes(page, make_strokes(drawn))
        expect(locate_answer(page)).to_have_text(drawn)
        correct_label(page, label)
    page.get_by_role("button", name="Undo").click(click_count=2)
    expect(locate_answer(page)).to_have_text("1")
    wait_until_idle(page)
    page.get_by_role("button", name="Forget that").dblclick(delay=150)
    expect(locate_answer(page)).to_have_text("7")
    assert get_stored_labels(page) == [8, 5]


def test_unlearnable_sample_offers_a_setting_that_learns_it(open_app):
    page = open_app("?tree=Textbook")
    draw_strokes(page, make_strokes("0"))
    correct_label(page, 1)
    expect(page.get_by_text("Textbook tree cannot be taught")).to_be_visible()
    page.get_by_role("link", name="Switch to").click()
    expect(locate_answer(page)).to_have_text("1")


def test_a_digit_that_was_read_as_two_can_be_taught_whole_on_a_phone(open_app):
    page = open_app(**PHONE)
    draw_strokes(page, [[(128, 60), (100, 176), (160, 176)], [(275, 60), (275, 260)]])
    correct_label(page, 4, "Or all of it is one digit")
    expect(locate_answer(page)).to_have_text("4")


def test_practice_relabel_and_delete(open_app):
    page = open_app("teach")
    for requested, drawn, message in (
        ("0", "0", "It read that 0 correctly."),
        ("1", "7", "It took that 1 for “7”."),
    ):
        draw_strokes(page, make_strokes(drawn))
        page.get_by_role("button", name=f"Teach this {requested}").dblclick()
        expect(page.get_by_text(message)).to_be_visible()
    page.locator(".samples .tile").last.click()
    correct_label(page, 7, "Relabel it as")
    page.locator(".samples .tile").first.click()
    wait_until_idle(page)
    click_button(page, "Delete it")
    with page.expect_download() as download:
        click_button(page, "Download samples")
    assert [sample.label for sample in parse_samples(download.value.path().read_bytes())] == [7]


def test_reset_needs_confirmation_and_can_be_undone_after_a_reload(open_app):
    page = open_app("teach")
    upload_files(page, {"mine.jsonl": THIRTY_SAMPLES.encode()})
    expect_sample_count(page, 30)
    expect(page.get_by_text("Added 30 samples.")).to_be_visible()
    expect(page.get_by_role("button", name="Delete all samples")).to_be_hidden()
    page.get_by_text("Reset the tree").click()
    click_button(page, "Delete all samples")
    expect_sample_count(page, 0)
    expect(page.get_by_text("Added 30 samples.")).to_be_hidden()
    page.reload()
    click_button(page, "Take back the last change")
    expect_sample_count(page, 30)
    upload_files(page, {"mine.jsonl": THIRTY_SAMPLES.encode() + b'{"label": 11, "strokes": []}'})
    expect(page.get_by_role("alert")).to_contain_text("line 31")
    assert page.evaluate("localStorage['dtree.samples']") == THIRTY_SAMPLES


def test_phone_opens_the_editor_under_the_sample_and_reports_full_storage(open_app):
    page = open_app("teach", **PHONE)
    upload_files(page, {"mine.jsonl": THIRTY_SAMPLES.encode()})
    expect_sample_count(page, 30)
    tile = page.locator(".samples .tile").first
    tile.tap()
    expect(page.get_by_role("button", name="Delete it")).to_be_in_viewport()
    assert 0 < page.get_by_text("Relabel it as").bounding_box()["y"] - tile.bounding_box()["y"] < 120
    page.evaluate(
        """() => { for (let n = 0, size = 1 << 22; size; n++)
            try { localStorage[n] = "x".repeat(size) } catch { size >>= 1 } }"""
    )
    more_samples = dump_samples(Sample(8, make_strokes("8", 200 + index)) for index in range(26))
    upload_files(page, {"more_samples.jsonl": more_samples.encode()})
    expect_sample_count(page, 30, " stored, 26 not stored")
    expect(page.get_by_role("alert").get_by_text("26 samples will be lost")).to_be_visible()
    assert len(get_stored_labels(page)) == 30


def test_format_1_storage_opens_and_an_invalid_line_is_preserved(open_app):
    page = open_app()
    grid = f'{{"label":4,"writer":"me","strokes":[],"grid":{[0, 0, 0, 16, 16, 0, 0, 0] * 8}}}\n'
    drawn = '{"label":1,"writer":"me","strokes":[[[100.5,60],[220,60.1],[144,260]]]}\n'
    page.evaluate("text => localStorage['dtree.samples'] = text", f"{grid}{{oops\n{drawn}")
    page.reload()
    navigate_to(page, "Teach")
    expect_sample_count(page, 2)
    expect(page.get_by_role("alert")).to_contain_text("1 sample stored in this browser is damaged")
    draw_strokes(page, make_strokes("0"))
    click_button(page, "Teach this 0")
    assert page.evaluate("localStorage['dtree.samples']").startswith(f"{grid}{{oops\n{drawn}")


def test_older_file_does_not_undo_a_relabel(open_app):
    page = open_app("teach")
    older_file = {"old.jsonl": dump_samples([Sample(1, make_strokes("7"))]).encode()}
    upload_files(page, older_file)
    page.locator(".samples .tile").click()
    correct_label(page, 7, "Relabel it as")
    upload_files(page, older_file)
    expect(page.get_by_text("Your label was kept.")).to_be_visible()
    assert get_stored_labels(page) == [7]
    click_button(page, "Use the file's labels")
    assert get_stored_labels(page) == [1]


def test_only_a_drawing_counts_as_an_attempt(open_app):
    page = open_app("teach")
    upload_files(page, {"one.jsonl": dump_samples([Sample(0, make_strokes("0"))]).encode()})
    page.locator(".samples .tile").click()
    click_button(page, "Delete it")
    expect_sample_count(page, 0)
    click_button(page, "Take back the last change")
    expect_sample_count(page, 1)
    expect(page.get_by_text("correctly")).to_have_count(0)


def test_empty_canvas_and_dot_are_refused_with_a_message(open_app):
    page = open_app("teach")
    click_button(page, "Teach this 0")
    expect(page.get_by_role("alert")).to_contain_text("The canvas is empty")
    draw_strokes(page, [[(200, 150), (203, 152)]])
    click_button(page, "Teach this 0")
    expect(page.get_by_role("alert")).to_contain_text("That is a dot")
    assert get_stored_labels(page) == []


def test_tree_that_cannot_learn_makes_no_promise(open_app):
    page = open_app("teach?tree=Practised")
    expect(page.get_by_text("The Practised tree cannot be taught")).to_be_visible()
    expect(page.get_by_text("then learns from it")).to_have_count(0)
    page.get_by_role("link", name="Switch to the Shapes tree").click()
    expect(page.get_by_text("then learns from it")).to_be_visible()


def test_name_is_in_the_file_and_its_name_and_survives_a_reload(open_app):
    page = open_app("teach")
    upload_files(page, {"other.jsonl": dump_samples([Sample(5, make_strokes("5"), writer="w02")]).encode()})
    expect_sample_count(page, 1)
    draw_strokes(page, make_strokes("0"))
    click_button(page, "Teach this 0")
    page.get_by_label("Your name").press_sequentially("学生 01/a")
    page.wait_for_function("localStorage['dtree.writer'] === '学生 01/a'")
    page.reload()
    expect(page.get_by_label("Your name")).to_have_value("学生 01/a")
    wait_until_idle(page)
    with page.expect_download() as download:
        click_button(page, "Download samples")
    assert download.value.suggested_filename == "samples-学生-01-a.jsonl"
    samples = parse_samples(download.value.path().read_bytes())
    assert [sample.writer for sample in samples] == ["w02", "学生 01/a"]


@pytest.mark.parametrize(
    ("page_url", "expected"),
    [
        ("http://127.0.0.1:8502/teach", "http://127.0.0.1:8501/teach"),
        ("http://127.0.0.1:8501/teach", None),
        ("https://class.invalid/teach", None),
    ],
)
def test_fallback_port_links_to_the_default_port(page_url, expected):
    assert get_default_port_url(page_url) == expected
