from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from dtree import DigitReader
from dtree.digits.evaluation.sample_files import UploadedFile, load_sample_files, merge_sample_files
from dtree.digits.evaluation.scoring import summarize_accuracy
from dtree.digits.evaluation.sources import MNIST_SOURCE, SKLEARN_SOURCE, get_default_source, load_digit
from dtree.digits.samples import Sample, dump_samples
from dtree.digits.specs import EXPERT, MODEL_SPECS, SHAPES, TEXTBOOK
from dtree.ui.accuracy.overview import build_tile
from dtree.ui.accuracy.report import build_report
from tests.support.browser import make_strokes

# The labels are wrong on purpose. The inputs are one digit, two digits and a dash.
SAMPLES = [
    Sample(5, make_strokes("4")),
    Sample(4, make_strokes("11")),
    Sample(1, [np.array([[0.0, 0], [90, 3]])]),
]
FILE_SOURCE = merge_sample_files(load_sample_files([UploadedFile("a.jsonl", dump_samples(SAMPLES).encode())]))


@pytest.mark.parametrize(
    ("source", "spec"),
    [(MNIST_SOURCE, SHAPES), (MNIST_SOURCE, EXPERT), (SKLEARN_SOURCE, TEXTBOOK), (FILE_SOURCE, SHAPES)],
)
def test_every_tile_links_to_a_digit_that_reads_as_its_caption(source, spec):
    report = build_report(source, DigitReader.default, spec)
    misread_rows = np.flatnonzero(~report.evaluation.is_correct)
    assert len(misread_rows)
    for row in misread_rows:
        tile = build_tile(report, row)
        (digit_id,) = parse_qs(urlsplit(tile.href).fragment)["subject"]
        segmented, caption = load_digit(digit_id)
        text = report.reader.read(segmented).text
        assert tile.text == {0: "blank", 1: text}.get(len(text), "in parts")
        assert text != str(tile.label)
        assert caption.endswith(f"labelled {tile.label}")


@pytest.mark.parametrize("spec", MODEL_SPECS, ids=str)
def test_sidebar_summary_matches_the_pages_default_report(spec):
    report = build_report(get_default_source(spec), DigitReader.default, spec)
    assert summarize_accuracy(DigitReader.default(spec)).accuracy == report.evaluation.accuracy


def test_taught_file_is_scored_whole_with_the_trees_before_teaching():
    def get_reader(spec):
        reader = DigitReader.default(spec)
        return reader.taught(SAMPLES[:1]) if spec.can_fine_tune else reader

    report = build_report(FILE_SOURCE, get_reader, SHAPES)
    assert get_reader(SHAPES).read(SAMPLES[0]).text == "5"
    assert report.format_headline() == "The Shapes tree reads 0 of 3 digits correctly: 0.0%."
    assert "You have taught 1 of them, so the trees are scored as they were before" in report.format_note()
