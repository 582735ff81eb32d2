"""`cortex import`. Heavy modules are imported inside it, to keep `--help` quick."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import counted
from cortexlearn.cli.options import Atlas, Exclude, Id, Plugins, Sources
from cortexlearn.io.output import replacing


def import_command(
    sources: Sources,
    out: Annotated[Path, typer.Option(help="The Parquet file to write.")],
    atlas: Atlas = None,
    id: Id = None,
    exclude: Exclude = None,
    plugin: Plugins = None,
) -> None:
    """Build the feature table from FreeSurfer's output or from tables."""
    from cortexlearn.cli.display import print_findings
    from cortexlearn.dataset.sources.reader import read_sources
    from cortexlearn.plugin.catalogue import load_catalogue

    _check_replaceable(out, sources)
    catalogue = load_catalogue(plugin or ())
    table = read_sources(sources, catalogue=catalogue, atlas=atlas, id=id, exclude=exclude or ())
    with replacing(out) as scratch:
        table.write(scratch)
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


def _check_replaceable(out: Path, sources: list[str]) -> None:
    """Only an earlier feature table may be replaced, and not while it is a source."""
    from cortexlearn.dataset.sources.reader import matching_paths
    from cortexlearn.dataset.sources.table import FeatureTable

    mend = "Choose another --out, such as features.parquet."
    if out.is_dir() or out.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx"):
        raise InputError("the feature table is a Parquet file", mend, out)
    if not out.exists() or not out.stat().st_size:
        return
    paths = [path for source in sources for path in matching_paths(source, Path())]
    if any(path.samefile(out) or path.samefile(out.parent) for path in paths):
        raise InputError("the file is among the sources, and would be overwritten", mend, out)
    try:
        FeatureTable.read(out)
    except InputError:
        raise InputError("the file exists and is not a feature table", mend, out) from None
