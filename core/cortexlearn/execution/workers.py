"""What every kind of worker shares: their number, their BLAS threads, and how they are fed."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from cortexlearn._utils.errors import InputError
from cortexlearn.execution.workload import OnDone, Work, Workloads, components_of
from cortexlearn.plugin.options import load_target

_ALLOCATIONS = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "PBS_NUM_PPN", "NSLOTS")
_SILENCE = 2.0  # seconds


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


def single_threaded(workloads: Workloads) -> Any:
    """A context in which BLAS uses one thread, so that sums round alike at any `jobs`."""
    components = [entry.component for entry in components_of(workloads)]
    targets = frozenset(getattr(load_target(c), "__module__", "") for c in components)
    return _thread_pools(targets).limit(limits=1)


def drain(
    submit: Callable[[Work], Future[list[str]]],
    queue: deque[Work],
    window: int,
    on_done: OnDone,
    on_silence: Callable[[], None] = lambda: None,
) -> None:
    """Keep `window` tasks under way until the queue is empty.

    `on_silence` is called every few seconds while none finishes. If this raises, stopping the
    tasks is left to the pool that has them.
    """
    running: dict[Future[list[str]], Work] = {}
    while True:
        while queue and len(running) < window:
            work = queue.popleft()
            running[submit(work)] = work
        if not running:
            return
        done, _ = wait(running, _SILENCE, FIRST_COMPLETED)
        if not done:
            on_silence()
        for future in sorted(done, key=lambda future: future.exception() is not None):
            on_done(running.pop(future), future.result())
