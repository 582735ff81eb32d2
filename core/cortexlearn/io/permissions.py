"""File permissions that keep an output as private as the inputs that it was made from."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def limiting_groups(inputs: Iterable[Path], folder: Path) -> set[int | None]:
    """The groups that any input is limited to, with None for its owner alone.

    An input's folders count, except those that enclose `folder` and so guard the outputs too.
    """
    home = folder.resolve()
    seen = {str(above) for above in (home, *home.parents)}
    groups: set[int | None] = set()

    # Paths are text here, and each is visited once, because a cohort has thousands of files.
    def visit(path: str) -> None:
        seen.add(path)
        state = os.lstat(path)
        needed = stat.S_IXOTH if stat.S_ISDIR(state.st_mode) else stat.S_IROTH
        if stat.S_ISLNK(state.st_mode):
            if (target := os.path.realpath(path, strict=True)) not in seen:
                visit(target)
        elif not state.st_mode & needed << 3:
            groups.add(None)
        elif not state.st_mode & needed:
            groups.add(state.st_gid)
        if (above := os.path.dirname(path)) not in seen:  # noqa: PTH120
            visit(above)

    for path in inputs:
        with suppress(OSError):  # it is gone
            visit(str(path.resolve() if os.pardir in path.parts else path.absolute()))
    return groups


def restrict(outputs: Iterable[Path], groups: set[int | None]) -> None:
    """Take from `outputs` the access that inputs with these `limiting_groups` deny."""
    for path in outputs if groups else ():
        state = path.stat()
        denied = stat.S_IRWXO | (0 if groups == {state.st_gid} else stat.S_IRWXG)
        if state.st_mode & denied:
            path.chmod(stat.S_IMODE(state.st_mode) & ~denied)
