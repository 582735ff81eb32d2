"""Writing to a place that the user named."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cortexlearn._utils.errors import InputError


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Make the folders above `out`, and explain a failure to write there."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = f"it cannot be written ({error.strerror or error})"
        raise InputError(cause, "Choose another --out.", out) from None


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `out` once it is whole."""
    scratch = out.with_name(f".{out.name}.{os.getpid()}")
    with writing(out):
        try:
            yield scratch
            scratch.replace(out)
        finally:
            scratch.unlink(missing_ok=True)
