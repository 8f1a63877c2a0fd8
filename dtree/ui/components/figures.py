"""The small figures that pages share. Each is markup for a template, in the theme's colors.

A size is "small", "medium", "large", "wide" to fill the container, or "" to be nested in another SVG.
"""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from PIL import Image

from dtree.templates import render_macro
from dtree.vision.pixel_grid import GRID_SIZE, MAX_INTENSITY

SIDE = 200  # of a figure of strokes, in its own units
MAX_IMAGE_SIZE = (400, 260)
_MACROS = "ui/components/figures.svg"
_CELL_PATHS = [f"M{cell % GRID_SIZE} {cell // GRID_SIZE}.5h1" for cell in range(GRID_SIZE * GRID_SIZE)]


def format_percent(fraction: float, decimals: int = 0) -> str:
    """Never rounded to 0% or 100% unless it is exactly that."""
    if np.isnan(fraction):
        return "–"
    percent = 100 * fraction
    resolution = 10.0**-decimals
    if 0 < percent <= resolution / 2:
        return f"<{resolution:g}%"
    if 100 - resolution / 2 <= percent < 100:
        return f">{100 - resolution:g}%"
    return f"{percent:.{decimals}f}%"


def group_cells_by_level(levels: np.ndarray) -> list[tuple[float, str]]:
    """An opacity and an SVG path for each positive level. A path for each cell would triple the markup."""
    paths: dict[int, str] = {}
    for cell, level in enumerate(np.rint(levels).astype(int).ravel().tolist()):
        if level > 0:
            paths[level] = paths.get(level, "") + _CELL_PATHS[cell]
    return [(round(level / MAX_INTENSITY, 2), path) for level, path in paths.items()]


@dataclass(frozen=True, eq=False)
class Transform:
    """Maps a glyph's coordinates to a figure's."""

    scale: float
    offset: np.ndarray

    @staticmethod
    def fit(points: np.ndarray, size: float = 0.84 * SIDE) -> Transform:
        """Scales the longer side of the points' bounding box to `size`, and centers it in the figure."""
        box_min = points.min(axis=0)
        box_max = points.max(axis=0)
        scale = size / ((box_max - box_min).max() or 1)
        return Transform(scale, (SIDE - (box_min + box_max) * scale) / 2)

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points * self.scale + self.offset

    def to_svg_path(self, outline: np.ndarray | Sequence[np.ndarray]) -> str:
        """With integer coordinates: a dot at each of an array of points, or a line through each stroke."""
        if isinstance(outline, np.ndarray):
            return "M%d %dh0" * len(outline) % tuple(self._list_coordinates(outline))
        return "".join(f"M{' '.join(map(str, self._list_coordinates(stroke)))}h0" for stroke in outline)

    def _list_coordinates(self, points: np.ndarray) -> list[int]:
        return np.rint(self.apply(points)).astype(int).ravel().tolist()


def draw_grid(cells: np.ndarray, size: str, label: str) -> Markup:
    return render_macro(_MACROS, "render_grid", group_cells_by_level(cells), size, label)


def draw_strokes(outline: np.ndarray | Sequence[np.ndarray], size: str, label: str) -> Markup:
    """A skeleton's points, or a list of strokes, centered in a square."""
    transform = Transform.fit(outline if isinstance(outline, np.ndarray) else np.concatenate(outline))
    return render_macro(_MACROS, "render_strokes", transform.to_svg_path(outline), SIDE, size, label)


def encode_data_url(image: Image.Image, image_format: str) -> str:
    buffer = io.BytesIO()
    image.save(buffer, image_format)
    return f"data:image/{image_format};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def draw_image(image: Image.Image, label: str) -> Markup:
    thumbnail = image.convert("RGB")
    thumbnail.thumbnail(MAX_IMAGE_SIZE)
    url = encode_data_url(thumbnail, "jpeg")
    return Markup('<img class="figure photo" src="{}" alt="{}">').format(url, label)
