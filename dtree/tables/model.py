"""A table's tree with the way its columns were read: saving it, loading it, and predicting a file."""

import csv
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
lazy import xlsxwriter

from dtree.i18n import N_, InputError
from dtree.spreadsheet import escape_formula
from dtree.tables import multiway_export
from dtree.tables.cart_export import CartDescription, format_estimate
from dtree.tables.learners import CartLearner, Learner, MultiwayLearner, as_categories
from dtree.tables.numbers import is_number
from dtree.tables.options import ColumnType, ImportOptions, Note, truncate_text
from dtree.tables.parsing.grid import TEXT_DTYPE
from dtree.tables.parsing.layout import Layout, deduplicate_names, find_layout
from dtree.tables.reading import convert_layout, parse_content
from dtree.tables.type_inference import AmbiguousNumberError
from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier, DecisionTreeRegressor
from dtree.tree.export.nodes import Nodes

PREDICTION_COLUMN = "prediction"
PREVIEW_ROW_COUNT = 8
MAX_PREVIEW_COLUMNS = 50
MAX_SHEET_ROWS = 1_048_575
MAX_SHEET_CELL_LENGTH = 32_767
# Numbers that a spreadsheet shows as they are written: no leading or trailing zero, and at most 15 digits.
_PLAIN_NUMBER = r"-?(0|[1-9]\d{0,10})(\.\d{0,14}[1-9])?"


@dataclass(frozen=True, eq=False)
class TableModel:
    learner: Learner
    target: str
    # `column_types` lists the features in order. The other options resolve what a new file leaves open.
    options: ImportOptions
    class_sizes: pd.Series | None = None  # None for regression, and in a loaded model

    @property
    def feature_types(self) -> Mapping[str, str]:
        return self.options.column_types or {}

    def _describe_cart(self, learner: CartLearner) -> CartDescription:
        return CartDescription(learner.estimator, self.target, self.class_sizes, self.feature_types)

    def build_nodes(self) -> Nodes:
        if isinstance(self.learner, CartLearner):
            return self._describe_cart(self.learner).build_nodes()
        return multiway_export.build_diagram_nodes(self.learner.root, self.target)

    def format_rules(self) -> str:
        if isinstance(self.learner, CartLearner):
            return self._describe_cart(self.learner).format_rules()
        return multiway_export.rules(self.learner.root, self.target)

    def to_json(self) -> str:
        """The tree's own model file, with one more key, "table"."""
        if isinstance(self.learner, CartLearner):
            document = json.loads(self.learner.estimator.to_json())
        else:
            document = multiway_export.to_document(self.learner.root)
        document["table"] = {"target": self.target, "options": self.options.to_dict()}
        return json.dumps(document, ensure_ascii=False, separators=(",", ":"))

    def find_known_categories(self) -> dict[str, set[str]]:
        """The categories that training saw, for each text feature that the tree splits on."""
        if isinstance(self.learner, CartLearner):
            estimator = self.learner.estimator
            used_features = self.learner.compute_importances().index
            categories = {
                estimator.feature_names_in_[i]: values for i, values in estimator.tree_.categories.items()
            }
            return {
                name: set(map(str, values)) for name, values in categories.items() if name in used_features
            }
        return {
            node.split.column: set(node.children)
            for node in self.learner.nodes
            if node.split and node.split.threshold is None
        }


def load_model(path: str | PathLike[str]) -> TableModel:
    """Load a file from `dtree fit`, the table page, or `save` of a tree fitted on a DataFrame."""
    try:
        document = json.loads(Path(path).read_bytes())
    except ValueError, RecursionError:
        raise ValueError(f"{path} is not a dtree model: it is not JSON, or is truncated") from None
    try:
        learner, feature_types = _load_learner(path, document)
        section = document.get("table", {"target": "", "options": {"column_types": feature_types}})
        options = ImportOptions(**section["options"])
        if not feature_types.keys() <= dict(options.column_types or {}).keys():
            raise ValueError(f"{path} is damaged: its column types do not match its tree")
        return TableModel(learner, str(section["target"]), options)
    except KeyError, TypeError, AttributeError, RecursionError:
        raise ValueError(f"{path} is not a dtree model of a table with named columns") from None


