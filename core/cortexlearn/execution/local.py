"""Runs tasks on this machine: in forks where that is sound, and else in new interpreters."""

from __future__ import annotations

import multiprocessing
import os
import shutil
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from cortexlearn._utils.errors import RunError
from cortexlearn.execution.sharing import Shared
from cortexlearn.execution.threads import ONE_THREAD
from cortexlearn.execution.workers import drain
from cortexlearn.execution.workload import OnDone, Work, Workloads, components_of, perform

# The seconds of work that repay a new interpreter, or a fork of this one.
_WORTH_SPAWNING, _WORTH_FORKING = 4.0, 0.05
_LOADING = 1.0  # seconds that loading the kernels may take


def run_locally(workloads: Workloads, queue: deque[Work], jobs: int, on_done: OnDone) -> None:
    """Do all the work in `queue`, with as many workers as repay their start."""
    jobs = 1 if multiprocessing.current_process().daemon else jobs  # it may have no children
    pool = _spawned
    if (
        jobs > 1
        and len(queue) > 1
        and all(e.component.thread_safe for e in components_of(workloads))
    ):
        # A fork is sound only on Linux, and where no other thread can be holding a lock.
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        pool, start_up = (_forked, _WORTH_FORKING) if can_fork else (_spawned, _WORTH_SPAWNING)
        jobs = _workers_worth_starting(workloads, queue, jobs, start_up, on_done)
    if (jobs := min(jobs, len(queue))) < 2:
        for work in queue:
            on_done(work, perform(workloads, work))
        return
    try:
        with pool(workloads, jobs) as workers:
            drain(lambda work: workers.submit(_run_in_worker, work), queue, 2 * jobs, on_done)
    except BrokenExecutor as error:
        raise RunError(
            "A worker process died, perhaps for lack of memory (fewer --jobs need less)."
        ) from error


def _workers_worth_starting(
    workloads: Workloads, queue: deque[Work], jobs: int, start_up: float, on_done: OnDone
) -> int:
    """If tasks are short, do two here: one loads the kernels for every fork, and one is timed."""

    def expected(works: Iterable[Work]) -> float:
        return sum(workloads[work.workload].seconds(work.task) for work in works)

    if expected(queue) > start_up * len(queue):
        return jobs
    for _ in range(2):
        work, start = queue.popleft(), time.monotonic()
        on_done(work, perform(workloads, work))
        if (took := time.monotonic() - start) > max(_LOADING, start_up):  # the estimate was too low
            return jobs
    return min(jobs, int(took * expected(queue) / max(expected([work]), 1e-9) / start_up))


@contextmanager
def _forked(workloads: Workloads, jobs: int) -> Iterator[Executor]:
    """Copies of this process, which share its data and its loaded kernels."""
    context, others = multiprocessing.get_context("fork"), multiprocessing.active_children()
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (workloads, os.getpid()))
    try:
        _fork_all(pool)
        yield pool
    except BaseException:
        for worker in set(multiprocessing.active_children()).difference(others):
            worker.kill()
        raise
    finally:
        pool.shutdown()


def _fork_all(pool: Executor) -> None:
    try:
        # Python warns of Arrow's idle native threads, which no task uses.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pool.submit(int)
    except OSError as error:
        raise RunError(f"Workers could not start ({error.strerror}); try fewer --jobs.") from error


@contextmanager
def _spawned(workloads: Workloads, jobs: int) -> Iterator[Executor]:
    """New interpreters. Unlike the standard library's, they do not run the user's script again."""
    from joblib.externals import loky

    with TemporaryDirectory(prefix="cortex-", ignore_cleanup_errors=True) as folder:
        setup = (Shared(workloads, Path(folder)), os.getpid())
        pool = loky.ProcessPoolExecutor(
            jobs, initializer=_start_worker, initargs=setup, env=ONE_THREAD
        )
        try:
            yield pool
        finally:
            pool.shutdown(kill_workers=True)


_worker_workloads: Workloads


def _start_worker(workloads: Workloads | Shared[Workloads], parent: int) -> None:
    global _worker_workloads
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C for all
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    folders = [workloads.folder] if isinstance(workloads, Shared) else []
    threading.Thread(target=_end_with, args=[parent, folders], daemon=True).start()
    os.environ.update(ONE_THREAD)
    threadpool_limits(1)  # a fork would wait for ever on OpenMP threads that it did not inherit
    _worker_workloads = workloads.load() if isinstance(workloads, Shared) else workloads


def _end_with(parent: int, folders: Iterable[Path]) -> None:
    """A parent that was killed can neither stop its workers nor remove the data it gave them."""
    while os.getppid() == parent:
        time.sleep(0.2)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _run_in_worker(work: Work) -> list[str]:
    return perform(_worker_workloads, work)
