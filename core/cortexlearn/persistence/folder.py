"""The results folder: one run at a time, no other study's results lost, no half-written file."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.execution.ledger import Ledger
from cortexlearn.io.output import writing
from cortexlearn.record.layout import (
    FEATURES,
    FIGURES,
    MODELS,
    OUTLINES,
    PAGE,
    PARTICIPANTS,
    RUN,
    TABLES,
    WORK,
    frame_file,
    model_files,
)
from cortexlearn.record.run import Run
from cortexlearn.record.store import read_run
from cortexlearn.report.files import remove_drawn

_GROWING = ("contrasts", "targets", "feature_sets", "selectors", "classifiers", "regressors")
_FILES = (
    OUTLINES,
    PAGE,
    FEATURES,
    PARTICIPANTS,
    "summary.csv",
    "regression.csv",
    "importance.parquet",
)


@contextmanager
def claim(folder: Path, run: Run, overwrite: bool) -> Iterator[Ledger]:
    """Hold a folder for a run, unless it has results that the run would not give again."""
    file = folder / WORK / "ledger.sqlite"
    with writing(folder):
        _refuse_to_lose(folder, run, overwrite)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    with closing(Ledger(file)) as ledger:
        _refuse_to_lose(folder, run, overwrite)  # again: a rival may have just finished
        yield ledger


def _refuse_to_lose(folder: Path, run: Run, overwrite: bool) -> None:
    """`overwrite` covers earlier results, and never other files, which may be the sources."""
    stored = next((path for path in (folder / RUN, folder / WORK / RUN) if path.exists()), None)
    if stored:
        if not overwrite and (changed := _changes(read_run(stored), run)):
            cause = (
                f"the folder holds the results of a different study (changed: {listing(changed)})"
            )
            raise InputError(cause, "Choose another --out, or add --overwrite.", folder)
    else:
        paths = [
            folder / name for name in (*_FILES, frame_file("predictions"), TABLES, FIGURES, MODELS)
        ]
        if taken := [p.name for p in paths if p.is_file() or (p.is_dir() and any(p.iterdir()))]:
            cause = f"the folder has files of the same names as results: {listing(taken)}"
            raise InputError(cause, "Choose another --out, or move them.", folder)


def _changes(old: Run, new: Run) -> list[str]:
    """What keeps a new study from being the old one with more added."""
    before, after = old.study.model_dump(), new.study.model_dump()
    was, now = before["validation"], after["validation"]
    same = {
        "the data": old.hashes.data == new.hashes.data,
        "the columns in use": old.columns == new.columns,
        "seed": before["seed"] == after["seed"],
        "[preprocess]": list(before["preprocess"].items()) == list(after["preprocess"].items()),
        **{key: was[key] == now[key] for key in ("outer", "inner", "sizes", "metric")},
        **{key: was[key] <= now[key] for key in ("permutations", "audit")},
        "learning_curve": set(was["learning_curve"]) <= set(now["learning_curve"]),
        **{
            f"{section}.{name}": (after[section] or {}).get(name) == settings
            for section in _GROWING
            for name, settings in (before[section] or {}).items()
        },
    }
    return [what for what, kept in same.items() if not kept]


def publish(folder: Path, write: Callable[[Path], None]) -> None:
    """Write results aside, then move them in.

    Meanwhile `run.json` waits out of sight, where it tells a later run whose files are here.
    """
    staged, waiting = folder / WORK / "staged", folder / WORK / RUN
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    try:
        write(staged)
        if (folder / RUN).exists():
            (folder / RUN).replace(waiting)
        if waiting.exists():
            _remove_results(folder, read_run(waiting))
        (staged / RUN).replace(waiting)
        for file in [path.relative_to(staged) for path in staged.rglob("*") if path.is_file()]:
            (folder / file).parent.mkdir(exist_ok=True)
            (staged / file).replace(folder / file)
        waiting.replace(folder / RUN)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _remove_results(folder: Path, run: Run) -> None:
    """Only what that run wrote: people keep their own notes and figures beside results."""
    remove_drawn(folder)
    for name in (
        *_FILES,
        *map(frame_file, run.frames),
        *model_files([*run.contrasts, *run.targets]).values(),
    ):
        (folder / name).unlink(missing_ok=True)
