import subprocess
import sys
import zipfile

from tests.support.browser import ROOT


def test_the_wheel_holds_every_file_of_the_app(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    archived = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    sources = [
        file for directory in ("dtree", "pages", ".streamlit") for file in (ROOT / directory).rglob("*")
    ]
    names = [file.relative_to(ROOT).as_posix() for file in [*sources, ROOT / "app.py"] if file.is_file()]
    expected = {
        name if name.startswith("dtree/") else f"dtree/_app/{name}"
        for name in names
        if "__pycache__" not in name
    }
    assert expected <= archived