def _load_learner(
    path: str | PathLike[str], document: dict[str, Any]
) -> tuple[Learner, dict[str, ColumnType]]:
    if "answer" in document:
        learner = MultiwayLearner(multiway_export.from_document(document))
        splits = [node.split for node in learner.nodes if node.split]
        return learner, {
            split.column: ColumnType.TEXT if split.threshold is None else ColumnType.NUMBER
            for split in splits
        }
    is_regression = document["estimator"] == DecisionTreeRegressor.__name__
    estimator = DecisionTreeRegressor.load(path) if is_regression else DecisionTreeClassifier.load(path)
    return CartLearner(estimator), {
        name: ColumnType.TEXT if index in estimator.tree_.categories else ColumnType.NUMBER
        for index, name in enumerate(estimator.feature_names_in_)
    }


@dataclass(frozen=True, eq=False)
class Predictions:
    """A file's cells as they were written, and a last column of predictions."""

    header: list[str]
    cells: pd.DataFrame  # of text
    notes: tuple[Note, ...]

    @property
    def fits_workbook(self) -> bool:
        longest_cell = max(column.str.len().max() for _name, column in self.cells.items())
        return len(self.cells) <= MAX_SHEET_ROWS and longest_cell <= MAX_SHEET_CELL_LENGTH

    def escape_formulas(self) -> Predictions:
        """Prefix an apostrophe to the text that a spreadsheet would evaluate when it opens a CSV file."""
        header = _escape_formulas(pd.Series(self.header, dtype=TEXT_DTYPE)).tolist()
        return replace(self, header=header, cells=self.cells.apply(_escape_formulas))

    def format_csv(self) -> str:
        buffer = io.StringIO()
        writer = csv.writer(buffer, lineterminator="\n")
        writer.writerow(self.header)
        writer.writerows(zip(*(column.tolist() for _name, column in self.cells.items()), strict=True))
        return buffer.getvalue()

    def format_workbook(self) -> bytes:
        """An .xlsx file. Text is written as text, so it is never a formula, and 00123 keeps its zeros."""
        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            for position, (name, (_label, column)) in enumerate(
                zip(self.header, self.cells.items(), strict=True)
            ):
                sheet.write_string(0, position, name)
                is_plain = column.str.fullmatch(_PLAIN_NUMBER) & (column.str.len() <= 16)
                for row, (cell, is_plain_number) in enumerate(
                    zip(column.tolist(), is_plain.tolist(), strict=True), 1
                ):
                    if is_plain_number:
                        sheet.write_number(row, position, float(cell))
                    elif cell:
                        sheet.write_string(row, position, cell)
        return buffer.getvalue()


def _escape_formulas(cells: pd.Series) -> pd.Series:
    """Numbers in any notation, such as -1,5, and lone dashes are harmless, and stay as they are."""
    candidates = cells[~cells.str.match(r"\w") & (cells != "")]
    candidates = candidates[~is_number(candidates) & ~candidates.str.fullmatch("[-+]+")]
    escaped_cells = cells.copy()
    escaped_cells.loc[candidates.index] = candidates.map(escape_formula).astype(cells.dtype)
    return escaped_cells


@dataclass(frozen=True)
class PredictionSummary:
    """What the page shows of a predicted file. The prediction is the first column."""

    header: list[str]
    rows: list[tuple[int, list[str]]]  # the first rows, with their line numbers
    row_count: int
    notes: tuple[Note, ...]
    has_formula_text: bool
    fits_workbook: bool


