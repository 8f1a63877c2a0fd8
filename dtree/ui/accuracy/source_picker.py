"""The choice of digits to evaluate, and the upload of sample files."""

import hashlib
from dataclasses import dataclass, field

import streamlit as st

from dtree.digits.evaluation.sample_files import (
    MAX_SAMPLE_COUNT,
    SampleFile,
    UploadedFile,
    load_sample_files,
    merge_sample_files,
)
from dtree.digits.evaluation.sources import MNIST_SOURCE, SKLEARN_SOURCE, DigitSource, get_default_source
from dtree.digits.model_spec import ModelSpec
from dtree.digits.samples import MAX_FILE_BYTES
from dtree.i18n import N_, InputError, _, strip_traceback
from dtree.ui import query_params
from dtree.ui.components.mounting import render_error
from dtree.ui.components.uploader import receive_uploads
from dtree.ui.job_queue import JOB_QUEUE, run_job

BUILTIN_SOURCES = {"mnist": MNIST_SOURCE, "test": SKLEARN_SOURCE}
SOURCE_LABELS = {"mnist": N_("Real handwriting"), "test": N_("8×8 test digits"), "file": N_("Sample files")}
MAX_INLINE_BYTES = 50_000  # about 50 samples, which take less time than a round trip to a worker
MAX_TOTAL_BYTES = 2 * MAX_FILE_BYTES


@dataclass
class UploadState:
    """A session's sample files. Each upload adds to them. The keys are digests of the files' bytes."""

    pending: dict[bytes, UploadedFile] = field(default_factory=dict)
    files: dict[bytes, SampleFile] = field(default_factory=dict)
    errors: list[tuple[str, ValueError]] = field(default_factory=list)  # of the last upload, by file name
    source: DigitSource | None = None
    byte_count: int = 0

    def add_upload(self, name: str, data: bytes) -> None:
        digest = hashlib.sha256(name.encode(errors="replace") + data).digest()
        if digest in self.files or digest in self.pending:
            return
        if self.byte_count + len(data) > MAX_TOTAL_BYTES:
            error = InputError(
                "the files together are over the limit of {limit} MB", limit=MAX_TOTAL_BYTES // 10**6
            )
            self.errors.append((name, error))
            return
        self.byte_count += len(data)
        self.pending[digest] = UploadedFile(name, data)

    def load_pending(self) -> None:
        """If the user leaves the page meanwhile, the files stay pending until the next visit."""
        uploads = list(self.pending.values())
        remaining_count = MAX_SAMPLE_COUNT - sum(
            len(sample_file.lines) for sample_file in self.files.values()
        )
        try:
            if sum(len(upload.data) for upload in uploads) <= MAX_INLINE_BYTES:
                results = load_sample_files(uploads, remaining_count)
            else:
                results = run_job(load_sample_files, uploads, remaining_count)
        except InputError as error:
            results = [strip_traceback(error)] * len(uploads)
        for (digest, upload), result in zip(self.pending.items(), results, strict=True):
            if isinstance(result, SampleFile):
                self.files[digest] = result
            else:
                self.errors.append((upload.name, result))
                self.byte_count -= len(upload.data)
        self.pending = {}
        self.source = merge_sample_files(list(self.files.values())) if self.files else None

    def clear(self) -> None:
        vars(self).update(vars(UploadState()))


def select_source(spec: ModelSpec, uploads: UploadState) -> tuple[DigitSource | None, bool]:
    """Returns the selected source, which is None until a file is uploaded, and whether it is the uploads."""
    default = next(name for name, source in BUILTIN_SOURCES.items() if source is get_default_source(spec))
    name = query_params.bind_widget(
        st.segmented_control,
        _("Score the trees on"),
        "digits",
        list(SOURCE_LABELS),
        default,
        format_func=lambda name: _(SOURCE_LABELS[name]),
        required=True,
        label_visibility="collapsed",
    )
    if name in BUILTIN_SOURCES:
        return BUILTIN_SOURCES[name], False
    JOB_QUEUE.start_workers()
    if uploads.pending:
        uploads.load_pending()
    for file_name, error in uploads.errors:
        render_error(_("{name} was not read: {cause}.", name=file_name, cause=error))
    return uploads.source, True


def render_uploader(uploads: UploadState) -> None:
    if uploads.source:
        label = _("Add more sample files")
    else:
        label = _("Sample files from the Teach page (JSON lines): your own, or a whole class's at once")
    with receive_uploads(label, "scored", MAX_FILE_BYTES, accept_multiple_files=True) as files:
        if files:
            uploads.errors = []
        for file in files:
            uploads.add_upload(file.name, file.getvalue())
    if uploads.source:
        st.button(_("Remove these files"), on_click=uploads.clear)
