"""`cortex demo`: a study of a simulated cohort."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from cortexlearn._utils.errors import InputError
from cortexlearn.cli.options import Jobs
from cortexlearn.cli.study_commands import run_and_print
from cortexlearn.io.output import writing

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
    print_demo_features(run_and_print(study, out, [], jobs=jobs, report=True), planted)
