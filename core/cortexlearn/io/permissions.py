"""File permissions that keep an output as private as the inputs that it was made from."""

from __future__ import annotations

import stat
from collections.abc import Iterable
from pathlib import Path


def restrict(outputs: Iterable[Path], folder: Path, inputs: Iterable[Path]) -> None:
    """Take from `outputs`, which will stand in `folder`, the access that any input denies.

    An input's folders count, except those that enclose `folder` and so guard the outputs too.
    """
    resolved = {path.resolve() for path in inputs if path.exists()}
    home = folder.resolve()
    on_the_way = {above for path in resolved for above in path.parents} - {home, *home.parents}
    groups: set[int | None] = set()  # those that an input is limited to; None for its owner alone
    for path in resolved | on_the_way:
        state = path.stat()
        needed = stat.S_IXOTH if stat.S_ISDIR(state.st_mode) else stat.S_IROTH
        if not state.st_mode & needed << 3:
            groups.add(None)
        elif not state.st_mode & needed:
            groups.add(state.st_gid)
    for path in outputs if groups else ():
        state = path.stat()
        denied = stat.S_IRWXO | (0 if groups == {state.st_gid} else stat.S_IRWXG)
        if state.st_mode & denied:
            path.chmod(stat.S_IMODE(state.st_mode) & ~denied)
