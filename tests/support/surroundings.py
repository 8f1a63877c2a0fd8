"""Add to an image of a page what else a phone's photo includes."""

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps
from scipy import ndimage

from dtree.digits.training.generator import generate_digit, rasterize_strokes

Rng = np.random.Generator
DESK_TEXTURE_SIZES = (5, 120), (150, 110), (2, 2)  # wood, cloth and plain, before enlarging


def place_on_desk(page: Image.Image, rng: Rng) -> Image.Image:
    texture_width, texture_height = DESK_TEXTURE_SIZES[rng.integers(3)]
    texture = Image.fromarray(rng.normal(1, 0.15, (texture_height, texture_width)).astype(np.float32))
    intensities = np.asarray(texture.resize((1000, 750), Image.Resampling.BICUBIC))[..., None]
    pixels = intensities * (150, 110, 75) * rng.uniform(0.3, 0.9)
    desk = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    sheet = ImageOps.scale(page.convert("RGBA"), rng.uniform(0.7, 1.25))
    sheet = sheet.rotate(rng.normal(0, 4), Image.Resampling.BICUBIC, expand=True)
    corner = np.subtract(desk.size, sheet.size) * rng.uniform(0.25, 0.75, 2)
    desk.paste(sheet, tuple(corner.astype(int).tolist()), sheet)
    return desk


def add_binding(page: Image.Image, rng: Rng) -> Image.Image:
    """Punch holes along the left edge, and curve the page toward it."""
    draw = ImageDraw.Draw(page)
    for y in np.arange(rng.uniform(0, 60), page.height, rng.uniform(50, 200)):
        draw.circle((16, y), 10, (45, 40, 35))
    y, x, channel = np.indices((page.height, page.width, 3))
    dy = rng.choice([-1, 1]) * rng.uniform(5, 20) * (1 - x / page.width) ** 3
    warped = ndimage.map_coordinates(np.asarray(page), [y + dy, x, channel], order=1, mode="nearest")
    return Image.fromarray(warped)


def add_bleed_through(page: Image.Image, rng: Rng) -> Image.Image:
    offsets = [(80 * column, 130 * row) for column in range(6) for row in range(3)]
    strokes = [stroke + offset for offset in offsets for stroke in generate_digit(int(rng.integers(10)), rng)]
    verso = ImageOps.mirror(rasterize_strokes(strokes, 600, 0.01)).resize(page.size)
    verso = verso.filter(ImageFilter.GaussianBlur(2))
    opacity = rng.uniform(0.05, 0.15)
    return ImageChops.multiply(page, verso.point(lambda ink: 255 - opacity * ink).convert("RGB"))


def sharpen_image(image: Image.Image, rng: Rng) -> Image.Image:
    return image.filter(ImageFilter.UnsharpMask(2, int(rng.uniform(40, 130)), 2))
