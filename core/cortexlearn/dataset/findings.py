"""What reading and checking the data have to tell."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from cortexlearn._utils.phrases import listing


@dataclass(frozen=True)
class Finding:
    """Something that a reader of the results should know.

    `message` is plain words with no subject id and no path, because the report prints it.
    `detail` may hold both. `str(finding)` is the whole of it, for the terminal.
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
    """A scan or participant that was left out. `reason` is shared by all left out alike."""

    subject: str
    reason: str
