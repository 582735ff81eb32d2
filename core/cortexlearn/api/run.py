"""Runs a study from start to finish."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from cortexlearn._utils.errors import RunError
from cortexlearn.api.load import load_results
from cortexlearn.api.preparation import Prepared, StudyInput, prepare
from cortexlearn.api.progress import showing_progress
from cortexlearn.dataset.sources.table import Source
from cortexlearn.execution.ledger import Ledger
from cortexlearn.execution.scheduler import complete
from cortexlearn.execution.workers import count_jobs, single_threaded
from cortexlearn.io.output import WriteError
from cortexlearn.persistence.folder import claim, publish_statistics, reopen, results_output
from cortexlearn.plugin.catalogue import Plugin
from cortexlearn.record.layout import PARTICIPANTS, RUN
from cortexlearn.record.run import FORMAT_VERSION
from cortexlearn.record.store import write_record, write_tables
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
    prepared = prepare({} if study is None else study, plugins, data, saves=out is not None)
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
            results = Results(record)
            if out:
                with results_output(out, reads).publishing(last=RUN) as draft:
                    write_record(record, draft)
                    write_tables(results.statistics_files(), draft)
                    for analysis in analyses:
                        analysis.write(record, ledger.load, draft)
                results.folder = out
                if report:
                    write_report(results, out)
    except MemoryError as error:
        raise RunError("The machine ran out of memory (fewer --jobs need less).") from error
    except WriteError as error:
        raise RunError(f"{out}: {error.cause}. Check its free space and permissions.") from error
    except (OSError, sqlite3.Error) as error:
        raise RunError(
            f"Writing to {out} failed: {error}. Check its free space and permissions."
        ) from error
    return results


def redraw(folder: Path) -> Path:
    """Draw the report of stored results again, and give its path."""
    results = load_results(folder)
    with reopen(folder):
        if results.record.run.format_version < FORMAT_VERSION:  # its tables may say too much
            publish_statistics(results.statistics_files(), folder, [folder / PARTICIPANTS])
        return write_report(results, folder)
