"""Everything before the first fit: the study, its dataset, its analyses and their checks."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn.analyses import ANALYSES
from cortexlearn.analyses.base import Analysis
from cortexlearn.analyses.description.used_columns import without_unused_columns
from cortexlearn.dataset.checks.features import check_cohort
from cortexlearn.dataset.cohort.assembly import load_dataset
from cortexlearn.dataset.columns import find_column, group_labels
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Exclusion
from cortexlearn.dataset.surfaces.workspace import Workspace
from cortexlearn.execution.fingerprints import digest, versions
from cortexlearn.execution.workload import components_of
from cortexlearn.plugin.catalogue import Catalogue, Plugin, describe_entry, load_catalogue
from cortexlearn.record.record import Record
from cortexlearn.record.run import ColumnRoles, ComponentInfo, Hashes, Run
from cortexlearn.report import trace_atlas
from cortexlearn.study.settings import Report, Study, parse_study, read_study

StudyInput: TypeAlias = str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Prepared:
    """A study that has passed its checks."""

    study: Study
    dataset: Dataset
    analyses: Sequence[Analysis[Any]]
    outlines: Mapping[str, Any]

    def start_record(self) -> Record:
        """The record as it stands before anything is fitted."""
        dataset = self.dataset
        entries = [*dataset.table.loaders, *components_of(self.analyses)]
        roles = ("label", "person", "age", "sex", "site", "side")
        run = Run(
            study=self.study,
            analyses=[analysis.name for analysis in self.analyses],
            columns=ColumnRoles(
                **{role: getattr(dataset, role) for role in roles},
                scanners=list(dataset.scanner_columns),
            ),
            components=[
                ComponentInfo(
                    **describe_entry(entry),
                    description=getattr(entry.component, "description", ""),
                    citations=list(getattr(entry.component, "citations", ())),
                )
                for entry in entries
            ],
            versions=versions(),
            hashes=Hashes(
                sources=dict(dataset.table.sources),
                data=digest(*_content(dataset.table.frame), *_content(dataset.participants)),
            ),
            exclusions=list(dataset.exclusions),
            findings=list(dataset.findings),
            frames=[],
            frame_columns={},
        )
        for analysis in self.analyses:
            run = analysis.describe(run)
        # Through JSON, so that it equals a stored run, and holds no table or plugin's object.
        stored = Run.model_validate_json(run.model_dump_json(fallback=_as_json))
        return without_unused_columns(
            Record(stored, dataset.table, dataset.participants, outlines=self.outlines)
        )


def _as_json(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return getattr(value, "__name__", None) or str(value)


def _content(frame: pd.DataFrame) -> list[object]:
    numeric = np.array([dtype.kind == "f" for dtype in frame.dtypes], dtype=bool)
    numbers = frame.loc[:, numeric].to_numpy(np.float64)
    text = frame.loc[:, ~numeric].to_numpy(object, na_value="").tolist()
    # NaN has several bit patterns.
    return [list(frame.index), list(frame), np.where(np.isnan(numbers), np.inf, numbers), text]


def prepare(
    study: StudyInput,
    plugins: Iterable[Plugin] = (),
    data: Mapping[str, Any] | None = None,
    *,
    saves: bool = True,
    only: Collection[str] = (),
    workspace: Workspace | None = None,
) -> Prepared:
    """Read and check a study.

    `data` overrides keys of its `[data]`. `saves` says whether the run will have a results folder.
    `only` names the analyses to plan, if not all that the study asks for. `workspace` says
    where and on how many cores surfaces are prepared.
    """
    path, plugins = None if isinstance(study, Mapping) else Path(study), list(plugins)
    base = path.parent if path else Path()
    try:
        written = dict(study) if isinstance(study, Mapping) else read_study(Path(study))
        if data:
            written["data"] = {**written.get("data", {}), **data}
        settings, catalogue = parse_study(written), load_catalogue(plugins)
        dataset = _load(settings, base, catalogue, workspace or Workspace())
        atlas = [*(settings.report.annotations or ()), *(settings.report.surfaces or ())]
        read = [path, *plugins, *(base / file for _, file in atlas)]
        also = [Path(file) for file in read if isinstance(file, str | PathLike)]
        dataset = replace(dataset, paths=(*dataset.paths, *also))
        kinds = [kind for kind in ANALYSES if kind.name in only or not only]
        planned = (kind.plan(settings, dataset, catalogue, saves=saves) for kind in kinds)
        analyses = [analysis for analysis in planned if analysis is not None]
        return Prepared(
            _with_report_columns(settings, dataset),
            _checked(dataset, analyses, settings.compares_groups),
            analyses,
            _trace(settings.report, base),
        )
    except InputError as error:
        raise error.at(path) from None


def _load(study: Study, base: Path, catalogue: Catalogue, workspace: Workspace) -> Dataset:
    needs_label = any(kind.needs_label(study) for kind in ANALYSES)
    dataset = load_dataset(study, base=base, catalogue=catalogue, needs_label=needs_label)
    if not study.surfaces:
        return dataset
    from cortexlearn.dataset.surfaces.assembly import add_surfaces  # it imports nibabel

    return add_surfaces(
        dataset, study.surfaces, base=base, catalogue=catalogue, workspace=workspace
    )


def _with_report_columns(study: Study, dataset: Dataset) -> Study:
    """The study with the columns under `[report]` spelt as the participants spell them."""
    named = {
        key: [_participants_column(dataset, typed, key) for typed in getattr(study.report, key)]
        for key in ("breakdowns", "describe")
    }
    return study.model_copy(update={"report": study.report.model_copy(update=named)})


def _checked(dataset: Dataset, analyses: Sequence[Analysis[Any]], compared: bool) -> Dataset:
    """The dataset with the findings of its checks, and the scans that no analysis uses listed."""
    features = sorted({name for analysis in analyses for name in analysis.features})
    used = np.unique(np.concatenate([analysis.rows for analysis in analyses]))
    groups = sorted(set(group_labels(dataset)[used].tolist()) - {""})
    findings = check_cohort(dataset, features, groups if compared else None)
    unused = np.delete(dataset.participants.index.to_numpy(), used)
    reason = "in no contrast" if compared else "outside the study's groups, or no value to predict"
    return replace(
        dataset,
        findings=(*dataset.findings, *findings),
        exclusions=(*dataset.exclusions, *(Exclusion(s, reason) for s in unused)),
    )


def _participants_column(dataset: Dataset, typed: str, key: str) -> str:
    place = f"[report] {key}"
    if (column := find_column(dataset, typed, place)) not in dataset.participants:
        cause = f"'{column}' is not a column of the participants"
        raise InputError(cause, "Name one that is.", place=place)
    return column


def _trace(report: Report, base: Path) -> dict[str, Any]:
    if report.annotations and report.surfaces:
        annotations = {side: base / path for side, path in report.annotations}
        return trace_atlas(annotations, {side: base / path for side, path in report.surfaces})
    if report.annotations or report.surfaces:
        cause = "`annotations` and `surfaces` are needed together"
        raise InputError(cause, "Give both.", place="[report]")
    return {}
