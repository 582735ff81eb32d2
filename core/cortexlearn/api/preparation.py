"""Everything before the first fit: the study, its cohort, its plan and their checks."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn.analyses.prediction.plan import Plan, make_plan
from cortexlearn.dataset.checks.features import check_cohort
from cortexlearn.dataset.cohort.assembly import load_dataset
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Exclusion
from cortexlearn.execution.fingerprints import digest, versions
from cortexlearn.persistence.record import FORMAT_VERSION
from cortexlearn.plugin.catalogue import Plugin, describe_entry, load_catalogue
from cortexlearn.report import trace_atlas
from cortexlearn.study.components import configure
from cortexlearn.study.covariates import find_column
from cortexlearn.study.settings import LeaveOut, Report, Study, parse_study, read_study

StudyInput: TypeAlias = str | PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Prepared:
    """A study that has passed its checks."""

    study: Study
    cohort: Dataset
    plan: Plan
    outlines: Mapping[str, Any]

    def describe(self) -> dict[str, Any]:
        """What `run.json` can hold before anything is fitted."""
        study, cohort, plan, methods = self.study, self.cohort, self.plan, self.plan.methods
        settings = study.model_dump(mode="json", exclude={"preprocess", "selectors", "classifiers"})
        settings["contrasts"] = {name: c.groups for name, c in plan.contrasts.items()}
        settings["feature_sets"] = settings["feature_sets"] or {"all": ["all"]}
        settings["preprocess"] = {step.name: step.in_effect() for step in methods.steps}
        settings["selectors"] = {s.name: s.in_effect() for s in methods.selectors}
        settings["classifiers"] = {c.name: c.in_effect() for c in methods.classifiers}
        outer = study.validation.outer
        entries = [*cohort.table.loaders, *(method.entry for method in methods)]
        components = {(e.kind, e.qualified_name): describe_entry(e) for e in entries}
        run = {
            "format_version": FORMAT_VERSION,
            "study": settings,
            "recommended": study.recommended,
            "columns": {
                **{key: getattr(cohort, key) for key in ("label", "person", "age", "sex", "site")},
                "blocks": outer.leave_out if isinstance(outer, LeaveOut) else plan.columns.site,
                "covariates": plan.columns.named,
            },
            "contrasts": {
                name: {"classes": c.classes, "groups": c.groups, "counts": c.counts}
                for name, c in plan.contrasts.items()
            },
            "components": list(components.values()),
            "versions": versions(),
            "hashes": {
                "sources": cohort.table.sources,
                "data": digest(*_content(cohort.table.frame), *_content(cohort.participants)),
            },
            "exclusions": [vars(exclusion) for exclusion in cohort.exclusions],
            "findings": [vars(finding) for finding in cohort.findings],
        }
        return dict(json.loads(json.dumps(run, default=_as_json)))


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
    study: StudyInput, plugins: Iterable[Plugin] = (), data: Mapping[str, Any] | None = None
) -> Prepared:
    """Read and check a study. `data` overrides keys of its `[data]`."""
    path = None if isinstance(study, Mapping) else Path(study)
    try:
        written = dict(study) if isinstance(study, Mapping) else read_study(Path(study))
        if data:
            written["data"] = {**written.get("data", {}), **data}
        return _prepare(parse_study(written), path.parent if path else Path(), plugins)
    except InputError as error:
        raise error.at(path) from None


def _prepare(study: Study, base: Path, plugins: Iterable[Plugin]) -> Prepared:
    catalogue = load_catalogue(plugins)
    methods = configure(study.methods, catalogue)  # first, so that a typo does not wait on the data
    cohort = load_dataset(study, base=base, catalogue=catalogue)
    plan = make_plan(study, methods, cohort, catalogue)
    features = sorted({f.name for chosen in plan.feature_sets.values() for f in chosen.features})
    used = np.unique(np.concatenate([contrast.rows for contrast in plan.contrasts.values()]))
    findings = check_cohort(cohort, features, np.unique(plan.groups[used]).tolist())
    unused = np.delete(cohort.participants.index.to_numpy(), used)
    cohort = replace(
        cohort,
        findings=(*cohort.findings, *findings),
        exclusions=(*cohort.exclusions, *(Exclusion(s, "in no contrast") for s in unused)),
    )
    breakdowns = [_breakdown(cohort, typed) for typed in study.report.breakdowns]
    report = study.report.model_copy(update={"breakdowns": breakdowns})
    return Prepared(study.model_copy(update={"report": report}), cohort, plan, _trace(report, base))


def _breakdown(cohort: Dataset, typed: str) -> str:
    place = "[report] breakdowns"
    if (column := find_column(cohort, typed, place)) not in cohort.participants:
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
