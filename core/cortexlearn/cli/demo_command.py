"""`cortex demo`: a study of a simulated cohort."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from cortexlearn.cli.options import Jobs
from cortexlearn.cli.study_commands import run_and_print
from cortexlearn.io.output import Output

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
outer = { folds = 5, repeats = 1 }
permutations = 39
audit = true

[surfaces.thickness]

[maps.thickness]
features = ["surfaces.thickness"]
permutations = 999

[norms]
reference = "control"

[report]
describe = ["source"]
"""


def demo(
    out: Annotated[Path, typer.Option(help="The folder to write.")] = Path("cortex-demo"),
    jobs: Jobs = None,
) -> None:
    """Write a simulated cohort as FreeSurfer files, and run a study on it."""
    from cortexlearn.cli.display import print_demo_features
    from cortexlearn.simulate import write_cohort

    cohort = out / "simulated"
    with Output(cohort, "demo").publishing() as draft:
        (draft / "study.toml").write_text(_DEMO_STUDY, "utf-8")
        planted = write_cohort(draft, surfaces=True)
    typer.echo(f"Wrote a simulated cohort and its study file to {cohort}", err=True)
    results = run_and_print(cohort / "study.toml", out, [], jobs=jobs, report=True)
    print_demo_features(results, planted)
