import io
import struct
import zlib
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.cbook import get_sample_data
from PIL import ExifTags, Image, ImageChops, ImageDraw

from dtree import DigitReader
from dtree.digits.glyph import Glyph
from dtree.digits.segmentation_cost import compute_glyph_cost
from dtree.vision.image_io import DECODED_PIXELS, decode_pages
from dtree.vision.segmentation.pipeline import segment_ink
from dtree.vision.skeleton import Skeleton
from tests.support import layouts, scenes, surroundings
from tests.support.browser import make_strokes


def read_text(data):
    return DigitReader.default().read(io.BytesIO(data)).text


@pytest.mark.parametrize("scene", scenes.SCENES)
def test_every_scene_gives_the_same_text(scene):
    texts = ["4", "8", "1"] if scene in ("28×28", "shaded in") else ["4", "8", "1", "2057"]
    actual = [
        read_text(scenes.SCENES[scene](make_strokes(text), np.random.default_rng(seed)))
        for seed, text in enumerate(texts)
    ]
    assert actual == texts


# Without darker ink for reference, bleed-through is indistinguishable from faint pencil.
@pytest.mark.parametrize(
    "scene", sorted({*scenes.SCENES} - {"photo, 12 megapixels", "photo, back showing through"})
)
def test_blank_scene_gives_empty_text(scene):
    assert read_text(scenes.SCENES[scene]([], np.random.default_rng(0))) == ""


@pytest.mark.parametrize("scene", ["photo, notebook", "photo, small and far"])
@pytest.mark.parametrize("seed", [1, 3, 4])
def test_punched_holes_and_ruling_fragments_are_ignored(scene, seed):
    assert read_text(scenes.SCENES[scene]([], np.random.default_rng(seed))) == ""


@pytest.mark.parametrize("text", ["88", "33", "23", "98", "56"])
def test_isolated_touching_pair_is_split(text):
    strokes = layouts.arrange_touching([make_strokes(digit) for digit in text])
    assert DigitReader.default().read(layouts.render_strokes(strokes)).text == text


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1, 900), (5000, 2), (30, 30)])
@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGBA", "I;16", "F", "CMYK", "LAB"])
def test_blank_image_of_any_size_and_mode(size, mode):
    assert DigitReader.default().read(Image.new(mode, size)).text == ""


@pytest.mark.parametrize("digit", "0123456789")
def test_image_cropped_to_the_ink(digit):
    assert (
        read_text(scenes.SCENES["cropped to the ink"](make_strokes(digit), np.random.default_rng(2))) == digit
    )


@pytest.mark.parametrize("digit", "014689")
@pytest.mark.parametrize("create", [scenes.render_ink, scenes.render_clean_image], ids=["light", "dark"])
def test_wide_strokes_are_not_background(digit, create):
    image = create(
        make_strokes(digit),
        np.random.default_rng(0),
        size=(400, 500),
        height=(0.8, 0.8),
        stroke_width=(0.15, 0.15),
    )
    assert DigitReader.default().read(image).text == digit


def test_thumb_at_the_border_is_ignored():
    image = scenes.render_photo(make_strokes("3"), np.random.default_rng(0), height=(0.4, 0.4))
    ImageDraw.Draw(image).ellipse((420, 410, 520, 600), (170, 120, 100), (60, 50, 45), 5)
    assert DigitReader.default().read(image).text == "3"


def test_dotted_zero_is_not_a_frame():
    strokes = [*make_strokes("0"), np.array([[160.0, 150], [160, 170]])]
    assert (
        DigitReader.default().read(scenes.render_clean_image(strokes, np.random.default_rng(0))).text == "0"
    )


def test_opaque_page_with_transparent_corners_is_background():
    image, alpha = (
        scenes.render_clean_image(make_strokes("7"), np.random.default_rng(0)),
        Image.new("L", (640, 480)),
    )
    ImageDraw.Draw(alpha).rounded_rectangle((20, 20, 620, 460), 30, 255)
    assert DigitReader.default().read(Image.merge("LA", [image, alpha])).text == "7"


def test_touching_digits_in_a_row_are_split():
    strokes = make_strokes("2", left=0) + make_strokes("0", left=122) + make_strokes("3", left=300)
    assert (
        DigitReader.default()
        .read(scenes.render_clean_image(strokes, np.random.default_rng(0), stroke_width=(0.06, 0.06)))
        .text
        == "203"
    )


