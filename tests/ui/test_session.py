import io
from threading import Event, Thread

from dtree.ui import reader_input, selection
from dtree.ui.reader_input import ReaderInput
from dtree.ui.session import Session
from tests.support.browser import make_strokes


def make_message(sequence, text, **values):
    return {
        "sequence": sequence,
        "drawings": {"draw": [stroke.tolist() for stroke in make_strokes(text)]},
    } | values


def test_older_message_is_ignored():
    session = Session()
    session.update_from_browser(make_message(2, "7"))
    session.update_from_browser(make_message(1, "1"))
    assert session.get_reading().text == "7"


def test_slow_interrupted_run_does_not_overwrite_a_newer_message(monkeypatch):
    session = Session()
    has_started = Event()
    has_newer_finished = Event()

    def create_input_slowly(strokes):
        if not has_started.is_set():
            has_started.set()
            has_newer_finished.wait(timeout=0.3)
        return reader_input.create_drawing_input(strokes)

    monkeypatch.setattr(selection, "create_drawing_input", create_input_slowly)
    interrupted_run = Thread(target=session.update_from_browser, args=[make_message(1, "1")])
    interrupted_run.start()
    has_started.wait()
    session.update_from_browser(make_message(2, "7"))
    has_newer_finished.set()
    interrupted_run.join()
    assert session.get_reading().text == "7"


def test_server_side_selection_holds_until_the_user_selects():
    session = Session()
    session.update_from_browser(make_message(1, "7"))
    session.selection.images["image-a"] = ReaderInput.from_ink(str, make_strokes("42"))
    session.selection.select_input("image-a")
    session.update_from_browser(make_message(2, "7"))
    assert session.get_reading().text == "42"
    session.update_from_browser(make_message(3, "7", selection_version=1))
    assert session.get_reading().text == "7"


def test_image_of_an_earlier_session_falls_back_to_the_drawing():
    session = Session()
    session.update_from_browser(make_message(1, "7", input_id="image-a"))
    assert session.get_reading().text == "7"


def test_invalid_digit_id_gives_an_error_and_no_other_digit():
    session = Session()
    session.update_from_browser(make_message(1, "7", input_id="mnist:0"))
    assert "does not exist" in str(session.selected_input.error)
    assert session.get_selected_digit() is None


def test_unexpected_exception_becomes_the_inputs_error(monkeypatch, caplog):
    monkeypatch.setattr(reader_input, "find", lambda ink: 1 / 0)
    assert "could not be read" in str(ReaderInput.from_ink(str, io.BytesIO()).error)
    assert "ZeroDivisionError" in caplog.text
