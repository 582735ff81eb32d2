"""`cortex maps`: a study's group maps, without its prediction."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from cortexlearn._utils.errors import InputError
from cortexlearn.cli.options import Jobs, Plugins, StudyFile
from cortexlearn.cli.study_commands import run_and_print


def maps(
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
    """Make the group maps that a study lists under [maps], and predict nothing."""
    from cortexlearn.study.settings import read_study

    if not read_study(study).get("maps"):
        mend = 'Add one, such as [maps.patients] with contrast = "NAME".'
        raise InputError("the study has no [maps.NAME] section", mend, study)
    options = {"jobs": jobs, "report": not no_report, "cluster": cluster, "overwrite": overwrite}
    run_and_print(study, out, plugin or [], only=("maps", "description"), **options)
