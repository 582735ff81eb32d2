"""`cortex import`. Heavy modules are imported inside it, to keep `--help` quick."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import counted
from cortexlearn.cli.options import Atlas, Exclude, Id, Plugins, Sources
from cortexlearn.io.output import Output


def import_command(
    sources: Sources,
    out: Annotated[Path, typer.Option(help="The Parquet file to write.")],
    atlas: Atlas = None,
    id: Id = None,
    exclude: Exclude = None,
    plugin: Plugins = None,
) -> None:
    """Build the feature table from FreeSurfer's output or from tables."""
    from cortexlearn.cli.findings import print_findings
    from cortexlearn.dataset.sources.reader import read_sources
    from cortexlearn.plugin.catalogue import load_catalogue

    if out.is_dir() or out.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx"):
        mend = "Choose another --out, such as features.parquet."
        raise InputError("the feature table is a Parquet file", mend, out)
    output = Output(out.parent, f"import-{out.name}")
    output.check([out.name])
    catalogue = load_catalogue(plugin or ())
    table = read_sources(sources, catalogue=catalogue, atlas=atlas, id=id, exclude=exclude or ())
    with replace(output, reads=[*table.paths, *(plugin or ())]).publishing() as draft:
        table.write(draft / out.name)
    print_findings(table.findings)
    if table.exclusions:
        typer.echo(f"Left out {counted(len(table.exclusions), 'scan')}, as the table records.")
    features = table.named("region", "other")
    missing = int(table.frame[features].isna().to_numpy().sum())
    typer.echo(
        f"Wrote {out}: {counted(len(table.frame), 'subject')}, {counted(len(features), 'feature')} "
        f"({counted(missing, 'missing value')}), "
        f"{counted(len(table.features) - len(features), 'other column')}."
    )
