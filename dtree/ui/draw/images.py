"""Uploaded images. They wait in the session, so that a page switch does not drop the unread ones."""

from collections import deque
from dataclasses import dataclass, field
from threading import Lock

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dtree.i18n import InputError, _
from dtree.ui import streamlit_internals
from dtree.ui.components.uploader import notify_file_error, receive_uploads
from dtree.ui.reader_input import ReaderInput
from dtree.ui.selection import IMAGE_ID_PREFIX
from dtree.ui.session import Session
from dtree.vision.image_io import MAX_BYTES

MAX_IMAGES = 30

# Decoding one image at a time, across all sessions, bounds the memory.
_DECODING_LOCK = Lock()


@dataclass
class _ImageQueue:
    files: deque[UploadedFile] = field(default_factory=deque)
    batch_size: int = 0
    has_selected: bool = False  # whether an image of this batch has been selected
    # A run that was interrupted inside a file finishes it while the session's next run has already begun.
    lock: Lock = field(default_factory=Lock)


def render_image_uploader(session: Session) -> None:
    label = _("Or read a photo or screenshot")
    with receive_uploads(
        label, "images", MAX_BYTES, release_files=False, accept_multiple_files=True
    ) as files:
        if files:
            queue = session.get_page_state(_ImageQueue)
            queue.files.extend(files)
            queue.batch_size = len(queue.files)
            queue.has_selected = False


def read_pending_images(session: Session) -> None:
    """Every page calls this, so an interrupted batch resumes wherever the user has gone."""
    queue = session.get_page_state(_ImageQueue)
    if not queue.files:
        return
    placeholder = st.empty()
    progress_bar = placeholder.container(key="image-progress").empty()
    while queue.files:
        read_count = queue.batch_size - len(queue.files)
        text = _("Reading image {number} of {total}", number=read_count + 1, total=queue.batch_size)
        progress_bar.progress(read_count / queue.batch_size, text)
        with queue.lock:
            if queue.files:
                _read_next_image(session, queue)
    placeholder.empty()


def _read_next_image(session: Session, queue: _ImageQueue) -> None:
    file = queue.files[0]
    name = file.name  # the input outlives the file, and must not refer to it
    if len(session.selection.images) >= MAX_IMAGES:
        error = InputError("only {n} images are kept at a time: remove some first", n=MAX_IMAGES)
        image = ReaderInput.from_error(lambda: name, error)
    else:
        with _DECODING_LOCK:
            image = ReaderInput.from_ink(lambda: name, file)
    if image.error:
        notify_file_error(session, name, image.error)
    else:
        input_id = IMAGE_ID_PREFIX + file.file_id
        session.selection.images[input_id] = image
        if not queue.has_selected:
            session.selection.select_input(input_id)
            queue.has_selected = True
    queue.files.popleft()
    streamlit_internals.release_uploads([file.file_id])
