"""Render strokes as simulated scans, screenshots and photos, for the tests and the benchmarks."""

import io
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFilter, ImageOps

import dtree.vision.image_io  # noqa: F401 (registers the HEIF codec)
from dtree.digits.training.generator import rasterize_strokes
from tests.support import layouts, surroundings

Strokes = list[np.ndarray]
Rng = np.random.Generator
Scene = Callable[[Strokes, Rng], bytes]

# The reflectance of ink in red, green and blue.
BLUE_PEN = 0.15, 0.22, 0.62
PENCIL = 0.76, 0.76, 0.77
BLACK = 0.12, 0.12, 0.12
TABLE_STYLES = "plain", "lined paper", "printed grid", "hand-drawn grid"


def render_ink(
    strokes: Strokes,
    rng: Rng,
    size=(640, 480),
    height=(0.35, 0.7),
    stroke_width=(0.025, 0.07),
    in_corner=False,
) -> Image.Image:
    """White on black. `height` is a range of fractions of the image's, and `stroke_width` of the ink's."""
    canvas = Image.new("L", size)
    if not strokes:
        return canvas
    extent = np.ptp(np.concatenate(strokes), axis=0)
    scale = min(rng.uniform(*height) * size[1] / extent[1], 0.85 * size[0] / max(extent[0], 1e-9))
    supersampling = 2 if size[1] < 1000 else 1
    relative_width = rng.uniform(*stroke_width) * extent[1] / extent.max()
    ink = rasterize_strokes(strokes, int(scale * extent.max() * supersampling), relative_width)
    ink = ink.reduce(supersampling)
    ink = ink.crop(ink.getbbox())
    position = rng.integers(2, size=2) if in_corner else rng.uniform(0.25, 0.75, 2)
    canvas.paste(ink, tuple((np.subtract(size, ink.size) * position).astype(int).tolist()))
    return canvas


def render_clean_image(strokes: Strokes, rng: Rng, **options) -> Image.Image:
    return ImageOps.invert(render_ink(strokes, rng, **options))


def render_photo(
    strokes: Strokes, rng: Rng, color=BLACK, paper="", shadow=False, specks=False, desk=False, **options
) -> Image.Image:
    return photograph_ink(render_ink(strokes, rng, **options), rng, color, paper, shadow, specks, desk)


def photograph_ink(
    ink: Image.Image, rng: Rng, color=BLACK, paper="", shadow=False, specks=False, desk=False
) -> Image.Image:
    """Gray paper under uneven, coloured light, with slight blur and sensor noise."""
    size = ink.size
    opacity = np.asarray(ink, np.float32) / 255 * (0.9 + 0.1 * _generate_noise(size, 40, rng)).clip(0, 1)
    if color == PENCIL:
        opacity *= (0.9 + 0.25 * _generate_noise(size, 300, rng)).clip(0, 1.2)
    reflectance = 1 - opacity[..., None] * (1 - np.float32(color))
    if paper:
        ruling = _render_ruling(size, rng, is_squared=paper == "squared")[..., None]
        reflectance *= 1 - ruling * np.float32((1, 0.8, 0.45)) * rng.uniform(0.15, 0.5)
    shading = _render_shadow(size, rng) if shadow else Image.new("L", size, 255)
    if specks:
        _draw_specks(shading, rng)
    if desk:
        shading = _render_desk_border(size, rng)
    light = rng.uniform(150, 235) * (1 + 0.06 * _generate_noise(size, 3, rng))
    light = light * np.asarray(shading, np.float32) / 255
    reflectance *= light[..., None] * rng.uniform(0.82, 1.0, 3).astype(np.float32)
    sharp = Image.fromarray(reflectance.clip(0, 255).astype(np.uint8))
    blurred = sharp.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.2)))
    sensor_noise = rng.standard_normal((ink.height, ink.width, 1), np.float32) * rng.uniform(1.5, 6)
    return Image.fromarray((np.asarray(blurred) + sensor_noise).clip(0, 255).astype(np.uint8))


