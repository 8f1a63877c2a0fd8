"""A digit's path as cards, each with an image of what its split looks at on that digit."""

from functools import singledispatch

import numpy as np
from markupsafe import Markup
lazy from contourpy import contour_generator

from dtree.digits.explanations import (
    Explainer,
    ObliqueExplainer,
    PixelExplainer,
    ShapeExplainer,
    get_class_names,
)
from dtree.digits.glyph import Glyph
from dtree.digits.reading import DigitReading
from dtree.i18n import _
from dtree.templates import render_macro
from dtree.tree.structure import Step
from dtree.ui.components.figures import SIDE, Transform, draw_grid, draw_strokes, group_cells_by_level
from dtree.ui.components.path import TEMPLATE, Card, Gauge, render_path_cards
from dtree.vision.pixel_grid import GRID_SIZE
from dtree.vision.shape_features import SHAPE_FEATURES, locate_feature

MAX_STROKE_POINTS = 1000  # every card repeats the outline, so longer strokes are replaced by their skeleton
MAX_WEIGHT_SHADE = 14  # of 16, for the largest weight, over which the digit's contour must still show
CONTOUR_INTENSITY = 6  # of 16
COUNTED_ITEM_WIDTH = 20
DETECTED_LINE_WIDTH = 11


def render_digit_cards(digit: DigitReading, highlighted_index: int | None = None) -> Markup:
    """The cards, followed by a legend for their images."""
    cards = [create_card(digit, step) for step in digit.path]
    markup = render_path_cards(digit.tree, cards, get_class_names(digit.tree), highlighted_index)
    return render_macro(TEMPLATE, "render_digit_cards", cards=markup, legend=get_legend(digit.explainer))


def create_card(digit: DigitReading, step: Step) -> Card:
    explainer = digit.explainer
    value_range = explainer.get_value_range(step)
    return Card(
        step,
        question=explainer.format_split(step.node),
        finding=explainer.format_feature_value(step),
        image=draw_split(explainer, step.node, digit.glyph),
        gauge=Gauge.from_step(step, *value_range) if value_range else None,
        note=_("From your lesson") if step in digit.fine_tuned_steps else "",
    )


def get_outline(glyph: Glyph) -> np.ndarray | list[np.ndarray]:
    """The glyph's strokes or, if it has none or they are very long, its skeleton's points."""
    assert glyph.skeleton is not None
    point_count = sum(map(len, glyph.strokes))
    return glyph.strokes if 0 < point_count <= MAX_STROKE_POINTS else glyph.skeleton.points


@singledispatch
def draw_glyph(explainer: Explainer, glyph: Glyph, size: str = "", label: str = "") -> Markup:
    """The glyph as the explainer's tree sees it. `size` and `label` are those of figures.py."""
    return draw_grid(glyph.grid, size, label)


@draw_glyph.register
def _draw_outline(explainer: ShapeExplainer, glyph: Glyph, size: str = "", label: str = "") -> Markup:
    return draw_strokes(get_outline(glyph), size, label)


@singledispatch
def get_legend(explainer: Explainer) -> str:
    """How to read the images of `draw_split`."""
    return _("Each question looks at the one square that is marked.")


@get_legend.register
def _get_oblique_legend(explainer: ObliqueExplainer) -> str:
    return _("The outline is the digit. Its ink counts toward Yes on green, and toward No on purple.")


@get_legend.register
def _get_shape_legend(explainer: ShapeExplainer) -> str:
    return _("Green is what it finds in the dashed box. The box, and “upright”, lean with the digit.")


@singledispatch
def draw_split(explainer: Explainer, node: int, glyph: Glyph) -> Markup:
    """An image of what the split at `node` looks at on `glyph`."""
    raise TypeError(f"no split image is registered for {type(explainer).__name__}")


@draw_split.register
def _draw_pixel_split(explainer: PixelExplainer, node: int, glyph: Glyph) -> Markup:
    row, column = divmod(explainer.tree.feature[node], GRID_SIZE)
    return render_macro(
        TEMPLATE, "render_pixel_split", shades=group_cells_by_level(glyph.grid), row=row, column=column
    )


@draw_split.register
def _draw_oblique_split(explainer: ObliqueExplainer, node: int, glyph: Glyph) -> Markup:
    """The weights as colours. The digit is only a contour, so that it hides none of them."""
    weights = explainer.tree.patterns[node]
    levels = MAX_WEIGHT_SHADE * weights / (np.abs(weights).max() or 1)
    rings = contour_generator(z=np.pad(glyph.grid, 1)).lines(CONTOUR_INTENSITY)
    # The padding adds 1 to each index, and a pixel's centre is at its index + 0.5.
    coordinates = (np.round(np.asarray(ring) - 0.5, 1).ravel().tolist() for ring in rings)
    contour = "".join(f"M{' '.join(map(str, ring))}" for ring in coordinates)
    return render_macro(
        TEMPLATE,
        "render_oblique_split",
        positive_shades=group_cells_by_level(levels),
        negative_shades=group_cells_by_level(-levels),
        contour=contour,
    )


@draw_split.register
def _draw_shape_split(explainer: ShapeExplainer, node: int, glyph: Glyph) -> Markup:
    """The glyph is drawn as it was written. The shear that the features correct for shows in the region."""
    assert glyph.skeleton is not None
    feature = SHAPE_FEATURES[explainer.tree.feature[node]]
    location = locate_feature(glyph.skeleton, feature)
    transform = Transform.fit(glyph.skeleton.points, 0.76 * SIDE)
    detected: np.ndarray | list[np.ndarray]
    if feature.is_area:
        detected = _merge_into_runs(location.points, location.point_size)
        width = round(location.point_size * transform.scale) + 1
    elif feature.is_count:
        detected, width = location.points, COUNTED_ITEM_WIDTH
    else:
        detected, width = _snap_points(location.points, glyph.skeleton.points), DETECTED_LINE_WIDTH
    return render_macro(
        TEMPLATE,
        "render_shape_split",
        size=SIDE,
        region=transform.to_svg_path([location.region]),
        outline=transform.to_svg_path(get_outline(glyph)),
        detected=transform.to_svg_path(detected),
        detected_width=width,
    )


def _snap_points(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The nearest of `targets` to each point. Features are located on a coarser raster than the skeleton."""
    # The squared distance, without the term that is constant for each point.
    distances = (targets**2).sum(axis=1) - 2 * points @ targets.T
    return targets[distances.argmin(axis=1)]


def _merge_into_runs(points: np.ndarray, spacing: float) -> list[np.ndarray]:
    """Each horizontal run of adjacent points as one segment, which takes a twentieth of the markup."""
    if not len(points):
        return []
    dx, dy = np.abs(np.diff(points, axis=0)).T
    run_ends = np.flatnonzero((dy > spacing / 100) | (dx > 1.01 * spacing))
    return list(np.stack([points[np.r_[0, run_ends + 1]], points[np.r_[run_ends, -1]]], axis=1))
