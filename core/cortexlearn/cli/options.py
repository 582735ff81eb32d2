"""Arguments and options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

Sources = Annotated[
    list[str],
    typer.Argument(metavar="SOURCE...", help="Folders, files or globs of scans' measures."),
]
Atlas = Annotated[str | None, typer.Option(help="dk (the default), dkt, destrieux, or your own.")]
Id = Annotated[str | None, typer.Option(help="The column of ids, where it is not evident.")]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="A scan to leave out. May be repeated.")
]
Plugins = Annotated[list[Path] | None, typer.Option(help="A plugin file. May be repeated.")]
StudyFile = Annotated[Path, typer.Argument(help="The study file.")]
ResultsFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out of a finished run.")]
Jobs = Annotated[int | None, typer.Option(help="Workers. By default, one for each core allowed.")]
Out = Annotated[Path, typer.Option(help="The results folder.")]
NoReport = Annotated[bool, typer.Option("--no-report", help="Do not draw the report.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A dask scheduler to run on.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace the results of a different study.")
]
