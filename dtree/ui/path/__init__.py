"""The views of the Decision path page."""

TEMPLATE = "ui/path/path.html"
