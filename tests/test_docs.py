import doctest
import re

import numpy as np
import pytest

from tests.support import scenes
from tests.support.browser import ROOT, make_strokes

DOCS = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "doc", [doc for doc in DOCS if ">>>" in doc.read_text("utf-8")], ids=lambda doc: doc.name
)
def test_examples_run_as_shown(doc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenes.render_photo(make_strokes("2027"), np.random.default_rng(0)).save("photo.jpg")
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", doc.read_text("utf-8"), re.DOTALL))
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(examples, {}, doc.name, str(doc), 0)
    )
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("doc", DOCS, ids=lambda doc: doc.name)
def test_links_lead_somewhere(doc):
    targets = re.findall(r"\]\((?!http)([^)#]+)", doc.read_text("utf-8"))
    assert [target for target in targets if not (doc.parent / target).exists()] == []
