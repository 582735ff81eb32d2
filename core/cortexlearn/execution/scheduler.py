"""Does whatever of a plan the ledger does not yet hold."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from cortexlearn.analyses.prediction.frames import Load
from cortexlearn.analyses.prediction.plan import Plan
from cortexlearn.analyses.prediction.tasks import list_tasks
from cortexlearn.execution.fingerprints import Keys
from cortexlearn.execution.ledger import Ledger
from cortexlearn.execution.local import run_locally
from cortexlearn.execution.workers import Work

Progress = Callable[[int, int], None]
"""Told the tasks done and the tasks in all, at the start and after each."""


def complete(
    plan: Plan, ledger: Ledger, *, final_models: bool, jobs: int, cluster: Any, progress: Progress
) -> Load:
    """Run the missing tasks, and give a way to read any task's outcomes."""
    keys, saved = Keys(plan), ledger.keys()
    tasks = list(list_tasks(plan, final_models))
    missing = (
        (task, [i for i, key in enumerate(keys(task)) if key not in saved]) for task in tasks
    )
    queue: deque[Work] = deque(work for work in missing if work[1])
    done = len(tasks) - len(queue)
    progress(done, len(tasks))

    def on_done(work: Work, outcomes: list[str]) -> None:
        nonlocal done
        task_keys = keys(work[0])
        ledger.save([task_keys[place] for place in work[1]], outcomes)
        done += 1
        progress(done, len(tasks))

    if cluster is None:
        run_locally(plan, queue, jobs, on_done)
    elif queue:
        from cortexlearn.execution.cluster import run_on_cluster

        run_on_cluster(plan, queue, cluster, on_done)
    return lambda task: [ledger.load(key) for key in keys(task)]
