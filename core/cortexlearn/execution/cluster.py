"""Runs tasks on a dask.distributed cluster. cortex only connects; it starts no server."""

from __future__ import annotations

import os
import pickle
import sys
import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import cloudpickle

from cortexlearn._utils.errors import InputError, RunError
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.execution.fingerprints import versions
from cortexlearn.execution.workers import drain, single_threaded
from cortexlearn.execution.workload import OnDone, Work, Workloads, components_of, perform

# Seconds to wait for a batch system to start the first worker, and to replace the last.
_WAIT_FOR_FIRST, _WAIT_FOR_NEXT = 3600, 300


@contextmanager
def _connected(cluster: Any) -> Iterator[Any]:
    if not isinstance(cluster, str):
        yield cluster
        return
    try:
        from distributed import Client

        client = Client(cluster, timeout=10, set_as_default=False)
    except ImportError:
        mend = "Install cortexlearn with its extra `cluster`."
        raise InputError("a cluster needs dask.distributed", mend) from None
    except (OSError, ValueError) as error:
        cause = f"no scheduler answers at '{cluster}' ({error})"
        raise InputError(
            cause, "Give its address, as tls://HOST:PORT or tcp://HOST:PORT."
        ) from None
    with client:
        yield client


def run_on_cluster(workloads: Workloads, queue: deque[Work], cluster: Any, on_done: OnDone) -> None:
    """`cluster` is a scheduler's address or a client. The plan goes to each worker once."""
    with _connected(cluster) as client:
        from distributed import KilledWorker

        needed, submitter = _needed(workloads), _Submitter(client)
        try:
            _await_worker(client, "The cluster has no workers yet", _WAIT_FOR_FIRST)
            _check_workers(client, needed)
            # As a task's result, the plan is made again if every worker that holds it dies.
            token = uuid.uuid4().hex
            shared = client.submit(bytes, cloudpickle.dumps(workloads), key=f"cortex-plan-{token}")
            window = max(64, 4 * sum(client.nthreads().values()), min(len(queue), 2000))
            drain(
                lambda work: submitter.submit(_run_on_worker, shared, token, needed, work),
                queue,
                window,
                on_done,
                lambda: _await_worker(client, "The cluster has lost every worker", _WAIT_FOR_NEXT),
            )
        except (KilledWorker, CancelledError, OSError) as error:
            raise RunError(f"The cluster lost its workers or its scheduler: {error!r}.") from error
        finally:
            with suppress(Exception):  # the scheduler may be gone, and the first fault says more
                client.cancel(list(submitter.pending))


class _Submitter:
    """Gives dask's tasks as standard futures.

    Dask's own executor logs a traceback for each task that is cancelled.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self.pending: dict[Any, Future[list[str]]] = {}

    def submit(self, *call: Any) -> Future[list[str]]:
        task = self._client.submit(*call, pure=False)
        future = self.pending[task] = Future()
        task.add_done_callback(self._pass_on)
        return future

    def _pass_on(self, task: Any) -> None:
        try:
            self.pending[task].set_result(task.result())
        except BaseException as error:
            self.pending[task].set_exception(error)
        del self.pending[task]


def _await_worker(client: Any, state: str, seconds: int) -> None:
    """Return once there is a worker. Dask itself would wait for ever, and in silence."""
    if client.nthreads():
        return
    given = os.environ.get("CORTEX_WORKER_WAIT", "")
    seconds = int(given) if given.isdecimal() else seconds
    wait = counted(seconds, "second")
    print(f"{state}. Waiting up to {wait} for one.", file=sys.stderr, flush=True)
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        raise RunError(f"{state}, and none came in {wait}. Start new ones.") from None


def _needed(workloads: Workloads) -> dict[str, str]:
    """Distributions and versions. A plugin that is not installed here travels with the plan."""
    plugins = {entry.distribution: entry.version for entry in components_of(workloads)}
    installed = {name: wanted for name, wanted in plugins.items() if _version(name) == wanted}
    return {name: versions()[name] for name in ("cortexlearn", "scikit-learn")} | installed


def _version(distribution: str) -> str | None:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return None


def _check_workers(client: Any, needed: dict[str, str]) -> None:
    def installed() -> dict[str, str]:  # nested, so that a worker without cortex can run it
        from importlib.metadata import distributions

        return {name: d.version for name in needed for d in [*distributions(name=name)][:1]}

    faults = [
        f"{worker} {fault}"
        for worker, found in sorted(client.run(installed).items())
        for fault in _differences(needed, found)
    ]
    if faults:
        raise InputError(
            f"the cluster's workers differ from this machine: {listing(faults)}",
            "Install the same versions there, and restart those workers.",
        )


def _differences(needed: dict[str, str], found: dict[str, Any]) -> list[str]:
    return [
        f"has {name} {found[name]}, not {wanted}" if found.get(name) else f"lacks {name} {wanted}"
        for name, wanted in needed.items()
        if found.get(name) != wanted
    ]


_received: dict[str, Workloads] = {}


def _run_on_worker(pickled: bytes, token: str, needed: dict[str, str], work: Work) -> list[str]:
    if (workloads := _received.get(token)) is None:
        if faults := _differences(needed, {name: _version(name) for name in needed}):
            raise InputError(f"a worker that joined late {listing(faults)}", "Install it there.")
        _received.clear()
        workloads = _received[token] = pickle.loads(pickled)
    with single_threaded(workloads):
        return perform(workloads, work)
