"""Reads the files that `cortex predict` is given besides the models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.atlases import ASEG
from cortexlearn.dataset.cohort.participants import read_files, scans_listed_in
from cortexlearn.dataset.cohort.settings import DataSettings
from cortexlearn.dataset.sources.reader import read_sources
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.dataset.surfaces.settings import SurfaceSettings
from cortexlearn.persistence.models.base import Saved
from cortexlearn.persistence.models.files import (
    read_adaptation,
)
from cortexlearn.persistence.models.scanners import Adaptation, Correction
from cortexlearn.plugin.catalogue import Catalogue
from cortexlearn.study.settings import parse_study, read_study


def read_scans(data: DataSettings, models: Sequence[Saved], catalogue: Catalogue) -> FeatureTable:
    """The sources, read as the study read its own. Units are judged later, scan by scan."""
    files, study = read_files(data.participants, Path()), models[0].cohort.settings.data
    if not data.sources and not files:
        raise InputError("there is nobody to predict", "Name the new scans' measures.")
    if not data.sources:
        return scans_listed_in(files, data)
    atlases = {f.atlas for m in models for own in m.inputs for f in own.features} - {None, ASEG}
    return read_sources(
        data.sources,
        catalogue=catalogue,
        atlas=atlases.pop() if len(atlases) == 1 else None,
        id=data.id,
        names=study.names,
        exclude=data.exclude,
        covariates=[*(study.roles | data.roles).values()],
        skip=[file.path for file in files if file.path],
        checks_units=False,
    )


def read_surface_files(path: Path) -> Mapping[str, SurfaceSettings]:
    """The `[surfaces]` of a TOML file, whose paths are relative to it."""
    try:
        sections = parse_study({"data": {}} | read_study(path)).surfaces
    except InputError as error:
        raise error.at(path) from None
    return {
        name: own.model_copy(
            update={
                k: path.parent / p.expanduser()
                for k in ("lh", "rh", "order")
                if (p := getattr(own, k))
            }
        )
        for name, own in sections.items()
    }


def read_corrections(
    adaptation: str | PathLike[str] | Adaptation, models: Sequence[Saved]
) -> dict[tuple[str, str], Correction]:
    """Those of a saved adaptation, by what they lead to and by site."""
    if not isinstance(adaptation, Adaptation):
        adaptation = read_adaptation(Path(adaptation))
    keys = {own.baseline.key for model in models for own in model.inputs if own.baseline}
    if any(c.baseline in keys for c in adaptation.corrections):
        return {(c.baseline, c.site): c for c in adaptation.corrections}
    raise InputError("the adaptation was made for other models", "Make one with --controls.")