def summarize_predictions(model: TableModel, content: bytes) -> PredictionSummary:
    predictions = predict_file(model, content, ImportOptions())
    escaped = predictions.escape_formulas()
    positions = [-1, *range(min(len(predictions.header) - 1, MAX_PREVIEW_COLUMNS))]
    preview = predictions.cells.iloc[:PREVIEW_ROW_COUNT, positions]
    return PredictionSummary(
        header=[predictions.header[position] for position in positions],
        rows=[(line, list(map(truncate_text, cells))) for line, *cells in preview.itertuples()],
        row_count=len(predictions.cells),
        notes=predictions.notes,
        has_formula_text=escaped.header != predictions.header or not escaped.cells.equals(predictions.cells),
        fits_workbook=predictions.fits_workbook,
    )


def export_predictions(model: TableModel, content: bytes, suffix: str) -> bytes:
    """A file for a spreadsheet: "xlsx", or "csv" with the byte order mark that Excel needs."""
    predictions = predict_file(model, content, ImportOptions())
    if suffix == "xlsx":
        return predictions.format_workbook()
    return predictions.escape_formulas().format_csv().encode("utf-8-sig")


def predict_file(model: TableModel, content: bytes | str, options: ImportOptions) -> Predictions:
    """Predict each row of a file that has the model's features, in any order and among any other columns."""
    grid = parse_content(content, options)
    # The letters that stand in for a missing header could equal a row of data.
    expected_names = [name for name in model.feature_types if len(name) > 1 or not name.isupper()]
    layout = find_layout(grid, expected_names)
    feature_layout = _select_features(layout, list(model.feature_types))
    feature_options = replace(
        grid.options, column_types={**model.feature_types, **(options.column_types or {})}
    )
    if options.missing_values is None:
        # A token that was a category in training stays one, and one that was missing stays missing.
        feature_options = replace(feature_options, missing_values=model.options.missing_values or ())
    try:
        table = convert_layout(grid, feature_layout, feature_options)
    except AmbiguousNumberError:
        if model.options.decimal is None:
            raise
        return predict_file(model, content, replace(options, decimal=model.options.decimal))
    if table.ambiguous_date_columns:
        if model.options.date_order is None:
            raise InputError(
                "the dates in “{column}” can be read day first or month first: "
                "set the date order, or write them as 2024-01-31",
                column=table.ambiguous_date_columns[0],
            )
        return predict_file(model, content, replace(options, date_order=model.options.date_order))
    values = model.learner.predict(table.frame)
    positions = list(layout.positions.values())
    cells = grid.cells.loc[layout.rows.index, positions]
    format_prediction = format_estimate if values.dtype.kind == "f" else str
    cells[PREDICTION_COLUMN] = pd.Series(map(format_prediction, values.tolist()), cells.index, TEXT_DTYPE)
    header = list(layout.header_cells if layout.header_lines else layout.rows.columns)
    header.append(deduplicate_names([*layout.rows.columns, PREDICTION_COLUMN])[-1])
    return Predictions(header, cells, (*_describe_unseen_categories(model, table.frame), *table.notes))


def _select_features(layout: Layout, features: list[str]) -> Layout:
    names_by_folded_name = {name.casefold(): name for name in layout.rows}
    names = [name if name in layout.rows else names_by_folded_name.get(name.casefold()) for name in features]
    if missing_features := [feature for feature, name in zip(features, names, strict=True) if name is None]:
        columns = ", ".join(f"“{truncate_text(name)}”" for name in missing_features[:10])
        raise InputError("the file lacks columns that the tree was fitted on: {columns}", columns=columns)
    positions = {feature: layout.positions[str(name)] for feature, name in zip(features, names, strict=True)}
    return replace(
        layout, rows=layout.rows[names].set_axis(features, axis=1), positions=positions, declared_types={}
    )


def _describe_unseen_categories(model: TableModel, X: pd.DataFrame) -> list[Note]:
    notes = []
    message = N_(
        "“{column}” has values that training never saw: {n:,} in all, first “{value}” in line {line}."
    )
    for name, known_values in model.find_known_categories().items():
        values = as_categories(X[[name]].dropna())[name]
        unseen = values[~values.isin(known_values)]
        if len(unseen):
            notes.append(
                Note(
                    message,
                    column=name,
                    n=len(unseen),
                    value=truncate_text(unseen.iloc[0]),
                    line=unseen.index[0],
                )
            )
    return notes