@pytest.mark.parametrize("text", ["1", "4", "7", "87544"])
def test_digits_that_run_from_edge_to_edge(text):
    ink = np.asarray(scenes.render_tight_crop(make_strokes(text), np.random.default_rng(1)))
    margin = 0 if len(text) > 1 else 80
    assert (
        DigitReader.default().read(np.pad(ink, ((0, 0), (margin, margin)), constant_values=255)).text == text
    )


def render_page(rows, arrange):
    strokes = arrange([[make_strokes(digit) for digit in row] for row in rows])
    stroke_width = 0.04 / len(rows)
    return scenes.render_photo(
        strokes,
        np.random.default_rng(0),
        size=(800, 600),
        height=(0.6, 0.7),
        stroke_width=(stroke_width, stroke_width),
    )


@pytest.mark.parametrize("rows", [["5210"], ["2057", "8164", "7931"]])
def test_digits_in_joined_boxes(rows):
    assert list(DigitReader.default().read(render_page(rows, layouts.arrange_in_boxes)).lines) == rows


@pytest.mark.parametrize("degrees", [90, -90])
def test_sideways_photo_is_rotated(degrees):
    rows = ["2057", "8164", "7931"]
    assert (
        list(
            DigitReader.default()
            .read(render_page(rows, layouts.arrange_rows).rotate(degrees, expand=True))
            .lines
        )
        == rows
    )


def render_printed_page():
    page = Image.new("L", (900, 700), 255)
    words = "Whatever the weather, the market opens early\nand every farmer in the valley brings a cart.\n"
    ImageDraw.Draw(page).text((40, 40), words * 6, 0, font_size=34, spacing=14)
    return page


@pytest.mark.parametrize(
    "create",
    [
        render_printed_page,
        lambda: get_sample_data("grace_hopper.jpg", asfileobj=False),
        lambda: scenes.render_photo([], np.random.default_rng(3), paper="ruled"),
    ],
    ids=["print", "portrait", "ruled paper"],
)
def test_image_without_a_number_sets_has_no_number(create):
    reading = DigitReader.default().read(create())
    assert (reading.text, reading.writing.has_no_number) == ("", True)


def test_printed_page_is_rejected_from_a_sample_of_its_characters():
    cost_function = Mock(side_effect=lambda skeleton: compute_glyph_cost(Glyph(skeleton), is_drawn=False))
    page = np.tile(render_printed_page(), (2, 1))
    assert segment_ink(page, cost_function=cost_function).has_no_number
    assert cost_function.call_count < 1000


def test_ignored_ink_is_shown_in_grey():
    image = scenes.render_clean_image(
        make_strokes("3"), np.random.default_rng(0), size=(400, 300), height=(0.4, 0.4)
    )
    ImageDraw.Draw(image).circle((30, 30), 5, 0)
    reading = DigitReader.default().read(image)
    preview = np.asarray(reading.writing.preview.ink.resize(image.size))
    assert (reading.text, preview.min()) == ("3", 0)
    assert 100 < preview[30, 30] < 230


@pytest.mark.parametrize(
    "convert",
    [
        lambda gray: gray,
        lambda gray: gray / 255,
        lambda gray: gray > 127,
        lambda gray: np.dstack([gray] * 3),
        np.atleast_3d,
    ],
)
def test_array_of_any_dtype_and_channel_count(convert):
    pixels = np.asarray(scenes.render_clean_image(make_strokes("27"), np.random.default_rng(0)))
    assert DigitReader.default().read(convert(pixels)).text == "27"


def test_malformed_exif_tag_does_not_prevent_rotation():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "abc"
    # The maker's name is relabelled as the resolution, which must be a number.
    exif_bytes = exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02")
    assert exif_bytes != exif.tobytes()
    image = scenes.render_clean_image(make_strokes("5"), np.random.default_rng(0))
    assert read_text(scenes.encode_image(image.rotate(90, expand=True), "JPEG", exif=exif_bytes)) == "5"
    assert read_text(scenes.encode_image(image, "PNG", exif=b"Exif\0\0nonsense")) == "5"


