"""Several users' sample files, merged into one evaluation set."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from dtree.digits.evaluation.datasets import EvaluationSet, LabeledInputs
from dtree.digits.evaluation.sources import SAMPLE_PREFIX, DigitSource
from dtree.digits.samples import MAX_LINES, UNKNOWN_WRITER, parse_samples
from dtree.i18n import InputError, ngettext, strip_traceback

MAX_SAMPLE_COUNT = MAX_LINES  # in all files together
ANONYMOUS_WRITERS = (UNKNOWN_WRITER, "me")  # older versions of the Teach page wrote "me" for everyone


@dataclass(frozen=True)
class UploadedFile:
    name: str
    data: bytes


@dataclass(frozen=True, eq=False)
class SampleFile:
    name: str
    lines: Sequence[str]  # each sample as JSON, from which its link and its tile are made
    content_hashes: Sequence[str]
    digits: EvaluationSet


def load_sample_files(
    uploads: Sequence[UploadedFile], max_sample_count: int = MAX_SAMPLE_COUNT
) -> list[SampleFile | ValueError]:
    """A file or an error for each of `uploads`. It takes about a millisecond per sample."""
    results: list[SampleFile | ValueError] = []
    for upload in uploads:
        try:
            sample_file = _load_sample_file(upload, max_sample_count)
        except ValueError as error:
            results.append(strip_traceback(error))
        else:
            results.append(sample_file)
            max_sample_count -= len(sample_file.lines)
    return results


def _load_sample_file(upload: UploadedFile, max_sample_count: int) -> SampleFile:
    samples = parse_samples(upload.data)
    if not samples:
        raise InputError("it holds no samples")
    if len(samples) > max_sample_count:
        raise InputError("the files together are over the limit of {limit:,} samples", limit=MAX_SAMPLE_COUNT)
    return SampleFile(
        upload.name,
        [sample.json_line for sample in samples],
        [sample.content_hash for sample in samples],
        LabeledInputs.from_samples(samples).extract_features(),
    )


def merge_sample_files(files: Sequence[SampleFile]) -> DigitSource:
    """An anonymous sample takes its file's name as its writer.

    A sample that a later file repeats under the same writer counts once, with the later label.
    """
    new_rows: list[np.ndarray] = []
    later_samples: set[tuple[str, str]] = set()
    for sample_file in reversed(files):
        keys = list(zip(sample_file.digits.writers, sample_file.content_hashes, strict=True))
        new_rows.insert(0, np.array([key not in later_samples for key in keys]))
        later_samples.update(keys)
    parts = [
        _name_anonymous_writers(sample_file.digits[is_new], default_writer)
        for sample_file, is_new, default_writer in zip(files, new_rows, _get_unique_stems(files), strict=True)
    ]
    digits = EvaluationSet.concatenate(parts)
    lines = [
        sample_file.lines[index]
        for sample_file, part in zip(files, parts, strict=True)
        for index in part.indices
    ]
    duplicate_count = sum(len(sample_file.lines) for sample_file in files) - len(digits)
    first_name = files[0].name
    file_count = len(files)

    def get_name() -> str:
        return (
            ngettext("{n:,} sample file", "{n:,} sample files", file_count) if file_count > 1 else first_name
        )

    def get_description() -> str:
        description = ngettext(
            "{n:,} sample from {name}, with no split.",
            "{n:,} samples from {name}, with no split.",
            len(digits),
            name=get_name(),
        )
        if not duplicate_count:
            return description
        duplicates = ngettext(
            "{n:,} more is repeated in a later file, and counts once.",
            "{n:,} more are repeated in a later file, and count once.",
            duplicate_count,
        )
        return f"{description} {duplicates}"

    def format_digit_id(index: int) -> str:
        record = json.loads(lines[index]) | {"writer": digits.writers[index]}
        return SAMPLE_PREFIX + json.dumps(record, separators=(",", ":"))

    return DigitSource(get_name, get_description, lambda: digits, format_digit_id)


def _get_unique_stems(files: Sequence[SampleFile]) -> list[str]:
    """Each file's name without its suffix. A repeated one is numbered."""
    stems = [PurePath(sample_file.name).stem for sample_file in files]
    return [
        f"{stem} #{stems[: index + 1].count(stem)}" if stems.count(stem) > 1 else stem
        for index, stem in enumerate(stems)
    ]


def _name_anonymous_writers(digits: EvaluationSet, default_writer: str) -> EvaluationSet:
    writers = [default_writer if writer in ANONYMOUS_WRITERS else writer for writer in digits.writers]
    return replace(digits, writers=np.array(writers, object))
