"""`dtree fit`: fit and cross-validate a tree on a table."""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

from dtree.cli.import_options import (
    add_import_arguments,
    build_import_options,
    print_messages,
    use_utf8_output,
)
lazy from dtree.tables.analysis import Analysis, Choices, analyze
lazy from dtree.tables.learners import MAX_CART_DEPTH, Algorithm, TreeSettings
lazy from dtree.tables.reading import read_file
lazy from dtree.tables.sources import FileSource
lazy from dtree.tables.type_inference import AmbiguousNumberError
lazy from dtree.tree.estimators.model_files import write_atomically

CRITERIA = ("gini", "entropy", "gain_ratio", "squared_error", "absolute_error")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="delimited text, ARFF or a workbook")
    parser.add_argument("--target", metavar="NAME", help="the column to predict (default: inferred)")
    parser.add_argument("--task", choices=["classification", "regression"], help="default: inferred")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="NAME", help="leave out a column; repeatable"
    )
    parser.add_argument(
        "--include",
        action="append",
        default=[],
        metavar="NAME",
        help="use a column that is left out; repeatable",
    )
    parser.add_argument(
        "--output", type=Path, metavar="MODEL.json", help="save the model for `dtree predict`"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    group = parser.add_argument_group("tree options")
    group.add_argument("--algorithm", type=str.upper, choices=["CART", "ID3", "C4.5"], default="CART")
    group.add_argument(
        "--max-depth", type=_parse_count, metavar="N", help="default: chosen by cross-validation"
    )
    group.add_argument("--class-weight", choices=["balanced"], help="CART: give rare classes equal weight")
    group.add_argument("--criterion", choices=CRITERIA, metavar="NAME", help=f"CART: {', '.join(CRITERIA)}")
    group.add_argument(
        "--min-samples-leaf", type=_parse_count, default=1, metavar="N", help="CART: default 1"
    )
    group.add_argument(
        "--ccp-alpha", type=_parse_alpha, default=0.0, metavar="X", help="CART: cost-complexity pruning"
    )
    group.add_argument("--min-branch-size", type=_parse_count, default=1, metavar="N", help="C4.5: default 1")
    add_import_arguments(parser)


def _parse_count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not an integer from 1")
    return int(text)


def _parse_alpha(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0")
    return float(text)


def run(options: argparse.Namespace) -> int:
    try:
        analysis = analyze(FileSource(options.file, read_file(options.file)), _build_choices(options))
        if analysis.table:
            print_messages(options.file, analysis.list_notes())
        if analysis.error:
            raise analysis.error
        assert analysis.result
        depth = min(
            options.max_depth or analysis.result.default_depth, len(analysis.result.validation_scores)
        )
        model = analysis.build_model(depth)
        if options.output:
            if options.output.exists() and options.output.samefile(options.file):
                raise ValueError("--output would overwrite the table")
            write_atomically(options.output, model.to_json())
    except OSError as error:
        print(f"dtree: {error}", file=sys.stderr)
        return 1
    except ValueError as error:
        hint = " (--decimal . or --decimal ,)" if isinstance(error, AmbiguousNumberError) else ""
        print_messages(options.file, [f"{error}{hint}"])
        return 1
    report = _build_report(analysis, depth)
    if options.json:
        use_utf8_output()
        print(json.dumps(report, ensure_ascii=False))
    else:
        print(model.format_rules())
        print(f"Import options: {_format_import_options(analysis)}")
        _print_report(report)
    return 0


def _build_choices(options: argparse.Namespace) -> Choices:
    settings = TreeSettings(
        Algorithm(options.algorithm),
        options.criterion,
        options.class_weight,
        options.min_samples_leaf,
        options.ccp_alpha,
        options.min_branch_size,
    )
    if settings.algorithm == Algorithm.CART and (options.max_depth or 0) > MAX_CART_DEPTH:
        raise ValueError(f"--max-depth can be at most {MAX_CART_DEPTH} for CART, not {options.max_depth}")
    if settings.algorithm != Algorithm.CART and settings != TreeSettings(
        settings.algorithm, min_branch_size=settings.min_branch_size
    ):
        raise ValueError("--class-weight, --criterion, --min-samples-leaf and --ccp-alpha are for CART only")
    is_regression = None if options.task is None else options.task == "regression"
    return Choices(
        build_import_options(options),
        options.target,
        is_regression,
        tuple(options.include),
        tuple(options.exclude),
        settings,
    )


def _build_report(analysis: Analysis, depth: int) -> dict[str, Any]:
    task, result = analysis.task, analysis.result
    assert task and result  # noqa: PT018
    report: dict[str, Any] = {
        "target": task.target,
        "task": "regression" if task.is_regression else "classification",
        "features": list(task.features),
        "rows": analysis.sample_count,
        "algorithm": str(result.settings.algorithm),
        "depth": depth,
        "metric": result.metric,
        "score": float(result.validation_scores[depth - 1]),
        "baseline": float(result.baseline_score),
        "folds": result.fold_count,
    }
    if result.class_sizes is not None and result.confusion_matrices is not None:
        matrix = result.confusion_matrices[depth - 1]
        recalls = matrix.diagonal() / matrix.sum(axis=1)
        report["recall"] = dict(zip(map(str, result.class_sizes.index), recalls.tolist(), strict=True))
        report["confusion_matrix"] = matrix.tolist()
    if result.rare_class_aucs is not None:
        report["rare_class"] = str(result.rare_class)
        report["auc"] = float(result.rare_class_aucs[depth - 1])
    return report


def _format_import_options(analysis: Analysis) -> str:
    options = analysis.options.to_dict()
    column_types = options.pop("column_types")
    # Numbers are the majority, so only the other types are listed.
    options["column_types"] = {name: value for name, value in column_types.items() if value != "number"}
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def _print_report(report: dict[str, Any]) -> None:
    print(f"Target: {report['target']} ({report['task']}, {report['rows']:,} rows)")
    print(f"Features: {', '.join(report['features'])}")
    print(
        f"{report['folds']}-fold cross-validation at depth {report['depth']}: "
        f"{report['metric']} {report['score']:.3f}, baseline {report['baseline']:.3f}"
    )
    if "recall" in report:
        print("Recall: " + ", ".join(f"{name} {recall:.3f}" for name, recall in report["recall"].items()))
    if "auc" in report:
        print(f"AUC for {report['rare_class']}: {report['auc']:.3f}")
