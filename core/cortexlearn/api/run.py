"""Runs a study from start to finish."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from cortexlearn._utils.errors import RunError
from cortexlearn.analyses.prediction.final_models import save_models
from cortexlearn.analyses.prediction.frames import Collector, Load
from cortexlearn.api.load import load_results
from cortexlearn.api.preparation import Prepared, StudyInput, prepare
from cortexlearn.api.progress import showing_progress
from cortexlearn.dataset.findings import Finding
from cortexlearn.dataset.sources.table import Source
from cortexlearn.execution.ledger import Ledger
from cortexlearn.execution.scheduler import complete
from cortexlearn.execution.workers import count_jobs, single_threaded
from cortexlearn.persistence.folder import claim, publish
from cortexlearn.persistence.record import AUTO, Record
from cortexlearn.persistence.store import write_record
from cortexlearn.plugin.catalogue import Plugin
from cortexlearn.report import write_report
from cortexlearn.results import Results


def run_study(
    study: StudyInput | None = None,
    out: str | PathLike[str] | None = None,
    *,
    features: Source | Sequence[Source] | None = None,
    participants: Source | None = None,
    jobs: int | None = None,
    report: bool = True,
    plugins: Iterable[Plugin] = (),
    cluster: Any = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Results:
    """Run or resume a study, as `cortex run` does.

    `study` is a study file or a mapping with the same keys. `features` and `participants`, such as
    DataFrames, stand in for those of its `[data]`. Without `out` nothing is written, and there are
    no report and no final models. `plugins` holds Python files or descriptors, and `cluster` a dask
    client or a scheduler's address.
    """
    given = {"sources": features, "participants": participants}
    data = {key: value for key, value in given.items() if value is not None}
    prepared = prepare({} if study is None else study, plugins, data)
    return run_prepared(
        prepared,
        None if out is None else Path(out),
        jobs=jobs,
        report=report,
        cluster=cluster,
        overwrite=overwrite,
        progress=progress,
    )


def run_prepared(
    prepared: Prepared,
    out: Path | None,
    *,
    jobs: int | None,
    report: bool,
    cluster: Any = None,
    overwrite: bool = False,
    progress: bool,
) -> Results:
    """Fit a study that has passed its checks."""
    plan, run, jobs = prepared.plan, prepared.describe(), count_jobs(jobs)
    holding = claim(out, run, overwrite) if out else closing(Ledger(None))
    try:
        with holding as ledger, single_threaded(plan):
            with showing_progress(progress) as tell:
                load = complete(
                    plan,
                    ledger,
                    final_models=out is not None,
                    jobs=jobs,
                    cluster=cluster,
                    progress=tell,
                )
            results = Results(_record(prepared, run, load))
            if out:

                def write(staged: Path) -> None:
                    write_record(results.record, staged)
                    results.write_statistics(staged)
                    save_models(plan, load, run["columns"], staged)

                publish(out, write)
                results.folder = out
                if report:
                    write_report(results, out)
    except MemoryError as error:
        raise RunError("The machine ran out of memory (fewer --jobs need less).") from error
    except (OSError, sqlite3.Error) as error:
        raise RunError(
            f"Writing to {out} failed: {error}. Check its free space and permissions."
        ) from error
    return results


def redraw(folder: Path) -> Path:
    """Draw the report of stored results again, and give its path."""
    results = load_results(folder)
    try:
        with claim(folder, results.run, overwrite=True):
            return write_report(results, folder)
    except OSError as error:
        raise RunError(f"Writing to {folder} failed: {error}.") from error


def _record(prepared: Prepared, run: Mapping[str, Any], load: Load) -> Record:
    cohort = prepared.cohort
    collector = Collector(prepared.plan, cohort.participants.index.to_numpy(object), load)
    frames, made = collector.frames(), collector.features_out
    folds = frames["folds"]
    failures: list[dict[str, Any]] = []
    for name, cause in collector.failures.items():
        own = folds[(folds["classifier"] == name) & (folds["selector"] != AUTO)]
        message = (
            f"{own['failed_fits'].sum():,} of {own['fits'].sum():,} fits of '{name}' failed or "
            "did not converge. Those candidates were never chosen."
        )
        failures.append(vars(Finding("failed fits", message, detail=cause)) | {"subjects": []})
    derived = {name: about for known in made.values() for name, about in known.items() if about}
    run = {
        **run,
        "findings": [*run["findings"], *failures],
        "feature_sets": {name: list(known) for name, known in made.items()},
        "derived_features": list(derived.values()),
    }
    return Record(run, cohort.table, cohort.participants, outlines=prepared.outlines, **frames)
