"""The page without a browser, on degenerate tables and with every kind of choice."""

import json

import pytest
from streamlit.testing.v1 import AppTest

from dtree.tables.analysis import Choices
from dtree.tables.learners import Algorithm, TreeSettings
from dtree.tables.options import ImportOptions
from dtree.ui.session import Session
from dtree.ui.table.state import PageChoices, TableState, Upload
from tests.support.browser import ROOT

DEGENERATE_TABLES = {
    "two rows": "a,y\nu,p\nv,q\n",
    "no useful split": "a,b,y\n1,u,p\n1,u,q\n2,v,p\n2,v,q\n",
    "missing values and one category": "a,b,y\n,x,1\n2,,2.5\n,x,3\n2,,7\n",
    "integer codes": "a,b,y\n0,1,1\n1,0,1\n0,0,0\n1,1,0\n,1,0\n",
    "tiny and huge numbers": "a,b,y\n1e-300,1e300,1e90\n2e-300,-1e300,-1e90\n4e-300,5,3\n3e-300,7,4\n",
    "dates and times": "a,b,y\n2024-01-31,7:30,p\n2024-02-01,,q\n,9:00,p\n2024-03-01,7:30,q\n",
}
C45 = Choices(settings=TreeSettings(Algorithm.C45))


def run_page(text="", choices=None, **query):
    page = AppTest.from_file(ROOT / "pages/table.py", default_timeout=60)
    page.session_state["session"] = session = Session()
    state = session.get_page_state(TableState)
    state.file = Upload("abc", "t.csv", "abc", text.encode())
    state.choices["abc"] = PageChoices(choices or Choices())
    page.query_params.update({"data": "file"} | query)
    page.run()
    assert not page.exception
    return page


def get_errors(page):
    return " ".join(element.proto.body for element in page.get("html"))


@pytest.mark.parametrize(
    ("tab", "choices"), [("tree", C45), ("import", None), ("row", None), ("row", C45), ("download", None)]
)
@pytest.mark.parametrize("name", DEGENERATE_TABLES)
def test_a_degenerate_table_gets_its_tree(name, tab, choices):
    page = run_page(DEGENERATE_TABLES[name], choices, tab=tab)
    assert get_errors(page) == ""
    assert len(page.tabs) == 5


@pytest.mark.parametrize(
    ("text", "choices", "message"),
    [
        ("a,y\n1,p\n3,p\n", None, "at least two different values"),
        ("a,y\n1,p\n3,q\n", Choices(excluded_columns=("a",)), "no column is left"),
        ("a,y\n1,1e300\n3,-1e300\n2,0\n", None, "too large"),
        ("a,y\n1,p\n3,q,r\n", Choices(target="absent"), "line 3 has 3 cells"),
        ("a,y\n1,p\n3,q\n", Choices(ImportOptions(encoding="utf-32")), "not valid utf-32"),
    ],
)
def test_an_error_names_its_cause_above_the_import_options(text, choices, message):
    page = run_page(text, choices)
    assert message in get_errors(page)
    assert "Encoding" in [widget.label for widget in page.selectbox]


def test_a_released_link_keeps_its_choices():
    script = (
        run_page(data="penguins", target="5", swap="0-6", algorithm="ID3", levels="2", tab="download")
        .code[0]
        .value
    )
    assert "y = rows['sex']" in script
    assert "id3, max_depth=2" in script
    assert "'island'" not in script


def test_choices_survive_serialization():
    options = ImportOptions("s", "cp932", ";", "'", (1, 2), (9,), ",", "dmy", ("NA",), {"a": "text"})
    settings = TreeSettings(Algorithm.C45, "entropy", "balanced", 5, 0.01, 2)
    choices = PageChoices(
        Choices(options, "y", False, ("a",), ("b",), settings), 4, {"a": 1.5}, ("b",), "f00"
    )
    assert PageChoices.from_document(json.loads(json.dumps(choices.to_document()))) == choices
    assert PageChoices.from_document({"analysis": None}) == PageChoices()
