"""Applies a run's saved models to new subjects."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import evident, match_name
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.api.load import flatten
from cortexlearn.dataset.cohort.assembly import attach_participants
from cortexlearn.dataset.cohort.settings import DataSettings
from cortexlearn.dataset.sources.reader import read_sources
from cortexlearn.dataset.sources.table import Source
from cortexlearn.io.output import replacing, writing
from cortexlearn.io.spreadsheet import write_csv
from cortexlearn.persistence.models.inputs import apply_model
from cortexlearn.persistence.models.model import Model, load_models
from cortexlearn.plugin.catalogue import Plugin, load_catalogue
from cortexlearn.targets.classes.external import validate_predictions


@dataclass(frozen=True)
class Prediction:
    """`subjects` has a row for each contrast and subject. The other two are the external
    validation, and are empty unless the new subjects have labels."""

    subjects: pd.DataFrame
    validation: pd.DataFrame
    calibration: pd.DataFrame

    def write(self, path: str | PathLike[str]) -> list[Path]:
        """Write `subjects` as CSV, and any validation beside it. Gives the files written."""
        path = Path(path)
        files = {path: self.subjects}
        for name in ("validation", "calibration") if len(self.validation) else ():
            files[path.with_name(f"{path.stem}_{name}.csv")] = getattr(self, name)
        with writing(path):
            for file, frame in files.items():
                _refuse_to_replace(file, frame)
        for file, frame in files.items():
            with replacing(file) as scratch:
                write_csv(frame, scratch)
        return list(files)


def _refuse_to_replace(file: Path, frame: pd.DataFrame) -> None:
    """Only an earlier file of the same kind may be replaced, and never a source."""
    heading = ",".join(frame.columns[:3]).encode()
    if file.exists():
        with file.open("rb") as earlier:
            if earlier.read(len(heading)) not in (heading, b""):
                cause = "the file exists and does not hold earlier predictions"
                raise InputError(cause, "Choose another --out.", file)


def predict(
    results: str | PathLike[str],
    *sources: Source | Sequence[Source],
    participants: Source | None = None,
    id: str | None = None,
    label: str | None = None,
    exclude: Sequence[str] = (),
    explain: int = 0,
    plugins: Iterable[Plugin] = (),
) -> Prediction:
    """Apply the models in a results folder to new subjects, as `cortex predict` does.

    `explain` lists that many of the features that drove each prediction. For research only.
    """
    catalogue = load_catalogue(plugins)
    models = load_models(Path(results), catalogue)
    atlases = {f.atlas for model in models for f in model.inputs if f.measure != "subcortical"}
    settings = DataSettings(
        sources=tuple(flatten(sources)), participants=participants, id=id, exclude=tuple(exclude)
    )
    table = read_sources(
        settings.sources,
        catalogue=catalogue,
        atlas=next(filter(None, atlases), None),
        id=id,
        exclude=exclude,
        covariates=[name for name in (label or models[0].columns["label"],) if name],
    )
    people = attach_participants(table, settings, base=Path())
    labels = _labels(people, label, models[0])
    tables, validations, calibrations = [], [], []
    for model in models:
        frame = apply_model(model, table, people, explain)
        tables.append(frame)
        if labels is None:
            continue
        frame["truth"] = _classes(model, labels)
        person = match_name(model.columns["person"] or "person", people)
        known = frame.assign(person=people[person].to_numpy()) if person else frame
        known = known[known["truth"].notna() & known["predicted"].notna() & ~known["in_training"]]
        if known["truth"].nunique() == len(model.classes):
            validation = validate_predictions(known, model.classes)
            validations.append(_for(model, validation.metrics))
            calibrations.append(_for(model, validation.calibration))
    return Prediction(*(_stack(frames) for frames in (tables, validations, calibrations)))


def _labels(people: pd.DataFrame, typed: str | None, model: Model) -> pd.Series | None:
    if typed and match_name(typed, people) is None:
        raise InputError(f"there is no label column '{typed}'", suggest(typed, people))
    column = match_name(typed or model.columns["label"] or "", people)
    column = column or next(iter(evident("label", people)), None)
    if typed and not any(_classes(model, people[column])):
        cause = f"no value of '{column}' is one of the model's groups: {listing(model.classes)}"
        raise InputError(cause, "Spell the groups as in the study.")
    return None if column is None else people[column]


def _classes(model: Model, labels: pd.Series) -> list[str | None]:
    pairs = zip(model.classes, model.groups, strict=True)
    class_of = {group: name for name, pooled in pairs for group in pooled}
    known = {v: class_of.get(match_name(str(v), class_of) or "") for v in labels.dropna().unique()}
    return [known.get(value) for value in labels]


def _for(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(contrast=model.contrast)[["contrast", *frame]]


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
