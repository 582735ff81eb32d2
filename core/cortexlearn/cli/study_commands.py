"""The commands that check, run, draw and apply a study."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cortexlearn.cli.data_commands import Exclude, Id, Plugins, Sources
from cortexlearn.errors import InputError
from cortexlearn.output import writing
from cortexlearn.record.layout import PAGE

if TYPE_CHECKING:
    from cortexlearn.results import Results

StudyFile = Annotated[Path, typer.Argument(help="The study file.")]
ResultsFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out of a finished run.")]
Jobs = Annotated[int | None, typer.Option(help="Workers. By default, one for each core allowed.")]

_DEMO_STUDY = """\
# A study of a simulated cohort, written by `cortex demo`.
[data]
sources = ["subjects"]
participants = "participants.csv"
label = "group"

[feature_sets]
combined = ["thickness", "area", "volume", "subcortical"]

[selectors.ttest]
[selectors.svm-rfe]

[classifiers.svm]
kernel = "linear"
C = [0.001, 0.01, 0.1, 1.0]

[validation]
outer = { folds = 5, repeats = 2 }
permutations = 39
audit = true
"""


def demo(
    out: Annotated[Path, typer.Option(help="The folder to write.")] = Path("cortex-demo"),
    jobs: Jobs = None,
) -> None:
    """Write a simulated cohort as FreeSurfer files, and run a study on it."""
    from cortexlearn.cli.display import print_demo_features
    from cortexlearn.simulate import write_cohort

    cohort = out / "simulated"
    study = cohort / "study.toml"
    if cohort.exists() and not (study.is_file() and study.read_text("utf-8") == _DEMO_STUDY):
        raise InputError("this is not the demo's own folder", "Choose another --out.", cohort)
    with writing(study):
        study.write_text(_DEMO_STUDY, "utf-8")
        planted = write_cohort(cohort)
    typer.echo(f"Wrote a simulated cohort and its study file to {cohort}", err=True)
    print_demo_features(_run(study, out, [], jobs=jobs, report=True), planted)


def check(study: StudyFile, plugin: Plugins = None, jobs: Jobs = None) -> None:
    """Check a study's data and plan, and estimate its time. Nothing is fitted."""
    from cortexlearn.api.preparing import prepare
    from cortexlearn.cli.display import print_plan
    from cortexlearn.engine.workers import count_jobs

    print_plan(prepare(study, plugin or ()), count_jobs(jobs))


def run(
    study: StudyFile,
    out: Annotated[Path, typer.Option(help="The results folder.")],
    jobs: Jobs = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Do not draw the report.")] = False,
    plugin: Plugins = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A dask scheduler to run on.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the results of a different study.")
    ] = False,
) -> None:
    """Run a study, or resume one that was stopped."""
    options = {"jobs": jobs, "report": not no_report, "cluster": cluster, "overwrite": overwrite}
    _run(study, out, plugin or [], **options)


def _run(study: Path, out: Path, plugins: list[Path], **options: Any) -> Results:
    from cortexlearn.api.preparing import prepare
    from cortexlearn.api.running import run_prepared
    from cortexlearn.cli.display import print_findings, print_results

    prepared = prepare(study, plugins)
    print_findings(prepared.cohort.findings)
    try:
        results = run_prepared(prepared, out, progress=True, **options)
    except KeyboardInterrupt:
        typer.echo("Stopped. Finished work is saved: the same command resumes.", err=True)
        sys.stdout.flush()
        os._exit(130)  # a plain exit would wait for threads that are deep in a solver
    print_results(results)
    typer.echo(f"\nResults: {out}" + (f"\nReport: {out / PAGE}" * options["report"]))
    return results


def report(results: ResultsFolder) -> None:
    """Draw the report again from stored results."""
    from cortexlearn.api.running import redraw

    typer.echo(f"Report: {redraw(results)}")


def predict(
    results: ResultsFolder,
    sources: Sources,
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    participants: Annotated[
        str | None, typer.Option(help="The new subjects' covariates and, if known, groups.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="The column of groups, if not evident.")] = None,
    explain: Annotated[
        int, typer.Option(min=0, metavar="N", help="List the N features that drove each answer.")
    ] = 0,
    id: Id = None,
    exclude: Exclude = None,
    plugin: Plugins = None,
) -> None:
    """Apply a run's saved models to new subjects. For research, not for diagnosis."""
    from cortexlearn.api import predicting
    from cortexlearn.cli.display import print_prediction

    prediction = predicting.predict(
        results,
        sources,
        participants=participants,
        id=id,
        label=label,
        exclude=exclude or (),
        explain=explain,
        plugins=plugin or (),
    )
    print_prediction(prediction, prediction.write(out))
