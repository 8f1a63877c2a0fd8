"""`dtree predict`: print a table as CSV, with a saved tree's prediction for each row."""

import argparse
import sys

from dtree.cli.import_options import (
    add_import_arguments,
    build_import_options,
    print_messages,
    use_utf8_output,
)
lazy from dtree.tables.model import load_model, predict_file
lazy from dtree.tables.reading import read_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL.json", help="from `dtree fit --output` or the table page")
    parser.add_argument("file", metavar="FILE", help="a table with the model's features")
    add_import_arguments(parser)


def run(options: argparse.Namespace) -> int:
    try:
        model = load_model(options.model)
        content = read_file(options.file)
    except (OSError, ValueError) as error:
        print(f"dtree: {error}", file=sys.stderr)
        return 1
    try:
        predictions = predict_file(model, content, build_import_options(options))
    except ValueError as error:
        print_messages(options.file, [error])
        return 1
    print_messages(options.file, predictions.notes)
    use_utf8_output()
    sys.stdout.write(predictions.format_csv())
    return 0
