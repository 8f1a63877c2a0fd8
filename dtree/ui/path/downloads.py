"""The path and the tree as files, each created on demand."""

import streamlit as st

from dtree.digits.explanations import get_class_names
from dtree.digits.reader import DigitReader
from dtree.digits.reading import DigitReading
from dtree.i18n import _
from dtree.tree.export.diagram import Diagram
from dtree.ui.components.download import render_download_button
from dtree.ui.path.digit_tree import DigitNodes
lazy from dtree.ui.path.path_figure import build_path_figure

MAX_DIAGRAM_LEAVES = 4  # of the top levels, which must fit a page beside the path


def show_downloads(digit: DigitReading, reader: DigitReader) -> None:
    """`reader` is the one that read `digit`."""
    model = reader.model

    def create_png() -> bytes:
        return build_path_figure(digit).to_png()

    def create_svg() -> str:
        path = digit.tree.get_node_path(digit.leaf)
        return Diagram.from_nodes(DigitNodes.from_reader(reader), path, max_leaves=MAX_DIAGRAM_LEAVES).svg()

    def create_rules() -> str:
        return model.export_text(digit.explainer.get_feature_names(), get_class_names(digit.tree))

    render_download_button(_("The path as a picture (PNG)"), "path.png", create_png)
    render_download_button(_("The top of the tree, and the path (SVG)"), "tree.svg", create_svg)
    render_download_button(_("The whole tree as text rules"), "tree.txt", create_rules)
    render_download_button(_("The whole tree as a model file (JSON)"), "tree.json", model.to_json)
    st.caption(_("Open the model file in Python:"))
    st.code(f'dtree.{type(model).__name__}.load("tree.json")', width="content")
