"""Whether a study is the one whose results a folder holds, perhaps with more added."""

from __future__ import annotations

from pathlib import Path
from typing import Any, get_args

import pandas as pd

from cortexlearn.dataset.cohort.settings import Role
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.record.layout import FEATURES
from cortexlearn.record.record import Record
from cortexlearn.record.run import Run
from cortexlearn.record.store import read_participants

_METHODS = ("preprocess", "selectors", "classifiers", "regressors")


def study_changes(folder: Path, old: Run, record: Record) -> list[str]:
    """What of the stored run `old` a run that starts from `record` would not give again.

    A section that is not named here may gain entries, and may not lose or change any.
    """
    new = record.run
    older = old.format_version < new.format_version
    before, after = old.study.model_dump(mode="json"), new.study.model_dump(mode="json")
    del before["report"]  # it is drawn from the results, and changes none
    if not (old.contrasts or old.targets):  # nothing was predicted, as after `cortex maps`
        before |= dict.fromkeys(_METHODS) | {"validation": after["validation"]}
    if older and old.recommended and new.recommended:
        before |= dict.fromkeys(_METHODS)  # cortex's recommendation changed, not the study
    was, now = before.pop("validation"), after["validation"]
    steps = before.pop("preprocess")
    same = {
        # The other keys of [data] only say how to find the data.
        "the data": old.hashes.data == new.hashes.data or _same_data(folder, old, record),
        "the data of the surfaces": all(
            new.hashes.sources.get(name) == digest
            for name, digest in old.hashes.sources.items()
            if name.removeprefix("surfaces.") in old.study.surfaces
        ),
        "the contrasts": old.contrasts.keys() <= new.contrasts.keys(),  # default ones too
        "mirror": before.pop("data")["mirror"] == after["data"]["mirror"],
        "the columns in use": all(
            getattr(new.columns, role) == getattr(old.columns, role)
            for role in get_args(Role)
            if getattr(old.columns, role) or not older  # more are recognised now
        ),
        "[preprocess]": steps is None or [*steps.items()] == [*(after["preprocess"] or {}).items()],
        **{key: was[key] == now[key] for key in was},
        **{key: was[key] <= now[key] for key in ("permutations", "audit")},
        "learning_curve": set(was["learning_curve"]) <= set(now["learning_curve"]),
    }
    changed = [what for what, kept in same.items() if not kept]
    return changed + [what for key in before for what in _lost(key, before[key], after[key])]


def _lost(key: str, before: Any, after: Any) -> list[str]:
    if not isinstance(before, dict):
        return [] if before in (None, after) else [key]
    return [
        f"{key}.{name}" for name in before if not _covers((after or {}).get(name), before[name])
    ]


def _covers(after: Any, before: Any) -> bool:
    """Whether an entry of a section is the same, but perhaps for more permutations."""
    if isinstance(before, dict) and isinstance(after, dict) and before.get("permutations"):
        fewer = min(before["permutations"], after.get("permutations") or 0)
        return before == after | {"permutations": fewer}
    return bool(before == after)


def _same_data(folder: Path, run: Run, record: Record) -> bool:
    """The hash also changes when a study only uses more of the participants' columns, or fewer."""
    table = FeatureTable.read(folder / FEATURES)
    return (
        table.named("region", "other") == record.features.named("region", "other")
        and _agree(table.frame, record.features.frame)
        and _agree(read_participants(folder, run), record.participants)
    )


def _agree(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether two frames have the same rows, and the same values in the columns that both have."""
    if list(old.index) != list(new.index):
        return False
    old, new = old.align(new, join="inner", axis=1)
    return bool((old.eq(new) | (old.isna() & new.isna())).all(axis=None))
