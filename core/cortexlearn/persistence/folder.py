"""The results folder: one run at a time, no other study's results lost, no half-written file."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.analyses.prediction.tables import BUILDERS
from cortexlearn.execution.ledger import Ledger
from cortexlearn.io.output import writing
from cortexlearn.persistence.layout import FILES, FOLDERS, RUN, WORK, model_files, table_file
from cortexlearn.persistence.record import FORMAT_VERSION
from cortexlearn.persistence.store import read_json
from cortexlearn.report.files import remove_drawn

_GROWING = ("contrasts", "feature_sets", "selectors", "classifiers")


@contextmanager
def claim(folder: Path, run: Mapping[str, Any], overwrite: bool) -> Iterator[Ledger]:
    """Hold a folder for a run, unless it has results that the run would not give again."""
    file = folder / WORK / "ledger.sqlite"
    with writing(folder):
        _refuse_to_lose(folder, run, overwrite)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    with closing(Ledger(file)) as ledger:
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
    else:
        paths = [folder / name for name in FILES + FOLDERS]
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
            _remove_results(folder, read_json(waiting))
        (staged / RUN).replace(waiting)
        for file in [path.relative_to(staged) for path in staged.rglob("*") if path.is_file()]:
            (folder / file).parent.mkdir(exist_ok=True)
            (staged / file).replace(folder / file)
        waiting.replace(folder / RUN)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _remove_results(folder: Path, run: Mapping[str, Any]) -> None:
    """Only what that run wrote: people keep their own notes and figures beside results."""
    remove_drawn(folder)
    for name in (*FILES, *map(table_file, BUILDERS), *model_files(run["contrasts"]).values()):
        (folder / name).unlink(missing_ok=True)
