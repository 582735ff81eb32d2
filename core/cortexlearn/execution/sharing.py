"""Sends an object to new processes, with its large arrays in memory that they all share."""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Generic, TypeVar

import cloudpickle
import numpy as np

T = TypeVar("T")
_LARGE = 2**20  # bytes


class Shared(Generic[T]):
    """A pickled object whose large arrays are files in `folder`, which each process maps."""

    def __init__(self, content: T, folder: Path) -> None:
        self.folder = folder
        self._files: list[Path] = []
        self._pickled = cloudpickle.dumps(content, protocol=5, buffer_callback=self._stays_inside)

    def _stays_inside(self, buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _LARGE:
            return True
        self._files.append(self.folder / str(len(self._files)))
        self._files[-1].write_bytes(buffer.raw())
        return False

    def load(self) -> T:
        """The object. A process that changes an array changes only its own copy."""
        buffers = [np.memmap(file, mode="c") for file in self._files]
        content: T = pickle.loads(self._pickled, buffers=buffers)
        return content
