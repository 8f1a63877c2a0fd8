"""Every page and tab, run by a real server. It needs no browser."""

import pytest

from dtree.digits.specs import MODEL_SPECS
from tests.support.browser import PAGES, make_strokes, run_server
from tests.support.client import connect_client


@pytest.fixture(scope="module")
def server():
    with run_server() as running:
        yield running


@pytest.mark.parametrize("path", PAGES)
@pytest.mark.parametrize(
    "settings", ["lang=zh", "tree=Textbook&node_size=5000", *(f"tree={spec}&depth=6" for spec in MODEL_SPECS)]
)
def test_every_tab_runs(server, path, settings):
    with connect_client(server) as client:
        assert client.draw_strokes(make_strokes("42")) == "42"
        client.navigate_to(path, settings)
        assert client.n_errors == 0
        assert any(element.HasField("heading") for element in client.elements)
        for label in client.tab_labels[1:]:
            client.open_tab(label)
            assert client.n_errors == 0, label


def test_stroke_reruns_only_the_result(server):
    with connect_client(server) as client:
        assert client.draw_strokes(make_strokes("7")) == "7"
        assert len(client.elements) == 2
