import pytest

from dtree.tree.splitter import binning


@pytest.fixture
def force_binning(monkeypatch):
    """An exhaustive oracle needs small datasets, which would otherwise never reach the histogram search."""
    monkeypatch.setattr(binning, "_MIN_ROWS_TO_CODE", 0)
