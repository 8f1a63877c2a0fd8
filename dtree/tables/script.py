"""The Python script that fits the same tree. A user's text enters it only through `repr`."""

from dtree.tables.analysis import Analysis
from dtree.tables.dates import TEMPORAL_TYPES
from dtree.tables.learners import Algorithm, CartLearner, Learner
from dtree.tables.options import ColumnType
from dtree.tables.sources import BuiltinSource, FileSource, Source

INDENT = "    "


def build_script(source: Source, analysis: Analysis, depth: int) -> str:
    assert analysis.table and analysis.task and analysis.result  # noqa: PT018
    task = analysis.task
    reader, reading_lines = _build_reading_lines(source, analysis)
    has_class_codes = (
        not task.is_regression and analysis.table.columns[task.target].column_type == ColumnType.NUMBER
    )
    imports, fitting_lines = _build_fitting_lines(analysis.result.learner.truncate(depth), analysis)
    lines = [
        *sorted([f"from dtree.tables import {reader}", *imports]),
        "",
        *reading_lines,
        "features = [",
        *(f"{INDENT}{name!r}," for name in task.features),
        "]",
        f"rows = frame.dropna(subset=[{task.target!r}])",
        "X = rows[features]",
        f"y = rows[{task.target!r}]" + (".astype(int)" if has_class_codes else ""),
        "",
        *fitting_lines,
    ]
    return "\n".join(lines) + "\n"


def _build_reading_lines(source: Source, analysis: Analysis) -> tuple[str, list[str]]:
    """The name of the reading function, and the lines that call it with every import option."""
    if isinstance(source, BuiltinSource):
        language = "" if source.language == "en" else f", language={source.language!r}"
        return "classic", [f"frame = classic({source.name!r}{language})"]
    if isinstance(source, FileSource):
        reader, arguments = "read_table", [f"{source.name!r},"]
    else:
        reader, arguments = "read_rows", [repr(line) for line in source.content.splitlines(keepends=True)]
        arguments[-1] += ","
    options = analysis.options.to_dict()
    column_types = options.pop("column_types")
    arguments += [f"{name}={value!r}," for name, value in options.items()]
    arguments += [
        "column_types={",
        *(f"{INDENT}{name!r}: {value!r}," for name, value in column_types.items()),
        "},",
    ]
    return reader, [f"table = {reader}(", *(INDENT + line for line in arguments), ")", "frame = table.frame"]


def _build_fitting_lines(learner: Learner, analysis: Analysis) -> tuple[list[str], list[str]]:
    """The imports, and the lines that fit the tree and print its rules."""
    assert analysis.table and analysis.result  # noqa: PT018
    if isinstance(learner, CartLearner):
        estimator_class = type(learner.estimator)
        defaults = estimator_class().get_params()
        parameters = [
            f"{name}={value!r}"
            for name, value in learner.estimator.get_params().items()
            if value != defaults[name]
        ]
        has_dates = any(column.column_type in TEMPORAL_TYPES for column in analysis.table.columns.values())
        imports = [
            f"from dtree import {estimator_class.__name__}",
            "from dtree.tables.cart_export import format_rules",
        ]
        return imports, [
            f"tree = {estimator_class.__name__}({', '.join(parameters)}).fit(X, y)",
            f"print(format_rules(tree, y{', table.column_types' if has_dates else ''}))",
        ]
    settings = analysis.result.settings
    is_id3 = settings.algorithm == Algorithm.ID3
    choose = "id3" if is_id3 else f"lambda splits: c45(splits, min_branch_size={settings.min_branch_size})"
    imports = [
        "from dtree.tables.learners import as_categories, find_continuous_features",
        f"from dtree.tables.multiway import {'grow, id3' if is_id3 else 'c45, grow'}",
        "from dtree.tables.multiway_export import rules",
    ]
    return imports, [
        "X = as_categories(X, continuous=find_continuous_features(X))",
        f"tree = grow(X, y.to_numpy(), {choose}, max_depth={learner.depth})",
        "print(rules(tree, y.name))",
    ]
