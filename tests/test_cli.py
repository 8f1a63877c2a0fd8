import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from dtree import DigitReader
from dtree.cli import main
from tests.support import layouts, scenes
from tests.support.browser import ROOT, make_strokes


@pytest.fixture
def image_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text in ("7", "42"):
        scenes.render_clean_image(make_strokes(text), np.random.default_rng(0)).save(f"{text}.png")
    (tmp_path / "notes.png").write_text("not an image")


@pytest.mark.usefixtures("image_files")
class TestRead:
    def test_prints_each_file_and_its_text(self, capsys):
        assert main(["read", "7.png", "4?.png"]) == 0
        assert capsys.readouterr().out == "7.png\t7\n42.png\t42\n"

    def test_continues_after_a_failure_and_reports_it(self, capsys):
        assert main(["read", "notes.png", "gone\t.png", "7.png"]) == 1
        out, errors = capsys.readouterr()
        assert out == "7.png\t7\n"
        assert "notes.png: the file is not an image" in errors
        assert "gone\\t.png: " in errors

    def test_why_prints_each_decision_path(self, capsys):
        assert main(["read", "--why", "42.png"]) == 0
        four, two = (digit.why() for digit in DigitReader.default().read("42.png").digits)
        lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
        assert lines == ["42.png\t42", "4", *four, "2", *two]

    def test_many_files_keep_their_order_and_any_name_can_be_printed(self):
        shutil.copy("7.png", "zdjęcie.png")
        command = [sys.executable, "-m", "dtree", "read", *["zdjęcie.png", "42.png"] * 25]
        environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(ROOT)}
        out = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
        assert out.decode("cp1252").splitlines() == ["zdj\\u0119cie.png\t7", "42.png\t42"] * 25

    def test_unexpected_exception_does_not_stop_other_files(self, capsys, monkeypatch):
        original_read = DigitReader.read
        monkeypatch.setattr(
            DigitReader, "read", lambda self, path: 1 / 0 if path == "7.png" else original_read(self, path)
        )
        assert main(["read", "7.png", "42.png"]) == 1
        output, errors = capsys.readouterr()
        assert output == "42.png\t42\n"
        assert "7.png: internal error: ZeroDivisionError" in errors

    def test_csv_and_json_give_the_table(self, capsys):
        table = [["87", "", "5"], ["", "42", "60"], ["39", "70", ""]]
        cells = [[[make_strokes(digit) for digit in text] for text in row] for row in table]
        scenes.render_table_photo(cells, np.random.default_rng(0), "plain", degrees=5).save("table.jpg")
        assert main(["read", "--csv", "table.jpg"]) == 0
        assert capsys.readouterr().out == "87,,5\n,42,60\n39,70,\n"
        assert main(["read", "--json", "table.jpg"]) == 0
        record = json.loads(capsys.readouterr().out)
        assert record["table"] == table
        assert [table[number["row"]][number["column"]] for number in record["numbers"]] == record[
            "text"
        ].split()

    def test_csv_holds_no_formula(self, capsys):
        minus_signs = [np.array([(left, 160), (left + 70, 160)]) for left in (0, 250)]
        strokes = [*minus_signs, *make_strokes("5"), *make_strokes("3", left=350)]
        Image.fromarray(layouts.render_strokes(strokes)).save("difference.png")
        assert main(["read", "--csv", "difference.png"]) == 0
        assert capsys.readouterr().out == "'-5-3\n"

    def test_json(self, capsys):
        assert main(["read", "--json", "42.png", "notes.png"]) == 1
        record, error_record = map(json.loads, capsys.readouterr().out.splitlines())
        assert (record["file"], record["text"], [digit["text"] for digit in record["digits"]]) == (
            "42.png",
            "42",
            ["4", "2"],
        )
        assert "not an image" in error_record["error"]


def test_invalid_port_error_names_the_range(capsys):
    with pytest.raises(SystemExit):
        main(["--port", "99999"])
    assert "1 to 65535" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("module", "forbidden"), [("dtree.cli", "numpy"), ("dtree.tree.estimators.oblique", "sklearn.tree")]
)
def test_module_does_not_import(module, forbidden):
    subprocess.run(
        [sys.executable, "-c", f"import sys, {module}; assert {forbidden!r} not in sys.modules"],
        cwd=ROOT,
        check=True,
    )
