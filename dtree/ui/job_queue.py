"""Run heavy jobs in worker processes, with time and memory limits, so that they stall no other session."""

import hashlib
import multiprocessing
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field

import psutil
import streamlit as st
from pebble import ProcessExpired, ProcessPool

from dtree.i18n import InputError, _, get_language, strip_traceback
from dtree.ui import job_worker

# Calls above this size have a worker of their own. So a small table never waits behind large ones, and only
# one large table at a time is in a worker's memory.
LARGE_CALL_BYTES = 2 * 10**6
TIMEOUT_SECONDS = 180  # from the job's start; the largest table within the limits takes about a minute
MAX_WORKER_BYTES = 3 * 10**9
# A rerun stops a page's thread, and the next run attaches to the same job within this time.
ABANDON_SECONDS = 3
STATUS_INTERVAL_SECONDS = 0.4
MONITOR_INTERVAL_SECONDS = 0.05  # a worker can fill about 100 MB in this time


@dataclass(eq=False)
class Job[Result]:
    future: Future[Result]
    is_large: bool
    last_poll_time: float = field(default_factory=time.monotonic)


class JobQueue:
    """Two first-in, first-out queues with one worker each. A job that nobody polls is cancelled."""

    def __init__(
        self,
        timeout_seconds: float = TIMEOUT_SECONDS,
        max_worker_bytes: int = MAX_WORKER_BYTES,
        abandon_seconds: float = ABANDON_SECONDS,
    ) -> None:
        self._timeout_seconds = timeout_seconds
        self._max_worker_bytes = max_worker_bytes
        self._abandon_seconds = abandon_seconds
        self._jobs: dict[bytes, Job] = {}  # by the digest of the call, in order of submission
        self._lock = threading.Lock()
        self._is_monitoring = False
        # Forking a process that has threads can deadlock the child.
        context = multiprocessing.get_context("spawn")
        self._pools = {
            is_large: ProcessPool(1, initializer=job_worker.initialize, context=context)
            for is_large in (False, True)
        }

    def start_workers(self) -> None:
        """Start the worker processes ahead of the first job. They take about two seconds to import."""
        if not all(pool.active for pool in self._pools.values()):  # reading the property starts a pool
            raise RuntimeError("the job queue is stopped")

    def stop(self) -> None:
        for pool in self._pools.values():
            pool.stop()
            pool.join()

    def submit[Result](self, function: Callable[..., Result], *arguments: object) -> Job[Result]:
        """Queue `function(*arguments)`, or return the job of an identical call that is already queued."""
        call = (get_language(), function, arguments)
        digest, byte_count = _measure_call(call)
        is_large = byte_count > LARGE_CALL_BYTES
        with self._lock:
            if digest not in self._jobs:
                future = self._pools[is_large].schedule(
                    job_worker.execute, call, timeout=self._timeout_seconds
                )
                self._jobs[digest] = Job(future, is_large)
            job = self._jobs[digest]
            job.last_poll_time = time.monotonic()
            if not self._is_monitoring:
                self._is_monitoring = True
                threading.Thread(target=self._monitor_jobs, daemon=True).start()
        return job

    def poll(self, job: Job, timeout: float) -> bool:
        """Wait up to `timeout` seconds, and return whether the job is done. Polling keeps it alive."""
        job.last_poll_time = time.monotonic() + timeout
        wait([job.future], timeout)
        return job.future.done()

    def get_position(self, job: Job) -> int:
        """0 once the job runs, or else its position among the waiting jobs, from 1."""
        with self._lock:
            futures = [queued.future for queued in self._jobs.values() if queued.is_large == job.is_large]
        waiting = [future for future in futures if not (future.running() or future.done())]
        return waiting.index(job.future) + 1 if job.future in waiting else 0

    def get_result[Result](self, job: Job[Result]) -> Result:
        """The result of a finished job. A job that passed a limit raises `InputError`."""
        with self._lock:
            self._jobs = {digest: queued for digest, queued in self._jobs.items() if queued is not job}
        try:
            return job.future.result()
        except TimeoutError:
            raise InputError(
                "the job was stopped at the time limit of {limit:g} seconds", limit=self._timeout_seconds
            ) from None
        except ProcessExpired, MemoryError:
            raise InputError(
                "the job crashed, or was stopped at the memory limit of {limit:g} GB",
                limit=self._max_worker_bytes / 10**9,
            ) from None
        except InputError as error:
            raise strip_traceback(error) from None

    def _monitor_jobs(self) -> None:
        while self._cancel_abandoned_jobs():
            self._kill_oversized_workers()
            time.sleep(MONITOR_INTERVAL_SECONDS)

    def _cancel_abandoned_jobs(self) -> bool:
        """Returns whether any job is left."""
        with self._lock:
            for digest, job in list(self._jobs.items()):
                if time.monotonic() - job.last_poll_time > self._abandon_seconds:
                    job.future.cancel()  # terminates its worker, which the pool replaces
                    del self._jobs[digest]
            self._is_monitoring = bool(self._jobs)
            return self._is_monitoring

    def _kill_oversized_workers(self) -> None:
        # Unlike setrlimit, this works on macOS and Windows too.
        for child in multiprocessing.active_children():
            with suppress(psutil.NoSuchProcess):
                worker = psutil.Process(child.pid)
                if worker.memory_info().rss > self._max_worker_bytes:
                    worker.kill()


def _measure_call(call: object) -> tuple[bytes, int]:
    """The digest and the size in bytes of the pickled `call`."""
    pickled = pickle.dumps(call)
    return hashlib.sha256(pickled).digest(), len(pickled)


JOB_QUEUE = JobQueue()


def run_job[Result](function: Callable[..., Result], *arguments: object) -> Result:
    """Return `function(*arguments)` from a worker process, and show the job's status meanwhile.

    `function` is defined at module level. The job is cancelled when the user leaves the page.
    """
    job = JOB_QUEUE.submit(function, *arguments)
    status = st.empty()
    start_time = time.monotonic()
    while not JOB_QUEUE.poll(job, STATUS_INTERVAL_SECONDS):
        # Streamlit stops this thread inside the next call once the user has left.
        if position := JOB_QUEUE.get_position(job):
            start_time = time.monotonic()
            status.caption(_("Waiting for the server: you are number {n} in the queue.", n=position))
        else:
            status.caption(_("Working… {seconds:.0f} s", seconds=time.monotonic() - start_time))
    status.empty()
    return JOB_QUEUE.get_result(job)
