"""The results folder: one run at a time, no other study's results lost, no half-written file."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from cortexlearn.engine.ledger import Ledger
from cortexlearn.errors import InputError, listing
from cortexlearn.record.model import FORMAT_VERSION
from cortexlearn.record.store import FEATURES, FRAMES, OUTLINES, RUN, read_json
from cortexlearn.report.files import remove_drawn

WORK = ".work"
_GROWING = ("contrasts", "feature_sets", "selectors", "classifiers")
_FILES = [FEATURES, OUTLINES, "summary.csv", "report.html", "participants.parquet"]
_FILES += [f"{name}.parquet" for name in (*FRAMES, "importance")]
_FOLDERS = ["tables", "figures", "models"]
_MANIFEST = "written.txt"


@contextmanager
def claim(folder: Path, run: Mapping[str, Any], overwrite: bool) -> Iterator[Ledger]:
    """Hold a folder for a run, unless it has results that the run would not give again."""
    try:
        _refuse_to_lose(folder, run, overwrite)
        (folder / WORK).mkdir(parents=True, exist_ok=True)
        (folder / WORK / "ledger.sqlite").touch()
    except OSError as error:
        cause = f"the results cannot be written here ({error.strerror})"
        raise InputError(cause, "Choose another --out.", folder) from None
    with closing(Ledger(folder / WORK / "ledger.sqlite")) as ledger:
        _refuse_to_lose(folder, run, overwrite)  # again: a rival may have just finished
        yield ledger


def _refuse_to_lose(folder: Path, run: Mapping[str, Any], overwrite: bool) -> None:
    """`overwrite` covers earlier results, and never other files, which may be the sources."""
    stored = next((path for path in (folder / RUN, folder / WORK / RUN) if path.exists()), None)
    if stored:
        if not overwrite and (changed := _changes(read_json(stored, FORMAT_VERSION), run)):
            cause = (
                f"the folder holds the results of a different study (changed: {listing(changed)})"
            )
            raise InputError(cause, "Choose another --out, or add --overwrite.", folder)
    elif not (folder / WORK / _MANIFEST).exists():
        paths = [folder / name for name in _FILES + _FOLDERS]
        if taken := [p.name for p in paths if p.is_file() or (p.is_dir() and any(p.iterdir()))]:
            cause = f"the folder has files of the same names as results: {listing(taken)}"
            raise InputError(cause, "Choose another --out, or move them.", folder)


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """What keeps a new study from being the old one with more added."""
    before, after = old["study"], new["study"]
    was, now = before["validation"], after["validation"]
    same = {
        "the data": old["hashes"]["data"] == new["hashes"]["data"],
        "the columns in use": old["columns"] == new["columns"],
        "seed": before["seed"] == after["seed"],
        "[preprocess]": list(before["preprocess"].items()) == list(after["preprocess"].items()),
        **{key: was[key] == now[key] for key in ("outer", "inner", "sizes", "metric")},
        **{key: was[key] <= now[key] for key in ("permutations", "audit")},
        "learning_curve": set(was["learning_curve"]) <= set(now["learning_curve"]),
        **{
            f"{section}.{name}": after[section].get(name) == settings
            for section in _GROWING
            for name, settings in before[section].items()
        },
    }
    return [what for what, kept in same.items() if not kept]


def publish(folder: Path, write: Callable[[Path], None]) -> None:
    """Write results aside, then move them in. `run.json` is out of sight until all have moved."""
    work = folder / WORK
    staged = work / "staged"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    try:
        write(staged)
        files = [path.relative_to(staged) for path in staged.rglob("*") if path.is_file()]
        if (folder / RUN).exists():
            (folder / RUN).replace(work / RUN)
        _remove_earlier_results(folder)
        (work / _MANIFEST).write_text("\n".join(file.as_posix() for file in files), "utf-8")
        for file in sorted(files, key=lambda file: file.name == RUN):
            (folder / file).parent.mkdir(exist_ok=True)
            (staged / file).replace(folder / file)
        (work / RUN).unlink(missing_ok=True)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _remove_earlier_results(folder: Path) -> None:
    """Only what cortex wrote: people keep their own notes and figures beside results."""
    manifest = folder / WORK / _MANIFEST
    written = set(manifest.read_text("utf-8").splitlines() if manifest.exists() else ())
    remove_drawn(folder)
    for name in _FILES:
        (folder / name).unlink(missing_ok=True)
    for path in (path for name in _FOLDERS for path in (folder / name).glob("*")):
        if path.relative_to(folder).as_posix() in written:
            path.unlink()
