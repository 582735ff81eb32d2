"""The lock that keeps a second command out of a results folder."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLock, Timeout

from cortexlearn._utils.errors import InputError

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@contextmanager
def locked(work: Path, mode: int) -> Iterator[None]:
    """Hold the folder that `work` is in. `mode` is that of the lock's file.

    The system's lock ends with its process. On a file system that has none, a file names the
    process instead, and only a command on the same machine can tell that it has died.
    """
    mend = "Wait for it to end, or choose another --out."
    with ExitStack() as held:
        try:
            try:
                held.enter_context(FileLock(work / "lock", 0, mode, fallback_to_soft=False))
            except OSError as error:
                if error.errno not in _NO_LOCKS:
                    raise
                mend += f" If it was killed on another machine, delete {work / 'running'}."
                held.enter_context(SoftFileLock(work / "running", 0.2, mode))
        except Timeout:
            raise InputError("another run is using this folder", mend, work.parent) from None
        yield
