"""`dtree read`: print the digits in images. Many files are read in parallel."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any
lazy import glob
lazy import json
lazy import multiprocessing
lazy from concurrent.futures import ProcessPoolExecutor

lazy import cv2
lazy from tqdm import tqdm

lazy from dtree import jit
lazy from dtree.digits.reader import DigitReader
lazy from dtree.digits.reading import DigitReading, NumberReading
lazy from dtree.spreadsheet import format_csv_rows

Record = dict[str, Any]  # one line of --json

MIN_FILES_FOR_PROGRESS = 20
# A forked worker starts at once. A spawned one imports everything again, which needs many files to pay.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
MIN_FILES_PER_WORKER = 20 if START_METHOD == "fork" else 500
MAX_WORKERS = 8  # each may hold a decoded photo
MAX_CHUNK_SIZE = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument(
        "--json", action="store_true", help="print JSON lines, with confidences and positions"
    )
    formats.add_argument(
        "--csv", action="store_true", help="print the table of numbers, with its blank cells"
    )
    parser.add_argument("--why", action="store_true", help="print each digit's decision path")


def run(options: argparse.Namespace) -> int:
    if options.csv and options.why:
        print("dtree: --why cannot be combined with --csv", file=sys.stderr)
        return 2
    _load_reader()
    paths = [path for pattern in options.files for path in _expand_wildcards(pattern)]
    format_record = json.dumps if options.json else _format_csv if options.csv else _format_text
    print_line = tqdm.write if sys.stdout.isatty() else print  # tqdm.write redraws the progress bar
    records = tqdm(
        _read_files(paths, include_why=options.why),
        total=len(paths),
        unit="file",
        leave=False,
        disable=None if len(paths) >= MIN_FILES_FOR_PROGRESS else True,
    )
    exit_status = 0
    for record in records:
        if message := record.get("error") or record.get("note"):
            tqdm.write(f"dtree: {_escape_path(record['file'])}: {message}", sys.stderr)
        if "error" in record:
            exit_status = 1
        if (options.json or "error" not in record) and (output := format_record(record)):
            print_line(output)
    return exit_status


def _load_reader() -> None:
    """Exempt the imported objects from garbage collection, which saves a quarter of one file's run time."""
    gc.disable()
    DigitReader.default()
    gc.freeze()
    gc.enable()


def _expand_wildcards(pattern: str) -> list[str]:
    """Windows shells pass wildcards to the program unexpanded."""
    if os.path.exists(pattern):
        return [pattern]
    return sorted(glob.glob(pattern)) or [pattern]


def _read_files(paths: list[str], *, include_why: bool) -> Iterator[Record]:
    """Yield the records in the order of `paths`."""
    read_file = partial(_read_file, include_why=include_why)
    cv2.setNumThreads(1)  # OpenCV's threads do not survive a fork, and gain little at this image size
    worker_count = min(os.process_cpu_count() or 1, MAX_WORKERS, len(paths) // MIN_FILES_PER_WORKER)
    if worker_count < 2:
        yield from map(read_file, paths)
        return
    with jit.disable_interpreter():  # forked workers inherit the tree and the compiled kernels
        first_record = read_file(paths[0])
    yield first_record
    ignore_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)  # the parent handles them
    pool = ProcessPoolExecutor(worker_count, multiprocessing.get_context(START_METHOD), ignore_interrupts)
    chunk_size = min(len(paths) // (8 * worker_count) + 1, MAX_CHUNK_SIZE)
    try:
        yield from pool.map(read_file, paths[1:], chunksize=chunk_size)
    finally:
        pool.shutdown(cancel_futures=True)


def _read_file(path: str, *, include_why: bool) -> Record:
    """Return an error record for any exception, so that one file cannot stop the others."""
    try:
        return _build_record(path, include_why=include_why)
    except OSError as error:
        return {"file": path, "error": error.strerror or str(error)}
    except ValueError as error:
        return {"file": path, "error": str(error)}
    except Exception as error:
        return {"file": path, "error": f"internal error: {error!r}"}


def _build_record(path: str, *, include_why: bool) -> Record:
    reading = DigitReader.default().read(path)
    record = {
        "file": path,
        "text": reading.text,
        "lines": reading.lines,
        "digits": [_serialize_digit(digit, include_why=include_why) for digit in reading.digits],
        "numbers": [_serialize_number(number) for number in reading.numbers],
        "table": reading.table,
    }
    if reading.writing and reading.writing.has_no_number:
        record["note"] = "no handwritten number was found"
    return record


def _serialize_digit(digit: DigitReading, *, include_why: bool) -> Record:
    record = {"text": digit.text, "confidence": round(digit.confidence, 4)}
    return record | {"why": digit.why()} if include_why else record


def _serialize_number(number: NumberReading) -> Record:
    return {
        "text": number.text,
        "confidence": round(number.confidence, 4),
        "row": number.row,
        "column": number.column,
        "box": number.box,
        "page": number.page,
    }


def _format_text(record: Record) -> str:
    lines = [f"{_escape_path(record['file'])}\t{record['text']}"]
    for digit in record["digits"]:
        if "why" in digit:
            lines.append(f"  {digit['text']}")
            lines += [f"    {sentence}" for sentence in digit["why"]]
    return "\n".join(lines)


def _format_csv(record: Record) -> str:
    return format_csv_rows(record["table"], line_terminator="\n").removesuffix("\n")


def _escape_path(path: str) -> str:
    """A tab or a newline in a file name must not look like a separator."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in path)
