"""The opening view: the trees ranked, the confusion matrix, and the misread digits."""

from dataclasses import dataclass, replace
from functools import lru_cache
from urllib.parse import urlencode

import numpy as np
import streamlit as st
from markupsafe import Markup
from PIL import Image, ImageOps
lazy import pandas as pd

from dtree.digits.evaluation.scoring import PREDICTION_LABELS
from dtree.digits.evaluation.sources import MNIST_PREFIX, resolve_digit_id
from dtree.digits.glyph import Glyph
from dtree.digits.samples import Sample
from dtree.i18n import _
from dtree.templates import render
from dtree.ui import query_params
from dtree.ui.accuracy.report import ReaderGetter, Report, build_report
from dtree.ui.accuracy.source_picker import BUILTIN_SOURCES
from dtree.ui.components.charts import BarChart, render_chart, render_footnote, render_headline
from dtree.ui.components.confusion_matrix import Cell, ConfusionMatrix, render_confusion_matrix
from dtree.ui.components.figures import draw_grid, draw_image, draw_strokes
from dtree.ui.components.mounting import render_markup

MAX_TILE_COUNT = 50  # every step of a slider redraws them
MAX_CLASS_TILE_COUNT = 150
MAX_WRITER_COUNT = 300  # the bars of more writers would take seconds to draw
MATRIX_HEIGHT = 390
ALL_MISTAKES = ""  # the value of the `cell` parameter that selects no cell


@dataclass(frozen=True)
class Tile:
    href: str
    image: Markup
    label: int
    text: str  # the prediction, or how segmentation failed
    writer: str


def render_overview(report: Report, get_reader: ReaderGetter, is_uploaded: bool) -> None:
    render_headline(report.format_headline())
    if caveats := report.format_caveats():
        render_footnote(" ".join(caveats), "caveats")
    matrix = ConfusionMatrix(_("Confusion matrix"), report.evaluation.confusion_matrix, PREDICTION_LABELS)
    cells = _list_cells(matrix)
    selected_cell = cells.get(query_params.get_option("cell", list(cells), ALL_MISTAKES))
    ranking_column, matrix_column, wall_column = st.columns([5, 7, 6], gap="medium")
    with ranking_column:
        if is_uploaded:
            _render_writers(report)
            _render_ranking(report, _("All trees"), "trees")
        else:
            for name, source in BUILTIN_SOURCES.items():
                is_selected = source is report.source
                source_report = (
                    report if is_selected else build_report(source, get_reader, report.reader.spec)
                )
                _render_ranking(source_report, source.get_name(), f"trees-{name}")
    with matrix_column:
        render_confusion_matrix(
            replace(matrix, selected_cell=selected_cell),
            "confusion-matrix",
            report.format_note(),
            MATRIX_HEIGHT,
            on_select=lambda cell: query_params.set_values(cell=cell and _format_cell(cell)),
        )
    with wall_column:
        _render_cell_selector(report, matrix, cells)
        _render_wall(report, selected_cell, is_uploaded)
    rejection_note = _("A “?” counts as wrong: the tree declined, or the ink was not found as one digit.")
    render_footnote(f"{report.source.get_description()} {rejection_note}")


def render_unreadable_notice(report: Report) -> None:
    render_headline(
        _(
            "The {tree} tree cannot read these digits: it needs a line, and they exist only as 8×8 grids. "
            "Choose one of the trees below in the settings.",
            tree=_(report.reader.spec.name),
        )
    )
    _render_ranking(report, report.source.get_name(), "trees")
    render_footnote(" ".join([report.source.get_description(), *report.format_caveats()]))


def _render_ranking(report: Report, title: str, key: str) -> None:
    specs = [spec for spec, evaluation in report.evaluations.items() if len(evaluation)]
    chart = BarChart(
        title,
        _("Tree"),
        _("Accuracy"),
        [_(spec.name) for spec in specs],
        [report.evaluations[spec].accuracy for spec in specs],
        highlighted_index=specs.index(report.reader.spec) if report.reader.spec in specs else len(specs),
        is_scaled_to_max=False,
    )
    render_chart(chart, key, report.format_note())


