import csv
import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from dtree.ui.components.charts import Axis, BarChart, build_depth_chart, export_chart_png, export_table_png
from dtree.ui.components.confusion_matrix import ConfusionMatrix
from dtree.ui.components.download import format_csv

DEPTH_CHART = build_depth_chart("Depth", Axis("Accuracy", ".0%"), [0.5, 0.9, 1], [0.4, 0.8, 0.7], 20)
AWKWARD_LABELS = ["__proto__", "=1+1", "=1+1"]
BAR_CHART = BarChart("Bars", "Feature", "Importance", AWKWARD_LABELS, [0.5, 0.3, 0.2])
MATRIX = ConfusionMatrix("Matrix", np.array([[3, 1, 0], [0, 0, 0]]), AWKWARD_LABELS)


def parse_csv(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def decode_png(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"), int)


def test_depth_chart_marks_the_peak_and_clamps_the_current_depth():
    markers = [(marker.x, marker.label) for marker in DEPTH_CHART.markers]
    assert markers == [(2, "peak: 80.0%"), (3, "now: 70.0%")]


def test_line_chart_csv_has_a_column_per_series_and_the_note():
    assert parse_csv(format_csv(DEPTH_CHART.build_table(), "5 folds, seed 0"))[:2] == [
        ["Depth", "validation", "training", "Note"],
        ["1", "0.4", "0.5", "5 folds, seed 0"],
    ]


def test_confusion_matrix_csv_has_counts_and_recall():
    rows = parse_csv(format_csv(MATRIX.build_table()))
    assert rows[1:] == [["__proto__", "3", "1", "0", "0.75"], ["'=1+1", "0", "0", "0", ""]]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t1", "\r1", "＝1", "-1+1"])
def test_csv_escapes_formulas_in_headers_cells_and_the_note(text):
    header, row = parse_csv(format_csv(pd.DataFrame({text: [text]}), text))
    assert [header[0], *row] == [f"'{text}"] * 3


@pytest.mark.parametrize("cell", ["-5", "+1.5e3", -0.25, "张三", 'a,"b"\nc'])
def test_csv_preserves_numbers_and_ordinary_text(cell):
    assert parse_csv(format_csv(pd.DataFrame({"column": [cell]})))[1] == [str(cell)]


@pytest.mark.parametrize("chart", [DEPTH_CHART, BAR_CHART, MATRIX])
def test_chart_png_contains_the_colored_marks(chart):
    pixels = decode_png(export_chart_png(chart, "note"))
    is_green = pixels[..., 1] - pixels[..., 0] > 40
    assert is_green.sum() > 1000


def test_png_renders_chinese_characters():
    # Without a font for them, any two characters are drawn as the same placeholder box.
    first, second = (decode_png(export_table_png("", pd.DataFrame({"a": [text]}), "")) for text in "准确")
    assert not np.array_equal(first, second)
