"""What the participants' columns call for: groups, mirror images, filters and sides."""

from __future__ import annotations

import re
from itertools import permutations
from pathlib import PurePosixPath

import pandas as pd

from cortexlearn._utils.names import control_likeness, evident, fold, words
from cortexlearn.dataset.cohort.people import FILE
from cortexlearn.dataset.cohort.values import meanings
from cortexlearn.dataset.dataset import FEWEST_SHOWN, Dataset
from cortexlearn.dataset.ids import INDIVIDUAL

_LEFT = re.compile(r"left|(?<![a-z])l(?=h?(?![a-z])|m?tle|mts|hs|fle)")
_QUALITY = re.compile(r"qc|qa|quality|overallqc|include|exclude|usable")
_FAILED = re.compile(r"fail(ed)?|bad|poor|reject(ed)?|excluded?|unusable")
_SIDE_WORDS = {"side", "laterality", "lateralisation", "lateralization", "hemisphere", "focus"}
_MOST_OFFERED = 8


def groups_by_file(dataset: Dataset) -> dict[str, dict[str, str]]:
    """`[groups]` for several participants files of which some have no label, or else nothing."""
    people = dataset.participants
    labels = people[dataset.label] if dataset.label else pd.Series(None, people.index, object)
    labelled = labels.notna().to_numpy()
    # A file about the same people as an earlier one only adds columns.
    files: list[str] = []
    for file, rows in sorted(dataset.files.items(), key=lambda pair: pair[1].sum()):
        if not (rows & labelled).any() and not any((rows & dataset.files[f]).any() for f in files):
            files.append(file)
    if not files or len(files) + labelled.any() < 2:
        return {}
    groups = {value: {str(dataset.label): value} for value in sorted(set(labels.dropna()))}
    stems = {file: PurePosixPath(file).with_suffix("").as_posix() for file in files}
    controls = [file for file in files if control_likeness(stems[file]) == 2]
    for file in files:
        name = stems[file]
        if controls == [file] and "control" not in groups:
            name = "control"
        elif len(controls) == 1 and len(files) == 2 and not labelled.any():
            name = "patient"
        groups[name] = {FILE: file}
    return groups


def mirror_images(groups: list[str]) -> list[list[str]]:
    """The pairs of groups whose names differ only by side, the left one first."""

    def mirrored(name: str) -> str:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
        return fold(_LEFT.sub(lambda side: "right" if side[0] == "left" else "r", spaced))

    pairs = permutations(groups, 2)
    return [[a, b] for a, b in pairs if mirrored(a) == fold(b) != fold(a)]


def quality_filter(dataset: Dataset) -> dict[str, dict[str, list[str]]]:
    """A `where` that would leave out the scans that a column of quality control marks as failed."""
    for name, column in dataset.participants.items():
        if any(map(_QUALITY.fullmatch, words(name))) and (
            failed := sorted(v for v in set(column.dropna()) if _FAILED.fullmatch(fold(str(v))))
        ):
            return {name: {"not": failed}}
    return {}


def side_column(dataset: Dataset) -> str | None:
    """A column that seems to hold the side of the disease."""
    for name, column in dataset.participants.items():
        is_named = _SIDE_WORDS.intersection(words(name)) and column.dtype.kind != "f"
        if is_named and {"lh", "rh"} <= set(meanings(column.dropna()).values()):
            return str(name)
    return None


def describable_columns(dataset: Dataset) -> list[str]:
    """A few columns with no role that could go into Table 1: no ids and no free text."""
    people = dataset.participants
    taken = {dataset.label, dataset.person, dataset.age, dataset.sex, INDIVIDUAL}
    taken |= {*dataset.scanner_columns, *evident("id", people), *dataset.table.faults}
    return [
        name
        for name, column in people.items()
        if name not in taken
        and not {"id", "subject", "unnamed", "date"}.intersection(words(name))
        and column.nunique() > 1
        and (column.dtype.kind == "f" or column.value_counts().median() >= FEWEST_SHOWN)
    ][:_MOST_OFFERED]
