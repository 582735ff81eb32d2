"""What reading and checking the data have to tell."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from cortexlearn._utils.phrases import listing


@dataclass(frozen=True)
class Finding:
    """Something that a reader of the results should know.

    Parameters
    ----------
    check : str
        A short name for the kind of finding.
    message : str
        Plain words with no subject's id and no path, because the report prints them.
    level : {"warning", "note"}, default "warning"
        Whether it may affect the results, or only tells what was done.
    subjects : tuple of str, optional
        The ids that it is about.
    detail : str, optional
        More for the terminal, which may hold ids and paths.

    Examples
    --------
    >>> print(Finding("quality", "One scan failed its check.", subjects=("sub-07",)))
    One scan failed its check. (sub-07)
    """

    check: str
    message: str
    level: Literal["note", "warning"] = "warning"
    subjects: tuple[str, ...] = ()
    detail: str = ""

    def __str__(self) -> str:
        detail = self.detail or listing(self.subjects)
        return f"{self.message} ({detail})" if detail else self.message


@dataclass(frozen=True)
class Exclusion:
    """A scan or participant that was left out.

    Parameters
    ----------
    subject : str
        Its id.
    reason : str
        Why, in words that are the same for all that were left out alike.

    Examples
    --------
    >>> Exclusion("sub-07", "no aseg.stats").reason
    'no aseg.stats'
    """

    subject: str
    reason: str
