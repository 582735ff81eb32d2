"""Where maps are prepared: a private cache on disk, and threads to fill it."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from cortexlearn._utils.arrays import Array

_VERSION = 1  # raise it when resampling or smoothing gives other values


def _silently() -> AbstractContextManager[Callable[[int, int], None]]:
    return nullcontext(lambda done, total: None)


@dataclass(frozen=True)
class Workspace:
    """`cache` is a folder that outlives the run; without it, a temporary one is used.

    `progress` opens a display, which is told how many maps are done and of how many. With
    `planning_only`, for checking a study, subjects' maps are looked for but stay unread and blank.
    """

    cache: Path | None = None
    jobs: int = 1
    progress: Callable[[], AbstractContextManager[Callable[[int, int], None]]] = _silently
    planning_only: bool = False

    @cached_property
    def _temporary(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="cortex-")

    @cached_property
    def folder(self) -> Path:
        """The cache's folder, which only its owner may enter: maps are patient data."""
        folder = self.cache or Path(self._temporary.name)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def cached(self, compute: Callable[[], Array], *inputs: Array | int) -> Array:
        """What `compute` gives, stored under a hash of all that it depends on."""
        file = self.folder / f"{fingerprint(_VERSION, *inputs)}.npy"
        try:
            return np.asarray(np.load(file))
        except (OSError, ValueError, EOFError):  # not made yet, or cut short
            values = compute()
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as scratch:
            np.save(scratch, values)
        Path(scratch.name).replace(file)
        return values


def fingerprint(*parts: Array | int) -> str:
    """A SHA-256 of arrays and numbers."""
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(np.ascontiguousarray(part).data)
    return hasher.hexdigest()
