"""The commands that check, run and draw a study."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from cortexlearn.cli.options import (
    Cluster,
    Jobs,
    NoReport,
    Out,
    Overwrite,
    Plugins,
    ResultsFolder,
    StudyFile,
)
from cortexlearn.record.layout import PAGE

if TYPE_CHECKING:
    from cortexlearn.results import Results


def check(study: StudyFile, plugin: Plugins = None, jobs: Jobs = None) -> None:
    """Check a study's data and plan, and estimate its time. Nothing is fitted."""
    from cortexlearn.api.preparation import prepare
    from cortexlearn.cli.display import print_plan
    from cortexlearn.dataset.surfaces.workspace import Workspace
    from cortexlearn.execution.workers import count_jobs

    workspace = Workspace(jobs=count_jobs(jobs), planning_only=True)
    print_plan(prepare(study, plugin or (), workspace=workspace), workspace.jobs)


def run(
    study: StudyFile,
    out: Out,
    jobs: Jobs = None,
    no_report: NoReport = False,
    plugin: Plugins = None,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a study, or resume one that was stopped."""
    options = {"jobs": jobs, "report": not no_report, "cluster": cluster, "overwrite": overwrite}
    run_and_print(study, out, plugin or [], only=(), **options)


def run_and_print(
    study: Path, out: Path, plugins: list[Path], only: Collection[str] = (), **options: Any
) -> Results:
    """Run a study, or `only` some of its analyses, and print what it found."""
    from cortexlearn.api.preparation import prepare
    from cortexlearn.api.run import run_prepared, surface_workspace
    from cortexlearn.cli.display import print_results
    from cortexlearn.cli.findings import print_findings
    from cortexlearn.cli.maps_display import print_maps
    from cortexlearn.cli.norms_display import print_norms
    from cortexlearn.persistence.folder import stored_analyses

    if only:  # the folder's other results are kept, by making them again from the saved tasks
        only = {*only, *stored_analyses(out)}
    workspace = surface_workspace(out, options["jobs"], progress=True)
    prepared = prepare(study, plugins, only=only, workspace=workspace)
    print_findings(early := prepared.dataset.findings)
    try:
        results = run_prepared(prepared, out, progress=True, **options)
    except KeyboardInterrupt:
        typer.echo("Stopped. Finished work is saved: the same command resumes.", err=True)
        sys.stdout.flush()
        os._exit(130)  # a plain exit would wait for threads that are deep in a solver
    print_results(results)
    print_maps(results.record)
    print_norms(results.record)
    print_findings(finding for finding in results.record.run.findings if finding not in early)
    typer.echo(f"\nResults: {out}" + (f"\nReport: {out / PAGE}" * options["report"]))
    return results


def report(results: ResultsFolder) -> None:
    """Draw the report again from stored results."""
    from cortexlearn.api.run import redraw

    typer.echo(f"Report: {redraw(results)}")
