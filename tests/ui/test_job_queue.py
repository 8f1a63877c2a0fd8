import os
import time
from contextlib import contextmanager

import numpy as np
import psutil
import pytest

from dtree.digits.samples import parse_samples
from dtree.i18n import InputError, get_language, use_language
from dtree.ui.job_queue import LARGE_CALL_BYTES, JobQueue


@contextmanager
def start_queue(**limits):
    queue = JobQueue(**limits)
    try:
        yield queue
    finally:
        queue.stop()


@pytest.fixture(scope="module")
def queue():
    with start_queue(max_worker_bytes=6 * 10**8, abandon_seconds=0.5) as queue:
        yield queue


def wait_for_result(queue, job):
    while not queue.poll(job, 0.1):
        pass
    return queue.get_result(job)


def run(queue, function, *arguments):
    return wait_for_result(queue, queue.submit(function, *arguments))


def test_job_runs_in_another_process_in_the_callers_language(queue):
    assert run(queue, os.getpid) != os.getpid()
    with use_language("zh"):
        assert run(queue, get_language) == "zh"


def test_input_error_keeps_its_values_across_processes(queue):
    with pytest.raises(InputError, match='line 1: "label" is missing'):
        run(queue, parse_samples, b"{}")


def test_identical_call_attaches_to_the_queued_job(queue):
    job = queue.submit(np.sum, np.eye(3, order="F"))
    assert queue.submit(np.sum, np.eye(3, order="F")) is job
    assert queue.submit(np.sum, np.eye(2)) is not job
    assert wait_for_result(queue, job) == 3


def test_abandoned_job_is_terminated_and_the_next_job_advances(queue):
    worker_pid = run(queue, os.getpid)
    abandoned = queue.submit(time.sleep, 600)
    while queue.get_position(abandoned):
        queue.poll(abandoned, 0.05)
    second, third = queue.submit(os.getpid), queue.submit(abs, -1)
    assert [queue.get_position(job) for job in (abandoned, second, third)] == [0, 1, 2]
    assert wait_for_result(queue, second) != worker_pid
    assert abandoned.future.cancelled()
    assert not psutil.pid_exists(worker_pid)


def test_small_and_large_calls_do_not_wait_for_each_other(queue):
    blocking_job = queue.submit(time.sleep, 600)
    large_job = queue.submit(len, bytes(LARGE_CALL_BYTES + 1))
    while not queue.poll(large_job, 0.05):
        queue.poll(blocking_job, 0)
    assert queue.get_result(large_job) == LARGE_CALL_BYTES + 1
    assert not blocking_job.future.done()


def test_job_over_the_memory_limit_is_refused_and_the_queue_recovers(queue):
    with pytest.raises(InputError, match=r"memory limit of 0\.6 GB"):
        run(queue, np.ones, 2 * 10**8)
    assert run(queue, abs, -2) == 2


def test_job_over_the_time_limit_is_refused():
    with start_queue(timeout_seconds=0.2) as queue, pytest.raises(InputError, match=r"time limit of 0\.2 s"):
        run(queue, time.sleep, 600)
