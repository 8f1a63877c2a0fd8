"""From a source to a cross-validated tree in one call, which the page and the command line share.

The result holds summaries and trees, but not the table, so it is small enough to keep for each session.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd
import pyarrow as pa

from dtree.i18n import InputError, _, ngettext, strip_traceback
from dtree.tables.datasets import classic
from dtree.tables.dates import TEMPORAL_TYPES
from dtree.tables.evaluation import CrossValidationResult, cross_validate
from dtree.tables.learners import (
    BIN_COUNT,
    CLASSIFICATION_CRITERIA,
    MAX_MULTIWAY_CELLS,
    REGRESSION_CRITERIA,
    Algorithm,
    CartLearner,
    TreeSettings,
)
from dtree.tables.model import MAX_PREVIEW_COLUMNS, PREVIEW_ROW_COUNT, TableModel
from dtree.tables.options import ColumnType, ImportOptions, Note, truncate_text
from dtree.tables.parsing.grid import Grid
from dtree.tables.parsing.workbook import SheetError
from dtree.tables.reading import Table, build_table, check_column_names, parse_content
from dtree.tables.sources import BuiltinSource, Source
from dtree.tables.task import (
    MAX_CATEGORIES,
    ExclusionReason,
    Task,
    build_task,
    can_be_classes,
    find_excluded_columns,
    is_numeric,
    select_samples,
)

MAX_CATEGORY_LENGTH = 200  # longer text is not offered as a value to try
EXAMPLE_SEARCH_ROWS = 100
MAX_LISTED_NAMES = 8


@dataclass(frozen=True)
class Choices:
    """What the user has chosen. None leaves a choice to inference."""

    options: ImportOptions = field(default_factory=ImportOptions)
    target: str | None = None
    is_regression: bool | None = None
    included_columns: tuple[str, ...] = ()  # features, even if they are excluded by default
    excluded_columns: tuple[str, ...] = ()
    settings: TreeSettings = field(default_factory=TreeSettings)


@dataclass(frozen=True)
class ColumnSummary:
    column_type: ColumnType
    missing_count: int
    exclusion_reason: ExclusionReason | None
    categories: tuple[str, ...] = ()
    value_range: float = 0.0


@dataclass(frozen=True, eq=False)
class TableSummary:
    row_count: int
    columns: Mapping[str, ColumnSummary]
    preview: pd.DataFrame  # the first rows
    example_row: pd.DataFrame  # the first row with the fewest missing values
    notes: tuple[Note, ...]
    has_ambiguous_dates: bool


@dataclass(eq=False)
class Analysis:
    """Filled in stage by stage. If `error` is set, the fields of the later stages are None."""

    options: ImportOptions  # with what has been inferred so far
    error: InputError | None = None
    sheet_names: tuple[str, ...] = ()
    raw_preview: pd.DataFrame | None = None  # the first lines as they were split
    table: TableSummary | None = None
    task: Task | None = None
    target_can_be_classes: bool = False  # a numeric target that allows either task
    target_variance: float | None = None
    supports_multiway: bool = False
    sample_count: int = 0
    result: CrossValidationResult | None = None

    def list_notes(self) -> list[str]:
        """Everything that was decided for the user, in the current language."""
        assert self.table
        notes = [str(note) for note in self.table.notes]
        if len(self.sheet_names) > 1:
            message = _(
                "“{sheet}” was read, one of {n} sheets.", sheet=self.options.sheet, n=len(self.sheet_names)
            )
            notes.append(message)
        if not (self.options.encoding or "utf").lower().startswith("utf"):
            notes.append(
                _(
                    "The text was decoded as {encoding}. If it looks garbled, choose another encoding.",
                    encoding=self.options.encoding,
                )
            )
        if self.task is None:
            return notes
        target, columns = self.task.target, self.table.columns
        unused_names = columns.keys() - {target, *self.task.features}
        groups = []
        for reason in ExclusionReason:
            if names := [
                name for name in columns if name in unused_names and columns[name].exclusion_reason is reason
            ]:
                groups.append(_(reason.value, columns=_format_names(names)))
        if groups:
            notes.append(_("Left out: {columns}.", columns=_(", ").join(groups)))
        if missing_count := columns[target].missing_count:
            notes.append(
                ngettext(
                    "{n:,} row has no “{column}”, and is left out.",
                    "{n:,} rows have no “{column}”, and are left out.",
                    missing_count,
                    column=truncate_text(target),
                )
            )
        return notes

    def build_model(self, depth: int) -> TableModel:
        assert self.table and self.task and self.result  # noqa: PT018
        options = ImportOptions(
            decimal=self.options.decimal,
            date_order=self.options.date_order,
            missing_values=self.options.missing_values,
            column_types={name: self.table.columns[name].column_type for name in self.task.features},
        )
        return TableModel(
            self.result.learner.truncate(depth), self.task.target, options, self.result.class_sizes
        )


def _format_names(names: list[str]) -> str:
    quoted_names = [f"“{truncate_text(name)}”" for name in names[:MAX_LISTED_NAMES]]
    if len(names) > MAX_LISTED_NAMES:
        quoted_names.append("…")
    return _(", ").join(quoted_names)


def analyze(source: Source, choices: Choices, is_strict: bool = True) -> Analysis:
    """Unless `is_strict`, a choice that does not suit the table, such as an absent column, is ignored."""
    analysis = Analysis(choices.options)
    try:
        table = _read_source(source, choices.options, is_strict, analysis)
        # Arrow keeps freed memory for reuse, so the cells' text would add to the memory of the fit.
        pa.default_memory_pool().release_unused()
        excluded = find_excluded_columns(table)
        analysis.options = table.options
        analysis.table = _summarize_table(table, excluded)
        if not is_strict:
            choices = _drop_unsuitable_columns(choices, table)
        _fit_table(table, excluded, choices, is_strict, analysis)
    except InputError as error:
        analysis.error = error
        strip_traceback(error)
        if isinstance(error, SheetError):
            analysis.sheet_names = error.sheet_names
    return analysis


def warm_up() -> None:
    """Load the encoding models and the kernels that a large table needs, before the first one arrives."""
    for name in "penguins", "diabetes":
        content = classic(name, "zh").to_csv(index=False).encode("gb18030")
        frame = build_table(parse_content(content, ImportOptions())).frame
        for max_bins in None, BIN_COUNT:
            X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
            CartLearner.fit(X, y, TreeSettings(), max_bins).apply_by_depth(X, 1)


def _read_source(source: Source, options: ImportOptions, is_strict: bool, analysis: Analysis) -> Table:
    if isinstance(source, BuiltinSource):
        frame = classic(source.name, source.language)
        return Table(frame, declared_roles={frame.columns[-1]: "target"})
    grid = parse_content(source.content, options)
    analysis.options = grid.options
    analysis.sheet_names = grid.sheet_names
    analysis.raw_preview = _preview_grid(grid)
    table = build_table(grid)
    if is_strict:
        check_column_names(table, options.column_types or ())
    return table


def _preview_grid(grid: Grid) -> pd.DataFrame:
    return grid.cells.iloc[:PREVIEW_ROW_COUNT, :MAX_PREVIEW_COLUMNS].astype(object).map(truncate_text)


def _summarize_table(table: Table, excluded: dict[str, ExclusionReason]) -> TableSummary:
    frame = table.frame
    columns = {}
    for name, column_type in table.column_types.items():
        column = frame[name]
        summary = ColumnSummary(column_type, int(column.isna().sum()), excluded.get(name))
        if is_numeric(column):
            columns[name] = replace(summary, value_range=float(column.max() / 2 - column.min() / 2) * 2)
        else:
            categories = column.cat.categories[:MAX_CATEGORIES]
            columns[name] = replace(
                summary, categories=tuple(value for value in categories if len(value) <= MAX_CATEGORY_LENGTH)
            )
    # As objects, these rows do not keep each column's whole list of categories alive.
    head = frame.head(EXAMPLE_SEARCH_ROWS).astype(object)
    example_row = head.loc[[head.count(axis=1).idxmax()]]
    preview = head.head(PREVIEW_ROW_COUNT).copy()
    return TableSummary(
        len(frame), columns, preview, example_row, table.notes, bool(table.ambiguous_date_columns)
    )


def _drop_unsuitable_columns(choices: Choices, table: Table) -> Choices:
    names = table.frame.columns
    if choices.target is not None and choices.target not in names:
        choices = replace(choices, target=None, is_regression=None)
    return replace(
        choices,
        included_columns=tuple(name for name in choices.included_columns if name in names),
        excluded_columns=tuple(name for name in choices.excluded_columns if name in names),
    )


def _fit_table(
    table: Table, excluded: dict[str, ExclusionReason], choices: Choices, is_strict: bool, analysis: Analysis
) -> None:
    task = build_task(table, excluded, choices.target, choices.included_columns, choices.excluded_columns)
    target = table.frame[task.target]
    analysis.target_can_be_classes = can_be_classes(target)
    if choices.is_regression is not None and (is_strict or analysis.target_can_be_classes):
        task = replace(task, is_regression=choices.is_regression)
    analysis.task = task
    X, y = select_samples(table, task)
    analysis.sample_count = len(y)
    analysis.target_variance = float(y.var(ddof=0)) if task.is_regression else None
    column_types = table.column_types
    has_dates = any(column_types[name] in TEMPORAL_TYPES for name in task.features)
    analysis.supports_multiway = not (task.is_regression or has_dates or X.size > MAX_MULTIWAY_CELLS)
    analysis.result = cross_validate(X, y, _check_settings(choices.settings, task, is_strict, analysis))


def _check_settings(settings: TreeSettings, task: Task, is_strict: bool, analysis: Analysis) -> TreeSettings:
    if settings.algorithm != Algorithm.CART and not analysis.supports_multiway:
        if is_strict:
            raise InputError(
                "ID3 and C4.5 need classes to predict, at most {limit:,} cells, and no dates or times",
                limit=MAX_MULTIWAY_CELLS,
            )
        settings = replace(settings, algorithm=Algorithm.CART)
    criteria = REGRESSION_CRITERIA if task.is_regression else CLASSIFICATION_CRITERIA
    if settings.criterion not in (None, *criteria):
        if is_strict:
            raise InputError(
                "the criterion for this target must be one of {criteria}", criteria=", ".join(criteria)
            )
        settings = replace(settings, criterion=None)
    if settings.class_weight and task.is_regression:
        if is_strict:
            raise InputError(
                "class weights need classes, and “{column}” is read as amounts", column=task.target
            )
        settings = replace(settings, class_weight=None)
    return settings
