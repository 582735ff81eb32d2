"""Runs whichever tasks the ledger does not yet hold."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, TypeAlias

from cortexlearn.execution.ledger import Ledger
from cortexlearn.execution.local import run_locally
from cortexlearn.execution.workload import Work, Workloads

Progress: TypeAlias = Callable[[int, int], None]
"""Told the tasks done and the tasks in all, at the start and after each."""


def complete(
    workloads: Workloads, ledger: Ledger, *, jobs: int, cluster: Any, progress: Progress
) -> None:
    """Run the missing parts of every task, saving each result in the ledger."""
    saved = ledger.keys()
    every = [
        Work(
            place, task, [part for part, key in enumerate(workload.keys(task)) if key not in saved]
        )
        for place, workload in enumerate(workloads)
        for task in workload.tasks()
    ]
    queue = deque(work for work in every if work.parts)
    done = len(every) - len(queue)
    if every:
        progress(done, len(every))

    def on_done(work: Work, results: list[str]) -> None:
        nonlocal done
        keys = workloads[work.workload].keys(work.task)
        ledger.save([keys[part] for part in work.parts], results)
        done += 1
        progress(done, len(every))

    if cluster is None:
        run_locally(workloads, queue, jobs, on_done)
    elif queue:
        from cortexlearn.execution.cluster import run_on_cluster

        run_on_cluster(workloads, queue, cluster, on_done)