def test_avif_with_generic_brand():
    data = scenes.encode_image(
        scenes.render_clean_image(make_strokes("5"), np.random.default_rng(0), size=(160, 120)), "AVIF"
    )
    assert read_text(data[:8] + b"mif1" + data[12:]) == "5"


def test_large_jpeg_is_decoded_at_reduced_size():
    [page] = decode_pages(io.BytesIO(scenes.encode_image(Image.new("L", (8000, 6000)), "JPEG")))
    assert DECODED_PIXELS <= page.image.width * page.image.height < 4 * DECODED_PIXELS
    assert page.original_size == (8000, 6000)


def test_filled_ellipse_is_rejected():
    image = Image.new("L", (300, 300), 255)
    ImageDraw.Draw(image).ellipse((90, 60, 210, 240), 0)
    assert DigitReader.default().read(image).text == "?"


def forge_png_size(width, height):
    data = scenes.encode_image(Image.new("1", (8, 8)))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    ("create", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"Dear diary", "not an image"),
        (lambda: b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (lambda: bytes(50_000_001), "limit of 50 MB"),
        (lambda: forge_png_size(9000, 9000), "80 megapixels"),
        (lambda: forge_png_size(60_000, 60_000), "80 megapixels"),
    ],
)
def test_invalid_file_error_names_the_cause(create, cause):
    with pytest.raises(ValueError, match=cause):
        read_text(create())


