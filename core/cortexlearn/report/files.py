"""The report's files in a results folder."""

from __future__ import annotations

import shutil
from pathlib import Path

from cortexlearn.persistence.folder import publishing_report


def publish(draft: Path, folder: Path) -> None:
    """Move a finished drawing into place, the page last."""
    with publishing_report(folder) as staged:
        for path in draft.iterdir():
            shutil.move(path, staged)
