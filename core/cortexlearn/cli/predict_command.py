"""`cortex predict`: saved models on new subjects."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from cortexlearn.cli.options import Exclude, Id, Plugins, ResultsFolder


def predict(
    results: ResultsFolder,
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE...", help="Folders, files or globs of scans' measures."),
    ] = None,
    participants: Annotated[
        list[str] | None,
        typer.Option(help="The new subjects' covariates and, if known, groups. May be repeated."),
    ] = None,
    label: Annotated[str | None, typer.Option(help="The column of groups, if not evident.")] = None,
    controls: Annotated[
        str | None,
        typer.Option(metavar="GROUP", help="Adapt to a new scanner, by its healthy people."),
    ] = None,
    adaptation: Annotated[
        Path | None,
        typer.Option(help="Adapt as an earlier --controls did, from the file it wrote."),
    ] = None,
    as_is: Annotated[
        bool, typer.Option("--as-is", help="Answer even for another scanner's scans.")
    ] = False,
    prevalence: Annotated[
        float | None,
        typer.Option(metavar="P", help="Give probabilities for this share of patients."),
    ] = None,
    explain: Annotated[
        int, typer.Option(min=0, metavar="N", help="List the N features that drove each answer.")
    ] = 0,
    surfaces: Annotated[
        Path | None, typer.Option(help="A TOML file that names the new subjects' surface maps.")
    ] = None,
    pages: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write one page for each person here.")
    ] = None,
    id: Id = None,
    exclude: Exclude = None,
    plugin: Plugins = None,
) -> None:
    """Apply a run's saved models to new subjects. For research, not for diagnosis."""
    from cortexlearn.api import prediction as api
    from cortexlearn.cli.prediction_display import print_prediction

    api.checked_output(out)
    prediction = api.predict(
        results,
        sources or (),
        participants=participants,
        id=id,
        label=label,
        exclude=exclude or (),
        explain=explain,
        plugins=plugin or (),
        controls=controls,
        adaptation=adaptation,
        as_is=as_is,
        prevalence=prevalence,
        surfaces=surfaces,
    )
    written = prediction.write(out)
    if pages:
        prediction.write_pages(pages)
    print_prediction(prediction, [*written, *filter(None, [pages])])