@pytest.mark.parametrize("scene", ["PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "HEIF"])
def test_truncated_file_raises(scene):
    data = scenes.encode_image(
        scenes.render_photo(make_strokes("3"), np.random.default_rng(0), size=(128, 96)), scene
    )
    with pytest.raises(ValueError, match="truncated"):
        read_text(data[: len(data) * 2 // 3])


def test_too_many_digits_raise():
    cell = scenes.render_clean_image(
        make_strokes("7"), np.random.default_rng(0), size=(16, 20), height=(0.7, 0.7)
    )
    page = np.tile(cell, (30, 40))
    with pytest.raises(ValueError, match="crop it"):
        DigitReader.default().read(page)


def render_on_ruled_paper(text, *, margin):
    """Pale lines, with the digits standing on one of them, and a darker margin."""
    background = Image.new("L", (700, 500), 255)
    for y in range(50, 500, 100):
        ImageDraw.Draw(background).line((0, y, 700, y), 170, 3)
    if margin:
        ImageDraw.Draw(background).line((90, 0, 90, 500), 120, 3)
    ink = Image.new("L", background.size, 255)
    for stroke in layouts.translate_strokes(
        [0.7 * s for s in layouts.arrange_rows([list(map(make_strokes, text))])], 200, 180
    ):
        ImageDraw.Draw(ink).line(stroke.ravel().tolist(), 110, 4, joint="curve")
    noise = scenes.render_photo([], np.random.default_rng(0), size=background.size).convert("L")
    return ImageChops.multiply(ImageChops.multiply(background, ink), noise)


def test_stroke_on_a_ruled_line_is_kept():
    assert DigitReader.default().read(render_on_ruled_paper("2252", margin=False)).text == "2252"


@pytest.mark.parametrize("seed", range(3))
def test_margin_line_is_not_read_as_1(seed):
    page = render_on_ruled_paper("6", margin=True).convert("RGB")
    assert (
        DigitReader.default().read(surroundings.place_on_desk(page, np.random.default_rng(seed))).text == "6"
    )


@pytest.mark.parametrize("bar", [(0, 0, 640, 30), (0, 450, 640, 480), (632, 0, 640, 480)])
@pytest.mark.parametrize("text", ["", "0"])
def test_thick_window_border_is_ignored(text, bar):
    image = scenes.render_clean_image(make_strokes(text), np.random.default_rng(0), height=(0.6, 0.6))
    ImageDraw.Draw(image).rectangle(bar, 40)
    assert DigitReader.default().read(image).text == text


@pytest.mark.parametrize("seed", range(6))
def test_box_sides_are_not_read_as_1(seed):
    assert read_text(scenes.SCENES["photo, boxed"](make_strokes("2"), np.random.default_rng(seed))) == "2"


def test_half_digit_has_a_high_cost_despite_high_confidence():
    reader, confident_count = DigitReader.default(), 0
    for digit in "023689":
        whole = Glyph.from_strokes([np.array(stroke, float) for stroke in make_strokes(digit)])
        assert compute_glyph_cost(whole, is_drawn=False) < 0.5
        points = whole.skeleton.points
        for side in points[:, 0] < points[:, 0].mean(), points[:, 0] > points[:, 0].mean():
            half = Glyph(Skeleton(points[side], 0, whole.skeleton.length / 2))
            [prediction] = reader.read(half).digits
            if prediction.text not in "?1" and prediction.confidence > 0.7:
                confident_count += 1
                assert compute_glyph_cost(half, is_drawn=False) > 0.05 - np.log(prediction.confidence)
    assert confident_count > 0


@pytest.mark.parametrize("quarter_turns", range(4))
@pytest.mark.parametrize("inset", [0, 1])
@pytest.mark.parametrize("size", [(90, 200), (640, 480)])
def test_one_pixel_window_border_is_ignored(size, inset, quarter_turns):
    pixels = np.array(scenes.render_ink(make_strokes("4"), np.random.default_rng(0), size=size))
    np.rot90(pixels, quarter_turns)[inset] = 229
    assert [DigitReader.default().read(image).text for image in (pixels, 255 - pixels)] == ["4", "4"]


@pytest.mark.parametrize("digit", "023456789")
@pytest.mark.parametrize("image_height", [28, 300])
def test_tight_crop_gives_the_same_text_as_with_a_margin(digit, image_height):
    options = {"size": (image_height, image_height), "height": (0.7, 0.7), "stroke_width": (0.12, 0.12)}
    crop = scenes.render_tight_crop(make_strokes(digit), np.random.default_rng(0), **options)
    images = crop, ImageChops.invert(crop), np.pad(crop, image_height // 5, constant_values=255)
    assert [DigitReader.default().read(image).text for image in images] == [digit] * 3


@pytest.mark.parametrize("stroke_width", [3, 6, 10, 16])
@pytest.mark.parametrize("size", [(500, 260), (1000, 700)])
def test_decimal_point_of_one_pen_dot(size, stroke_width):
    image = Image.new("L", size, 255)
    draw = ImageDraw.Draw(image)
    for stroke in make_strokes("12", height=150, left=10) + make_strokes("5", height=150, left=330):
        draw.line(stroke.ravel().tolist(), 0, stroke_width, joint="curve")
    draw.circle((283, 205), (stroke_width - 1) / 2, 0)
    assert DigitReader.default().read(image).text == "12.5"


@pytest.mark.parametrize("rows", [["27435"], ["374"], ["2057", "8364"]])
def test_upside_down_image_is_rotated(rows):
    strokes = layouts.arrange_rows([[make_strokes(digit) for digit in row] for row in rows])
    assert DigitReader.default().read(np.rot90(layouts.render_strokes(strokes), 2)).lines == rows


@pytest.mark.parametrize("text", ["6", "69", "906", "1968"])
def test_symmetric_number_is_not_rotated(text):
    assert DigitReader.default().read(layouts.render_strokes(make_strokes(text))).text == text


def encode_tiff(pages):
    return scenes.encode_image(pages[0], "TIFF", save_all=True, append_images=pages[1:])


def test_every_page_of_a_tiff_is_read():
    pages = [
        scenes.render_clean_image(make_strokes(text), np.random.default_rng(0)) for text in ("27", "", "305")
    ]
    reading = DigitReader.default().read(io.BytesIO(encode_tiff(pages)))
    assert reading.lines == ["27", "305"]
    assert [(number.row, number.page) for number in reading.numbers] == [(0, 0), (1, 2)]


def test_tiff_with_too_many_pages_raises():
    with pytest.raises(ValueError, match="limit of 40 pages"):
        read_text(encode_tiff([Image.new("L", (8, 8))] * 41))


@settings(max_examples=60)
@given(
    st.tuples(st.integers(1, 60), st.integers(1, 60)),
    st.lists(
        st.tuples(*[st.integers(0, 12).map(lambda value: 5 * value)] * 4, st.integers(1, 4)), max_size=6
    ),
)
def test_degenerate_image_gives_a_consistent_reading(size, segments):
    image = Image.new("L", size, 255)
    for *ends, stroke_width in segments:
        ImageDraw.Draw(image).line(ends, 0, stroke_width)
    reading = DigitReader.default().read(image)
    assert sorted("".join(map("".join, reading.table))) == sorted(reading.text.replace(" ", ""))
