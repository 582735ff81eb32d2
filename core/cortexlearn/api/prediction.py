"""Applies a run's saved models to new subjects."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import control_likeness, match_name
from cortexlearn._utils.phrases import listing
from cortexlearn.analyses.norms.saved import SavedNorms
from cortexlearn.api.load import flatten
from cortexlearn.dataset.cohort.settings import DataSettings
from cortexlearn.dataset.columns import group_labels
from cortexlearn.dataset.findings import Finding
from cortexlearn.dataset.sources.table import Source
from cortexlearn.io.output import Output
from cortexlearn.io.spreadsheet import write_csv
from cortexlearn.persistence.models.base import Answers, Saved
from cortexlearn.persistence.models.files import read_models, to_json
from cortexlearn.persistence.models.model import Model
from cortexlearn.persistence.models.new_subjects import NewSubjects
from cortexlearn.persistence.models.reading import read_corrections, read_scans, read_surface_files
from cortexlearn.persistence.models.scanners import Adaptation
from cortexlearn.plugin.catalogue import Plugin, load_catalogue
from cortexlearn.record.store import write_tables
from cortexlearn.report.person import Pages
from cortexlearn.results import Results

SAVED_KINDS: tuple[type[Saved], ...] = (Model, SavedNorms)
_BESIDE = {"validation": ".csv", "calibration": ".csv", "deviations": ".parquet"}


@dataclass(frozen=True)
class Prediction:
    """The answers of saved models for new subjects, as `predict` gives them.

    Parameters
    ----------
    subjects : DataFrame
        A row for each contrast or target and each scan, with `predicted` and `status`.
    validation : DataFrame
        The external validation: a row for each model whose true values the new subjects have.
    calibration : DataFrame
        Predicted against observed shares in that validation.
    deviations : DataFrame
        Each scan's z-scores, if the run fitted norms.
    findings : tuple of Finding
        The warnings and notes, such as what to do about scans that got no answer.
    adaptation : object or None
        What `controls` gave, which a later call of `predict` takes as its `adaptation`.
    reads : tuple of Path
        The files that were read, none of which `write` replaces.
    pages : object or None
        What `write_pages` draws from.

    See Also
    --------
    predict : Apply saved models to new subjects.

    Examples
    --------
    >>> import pandas as pd
    >>> Prediction(pd.DataFrame({"subject": ["s1"], "status": ["ok"]})).validation.empty
    True
    """

    subjects: pd.DataFrame = field(default_factory=pd.DataFrame)
    validation: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibration: pd.DataFrame = field(default_factory=pd.DataFrame)
    deviations: pd.DataFrame = field(default_factory=pd.DataFrame)
    findings: tuple[Finding, ...] = ()
    adaptation: Adaptation | None = None
    reads: tuple[Path, ...] = ()
    pages: Pages | None = field(default=None, repr=False)

    def write(self, path: str | PathLike[str]) -> list[Path]:
        """Write `subjects` as CSV, and beside it the other tables and any adaptation.

        Files that an earlier call wrote under this name are replaced or removed, unless they have
        been changed since.

        Parameters
        ----------
        path : path-like
            The CSV file, ``NAME.csv``. The others are named like ``NAME_validation.csv``.

        Returns
        -------
        list of Path
            The files that were written.
        """
        path = Path(path)
        names = _file_names(path)
        tables = {names[key]: t for key in _BESIDE if len(t := getattr(self, key))}
        output = checked_output(path, self.reads)
        with output.publishing(last=path.name, outdates=names["adaptation"].__ne__) as draft:
            write_tables(tables, draft)
            write_csv(self.subjects, draft / path.name)
            if self.adaptation:
                (draft / names["adaptation"]).write_text(to_json(self.adaptation), "utf-8")
        written = [path.name, *tables, *[names["adaptation"]] * bool(self.adaptation)]
        return [path.with_name(name) for name in written]

    def write_pages(self, folder: str | PathLike[str]) -> list[Path]:
        """Write a page for each scan, which prints on one sheet, as ``--pages`` does.

        Parameters
        ----------
        folder : path-like
            Where to write ``ID.html``. Earlier pages of other people stay there.

        Returns
        -------
        list of Path
            The pages, in the order of the scans.
        """
        from cortexlearn.report.person.pages import write_pages  # it imports matplotlib

        return (
            write_pages(self.pages, self.subjects, Path(folder), self.reads) if self.pages else []
        )


def _file_names(path: Path) -> dict[str, str]:
    endings = _BESIDE | {"adaptation": ".json"}
    return {key: f"{path.stem}_{key}{ending}" for key, ending in endings.items()}


def checked_output(path: Path, reads: Sequence[Path] = ()) -> Output:
    """Where predictions go. Raises `InputError` if a file that is not cortex's is in the way.

    An adaptation is never in the way or outdated, since it is kept for later scans.
    """
    output = Output(path.parent, f"predict-{path.name}", reads)
    output.check([path.name, *(_file_names(path)[key] for key in _BESIDE)])
    return output


def predict(
    results: str | PathLike[str] | Results,
    *sources: Source | Sequence[Source],
    participants: Source | Sequence[Source] | None = None,
    id: str | None = None,
    label: str | None = None,
    exclude: Sequence[str] = (),
    explain: int = 0,
    plugins: Iterable[Plugin] = (),
    controls: str | None = None,
    adaptation: str | PathLike[str] | Adaptation | None = None,
    as_is: bool = False,
    prevalence: float | None = None,
    surfaces: str | PathLike[str] | None = None,
) -> Prediction:
    """Apply a run's saved models to new subjects, as ``cortex predict`` does. For research only.

    A scan gets no answer if its measures are spoilt, if its age or another covariate is outside the
    training range, or if it is from another scanner. The column ``status`` then says why.

    Parameters
    ----------
    results : path-like or Results
        A results folder, a copy of its ``models`` folder, or the results of a run that has one.
    *sources : path-like, DataFrame or list of them
        The new scans' measures, as for `load_features`.
    participants : path-like, DataFrame or list of them, optional
        The new subjects' covariates and, if they are known, their groups or scores.
    id : str, optional
        The column of ids, where it is not evident.
    label : str, optional
        The column of groups, if it is neither the study's nor evident.
    exclude : sequence of str, optional
        The ids of scans to leave out.
    explain : int, default 0
        How many of the features that drove each answer to list.
    plugins : iterable of path-like or descriptors, optional
        Components that the models use and that are not installed.
    controls : str, optional
        The label of ten or more healthy people, by whom the scans are adapted to the models.
    adaptation : path-like or object, optional
        The adaptation of an earlier call with `controls`, for more scans from the same scanner.
    as_is : bool, default False
        Answer for every scan whose measures are not spoilt, even from another scanner.
    prevalence : float, optional
        Give probabilities for this share of patients, and not for the training cohort's.
    surfaces : path-like, optional
        A TOML file whose ``[surfaces.NAME]`` sections name the new subjects' maps, for a model of
        surfaces that are not read from a SUBJECTS_DIR.

    Returns
    -------
    Prediction
        The answers, and an external validation where true values are known.

    See Also
    --------
    run_study : Run a study and save its models.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from cortexlearn import run_study
    >>> from cortexlearn.testing import simulated_frames
    >>> features, participants, _ = simulated_frames()
    >>> study = {"validation": {"outer": {"folds": 3, "repeats": 1}}}
    >>> with TemporaryDirectory() as out:
    ...     _ = run_study(study, out, features=features, participants=participants, report=False)
    ...     found = predict(out, simulated_frames(seed=1).features.head(2))
    >>> found.subjects["status"].tolist()
    ['ok', 'ok']
    """
    if prevalence is not None and not 0 < prevalence < 1:
        cause = f"the prevalence is {prevalence:g}, which is not between 0 and 1"
        raise InputError(cause, "Give it as a share, such as 0.05 for 5%.")
    if controls is not None and adaptation is not None:
        raise InputError("--controls and --adaptation both adapt the scans", "Give one of them.")
    if (folder := results.folder if isinstance(results, Results) else Path(results)) is None:
        raise InputError("these results have no saved models", "Run the study with `out`.")
    catalogue = load_catalogue(plugins := list(plugins))
    every = list((models := read_models(folder, SAVED_KINDS, catalogue)).values())
    given = {"participants": participants, "id": id, "label": label, "exclude": tuple(exclude)}
    data = DataSettings.model_validate({"sources": flatten(sources), **given})
    new = NewSubjects(
        read_scans(data, every, catalogue),
        catalogue,
        data.participants,
        label,
        None if controls is None else str(controls),
        as_is,
        explain,
        surfaces=read_surface_files(Path(surfaces)) if surfaces else {},
        corrections=read_corrections(adaptation, every) if adaptation else {},
    )
    answers = _apply_each(every, new, prevalence)
    datasets = [new.dataset(model.cohort) for model in every]
    said = (finding for own in answers for finding in own.findings)
    findings = _merged([*datasets[0].findings, *said, *_unknown_labels(new, every)])
    if controls is not None and not new.corrections:
        cause = " ".join(finding.message for finding in findings if finding.check == "controls")
        raise InputError(cause or "no scan is sound and of the training ages", "Check --controls.")
    for finding in findings:
        if finding.level == "warning":
            warnings.warn(str(finding), stacklevel=2)
    files = [Path(p) for p in (adaptation, surfaces, *plugins) if isinstance(p, str | PathLike)]
    return Prediction(
        **_tables(answers),
        pages=Pages(every, new, prevalence),
        findings=findings,
        adaptation=Adaptation(corrections=[*new.corrections.values()]) if new.controls else None,
        reads=(*models, *files, *(path for dataset in datasets for path in dataset.paths)),
    )


def _tables(answers: Sequence[Answers]) -> dict[str, pd.DataFrame]:
    """The models' tables, stacked. The norms' `scans` join `subjects`, or else stand for it."""
    parts = defaultdict(list)
    for name, table in (item for own in answers for item in own.tables.items()):
        parts[name].append(table)
    tables = {name: pd.concat(own, ignore_index=True) for name, own in parts.items()}
    if (scans := tables.pop("scans", None)) is not None:
        alone = scans[["subject"]].assign(contrast="norms", status=scans["norms_status"])
        tables["subjects"] = tables.get("subjects", alone).merge(scans, "left", on="subject")
    return tables


def _apply_each(
    models: Sequence[Saved], new: NewSubjects, prevalence: float | None
) -> list[Answers]:
    """A share of patients means nothing to a contrast of two diseases, so that does not get it."""
    if prevalence is not None and not any(model.groups for model in models):
        raise InputError("--prevalence is for contrasts, and these models have none", "Remove it.")
    has_controls = [bool(model.groups and control_likeness(model.groups[-1])) for model in models]
    return [
        model.apply(replace(new, prevalence=prevalence if own or not any(has_controls) else None))
        for model, own in zip(models, has_controls, strict=True)
    ]


def _unknown_labels(new: NewSubjects, models: Sequence[Saved]) -> Iterator[Finding]:
    known = list(dict.fromkeys(group for model in models for group in model.groups))
    labels = set(group_labels(new.dataset(models[0].cohort)).tolist()) - {""}
    unknown = sorted(own for own in labels if not match_name(own, [*known, new.controls or ""]))
    if known and unknown:
        cause = f"The models do not know the labels {listing(unknown)}, only {listing(known)}."
        if new.label and len(unknown) == len(labels):
            raise InputError(cause, "Spell the groups as in the study.")
        yield Finding("labels", f"{cause} Those subjects are left out of the validation.")


def _merged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """One finding for each message, however many models gave it."""
    merged: dict[str, Finding] = {}
    for finding in findings:
        earlier = merged.get(finding.message, finding)
        subjects = tuple(dict.fromkeys((*earlier.subjects, *finding.subjects)))
        merged[finding.message] = replace(earlier, subjects=subjects)
    return tuple(merged.values())
