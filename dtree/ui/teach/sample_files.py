"""Download the user's samples under their name, and add samples from a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import streamlit as st

from dtree.digits.fine_tuning import MAX_SAMPLES
from dtree.digits.samples import MAX_FILE_BYTES, Sample, deduplicate_samples, dump_samples, parse_samples
from dtree.i18n import InputError, _, strip_traceback
from dtree.templates import render_macro
from dtree.ui.browser_state import StoredSamples
from dtree.ui.components.download import render_download_button
from dtree.ui.components.mounting import render_markup
from dtree.ui.components.uploader import receive_uploads
from dtree.ui.correction import DEFAULT_WRITER
from dtree.ui.session import Session
from dtree.ui.teach.sample_list import MACROS

MAX_NAME_LENGTH = 40


@dataclass(frozen=True)
class ImportResult:
    file_name: str
    # The result is shown only while the browser holds exactly these labels, by content hash.
    expected_labels: dict[str, int]
    new_samples: list[Sample] = field(default_factory=list)
    conflicting_samples: list[Sample] = field(default_factory=list)  # stored with another label
    duplicate_count: int = 0
    error: ValueError | None = None


@dataclass
class SampleFileState:
    last_import: ImportResult | None = None
    stored_name: str = ""  # the browser's, as last copied into the text input


def render_sample_download(session: Session) -> None:
    samples = session.stored_samples.samples
    name = _render_name_input(session)
    render_download_button(
        _("Download samples"),
        build_file_name(name),
        lambda: dump_samples(sign_samples(samples, name)),
        disabled=not samples,
    )


def _render_name_input(session: Session) -> str:
    state = session.get_page_state(SampleFileState)
    if "writer" not in st.session_state or not (st.session_state["writer"] or state.stored_name):
        st.session_state["writer"] = state.stored_name = session.browser_state.writer
    typed_name = st.text_input(
        _("Your name, for the file"), key="writer", max_chars=MAX_NAME_LENGTH, live="50ms"
    )
    if typed_name != state.stored_name:
        state.stored_name = typed_name
        session.request_change(save_writer=typed_name)
    return " ".join(typed_name.split())


def build_file_name(name: str) -> str:
    words = re.findall(r"\w+", name)
    return "-".join(["samples", *words]) + ".jsonl"


def sign_samples(samples: Sequence[Sample], name: str) -> list[Sample]:
    """Set `name` as the writer of the user's own samples. Samples from other people's files keep theirs."""
    return [
        replace(sample, writer=name) if name and sample.writer == DEFAULT_WRITER else sample
        for sample in samples
    ]


def render_sample_upload(session: Session) -> None:
    stored = session.stored_samples
    state = session.get_page_state(SampleFileState)
    with receive_uploads(_("Add samples from a file (JSON lines)"), "samples_file", MAX_FILE_BYTES) as files:
        for file in files:
            state.last_import = import_samples(file.name, file.getvalue(), stored)
            session.request_change(**stored.build_add_change(*state.last_import.new_samples))
    result = state.last_import
    if result and result.expected_labels == _get_labels(stored.samples):
        relabel_change = stored.build_add_change(*result.conflicting_samples)
        render_markup(render_macro(MACROS, "render_import_result", result, relabel_change), "import-result")


def import_samples(file_name: str, data: bytes, stored: StoredSamples) -> ImportResult:
    """A stored label is never replaced, since the file may be older than a correction."""
    stored_labels = _get_labels(stored.samples)
    try:
        samples = deduplicate_samples(parse_samples(data))
        if not samples:
            raise InputError("it holds no samples")
        new_samples = [sample for sample in samples if sample.content_hash not in stored_labels]
        total_count = len(stored_labels) + len(new_samples)
        if total_count > MAX_SAMPLES:
            raise InputError(
                "that would make {n:,} samples, and the limit is {limit}", n=total_count, limit=MAX_SAMPLES
            )
    except ValueError as error:
        return ImportResult(file_name, stored_labels, error=strip_traceback(error))
    conflicting_samples = [
        sample for sample in samples if stored_labels.get(sample.content_hash, sample.label) != sample.label
    ]
    return ImportResult(
        file_name,
        stored_labels | _get_labels(new_samples),
        new_samples,
        conflicting_samples,
        duplicate_count=len(samples) - len(new_samples) - len(conflicting_samples),
    )


def _get_labels(samples: Sequence[Sample]) -> dict[str, int]:
    return {sample.content_hash: sample.label for sample in samples}