def render_table_photo(cells: list[list[list[Strokes]]], rng: Rng, style: str, degrees: float) -> Image.Image:
    """Photograph a table in one of TABLE_STYLES, rotated by `degrees` and with slight perspective."""
    is_hand_drawn = style == "hand-drawn grid"
    wobble = rng.uniform(3, 8) if is_hand_drawn else 0
    digits, rules = layouts.arrange_table(cells, rng, is_ruled=style.endswith("grid"), wobble=wobble)
    strokes = layouts.rotate_strokes(digits + rules, degrees)
    extent = np.ptp(np.concatenate(strokes), axis=0)
    center = np.concatenate(strokes).min(axis=0) + extent / 2
    size = np.array([1200, 900] if extent[0] > extent[1] else [900, 1200])
    scale = min(*(rng.uniform(0.65, 0.88) * size / extent), 1)
    perspective = rng.normal(0, 0.04, 2) / extent
    pen_width = rng.uniform(4, 8) * scale
    rule_width, rule_opacity = (
        (pen_width, 255) if is_hand_drawn else (rng.uniform(1, 3), rng.uniform(90, 255))
    )
    supersampling = 2
    canvas = np.zeros(size[::-1] * supersampling, np.uint8)
    for index, stroke in reversed(list(enumerate(strokes))):
        width, opacity = (pen_width, 255) if index < len(digits) else (rule_width, rule_opacity)
        projected = (stroke - center) / (1 + (stroke - center) @ perspective)[:, None]
        pixels = ((projected * scale + size / 2) * supersampling).round().astype(np.int32)
        cv2.polylines(canvas, [pixels], False, opacity, max(round(width * supersampling), 1))
    ink = Image.fromarray(canvas).reduce(supersampling)
    color = BLUE_PEN if rng.random() < 0.5 else BLACK
    return photograph_ink(
        ink, rng, color, "ruled" if style == "lined paper" else "", shadow=rng.random() < 0.3
    )


