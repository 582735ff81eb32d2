"""The report's files in a results folder."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from cortexlearn.record.layout import FIGURES, PAGE, TABLES

DRAWN = ".drawn"  # lists what the last drawing wrote, so that a user's own files are never removed


def _files(folder: Path) -> set[str]:
    return {f"{sub}/{path.name}" for sub in (FIGURES, TABLES) for path in (folder / sub).glob("*")}


def remove_drawn(folder: Path, keep: Collection[str] = ()) -> None:
    """Remove the figures and tables of the last drawing."""
    listing = folder / DRAWN
    earlier = set(listing.read_text("utf-8").split()) if listing.is_file() else set()
    for name in (earlier & _files(folder)).difference(keep):
        (folder / name).unlink()


def publish(draft: Path, folder: Path) -> None:
    """Move a finished drawing into place, the page last."""
    new = _files(draft)
    remove_drawn(folder, keep=new)
    (draft / DRAWN).write_text("".join(f"{name}\n" for name in sorted(new)), "utf-8")
    for name in (DRAWN, *new, PAGE):
        (folder / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(folder / name)
