"""Streamlit's test ids are private, so only two files may use them, and an upgrade must not drop one."""

import re
from pathlib import Path

import streamlit

from tests.support.browser import ROOT

ALLOWED_PATHS = {ROOT / "dtree/ui/browser/streamlit.css", ROOT / "dtree/ui/browser/streamlit.js"}


def test_only_the_allowed_files_use_test_ids():
    paths = [path for path in ROOT.glob("dtree/ui/**/*") if path.suffix in (".css", ".js", ".html", ".py")]
    assert {path for path in paths if "data-test" in path.read_text(encoding="utf-8")} == ALLOWED_PATHS


def test_streamlit_has_every_test_id_that_is_used():
    source = "".join(path.read_text(encoding="utf-8") for path in ALLOWED_PATHS)
    used_ids = set(re.findall(r'data-testid="(\w+)"', source))
    scripts = Path(streamlit.__file__).parent.glob("static/static/js/*.js")
    existing_ids = {
        name.decode()
        for path in scripts
        for name in re.findall(rb"[`\"](st[A-Z]\w+)[`\"]", path.read_bytes())
    }
    assert used_ids
    assert used_ids - existing_ids == set()
