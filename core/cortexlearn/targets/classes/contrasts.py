"""Contrasts: which rows take part, in which class, and whether they are enough for the folds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cortexlearn._utils.arrays import Array, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.model_selection.splits import Split, Structure, outer_splits
from cortexlearn.study.settings import Folds, Study
from cortexlearn.targets.classes.default_contrasts import default_contrasts

MAX_DEFAULT_GROUPS = 20


@dataclass(frozen=True)
class Contrast:
    """`groups` lists the labels of each class, positive first. Codes in `y` run the other way, so
    that the positive of two classes is 1."""

    name: str
    groups: tuple[tuple[str, ...], ...]
    rows: Ints  # of the cohort
    y: Ints
    structure: Structure
    splits: Sequence[Split]

    @property
    def classes(self) -> list[str]:
        return [_class_name(pooled) for pooled in self.groups]

    @property
    def counts(self) -> list[int]:
        return [int(count) for count in np.bincount(self.y)[::-1]]


def _class_name(pooled: Sequence[str]) -> str:
    return "+".join(pooled)


def plan_contrasts(study: Study, labels: Array, ties: Mapping[str, Array]) -> dict[str, Contrast]:
    """`ties` holds the columns that fill a `Structure`, by the name of its field."""
    present = np.unique(labels).tolist()
    written = study.contrasts or _every_pair(present)
    contrasts = {}
    for name, classes in written.items():
        try:
            groups = _match_groups(classes, present)
            y = np.full(len(labels), -1)
            for code, pooled in enumerate(reversed(groups)):
                y[np.isin(labels, pooled)] = code
            rows = np.flatnonzero(y >= 0)
            structure = Structure(
                **{key: np.unique(tie[rows], return_inverse=True)[1] for key, tie in ties.items()}
            )
            splits = _checked_splits(study, groups, y[rows], structure)
        except InputError as error:
            raise InputError(error.cause, error.mend, place=f"[contrasts] {name}") from None
        contrasts[name] = Contrast(name, groups, rows, y[rows], structure, splits)
    return contrasts


def _every_pair(present: list[str]) -> dict[str, list[list[str]]]:
    if not 2 <= len(present) <= MAX_DEFAULT_GROUPS:
        raise InputError(
            f"the label has {len(present)} distinct value(s): {listing(present)}",
            "Name the column that holds the groups, or list the pairs under [contrasts].",
            place="[data] label",
        )
    return {name: [[a], [b]] for name, (a, b) in default_contrasts(present).items()}


def match_group(typed: str, present: Sequence[str]) -> str:
    """The label that a typed group means."""
    if (group := match_name(typed, present)) is None:
        raise InputError(f"no subject is in the group '{typed}'", suggest(typed, present))
    return group


def _match_groups(classes: list[list[str]], present: list[str]) -> tuple[tuple[str, ...], ...]:
    groups = tuple(tuple(match_group(typed, present) for typed in pooled) for pooled in classes)
    flat = [group for pooled in groups for group in pooled]
    if twice := [group for group in flat if flat.count(group) > 1]:
        raise InputError(f"the group '{twice[0]}' is named twice", "Put it in one class.")
    return groups


def _checked_splits(
    study: Study, groups: Sequence[Sequence[str]], y: Ints, structure: Structure
) -> list[Split]:
    validation, names = study.validation, [_class_name(pooled) for pooled in reversed(groups)]
    person = np.arange(len(y)) if structure.person is None else structure.person
    unit = "subjects" if structure.person is None else "people"

    def smallest(rows: Ints) -> tuple[str, int]:
        distinct = np.unique(person[rows] * len(names) + y[rows])
        counts = np.bincount(distinct % len(names), minlength=len(names))
        return names[counts.argmin()], int(counts.min())

    name, count = smallest(np.arange(len(y)))
    mend = "Use fewer folds under [validation], pool the group with another, or leave it out."
    if isinstance(validation.outer, Folds) and count < validation.outer.folds:
        cause = f"the group '{name}' has {count} {unit}, too few for {validation.outer.folds} folds"
        raise InputError(cause, mend)
    if structure.left_out is not None and (
        len(np.unique(person * len(y) + structure.left_out)) > person.max() + 1
    ):
        raise InputError(
            "some people have scans under several values of the `leave_out` column, so would be "
            "on both sides of a split",
            "Exclude all but one value's scans of each.",
        )
    splits = outer_splits(y, structure, validation, study.seed)
    leaves_one = validation.outer == "loo" and structure.person is None
    for split in [splits[int(np.argmax(y == names.index(name)))]] if leaves_one else splits:
        name, count = smallest(split.train)
        if count < validation.inner:
            raise InputError(
                f"the group '{name}' has {count} {unit} in the training rows of outer fold "
                f"{split.fold}, too few for {validation.inner} inner folds",
                mend,
            )
    return splits
