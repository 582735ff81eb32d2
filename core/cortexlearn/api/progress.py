"""Progress on standard error: a bar on a terminal, plain lines in a log or a notebook."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cortexlearn.execution.scheduler import Progress

_QUIET_SECONDS = 5.0
_MOST_REDRAWS = 500  # the process that draws the bar also feeds the workers


@contextmanager
def showing_progress(show: bool, title: str = "Fitting") -> Iterator[Progress]:
    """A function to tell of each finished task."""
    if not show:
        yield lambda done, total: None
    elif sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
        # Left to refresh itself it would start a thread, and workers could then not be forked.
        options: dict[str, Any] = {"transient": True, "auto_refresh": False}
        with progress.Progress(*columns, console=Console(stderr=True), **options) as bar:
            task = bar.add_task(title, total=None)

            def tell(done: int, total: int) -> None:
                due = done % (1 + total // _MOST_REDRAWS) == 0
                bar.update(task, completed=done, total=total, refresh=due)

            yield tell
    else:
        yield _Lines(title)


class _Lines:
    """The first and last states, and between them at most one for each twentieth of the work."""

    def __init__(self, title: str) -> None:
        self._title, self._time, self._part = title, time.monotonic(), -1

    def __call__(self, done: int, total: int) -> None:
        part, first = 20 * done // total, self._part < 0
        due = part > self._part and time.monotonic() - self._time > _QUIET_SECONDS
        if first or due or done == total:
            reused = ", reused from an earlier run" if first and done else ""
            print(
                f"{self._title}: {done} of {total} tasks done{reused}", file=sys.stderr, flush=True
            )
            self._time, self._part = time.monotonic(), part
