"""`cortex predict`: saved models on new subjects."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from cortexlearn.cli.options import Exclude, Id, Plugins, ResultsFolder, Sources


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
    from cortexlearn.api import prediction as api
    from cortexlearn.cli.prediction_display import print_prediction

    prediction = api.predict(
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
