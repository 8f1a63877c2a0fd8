"""Extract the MNIST features in a worker process on the first start, so that Draw never waits for them."""

import logging
import threading

import streamlit as st

from dtree.digits.data import load_mnist_images
from dtree.digits.evaluation.mnist_features import CHUNK_COUNT, extract_chunk, get_feature_cache
from dtree.digits.finding import find
from dtree.i18n import _
from dtree.jit import disable_interpreter
from dtree.ui.components.mounting import render_error
from dtree.ui.job_queue import JOB_QUEUE, STATUS_INTERVAL_SECONDS

RERUN_POLL_SECONDS = 2


class MnistLoader:
    def __init__(self) -> None:
        self.progress = 0.0
        self.has_failed = False
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    @property
    def is_ready(self) -> bool:
        return get_feature_cache().get() is not None

    def start(self) -> None:
        """Start the extraction, unless it is finished or running. After a failure it starts again."""
        with self._lock:
            if self.is_ready or (self._thread and self._thread.is_alive()):
                return
            self.has_failed = False
            self._thread = threading.Thread(target=self._extract_features, daemon=True)
            self._thread.start()

    def wait(self, timeout: float | None = None) -> bool:
        """Returns whether the features are ready."""
        if self._thread:
            self._thread.join(timeout)
        return self.is_ready

    def _extract_features(self) -> None:
        try:
            # Wait for the server's kernel compilation, or the worker would repeat it.
            with disable_interpreter():
                images, _labels = load_mnist_images()
                find(images[0])
            chunks = []
            for chunk_index in range(CHUNK_COUNT):  # one at a time, so that users' jobs get their turn
                job = JOB_QUEUE.submit(extract_chunk, chunk_index)
                while not JOB_QUEUE.poll(job, STATUS_INTERVAL_SECONDS):
                    pass
                chunks.append(JOB_QUEUE.get_result(job))
                self.progress = len(chunks) / CHUNK_COUNT
            get_feature_cache().store(chunks)
        except Exception:
            logging.getLogger(__name__).exception("MNIST feature extraction failed")
            self.has_failed = True


MNIST_LOADER = MnistLoader()


def require_mnist() -> bool:
    """Returns whether the features are ready. If not, it shows progress until they are, and reruns."""
    if MNIST_LOADER.is_ready:
        return True
    MNIST_LOADER.start()
    placeholder = st.empty()
    while not MNIST_LOADER.has_failed:
        message = _("Preparing 5,000 real handwritten digits. This happens only once on this computer.")
        placeholder.progress(MNIST_LOADER.progress, message)
        if MNIST_LOADER.wait(STATUS_INTERVAL_SECONDS):
            st.rerun()
    placeholder.empty()
    render_error(_("The real handwritten digits could not be prepared. Reload the page to try again."))
    return False


@st.fragment(run_every=RERUN_POLL_SECONDS)
def rerun_when_ready() -> None:
    """Renders nothing. Call it only while the extraction runs."""
    if MNIST_LOADER.is_ready or MNIST_LOADER.has_failed:
        st.rerun()
