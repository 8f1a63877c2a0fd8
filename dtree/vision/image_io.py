"""Decode images to opaque, upright pixels at a bounded resolution."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile
from pillow_heif import register_heif_opener

from dtree.i18n import InputError

MAX_BYTES = 50_000_000
MAX_PIXELS = 80_000_000
MAX_PAGES = 40
DECODED_PIXELS = 2_000_000  # larger images are reduced by a whole factor, to no fewer pixels than this
# AVIF precedes HEIF, because the HEIF plugin claims some AVIF files and then cannot decode them.
FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIF", "PPM")
# An opaque region with this intensity range and this fraction of the area is a page, not a stroke.
MIN_PAGE_CONTRAST = 30
MIN_PAGE_AREA = 0.3

register_heif_opener()


@dataclass(frozen=True, eq=False)
class Page:
    image: Image.Image  # upright, in mode L or RGB
    original_size: tuple[int, int]  # upright, before any reduction
    is_one_of_several: bool = False


def decode_pages(source: Image.Image | np.ndarray | BinaryIO) -> Iterator[Page]:
    """Yield every page of a TIFF file, or the one image of any other source."""
    if isinstance(source, np.ndarray):
        source = _convert_array(source)
    if isinstance(source, Image.Image):  # the caller's image keeps its resolution and its current frame
        yield _decode_page(source, max(source.size))
        return
    image = open_image(source)
    indices = _find_page_indices(image)
    for index in indices:
        if image.format == "TIFF":
            image.seek(index)
        longer_side = max(image.size)
        factor = _get_reduction_factor(image)
        image.draft(None, (max(image.width // factor, 1), max(image.height // factor, 1)))
        yield replace(_decode_page(image, longer_side), is_one_of_several=len(indices) > 1)


def _find_page_indices(image: Image.Image) -> list[int]:
    if not isinstance(image, TiffImageFile):
        return [0]
    indices = []
    try:
        for index, frame in enumerate(islice(ImageSequence.Iterator(image), 2 * MAX_PAGES + 1)):
            is_thumbnail = frame.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1
            if not is_thumbnail:
                indices.append(index)
    except Exception as error:
        raise _build_decoding_error() from error
    if len(indices) > MAX_PAGES or index == 2 * MAX_PAGES:
        raise InputError("the file is over the limit of {limit} pages", limit=MAX_PAGES)
    return indices or [0]


def open_image(file: BinaryIO) -> Image.Image:
    """Parse the header."""
    byte_count = file.seek(0, os.SEEK_END)
    if byte_count > MAX_BYTES:
        raise InputError("the file is over the limit of {limit} MB", limit=MAX_BYTES // 10**6)
    if byte_count == 0:
        raise InputError("the file is empty")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(file, formats=FORMATS)
    except Image.DecompressionBombError as error:
        raise _build_size_error() from error
    except UnidentifiedImageError as error:
        raise InputError(
            "the file is not an image (PNG, JPEG, WebP, BMP, GIF, TIFF, AVIF or HEIC), or is truncated"
        ) from error
    except Exception as error:
        raise _build_decoding_error() from error
    return image


def _convert_array(pixels: np.ndarray) -> Image.Image:
    """Convert a grayscale, RGB or RGBA array. Any dtype but uint8 is rescaled to 0–255."""
    if pixels.dtype.kind not in "buif" or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(
            "an image must be a numeric array with 1, 3 or 4 channels, "
            f"but has dtype {pixels.dtype} and shape {pixels.shape}"
        )
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        values -= values.min(initial=0)
        pixels = (values * (255 / (values.max(initial=0) or 1))).round().astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def _decode_page(image: Image.Image, longer_side: int) -> Page:
    """`longer_side` is the size in the header, which a JPEG draft reduces."""
    factor = _get_reduction_factor(image)
    try:
        image.load()
    except Exception as error:
        raise _build_decoding_error() from error
    # Only the orientation is copied, because exif_transpose raises on any malformed tag.
    exif = Image.Exif()
    with suppress(Exception):
        exif[ExifTags.Base.Orientation] = int(image.getexif()[ExifTags.Base.Orientation])
    decoded = _remove_transparency(image).reduce(factor)
    decoded.info = {"exif": exif.tobytes()} if exif else {}
    upright = ImageOps.exif_transpose(decoded) if exif else decoded
    scale = longer_side / max(upright.size)
    return Page(upright, (round(upright.width * scale), round(upright.height * scale)))


def _get_reduction_factor(image: Image.Image) -> int:
    pixel_count = image.width * image.height
    if pixel_count > MAX_PIXELS:
        raise _build_size_error()
    if pixel_count == 0:
        raise InputError("the image has no pixels")
    return max(math.isqrt(pixel_count // DECODED_PIXELS), 1)


def _build_size_error() -> InputError:
    return InputError("the image is over the limit of {limit} megapixels", limit=MAX_PIXELS // 10**6)


def _build_decoding_error() -> InputError:
    # Decoders raise OSError, SyntaxError, EOFError, struct.error and others.
    return InputError("the image is damaged or truncated")


def _remove_transparency(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Image.convert would clip these at 255
        return _convert_array(np.asarray(image))
    if not image.has_transparency_data:
        return image if image.mode in ("L", "RGB") else image.convert("RGB")
    rgba = image.convert("RGBA")
    alpha = rgba.getchannel("A")
    if alpha.getextrema()[0] == 255:
        return rgba.convert("RGB")
    opaque_mask = alpha.point(lambda opacity: 255 if opacity > 127 else 0)
    cumulative_counts = np.cumsum(rgba.convert("L").histogram(opaque_mask))
    opaque_count = cumulative_counts[-1]
    low, median, high = np.searchsorted(cumulative_counts, np.array([0.001, 0.5, 0.999]) * opaque_count)
    if high - low > MIN_PAGE_CONTRAST and opaque_count > MIN_PAGE_AREA * image.width * image.height:
        return Image.composite(rgba, Image.new("RGB", image.size, (int(median),) * 3), alpha)
    # Otherwise every opaque pixel is ink, whatever its colour.
    return ImageOps.invert(alpha)
