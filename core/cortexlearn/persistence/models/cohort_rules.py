"""How a study described its people, so that new people can be described in the same way."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self, get_args

import numpy as np
import pandas as pd
from pydantic import ConfigDict

from cortexlearn._utils.arrays import Array, Ints
from cortexlearn._utils.names import evident, match_name
from cortexlearn._utils.stored import Stored
from cortexlearn.dataset.cohort.assembly import attach_participants
from cortexlearn.dataset.cohort.people import FILE, as_array, as_texts
from cortexlearn.dataset.cohort.settings import CohortSettings, Role
from cortexlearn.dataset.cohort.values import meanings
from cortexlearn.dataset.columns import person_codes
from cortexlearn.dataset.dataset import FEWEST_SHOWN, Dataset
from cortexlearn.dataset.sources.table import FeatureTable, Source


class CohortRules(Stored):
    """A study's roles, `[columns]` and `[groups]`, with no path and no id.

    `roles` names the column that had each role in the training data. `levels` has the values of
    the text columns in use, and `surfaces` the description of each surface in use.
    """

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    settings: CohortSettings
    roles: dict[Role, str]
    bins: dict[str, dict[str, float]] = {}
    levels: dict[str, list[str]] = {}
    surfaces: dict[str, bytes] = {}

    @classmethod
    def of(cls, study: CohortSettings, dataset: Dataset, inputs: Collection[str]) -> Self:
        """The rules for a model that reads the columns and blocks named in `inputs`."""
        roles = {role: name for role in get_args(Role) if (name := getattr(dataset, role))}
        people, person = dataset.participants, person_codes(dataset)
        used = {*inputs, *(name for role, name in roles.items() if role not in ("person", "side"))}
        # A rule on any other column may list people by their ids.
        about_people = set(people) - {dataset.person, *evident("id", people)}
        safe = {*about_people, FILE, *get_args(Role)} - {"person"}
        named = roles | study.data.roles | ({"label": None} if study.groups else {})
        settings = {
            "data": {**named, "atlas": study.data.atlas, "names": study.data.names},
            "columns": {k: c for k, c in study.columns.items() if match_name(c.origin, safe)},
            "groups": {
                group: own if all(match_name(c, safe) for c in own) else {roles["label"]: group}
                for group, own in study.groups.items()
            },
        }
        surfaces = {}
        if dataset.surfaces:
            from cortexlearn.dataset.surfaces.block import surface_blocks

            blocks = surface_blocks(dataset).items()
            surfaces = {n: b.surface.to_bytes() for n, b in blocks if f"surfaces.{n}" in used}
        return cls(
            settings=CohortSettings.model_validate(settings),
            roles=roles,
            bins={name: dict(bins) for name, bins in dataset.bins.items() if name in used},
            levels={
                name: common_levels(texts_of(people[name]), person)
                for name in people
                if name in used and people[name].dtype.kind != "f"
            },
            surfaces=surfaces,
        )

    def describe(
        self, table: FeatureTable, participants: Sequence[Source], label: str | None
    ) -> Dataset:
        """New people, with each role's column named, and each level spelt, as in training."""
        named = {"participants": tuple(participants)} | ({"label": label} if label else {})
        changes = {"data": self.settings.data.model_copy(update=named)}
        cohort = self.settings.model_copy(update=changes | ({"groups": {}} if label else {}))
        dataset = attach_participants(table, cohort, base=Path(), bins=self.bins)
        people = dataset.participants.copy()
        if dataset.age and (bins := sorted(self.bins.get(self.roles.get("age", ""), {}).values())):
            # A child is not in the bin `under 20` of a study of adults, and so keeps its own age.
            exact = attach_participants(table, cohort, base=Path()).participants[dataset.age]
            reach = np.diff(bins).max(initial=0) / 2
            beyond = (exact < bins[0] - reach) | (exact > bins[-1] + reach)
            people[dataset.age] = people[dataset.age].mask(beyond, exact)
        if cohort.groups:  # keep a label that is none of the groups, such as that of local controls
            for other in [name for name in evident("label", people) if name != dataset.label][:1]:
                groups = people[dataset.label]
                people[dataset.label] = np.where(groups.isna(), texts_of(people[other]), groups)
        renamed = {role: name for role, name in self.roles.items() if getattr(dataset, role)}
        people = people.assign(**{name: people[getattr(dataset, r)] for r, name in renamed.items()})
        role_of = {name: role for role, name in renamed.items()}
        for name, levels in self.levels.items():
            if column := match_name(name, people):
                people[name] = _respelt(texts_of(people[column]), levels, role_of.get(name))
        return replace(dataset, participants=people, **renamed)  # type: ignore[arg-type]


def texts_of(column: pd.Series) -> Array:
    """A column as text, with "" for missing values."""
    return np.array([text or "" for text in as_texts(as_array(column))], dtype=str)


def level_sizes(texts: Array, person: Ints) -> Mapping[str, int]:
    """How many people have each value."""
    return dict(pd.Series(person).groupby(texts).nunique().items())


def common_levels(texts: Array, person: Ints) -> list[str]:
    """The values that enough people share for a file that is sent to others to name them."""
    return [text for text, n in level_sizes(texts, person).items() if text and n >= FEWEST_SHOWN]


def _respelt(texts: Array, levels: Iterable[str], role: str | None) -> Array:
    distinct = set(texts.tolist())
    keys = meanings([*levels, *distinct], role)
    trained = {keys[level]: level for level in levels}
    spelling = {t: match_name(t, levels) or trained.get(keys[t], t) for t in distinct if t}
    return np.array([spelling.get(text) for text in texts.tolist()], dtype=object)
