"""The subjects of one `cortex predict`, with its options, matched to a saved model's columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cortexlearn._utils.arrays import Array, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.spellings import describe_column
from cortexlearn.dataset.blocks import blocks_of
from cortexlearn.dataset.columns import values_of
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.sources.table import FeatureTable, Source
from cortexlearn.dataset.surfaces.settings import SurfaceSettings
from cortexlearn.persistence.models.cohort_rules import CohortRules
from cortexlearn.persistence.models.inputs import Inputs
from cortexlearn.persistence.models.scanners import Correction
from cortexlearn.plugin.catalogue import Catalogue

if TYPE_CHECKING:
    from cortexlearn.dataset.surfaces.block import SurfaceBlock


@dataclass(frozen=True)
class NewSubjects:
    """New scans, and the options of `cortexlearn.predict`.

    `corrections` starts with those of a saved adaptation, or gains those that `controls` give.
    """

    table: FeatureTable
    catalogue: Catalogue
    participants: Sequence[Source] = ()
    label: str | None = None
    controls: str | None = None
    as_is: bool = False
    explain: int = 0
    prevalence: float | None = None
    surfaces: Mapping[str, SurfaceSettings] = field(default_factory=dict)
    corrections: dict[tuple[str, str], Correction] = field(default_factory=dict)
    _datasets: list[tuple[CohortRules, Dataset]] = field(default_factory=list)
    _blocks: dict[bytes, SurfaceBlock] = field(default_factory=dict)

    def dataset(self, rules: CohortRules) -> Dataset:
        """The scans and people as the study of these rules would describe them."""
        for known, dataset in self._datasets:
            if known == rules:
                return dataset
        dataset = rules.describe(self.table, self.participants, self.label)
        if self.label and match_name(self.label, dataset.participants) is None:
            cause = f"there is no label column '{self.label}'"
            raise InputError(cause, suggest(self.label, dataset.participants))
        surfaces = {name: self._surface(stored) for name, stored in rules.surfaces.items()}
        paths = (*dataset.paths, *(path for block in surfaces.values() for path in block.paths))
        self._datasets.append((rules, replace(dataset, surfaces=surfaces, paths=paths)))
        return self._datasets[-1][1]

    def _surface(self, stored: bytes) -> SurfaceBlock:
        from cortexlearn.dataset.surfaces.assembly import read_surface  # it imports nibabel
        from cortexlearn.dataset.surfaces.surface import Surface
        from cortexlearn.dataset.surfaces.workspace import Workspace
        from cortexlearn.execution.workers import count_jobs

        if stored not in self._blocks:
            surface = Surface.from_bytes(stored)
            settings = self.surfaces.get(surface.name, SurfaceSettings())
            if not settings.files and not (surface.route and self.table.folders):
                files = f"give --surfaces a file whose [surfaces.{surface.name}] names the maps"
                mend = (
                    f"Add a SUBJECTS_DIR to the sources, or {files}."
                    if surface.route
                    else f"To supply it, {files}."
                )
                raise InputError(f"the model needs the surface '{surface.name}'", mend)
            workspace = Workspace(jobs=count_jobs(None))
            self._blocks[stored] = read_surface(
                surface, self.table, settings, Path(), self.catalogue, workspace
            )
        return self._blocks[stored]


def column_of(name: str, table: FeatureTable) -> str | None:
    """The column of the table that a model's input means, under an earlier spelling too."""
    if name in table.features:
        return name
    return match_name(name, table.features) or match_name(
        describe_column(name).name, table.features
    )


def read_inputs(inputs: Inputs, dataset: Dataset, needs: str, optional: bool) -> Floats:
    """The features, with NaN for gaps. If they are `optional`, all of them may be absent."""
    found = [_in_dataset(feature, dataset, needs) for feature in inputs.features]
    if optional and not any(found):
        return np.full((len(dataset.participants), len(found)), np.nan)
    pairs = zip(inputs.features, found, strict=True)
    if absent := [wanted for wanted, feature in pairs if feature is None]:
        names = dict.fromkeys(f.measure if f.role == "covariate" else f.name for f in absent)
        raise InputError(
            f"{needs} needs {len(names)} columns that the new data lack: {listing(names)}",
            "Add the sources that hold them, or a table of the people with --participants.",
        )
    blocks, features = blocks_of(dataset), [feature for feature in found if feature]
    return np.hstack([blocks[name].values(features[span]) for name, span in inputs.spans.items()])


def _in_dataset(wanted: Feature, dataset: Dataset, needs: str) -> Feature | None:
    """A feature as the new dataset's blocks know it."""
    people, table = dataset.participants, dataset.table
    if (wanted.measure or "").removeprefix(
        "surfaces."
    ) in dataset.surfaces and wanted.role == "other":
        return wanted
    if wanted.role == "covariate" and (column := match_name(wanted.measure or "", people)):
        if wanted.name != wanted.measure:  # a level of a text column, which is spelt as in training
            return wanted
        numbers_of(dataset, column, needs)
        return replace(wanted, name=column, measure=column)
    if (column := column_of(wanted.name, table)) is None:
        return None
    found = table.features[column]
    if wanted.atlas and found.atlas and wanted.atlas != found.atlas:
        raise InputError(
            f"{needs} was trained on the atlas {wanted.atlas}, and these are {found.atlas}",
            f"Give the subjects' {wanted.atlas} measures.",
        )
    if table.frame[column].dtype.kind != "f":
        raise InputError(f"{needs} needs numbers in {column}", "Correct that column.")
    return found


def numbers_of(dataset: Dataset, column: str, needs: str) -> Floats:
    """A column that held numbers in training."""
    values = values_of(dataset, dataset.column(column))
    try:  # a site's codes are read as text
        return (
            values
            if values.dtype.kind == "f"
            else np.where(values == "", "nan", values).astype(float)
        )
    except ValueError:
        cause = f"{needs} was trained on numbers in '{column}', which holds text here"
        raise InputError(cause, "Code it as in the study.") from None


def read_covariates(
    inputs: Inputs, rules: CohortRules, dataset: Dataset, needs: str
) -> dict[str, Array]:
    """The covariates by the names that steps use, each as numbers or text as in training."""
    columns = {
        name: match_name(name, dataset.participants) or column_of(name, dataset.table)
        for name in inputs.covariates.values()
    }
    if absent := [name for name, column in columns.items() if column is None]:
        cause = f"{needs} needs the covariates {listing(absent)}"
        raise InputError(cause, "Give a table that has them with --participants.")
    covariates = {}
    for typed, name in inputs.covariates.items():
        if (levels := rules.levels.get(name)) is None:
            covariates[typed] = numbers_of(dataset, str(columns[name]), needs)
            continue
        covariates[typed] = values = values_of(dataset, str(columns[name]))
        codes = sorted(filter(str.isdigit, set(map(str, values.tolist())) - set(levels)))
        if codes and name == dataset.sex:
            cause = f"'{name}' has {listing(codes)}, and training had {listing(levels)}"
            raise InputError(cause, "Code it as in the study, or leave it empty.")
    return covariates
