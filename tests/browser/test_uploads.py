import numpy as np
from playwright.sync_api import expect

from dtree.vision.image_io import MAX_BYTES
from tests.support import scenes
from tests.support.browser import (
    PHONE,
    click_button,
    draw_strokes,
    locate_answer,
    make_strokes,
    navigate_to,
    upload_files,
    wait_until_idle,
)


def make_photo(text, scene="photo, ruled"):
    return scenes.SCENES[scene](make_strokes(text), np.random.default_rng(0))


def test_images_stay_until_removed_and_the_drawing_can_be_selected_again(open_app):
    page = open_app()
    draw_strokes(page, make_strokes("3", left=30))
    upload_files(page, {"year.jpg": make_photo("2027"), "six.jpg": make_photo("6")})
    expect(locate_answer(page)).to_have_text("2027")
    click_button(page, "Digit 2, read as 0")
    expect(page.get_by_text("A 0, because")).to_be_visible()
    navigate_to(page, "Learn")
    navigate_to(page, "Draw")
    upload_files(page, {"five.jpg": make_photo("5")})
    expect(locate_answer(page)).to_have_text("5")
    for name, text in (("Your drawing 3", "3"), ("year.jpg 2027", "2027"), ("six.jpg 6", "6")):
        click_button(page, name)
        expect(locate_answer(page)).to_have_text(text)
    page.get_by_role("button", name="Remove six.jpg").dblclick(delay=150)
    expect(locate_answer(page)).to_have_text("3")
    expect(page.get_by_role("button", name="Remove")).to_have_count(2)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_error_for_a_bad_file_is_on_screen_and_its_name_stays_text(open_app):
    page = open_app(**PHONE)
    page.get_by_test_id("stFileUploader").scroll_into_view_if_needed()
    upload_files(page, {"**a**<b>.txt": b"hello", "six.jpg": make_photo("6")})
    expect(locate_answer(page)).to_have_text("6")
    expect(locate_answer(page)).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_contain_text("**a**<b>.txt: the file is not")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    click_button(page, "Dismiss")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_oversized_file_among_good_ones_gets_a_message(open_app, tmp_path):
    (tmp_path / "six.jpg").write_bytes(make_photo("6"))
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_BYTES + 5_000_000)
    page = open_app()
    page.locator("input[type=file]").set_input_files(sorted(tmp_path.iterdir()))
    expect(locate_answer(page)).to_have_text("6")
    expect(page.get_by_role("alert")).to_contain_text("huge.jpg: the file is over the limit of 50 MB")


def test_page_switch_while_reading_loses_no_image(open_app):
    photo = make_photo("6", "photo, 12 megapixels")
    page = open_app()
    upload_files(page, {f"{number}.jpg": photo for number in range(10)})
    page.get_by_text("Reading image").wait_for()
    navigate_to(page, "Learn")
    navigate_to(page, "Draw")
    expect(page.get_by_role("button", name="Remove")).to_have_count(10)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_page_switch_while_sending_names_the_lost_files(open_app):
    page = open_app()
    page.route("**/upload_file/**", lambda route: None)  # the request is never answered
    upload_files(page, {"a.jpg": b"1", "b.jpg": b"2"})
    wait_until_idle(page)
    navigate_to(page, "Learn")
    expect(page.locator(".notifications")).to_contain_text("a.jpg, b.jpg: not received")
