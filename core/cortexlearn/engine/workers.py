"""Runs tasks on this machine's threads or processes."""

from __future__ import annotations

import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeAlias

import cloudpickle
from threadpoolctl import ThreadpoolController

from cortexlearn.engine.tasks import Task, run_task
from cortexlearn.errors import InputError, RunError
from cortexlearn.plugin.options import load_target
from cortexlearn.study.plan import Plan

Work: TypeAlias = tuple[Task, Sequence[int]]
"""A task, and the places of its pipelines that are not yet done."""
OnDone: TypeAlias = Callable[[Work, list[str]], None]

_ALLOCATIONS = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "PBS_NUM_PPN", "NSLOTS")
_WORTH_PROCESSES = 15.0  # seconds of work left; starting them takes about one
_BUSY = 0.9  # of the cores; threads that use this much are not waiting on the interpreter


def count_jobs(jobs: int | None) -> int:
    """By default, the cores that the affinity, the cgroup quota and a batch allocation allow."""
    if jobs is not None and jobs != -1:
        if jobs < 1:
            raise InputError(f"`jobs` cannot be {jobs}", "Give 1 or more, or leave it out.")
        return jobs
    from joblib import cpu_count

    granted = (os.environ.get(name, "") for name in (*_ALLOCATIONS, "LSB_DJOB_NUMPROC"))
    return max(1, min([cpu_count(), *(int(count) for count in granted if count.isdigit())]))


@cache
def _thread_pools(targets: frozenset[str]) -> Any:
    """Finding the loaded BLAS libraries is slow, and only new components can load more."""
    return ThreadpoolController()


def single_threaded(plan: Plan) -> Any:
    """A context in which BLAS uses one thread, so that sums round alike at any `jobs`."""
    components = [method.component for method in plan.methods]
    components += [method.component for method in plan.baseline.methods] if plan.baseline else []
    targets = frozenset(getattr(load_target(c), "__module__", "") for c in components)
    return _thread_pools(targets).limit(limits=1)


def drain(
    submit: Callable[[Work], Future[list[str]]],
    queue: deque[Work],
    window: Callable[[], int],
    on_done: OnDone,
) -> None:
    """Keep `window()` tasks under way until the queue is empty or the window is shut."""
    running: dict[Future[list[str]], Work] = {}
    try:
        while True:
            while queue and len(running) < window():
                work = queue.popleft()
                running[submit(work)] = work
            if not running:
                return
            done, _ = wait(running, return_when=FIRST_COMPLETED)
            for future in sorted(done, key=lambda future: future.exception() is not None):
                on_done(running.pop(future), future.result())
    finally:
        for future in running:
            future.cancel()


def run_locally(plan: Plan, queue: deque[Work], jobs: int, on_done: OnDone) -> None:
    """Threads start at once but share the interpreter, so long studies may move to processes."""
    if jobs == 1 or len(queue) < 2:
        for work in queue:
            on_done(work, run_task(plan, *work))
        return
    if all(method.component.thread_safe for method in plan.methods):
        _run_on_threads(plan, queue, jobs, on_done)
    if queue:
        _run_in_processes(plan, queue, min(jobs, len(queue)), on_done)


def _run_on_threads(plan: Plan, queue: deque[Work], jobs: int, on_done: OnDone) -> None:
    start, cpu_at_start, total = time.monotonic(), time.process_time(), len(queue)
    large = any(chosen.is_large for chosen in plan.feature_sets.values())  # each process copies it

    def window() -> int:
        elapsed = time.monotonic() - start
        ahead = elapsed * len(queue) / max(1, total - len(queue))
        held_back = time.process_time() - cpu_at_start < _BUSY * jobs * elapsed
        if elapsed > 1.5 and ahead > _WORTH_PROCESSES and held_back and not large:
            return 0
        return jobs + (len(queue) > 8 * jobs)  # a spare keeps threads fed while results are saved

    threads = ThreadPoolExecutor(jobs)
    try:
        drain(lambda work: threads.submit(run_task, plan, *work), queue, window, on_done)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _run_in_processes(plan: Plan, queue: deque[Work], jobs: int, on_done: OnDone) -> None:
    from joblib.externals.loky import ProcessPoolExecutor

    one_thread = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
    setup = (cloudpickle.dumps(plan), os.getpid())
    pool = ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=setup, env=one_thread)
    try:
        drain(lambda work: pool.submit(_run_in_worker, work), queue, lambda: 2 * jobs, on_done)
    except BrokenExecutor as error:
        raise RunError(
            "A worker process died, perhaps for lack of memory (fewer --jobs need less)."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


_worker_plan: Plan


def _start_worker(pickled_plan: bytes, parent: int) -> None:
    global _worker_plan
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C for all
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    _worker_plan = pickle.loads(pickled_plan)


def _end_with(parent: int) -> None:
    """A parent that was killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _run_in_worker(work: Work) -> list[str]:
    return run_task(_worker_plan, *work)
