"""The diagram as a matplotlib figure. matplotlib is slow to import, so import this module lazily."""

import io
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text as TextArtist
lazy import matplotlib.pyplot as pyplot  # it selects a backend, which a server must not do

from dtree.tree.export.captions import Captions, validate_optional_integer
from dtree.tree.export.diagram import Diagram
from dtree.tree.export.fitted import FittedNodes
from dtree.tree.export.layout import ELLIPSIS_OFFSET, Text
from dtree.tree.export.nodes import NEUTRAL_COLOUR, Nodes, select_top_levels

MAX_FIGURE_LEAVES = 256  # at full size, a wider figure would take hundreds of megabytes
MAX_PLOT_LEAVES = 1024  # beyond this, drawing takes minutes
_MAX_FIGURE_INCHES = 300
_MAX_PLOT_INCHES = 20
_PIXELS_PER_INCH = 96
_FONT_SCALE = 0.84  # boxes are measured for Arial, and matplotlib's default font is wider
_EDGE_CODES = [Path.MOVETO, Path.LINETO, Path.LINETO, Path.CURVE3, Path.CURVE3, Path.LINETO]
_CHINESE_FONT_PREFIXES = (
    *("Noto Sans CJK", "Noto Sans SC", "Source Han Sans", "PingFang", "Hiragino Sans GB", "Microsoft YaHei"),
    *("Microsoft JhengHei", "WenQuanYi", "SimHei", "Heiti", "STHeiti", "Arial Unicode"),
    *("Droid Sans Fallback", "Noto Serif CJK", "Source Han Serif", "SimSun", "Songti", "AR PL"),
)


@cache
def find_font_families() -> list[str]:
    """matplotlib's default font, then an installed fallback for Chinese characters if there is one."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    names = sorted(installed, key=lambda name: ("SC" not in name, name))  # Simplified Chinese first
    fallbacks = [name for prefix in _CHINESE_FONT_PREFIXES for name in names if name.startswith(prefix)]
    return ["DejaVu Sans", *fallbacks[:1]]


class PngFigure(Figure):
    """A figure that a notebook displays even if pyplot was never imported."""

    def to_png(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()

    _repr_png_ = to_png


class _ScaledText(TextArtist):
    """Text whose size is fixed in data coordinates, so that it fits its box at any zoom."""

    data_height: float | None = None

    def draw(self, renderer: Any) -> None:
        if self.data_height:
            matrix = self.get_transform().get_matrix()
            pixel_height = self.data_height * min(abs(matrix[0, 0]), abs(matrix[1, 1]))
            self.get_fontproperties().set_size(pixel_height / renderer.points_to_pixels(1))
        super().draw(renderer)


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = True,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = True,
    precision: int | None = None,
    ax: Axes | None = None,
    fontsize: float | None = None,
    fill_colors: Any = None,
) -> list[TextArtist]:
    """Draw the tree, and return its text artists. The arguments are those of scikit-learn's function."""
    captions = Captions.from_estimator(decision_tree, feature_names, class_names, precision)
    nodes = FittedNodes(
        captions,
        label=label,
        impurity=impurity,
        node_ids=node_ids,
        proportion=proportion,
        fill_colors=fill_colors,
    )
    diagram = _build_limited_diagram(nodes, max_depth, MAX_PLOT_LEAVES)
    if ax is None:
        if not pyplot.get_fignums():
            pyplot.figure(figsize=_compute_figure_size(diagram, _MAX_PLOT_INCHES), layout="constrained")
        ax = pyplot.gca()
    ax.clear()
    return _draw_diagram(diagram, ax, filled, rounded, fontsize)


def build_figure(nodes: Nodes, max_depth: int | None) -> Figure:
    diagram = _build_limited_diagram(nodes, max_depth, MAX_FIGURE_LEAVES)
    figure = PngFigure(figsize=_compute_figure_size(diagram, _MAX_FIGURE_INCHES))
    _draw_diagram(diagram, figure.add_axes((0, 0, 1, 1)))
    return figure


def _build_limited_diagram(nodes: Nodes, max_depth: int | None, max_leaves: int) -> Diagram:
    validate_optional_integer("max_depth", max_depth)
    # One more level at most doubles the leaves, so this detects a level that `max_leaves` cuts off.
    if select_top_levels(nodes, max_depth, max_leaves) != select_top_levels(nodes, max_depth, 2 * max_leaves):
        raise ValueError(
            f"more than {max_leaves:,} leaves do not fit one figure: lower max_depth={max_depth}"
        )
    return Diagram.from_nodes(nodes, max_depth=max_depth)


def _compute_figure_size(diagram: Diagram, max_inches: float) -> tuple[float, float]:
    pixels_per_inch = max(_PIXELS_PER_INCH, max(diagram.width, diagram.height) / max_inches)
    return diagram.width / pixels_per_inch, diagram.height / pixels_per_inch


def _draw_diagram(
    diagram: Diagram, axes: Axes, filled: bool = True, rounded: bool = True, fontsize: float | None = None
) -> list[TextArtist]:
    axes.set(xlim=(0, diagram.width), ylim=(diagram.height, 0), aspect="equal")
    axes.set_axis_off()
    patches: list[Any] = []
    text_artists: list[TextArtist] = []
    box_style = f"round,pad=0,rounding_size={7 if rounded else 0}"

    def add_text(text: Text, dx: float = 0, dy: float = 0, align: Any = "left") -> None:
        artist = _ScaledText(text.x + dx, text.y + dy, text.text, ha=align, size=fontsize, parse_math=False)
        artist.set(family=find_font_families(), weight="bold" if text.is_bold else "normal", usetex=False)
        artist.data_height = None if fontsize else text.font_size * _FONT_SCALE
        artist.set_in_layout(False)  # it lies within the axes, and measuring it would double the time
        axes.add_artist(artist)
        text_artists.append(artist)

    for placed in diagram.placed_nodes:
        x, y, box = placed.x, placed.y, placed.box
        fill = to_rgba(*placed.node.fill) if filled else "none"
        patches.append(
            FancyBboxPatch((x, y), box.width, box.height, box_style, fc=fill, ec=NEUTRAL_COLOUR, lw=0.7)
        )
        for patch in box.patches:
            patches.append(
                Rectangle((x + patch.x, y + patch.y), patch.width, patch.height, fc=patch.colour, lw=0)
            )
        for text in box.texts:
            add_text(text, x, y)
        if edge := placed.edge:
            patches.append(PathPatch(Path(edge.points, _EDGE_CODES), fc="none", ec=NEUTRAL_COLOUR, lw=0.7))
            add_text(edge.label, align="right" if edge.is_left else "left")
        if placed.is_collapsed:
            add_text(Text(0, ELLIPSIS_OFFSET, "…", is_bold=True), *placed.bottom_centre, align="center")
    axes.add_collection(PatchCollection(patches, match_original=True), autolim=False)
    return text_artists
