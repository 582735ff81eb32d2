"""Runs a study from start to finish."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from cortexlearn._utils.errors import RunError
from cortexlearn.api.load import load_results, warn_of
from cortexlearn.api.preparation import Prepared, StudyInput, prepare
from cortexlearn.api.progress import showing_progress
from cortexlearn.dataset.sources.table import Source
from cortexlearn.dataset.surfaces.workspace import Workspace
from cortexlearn.execution.ledger import Ledger
from cortexlearn.execution.scheduler import complete
from cortexlearn.execution.workers import count_jobs, single_threaded
from cortexlearn.io.output import WriteError
from cortexlearn.persistence.folder import claim, publish_statistics, reopen, results_output
from cortexlearn.plugin.catalogue import Plugin
from cortexlearn.record.layout import PARTICIPANTS, RUN, WORK
from cortexlearn.record.run import FORMAT_VERSION
from cortexlearn.record.store import write_record, write_tables
from cortexlearn.report import write_report
from cortexlearn.results import Results


def run_study(
    study: StudyInput | None = None,
    out: str | PathLike[str] | None = None,
    *,
    features: Source | Sequence[Source] | None = None,
    participants: Source | Sequence[Source] | None = None,
    jobs: int | None = None,
    report: bool = True,
    plugins: Iterable[Plugin] = (),
    cluster: Any = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Results:
    """Run or resume a study, as ``cortex run`` does.

    Parameters
    ----------
    study : path-like or mapping, optional
        A study file, or a mapping with the same keys. Without one, the recommended pipelines
        compare the groups.
    out : path-like, optional
        The results folder. Without it nothing is written, and there are no report and no saved
        models.
    features : path-like, DataFrame or list of them, optional
        The measures, with a row for each scan. They take the place of ``[data] sources``.
    participants : path-like, DataFrame or list of them, optional
        The groups and covariates. They take the place of ``[data] participants``.
    jobs : int, optional
        The number of workers. The default is every core that this process may use. Results do not
        depend on it.
    report : bool, default True
        Whether to draw the report in `out`.
    plugins : iterable of path-like or descriptors, optional
        Components that are not installed: Python files, or descriptors such as a `Selector`.
    cluster : distributed.Client or str, optional
        A dask client, or a scheduler's address, to run the tasks on.
    overwrite : bool, default False
        Whether to replace the results of a different study in `out`. A file that you made or
        edited is never replaced.
    progress : bool, default False
        Whether to show progress on standard error.

    Returns
    -------
    Results
        The held-out predictions, and the statistics that are made from them.

    Raises
    ------
    InputError
        If the study or its data have a fault, or if `out` holds files that would be lost.
    ComponentError
        If a selector, estimator or other component fails.
    RunError
        If the machine or the cluster stops the run. With `out`, the same call resumes it.

    Warns
    -----
    UserWarning
        For each warning of the checks, such as groups that differ in age.

    See Also
    --------
    load_results : Open the results of a finished run.
    predict : Apply the saved models to new subjects.

    Examples
    --------
    >>> from cortexlearn import run_study
    >>> from cortexlearn.testing import simulated_frames
    >>> features, participants, _ = simulated_frames()
    >>> study = {"classifiers": {"lda": {}}, "validation": {"outer": {"folds": 3, "repeats": 1}}}
    >>> results = run_study(study, features=features, participants=participants, jobs=1)
    >>> results.headline["contrast"].tolist()
    ['patient_vs_control']
    """
    given = {"sources": features, "participants": participants}
    prepared = prepare(
        {} if study is None else study,
        plugins,
        {key: value for key, value in given.items() if value is not None},
        saves=out is not None,
        workspace=surface_workspace(out, jobs, progress),
    )
    warn_of(early := prepared.dataset.findings)
    results = run_prepared(
        prepared,
        None if out is None else Path(out),
        jobs=jobs,
        report=report,
        cluster=cluster,
        overwrite=overwrite,
        progress=progress,
    )
    warn_of(finding for finding in results.record.run.findings if finding not in early)
    return results


def surface_workspace(
    out: str | PathLike[str] | None, jobs: int | None, progress: bool
) -> Workspace:
    """Where a run prepares its surfaces. A results folder keeps them for the next run."""
    cache = None if out is None else Path(out, WORK, "surfaces")
    return Workspace(cache, count_jobs(jobs), partial(showing_progress, progress, "Surfaces"))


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
    """Run a study that has passed its checks."""
    analyses, record, jobs = prepared.analyses, prepared.start_record(), count_jobs(jobs)
    reads = prepared.dataset.paths
    holding = (
        claim(out, record, reads, overwrite=overwrite, report=report)
        if out
        else closing(Ledger(None))
    )
    try:
        with holding as ledger, single_threaded(analyses):
            with showing_progress(progress) as tell:
                complete(analyses, ledger, jobs=jobs, cluster=cluster, progress=tell)
            for analysis in analyses:
                record = analysis.collect(record, ledger.load)
            results = Results(record, out)
            if out:
                with results_output(out, reads).publishing(last=RUN) as draft:
                    write_record(record, draft)
                    write_tables(results.statistics_files(), draft)
                    for analysis in analyses:
                        analysis.write(record, ledger.load, draft)
                if report:
                    write_report(results, out, jobs)
    except MemoryError as error:
        raise RunError("The machine ran out of memory (fewer --jobs need less).") from error
    except (OSError, sqlite3.Error, WriteError) as error:
        cause = error.__cause__ if isinstance(error, WriteError) else error
        raise RunError(f"Writing failed: {cause}. Check free space and permissions.") from error
    return results


def redraw(folder: Path) -> Path:
    """Draw the report of stored results again, and give its path."""
    results = load_results(folder)
    with reopen(folder):
        if results.record.run.format_version < FORMAT_VERSION:  # its tables describe every column
            publish_statistics(results.statistics_files(), folder, [folder / PARTICIPANTS])
        return write_report(results, folder, count_jobs(None))
