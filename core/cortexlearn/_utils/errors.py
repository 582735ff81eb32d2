"""The faults that cortex explains instead of showing a traceback."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class InputError(Exception):
    """A fault in what the user gave. The command prints it and exits with status 2.

    Parameters
    ----------
    cause : str
        What is wrong.
    mend : str, optional
        What to do about it.
    file : path-like, optional
        The file that has the fault.
    place : str, optional
        Where in the file it is, such as a line or a section.

    Examples
    --------
    >>> print(InputError("the id 'a' is repeated", "Keep one row.", "table.csv", "line 3"))
    table.csv, line 3: the id 'a' is repeated. Keep one row.
    """

    def __init__(
        self,
        cause: str,
        mend: str = "",
        file: str | PathLike[str] | None = None,
        place: str | None = None,
    ) -> None:
        super().__init__(cause, mend, file, place)
        self.cause, self.mend, self.file, self.place = cause, mend, file, place

    def __str__(self) -> str:
        where = ", ".join(str(part) for part in (self.file, self.place) if part)
        message = f"{where}: {self.cause.rstrip('.')}." if where else f"{self.cause.rstrip('.')}."
        return f"{message} {self.mend}".rstrip()

    def at(self, file: str | PathLike[str] | None, place: str | None = None) -> InputError:
        """Say where the input came from, unless the error already does.

        Parameters
        ----------
        file : path-like or None
            The file that has the fault.
        place : str, optional
            Where in the file it is.

        Returns
        -------
        InputError
            The same fault, located.
        """
        if self.file:
            return self
        return InputError(self.cause, self.mend, file, self.place or place)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say that any fault in the input is at `place`, such as a section of the study file."""
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, error.mend, error.file, place) from None


class ComponentError(Exception):
    """A component raised or broke its contract. The command prints it and exits with status 1."""


class RunError(Exception):
    """The machine stopped a run, which can be resumed. The command exits with status 1."""

    def __str__(self) -> str:
        return f"{super().__str__()} Finished work is saved: the same command resumes."
