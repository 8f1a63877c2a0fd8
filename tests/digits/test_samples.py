import numpy as np
import pytest

from dtree import DigitReader
from dtree.digits.samples import Sample, deduplicate_samples, dump_samples, parse_samples
from tests.support import scenes
from tests.support.browser import make_strokes

STROKES_LINE = '{"label":7,"writer":"Zoë","strokes":[[[0,0],[60.5,0],[22,100]]]}\n'
GRID_LINE = '{"label":1,"writer":"me","strokes":[],"grid":[' + ",".join("0001" * 16) + "]}\n"
CANONICAL_FILE = (STROKES_LINE + GRID_LINE).replace("ë", "\\u00eb")


@pytest.mark.parametrize(
    "data",
    [
        CANONICAL_FILE.encode(),
        (STROKES_LINE + GRID_LINE).encode(),
        (STROKES_LINE + GRID_LINE).encode("utf-8-sig"),
        (STROKES_LINE + GRID_LINE).encode("utf-16"),
        CANONICAL_FILE.replace("\n", "\r\n").encode(),
        CANONICAL_FILE.replace('"me"', '" me\\u00a0"').encode(),
        CANONICAL_FILE.replace("\n", "\n \n").rstrip().encode(),
        CANONICAL_FILE.replace(":7", ': "7"').replace(":1,", ':1.0, "note": "extra",').encode(),
    ],
)
def test_encoding_and_formatting_do_not_change_the_samples(data):
    assert dump_samples(parse_samples(data)) == CANONICAL_FILE


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"label": 7, "str', "not one whole JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[1]", "expected one object"),
        (b'{"strokes": [[[0, 0]]]}', '"label" is missing'),
        (b'{"label": 12, "strokes": [[[0, 0]]]}', "the label must be a digit"),
        (b'{"label": 1, "strokes": []}', "the strokes hold no ink"),
        (b'{"label": 1, "strokes": [[0, 0]]}', "strokes must be"),
        (b'{"label": 1, "strokes": [[[0, NaN]]]}', "stroke 1 has"),
        (b'{"label": 1, "strokes": [], "grid": [17]}', '"grid" must list'),
        (b'{"label": 1, "strokes": [], "centre_line": [1]}', '"centre_line" must have'),
        (
            b'{"label": 1, "strokes": [], "centre_line": {"points": [], "pen": 1, "length": 1}}',
            '"centre_line"',
        ),
        (b'{"writer": "Zo\xeb"}', "not UTF-8"),
    ],
)
def test_invalid_line_raises_error_with_line_number(line, message):
    with pytest.raises(ValueError, match=f"line 3: {message}"):
        parse_samples(CANONICAL_FILE.encode() + line)


@pytest.mark.parametrize("text", "0123456789")
def test_image_sample_keeps_its_skeleton_in_a_round_trip(text):
    (digit,) = (
        DigitReader.default()
        .read(scenes.render_clean_image(make_strokes(text), np.random.default_rng(0)))
        .digits
    )
    sample = digit.to_sample(3)
    (stored,) = parse_samples(sample.json_line.encode())
    assert (stored.json_line, stored.content_hash) == (sample.json_line, digit.glyph.content_hash)
    assert np.array_equal(stored.grid, digit.grid)
    assert np.mean(stored.glyph.shape_features == digit.glyph.shape_features) > 0.95


def test_deduplication_keeps_the_last_label_of_equal_ink():
    first, other = parse_samples(CANONICAL_FILE.encode())
    relabelled, translated = Sample(1, first.strokes), Sample(7, [stroke + 1 for stroke in first.strokes])
    assert deduplicate_samples([first, other, relabelled, translated]) == (other, relabelled, translated)


def test_letter_record_is_accepted_only_on_request():
    data = b'{"letter": "K", "strokes": [[[0, 0], [0, 90]]]}'
    assert [sample.label for sample in parse_samples(data, allow_letters=True)] == [10]
    with pytest.raises(ValueError, match='line 1: "label" is missing'):
        parse_samples(data)