def _render_writers(report: Report) -> None:
    writers = sorted(report.evaluation.group_by_writer().items(), key=lambda item: item[1].accuracy)
    title = _("Writers, lowest score first")
    if len(writers) > MAX_WRITER_COUNT:
        title = _("The {n} writers with the lowest scores", n=MAX_WRITER_COUNT)
    chart = WriterChart(
        title,
        _("Writer"),
        _("Accuracy"),
        [writer for writer, _evaluation in writers],
        [evaluation.accuracy for _writer, evaluation in writers],
        is_scaled_to_max=False,
        sample_counts=[len(evaluation) for _writer, evaluation in writers],
    )
    render_chart(chart, "writers", report.format_note())


@dataclass(frozen=True, eq=False, kw_only=True)
class WriterChart(BarChart):
    """Plots at most MAX_WRITER_COUNT writers. The CSV has all, with their sample counts."""

    sample_counts: list[int]

    @property
    def height(self) -> int:
        return super().height * min(len(self.labels), MAX_WRITER_COUNT) // len(self.labels)

    def build_data(self) -> pd.DataFrame:
        return super().build_data().head(MAX_WRITER_COUNT)

    def build_table(self) -> pd.DataFrame:
        return super().build_table().assign(**{_("Samples"): self.sample_counts})


def _format_cell(cell: Cell) -> str:
    return "{}-{}".format(*cell)


def _list_cells(matrix: ConfusionMatrix) -> dict[str, Cell]:
    """The non-empty cells by their value in the URL: the errors, most frequent first, then the diagonal."""
    cells = [(int(row), int(column)) for row, column in np.argwhere(matrix.counts)]
    cells.sort(key=lambda cell: (cell[0] == cell[1], -matrix.counts[cell]))
    return {_format_cell(cell): cell for cell in cells}


def _render_cell_selector(report: Report, matrix: ConfusionMatrix, cells: dict[str, Cell]) -> None:
    """The keyboard's way to select a cell, which also serves as the title of the wall."""
    error_count = len(report.evaluation) - report.evaluation.correct_count
    labels = {ALL_MISTAKES: _("All misread digits: {n:,}", n=error_count)}
    labels |= {name: matrix.describe_cell(*cell) for name, cell in cells.items()}
    query_params.bind_widget(
        st.selectbox,
        _("Digits to show"),
        "cell",
        list(labels),
        ALL_MISTAKES,
        format_func=labels.get,
        label_visibility="collapsed",
    )


def _render_wall(report: Report, cell: Cell | None, has_writers: bool) -> None:
    evaluation = report.evaluation
    if cell is None:
        rows = np.flatnonzero(~evaluation.is_correct)
    else:
        rows = np.flatnonzero((evaluation.labels == cell[0]) & (evaluation.predictions == cell[1]))
    max_tile_count = MAX_CLASS_TILE_COUNT if has_writers else MAX_TILE_COUNT
    markup = render(
        "ui/accuracy/digit_wall.html",
        tiles=[build_tile(report, row) for row in rows[:max_tile_count]],
        total_count=len(rows),
        has_writers=has_writers,
        should_scroll_into_view=cell is not None,
    )
    render_markup(markup, f"digit-wall-{cell and _format_cell(cell)}")


def build_tile(report: Report, row: int) -> Tile:
    evaluation = report.evaluation
    digit_id = report.source.format_digit_id(int(evaluation.digits.indices[row]))
    text = PREDICTION_LABELS[evaluation.predictions[row]]
    text_length = int(evaluation.digits.text_lengths[row])
    if text_length == 0:
        text = _("blank")
    elif text_length > 1:
        text = _("in parts")
    image = _draw_mnist_digit(digit_id) if digit_id.startswith(MNIST_PREFIX) else _draw_digit(digit_id)
    href = f"path#{urlencode({'subject': digit_id})}"
    return Tile(href, image, int(evaluation.labels[row]), text, evaluation.digits.writers[row])


def _draw_digit(digit_id: str) -> Markup:
    ink, _caption = resolve_digit_id(digit_id)
    if isinstance(ink, Image.Image):
        return draw_image(ImageOps.invert(ink), "")
    assert isinstance(ink, Sample | Glyph)
    if ink.strokes:
        return draw_strokes(ink.strokes, "small", "")
    if ink.skeleton:
        return draw_strokes(ink.skeleton.points, "small", "")
    return draw_grid(ink.grid, "small", "")


# Users' samples are not cached, since this cache is shared between sessions.
_draw_mnist_digit = lru_cache(maxsize=2000)(_draw_digit)
