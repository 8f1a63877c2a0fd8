"""`dtree rebuild`: train the digit trees again."""

import argparse
import re
import sys
from pathlib import Path

lazy from dtree.digits import pretrained
lazy from dtree.digits.training import rebuild, sources

MIN_GLYPH_COUNT = 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--samples",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE",
        help="real handwriting to learn from too: sample files, or directories of DIGIT/WRITER-n.png",
    )
    parser.add_argument(
        "--exclude-writers",
        type=_parse_pattern,
        metavar="REGEX",
        help="leave out the writers whose whole name matches, to score on them later",
    )
    parser.add_argument(
        "--glyphs",
        type=_parse_glyph_count,
        metavar="N",
        help="the size of the training set (default: 3,000,000); fewer is faster and less accurate",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIRECTORY", help="where to write the trees (default: into the package)"
    )


def run(options: argparse.Namespace) -> int:
    output_directory = options.out or pretrained.MODEL_DIRECTORY
    try:
        sample_sets = []
        for path in options.samples:
            sample_sets.append(sources.load_samples(path, options.exclude_writers))
            writers = {sample.writer for sample in sample_sets[-1]}
            print(f"{path}: {len(sample_sets[-1]):,} samples, {len(writers):,} writers", flush=True)
        rebuild.rebuild_models(output_directory, sample_sets, options.glyphs or rebuild.GLYPH_COUNT)
    except (OSError, ValueError) as error:
        print(f"dtree: {error}", file=sys.stderr)
        return 1
    print(f"Wrote the trees to {output_directory}")
    return 0


def _parse_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.PatternError as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from error


def _parse_glyph_count(text: str) -> int:
    if not (text.isdecimal() and int(text) >= MIN_GLYPH_COUNT):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least {MIN_GLYPH_COUNT}")
    return int(text)
