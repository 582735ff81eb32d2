"""Runs tasks on this machine: in forks, on threads, or in new interpreters.

Threads are second best, because small fits spend most of their time holding the interpreter.
"""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import cloudpickle
from threadpoolctl import threadpool_limits

from cortexlearn._utils.errors import RunError
from cortexlearn.analyses.prediction.cost import estimate
from cortexlearn.analyses.prediction.plan import Plan
from cortexlearn.analyses.prediction.tasks import run_task
from cortexlearn.execution.workers import OnDone, Work, drain

# The seconds of work that repay a new interpreter, or a fork of this one.
_WORTH_SPAWNING, _WORTH_FORKING = 4.0, 0.05
_SETTLING = 1.0  # seconds that loading the kernels may take
_BUSY = 0.9  # of the cores; threads that use this much are not waiting on the interpreter
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


def run_locally(plan: Plan, queue: deque[Work], jobs: int, on_done: OnDone) -> None:
    """Do all the work in `queue`, in whichever way starts soonest and is safe."""
    pool = _spawned
    jobs = 1 if multiprocessing.current_process().daemon else jobs  # it may have no children
    if jobs > 1 and len(queue) > 1 and all(method.component.thread_safe for method in plan.methods):
        # A fork is sound only on Linux, and where no other thread can be holding a lock.
        if sys.platform == "linux" and threading.active_count() == 1:
            pool, jobs = _forked, _forks_worth_making(plan, queue, jobs, on_done)
        else:
            _run_on_threads(plan, queue, jobs, on_done)
    if (jobs := min(jobs, len(queue))) < 2:
        for work in queue:
            on_done(work, run_task(plan, *work))
        return
    try:
        with pool(plan, jobs) as workers:
            drain(lambda w: workers.submit(_run_in_worker, w), queue, lambda: 2 * jobs, on_done)
    except BrokenExecutor as error:
        raise RunError(
            "A worker process died, perhaps for lack of memory (fewer --jobs need less)."
        ) from error


def _forks_worth_making(plan: Plan, queue: deque[Work], jobs: int, on_done: OnDone) -> int:
    """If tasks are short, do two here: one loads the kernels for every fork, and one is timed."""
    if estimate(plan).seconds > _WORTH_FORKING * len(queue):
        return jobs
    for _ in range(2):
        work, start = queue.popleft(), time.monotonic()
        on_done(work, run_task(plan, *work))
        if (took := time.monotonic() - start) > _SETTLING:  # the estimate was too low
            return jobs
    seconds = took * _folds_in(plan, queue) / _folds_in(plan, [work])
    return min(jobs, int(seconds / _WORTH_FORKING))


def _folds_in(plan: Plan, works: Iterable[Work]) -> int:
    return sum(task.folds(plan) for task, _ in works)


def _run_on_threads(plan: Plan, queue: deque[Work], jobs: int, on_done: OnDone) -> None:
    """Stop early if the threads hold each other up, and the rest repays new interpreters."""
    start, cpu_at_start, total = time.monotonic(), time.process_time(), _folds_in(plan, queue)
    large = any(chosen.is_large for chosen in plan.feature_sets.values())  # each would copy it
    left = total

    def counted(work: Work, outcomes: list[str]) -> None:
        nonlocal left
        left -= work[0].folds(plan)
        on_done(work, outcomes)

    def window() -> int:
        elapsed = time.monotonic() - start
        ahead = elapsed * left / max(1, total - left)
        held_back = time.process_time() - cpu_at_start < _BUSY * jobs * elapsed
        if elapsed > _SETTLING and ahead > _WORTH_SPAWNING and held_back and not large:
            return 0
        return jobs + (len(queue) > 8 * jobs)  # a spare keeps threads fed while results are saved

    threads = ThreadPoolExecutor(jobs)
    try:
        drain(lambda work: threads.submit(run_task, plan, *work), queue, window, counted)
    except BaseException:
        threads.shutdown(wait=False, cancel_futures=True)
        raise
    threads.shutdown()


@contextmanager
def _forked(plan: Plan, jobs: int) -> Iterator[Executor]:
    """Copies of this process, which share its data and its loaded kernels."""
    context, others = multiprocessing.get_context("fork"), multiprocessing.active_children()
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (plan, os.getpid()))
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
def _spawned(plan: Plan, jobs: int) -> Iterator[Executor]:
    """New interpreters. Unlike the standard library's, they do not run the user's script again."""
    from joblib.externals import loky

    setup = (cloudpickle.dumps(plan), os.getpid())
    pool = loky.ProcessPoolExecutor(
        jobs, initializer=_start_worker, initargs=setup, env=_ONE_THREAD
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


_worker_plan: Plan


def _start_worker(plan: Plan | bytes, parent: int) -> None:
    global _worker_plan
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C for all
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    os.environ.update(_ONE_THREAD)
    threadpool_limits(1)  # a fork would wait for ever on OpenMP threads that it did not inherit
    _worker_plan = pickle.loads(plan) if isinstance(plan, bytes) else plan


def _end_with(parent: int) -> None:
    """A parent that was killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _run_in_worker(work: Work) -> list[str]:
    return run_task(_worker_plan, *work)
