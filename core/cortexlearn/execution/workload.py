"""What execution needs to know of an analysis: its tasks, and how to run one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from cortexlearn.plugin.catalogue import Entry

T = TypeVar("T")


class Workload(Generic[T]):
    """Tasks of type `T` and the data that they need. It is sent to each worker once.

    A task has one or more parts, such as the pipelines of a fold. Each part's result is saved as
    text under its own key, so a study that grows repeats only the parts that are new. A
    workload that has tasks defines `keys`, `run` and `seconds`.
    """

    def tasks(self) -> Sequence[T]:
        """Every task, the longest first. Tasks are small and can be pickled."""
        return ()

    def keys(self, task: T) -> Sequence[str]:
        """For each part of a task, a hash of all that its result depends on."""
        raise NotImplementedError

    def run(self, task: T, parts: Sequence[int]) -> list[str]:
        """The results of these parts of a task. They must not depend on where it runs."""
        raise NotImplementedError

    def seconds(self, task: T) -> float:
        """Roughly how long a task takes on one core."""
        raise NotImplementedError

    @property
    def components(self) -> Sequence[Entry[Any]]:
        """The plugins' components that its tasks call."""
        return ()


class Work(NamedTuple):
    """The parts of a task that are not yet done. `workload` is a place among the run's."""

    workload: int
    task: Any
    parts: Sequence[int]


Workloads: TypeAlias = Sequence[Workload[Any]]
OnDone: TypeAlias = Callable[[Work, list[str]], None]


def perform(workloads: Workloads, work: Work) -> list[str]:
    """Do one piece of work."""
    return workloads[work.workload].run(work.task, work.parts)


def components_of(workloads: Workloads) -> list[Entry[Any]]:
    """The components that any of the workloads calls."""
    return [entry for workload in workloads for entry in workload.components]