def _generate_noise(size: tuple[int, int], frequency: int, rng: Rng) -> np.ndarray:
    """Smooth Gaussian noise, with `frequency` independent values across the width."""
    noise = rng.normal(size=(max(frequency * size[1] // size[0], 2), frequency)).astype(np.float32)
    return np.asarray(Image.fromarray(noise).resize(size, Image.Resampling.BICUBIC))


def _render_ruling(size: tuple[int, int], rng: Rng, *, is_squared: bool) -> np.ndarray:
    """Lines that slope, converge and curve slightly, as on a photographed page."""
    width, height = size
    canvas = Image.new("L", (2 * width, 2 * height))
    spacing = rng.uniform(0.12, 0.4) * height
    slope = rng.normal(0, 0.05)
    convergence = rng.normal(0, 0.03)
    thickness = round(2 * rng.uniform(1, 3) * height / 480)
    positions = np.linspace(-1, 1, 12)
    curvature = rng.normal(0, 0.003) * height * positions**2
    x = positions * width * 0.6
    for offset in np.arange(-width, width, spacing) + rng.uniform(0, spacing):
        y = offset * (1 + convergence * positions) + curvature + slope * x
        for line in [(x, y), (-y, x)] if is_squared else [(x, y)]:
            ImageDraw.Draw(canvas).line((2 * np.column_stack(line) + size).ravel().tolist(), 255, thickness)
    return np.asarray(canvas.reduce(2), np.float32) / 255


def _render_shadow(size: tuple[int, int], rng: Rng) -> Image.Image:
    """The shadow of a hand or a phone, with a soft or a hard edge."""
    shading = Image.new("L", size, 255)
    x, y = rng.uniform(0, 1, 2) * size
    circle = x, y + shading.height * 0.5, shading.height * 0.7
    ImageDraw.Draw(shading).regular_polygon(circle, 5, rng.uniform(0, 72), int(rng.uniform(110, 190)))
    return shading.filter(ImageFilter.GaussianBlur(rng.uniform(0.005, 0.06) * shading.height))


def _draw_specks(shading: Image.Image, rng: Rng) -> None:
    for _ in range(25):
        center = tuple(rng.uniform(0, 1, 2) * shading.size)
        radius = rng.uniform(0.5, 3) * shading.height / 480
        ImageDraw.Draw(shading).circle(center, radius, int(rng.uniform(40, 180)))


def _render_desk_border(size: tuple[int, int], rng: Rng) -> Image.Image:
    shading = Image.new("L", size, int(rng.uniform(50, 130)))
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    insets = rng.uniform(-0.03, 0.07, (4, 2))
    page_corners = np.where(corners, 1 - insets, insets) * size
    ImageDraw.Draw(shading).polygon(page_corners.ravel().tolist(), 255)
    return shading


def _render_screenshot(strokes: Strokes, rng: Rng) -> Image.Image:
    image = render_clean_image(strokes, rng, height=(0.3, 0.6))
    width, height = image.size
    draw = ImageDraw.Draw(image)
    thickness = int(rng.integers(1, 36))
    bars = [
        (0, 0, width, thickness),
        (0, height - thickness, width, height),
        (0, 0, thickness, height),
        (width - thickness, 0, width, height),
    ]
    for left, top, right, bottom in rng.permutation(bars)[: rng.integers(1, 3)].tolist():
        draw.rectangle((left, top, right, bottom), int(rng.uniform(0, 215)))
        if thickness > 18 and right - left == width:
            draw.text((20, top + 4), "File   Edit   View", 240)
    return ImageOps.invert(image) if rng.random() < 0.3 else image


def _render_transparent(strokes: Strokes, rng: Rng, intensity: int) -> Image.Image:
    alpha = render_ink(strokes, rng)
    return Image.merge("RGBA", [Image.new("L", alpha.size, intensity)] * 3 + [alpha])


def render_tight_crop(strokes: Strokes, rng: Rng, **options) -> Image.Image:
    ink = render_ink(strokes, rng, **options)
    return ImageOps.invert(ink.crop(ink.getbbox()))


def _render_defocused(strokes: Strokes, rng: Rng) -> Image.Image:
    sharp = render_photo(strokes, rng, stroke_width=(0.04, 0.08))
    return sharp.filter(ImageFilter.GaussianBlur(rng.uniform(3, 7)))


def _render_hatched(strokes: Strokes, rng: Rng) -> Image.Image:
    """Wide strokes, filled in with a fine pen."""
    y, x = np.nonzero(np.asarray(render_ink(strokes, rng, stroke_width=(0.07, 0.12))))
    image = Image.new("L", (640, 480), 200)
    for center in rng.permutation(np.column_stack([x, y]))[::25]:
        offset = rng.normal((7, -4), 2)
        ImageDraw.Draw(image).line([*center - offset, *center + offset], int(rng.uniform(40, 110)), 2)
    return image


def _render_sixteen_bit(strokes: Strokes, rng: Rng) -> Image.Image:
    return Image.fromarray(np.asarray(render_clean_image(strokes, rng)).astype(np.uint16) * 200 + 9000)


def _render_twelve_megapixels(strokes: Strokes, rng: Rng) -> Image.Image:
    return render_photo(strokes, rng, BLUE_PEN, "ruled", shadow=True, size=(1000, 750)).resize((4000, 3000))


def _render_surrounded(strokes: Strokes, rng: Rng, surround: Callable, **options) -> Image.Image:
    page = render_photo(strokes, rng, BLUE_PEN, height=(0.3, 0.55), **options)
    return surroundings.sharpen_image(surround(page, rng), rng)


def _render_framed(strokes: Strokes, rng: Rng, corners: list[tuple[int, int]]) -> Image.Image:
    """Add a stroke that joins these `corners` of a box around the digits."""
    if strokes:
        points = np.concatenate(strokes)
        margin = np.ptp(points[:, 1]) * np.array([0.45, 0.18])
        strokes = [*strokes, np.where(corners, points.max(axis=0) + margin, points.min(axis=0) - margin)]
    return render_photo(strokes, rng, BLUE_PEN, height=(0.5, 0.8), stroke_width=(0.015, 0.035))


def encode_image(image: Image.Image, file_format: str = "PNG", **options) -> bytes:
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def _encode_with_exif_rotation(strokes: Strokes, rng: Rng) -> bytes:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return encode_image(
        render_clean_image(strokes, rng).transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif
    )


def _build_scene(render: Callable, file_format: str = "PNG", mode: str | None = None, **options) -> Scene:
    def encode_scene(strokes: Strokes, rng: Rng) -> bytes:
        image = render(strokes, rng, **options)
        return encode_image(image.convert(mode) if mode else image, file_format, compress_level=1)

    return encode_scene


_build_photo_scene = partial(_build_scene, render_photo, "JPEG")
SCENES: dict[str, Scene] = {
    "clean ink": _build_scene(render_clean_image),
    "light on dark": _build_scene(render_ink),
    "black on transparent": _build_scene(_render_transparent, intensity=0),
    "white on transparent": _build_scene(_render_transparent, intensity=255),
    "hairline": _build_scene(render_clean_image, stroke_width=(0.003, 0.005)),
    "marker": _build_scene(render_clean_image, stroke_width=(0.1, 0.15)),
    "WebP": _build_scene(render_clean_image, "WEBP"),
    "BMP, 1-bit": _build_scene(render_clean_image, "BMP", "1"),
    "GIF, palette": _build_scene(render_clean_image, "GIF", "P"),
    "TIFF, 16-bit": _build_scene(_render_sixteen_bit, "TIFF"),
    "JPEG, CMYK": _build_scene(render_clean_image, "JPEG", "CMYK"),
    "HEIC": _build_scene(render_clean_image, "HEIF", "RGB", size=(256, 192)),
    "rotated by EXIF": _encode_with_exif_rotation,
    "28×28": _build_scene(render_clean_image, size=(28, 28), height=(0.6, 0.8), stroke_width=(0.06, 0.11)),
    "small, in a corner": _build_scene(
        render_clean_image, size=(1600, 1200), height=(0.04, 0.1), in_corner=True
    ),
    "touching the edge": _build_scene(render_clean_image, in_corner=True),
    "cropped to the ink": _build_scene(render_tight_crop),
    "screenshot": _build_scene(_render_screenshot),
    "photo, blue pen": _build_photo_scene(color=BLUE_PEN),
    "photo, faint pencil": _build_photo_scene(color=PENCIL, stroke_width=(0.015, 0.035)),
    "photo, marker": _build_photo_scene(stroke_width=(0.09, 0.15)),
    "photo, out of focus": _build_scene(_render_defocused, "JPEG"),
    "shaded in": _build_scene(_render_hatched),
    "photo, shadow": _build_photo_scene(color=BLUE_PEN, shadow=True),
    "photo, specks": _build_photo_scene(specks=True),
    "photo, desk showing": _build_photo_scene(desk=True, height=(0.3, 0.55)),
    "photo, ruled": _build_photo_scene(color=BLUE_PEN, paper="ruled"),
    "photo, squared": _build_photo_scene(color=BLUE_PEN, paper="squared"),
    "photo, pencil on ruled": _build_photo_scene(
        color=(0.55, 0.55, 0.56), paper="ruled", stroke_width=(0.015, 0.035)
    ),
    "photo, small and far": _build_photo_scene(
        color=BLUE_PEN, paper="squared", shadow=True, size=(1200, 900), height=(0.08, 0.16)
    ),
    "photo, sheet on a desk": _build_scene(_render_surrounded, "JPEG", surround=surroundings.place_on_desk),
    "photo, ruled sheet on a desk": _build_scene(
        _render_surrounded, "JPEG", surround=surroundings.place_on_desk, paper="ruled"
    ),
    "photo, notebook": _build_scene(
        _render_surrounded, "JPEG", surround=surroundings.add_binding, paper="ruled"
    ),
    "photo, back showing through": _build_scene(
        _render_surrounded, "JPEG", surround=surroundings.add_bleed_through
    ),
    "photo, boxed": _build_scene(_render_framed, "JPEG", corners=[(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]),
    "photo, underlined": _build_scene(_render_framed, "JPEG", corners=[(0, 1), (1, 1)]),
    "photo, 12 megapixels": _build_scene(_render_twelve_megapixels, "JPEG"),
}
