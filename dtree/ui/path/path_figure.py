"""A digit's path as one matplotlib figure, for a slide or a report: a panel for each split."""

from functools import singledispatch

import numpy as np
from matplotlib.axes import Axes

from dtree.digits.explanations import Explainer, ObliqueExplainer, ShapeExplainer
from dtree.digits.glyph import Glyph
from dtree.digits.reading import DigitReading
from dtree.i18n import _
from dtree.tree.export.figure import PngFigure, find_font_families
from dtree.tree.export.layout import wrap_text
from dtree.vision.pixel_grid import GRID_SIZE, MAX_INTENSITY
from dtree.vision.shape_features import SHAPE_FEATURES, locate_feature

COLUMN_COUNT = 4
PANEL_WIDTH, PANEL_HEIGHT = 2.4, 3.2  # in inches, with the caption
CAPTION_WIDTH = 16  # in ems
DETECTED_COLOUR = "#12a37f"  # as on the cards


def build_path_figure(digit: DigitReading) -> PngFigure:
    explainer = digit.explainer
    row_count = len(digit.path) // COLUMN_COUNT + 1
    figure = PngFigure(figsize=(PANEL_WIDTH * COLUMN_COUNT, PANEL_HEIGHT * row_count), dpi=110)
    figure.subplots_adjust(0.03, 0.36 / row_count, 0.97, 1 - 0.05 / row_count, wspace=0.2, hspace=0.7)

    def add_panel(node: int | None, caption: str, font_size: int) -> None:
        axes = figure.add_subplot(row_count, COLUMN_COUNT, len(figure.axes) + 1, xticks=[], yticks=[])
        _plot_split(explainer, axes, digit.glyph, node)
        axes.set_xlabel(
            "\n".join(wrap_text(caption, CAPTION_WIDTH)), size=font_size, family=find_font_families()
        )

    for number, step in enumerate(digit.path, 1):
        add_panel(step.node, f"{number}. {explainer.format_step(step)}", font_size=9)
    add_panel(None, _("Answer: {answer}", answer=digit.text), font_size=14)
    return figure


@singledispatch
def _plot_split(explainer: Explainer, axes: Axes, glyph: Glyph, node: int | None) -> None:
    """Plot the glyph and, unless `node` is None, what that split looks at. By default that is one pixel."""
    axes.imshow(glyph.grid, cmap="Greys", vmin=0, vmax=MAX_INTENSITY)
    if node is not None:
        row, column = divmod(explainer.tree.feature[node], GRID_SIZE)
        axes.scatter(
            column, row, 290, marker="s", facecolors="none", edgecolors=DETECTED_COLOUR, linewidths=3
        )


@_plot_split.register
def _plot_oblique_split(explainer: ObliqueExplainer, axes: Axes, glyph: Glyph, node: int | None) -> None:
    weights = np.zeros(GRID_SIZE**2) if node is None else explainer.tree.patterns[node]
    limit = 1.3 * np.abs(weights).max() or 1  # keeps the colours light enough for the dots to show
    axes.imshow(weights.reshape(GRID_SIZE, GRID_SIZE), cmap="PRGn", vmin=-limit, vmax=limit)
    rows, columns = np.indices((GRID_SIZE, GRID_SIZE))
    axes.scatter(columns, rows, 7.0 * glyph.grid, "black", linewidths=0)


@_plot_split.register
def _plot_shape_split(explainer: ShapeExplainer, axes: Axes, glyph: Glyph, node: int | None) -> None:
    assert glyph.skeleton is not None
    points = glyph.skeleton.points
    x, y = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = 0.62 * (glyph.skeleton.size or 1)
    axes.set(xlim=(x - radius, x + radius), ylim=(y + radius, y - radius), aspect="equal")
    for stroke in glyph.strokes:
        axes.plot(*stroke.T, color="0.35", linewidth=5, solid_capstyle="round", zorder=1)
    if not glyph.strokes:
        axes.scatter(points[:, 0], points[:, 1], s=30, c="0.35", linewidths=0)
    if node is None:
        return
    feature = SHAPE_FEATURES[explainer.tree.feature[node]]
    location = locate_feature(glyph.skeleton, feature)
    axes.fill(*location.region.T, fc=(DETECTED_COLOUR, 0.1), ec=DETECTED_COLOUR, linestyle="dashed", zorder=0)
    axes.scatter(
        location.points[:, 0],
        location.points[:, 1],
        s=150 if feature.is_count else 24,
        c=DETECTED_COLOUR,
        linewidths=0,
        zorder=0.5 if feature.is_area else 2,
    )
