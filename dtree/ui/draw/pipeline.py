"""From a digit to a pixel tree's prediction: the 32×32 bitmap, the 8×8 grid and the tested pixels."""

from dataclasses import dataclass
from functools import cache
from itertools import starmap

import numpy as np
from markupsafe import Markup
from PIL import Image, ImageColor

from dtree.digits.glyph import Glyph
from dtree.digits.model_spec import ModelSpec
from dtree.digits.reading import DigitReading
from dtree.digits.specs import SHAPES
from dtree.templates import render_macro
from dtree.ui import query_params
from dtree.ui.components.canvas import INK_COLOR
from dtree.ui.components.figures import encode_data_url, group_cells_by_level
from dtree.ui.session import Session
from dtree.vision.pixel_grid import GRID_SIZE, render_bitmap

_INK_RGB = ImageColor.getrgb(INK_COLOR)


@dataclass(frozen=True)
class TestedPixel:
    row: int
    column: int
    step_numbers: list[int]  # counted from 1. A path can test a pixel again, with another threshold.


def list_tested_pixels(digit: DigitReading) -> list[TestedPixel]:
    """Empty for an oblique tree, whose every split tests all the pixels."""
    step_numbers: dict[int, list[int]] = {}
    for number, step in enumerate(digit.path, 1):
        if step.question.feature is not None:
            step_numbers.setdefault(step.question.feature, []).append(number)
    return [TestedPixel(*divmod(pixel, GRID_SIZE), numbers) for pixel, numbers in step_numbers.items()]


def render_pipeline(session: Session, digit: DigitReading) -> Markup:
    """`digit` is the selected tree's reading. The other prediction beside it links to its own tree."""

    def read_with(spec: ModelSpec) -> DigitReading:
        return digit if spec is digit.spec else session.get_reader(spec).read_glyph(digit.glyph)

    pixel_spec = session.pixel_spec if digit.spec.features.requires_skeleton else digit.spec
    pixel_digit = read_with(pixel_spec)
    grid = digit.glyph.grid
    return render_macro(
        "ui/draw/draw.html",
        "render_pipeline",
        bitmap_url=_encode_bitmap(digit.glyph),
        pixel_values=Markup("".join(starmap(_render_pixel_value, enumerate(grid.ravel().tolist())))),
        cell_groups=group_cells_by_level(grid),
        tested_pixels=list_tested_pixels(pixel_digit),
        pixel_digit=pixel_digit,
        shape_digit=read_with(SHAPES) if SHAPES.can_read(digit.glyph) else None,
        selected_spec=digit.spec,
        build_href=query_params.build_href,
    )


@cache
def _render_pixel_value(pixel: int, value: int) -> Markup:
    """Cached, since there are only 64 × 17 of them and a stroke would otherwise render 64."""
    row, column = divmod(pixel, GRID_SIZE)
    return render_macro("ui/draw/draw.html", "render_pixel_value", row, column, value)


def _encode_bitmap(glyph: Glyph) -> str:
    """Empty for a digit that exists only as a grid."""
    if glyph.skeleton is None:
        return ""
    bitmap = render_bitmap(glyph.skeleton)
    pixels = np.empty((*bitmap.shape, 4), np.uint8)
    pixels[..., :3] = _INK_RGB
    pixels[..., 3] = np.rint(255 * bitmap)
    return encode_data_url(Image.fromarray(pixels), "png")
