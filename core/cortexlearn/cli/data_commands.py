"""`cortex import` and `cortex init`. Heavy modules are imported inside, to keep `--help` quick."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from cortexlearn.errors import InputError
from cortexlearn.output import replacing, writing
from cortexlearn.phrases import counted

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
    from cortexlearn.data.sources import read_sources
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


def init_command(
    sources: Sources,
    participants: Annotated[
        str | None, typer.Option(help="The table of groups, unless the sources hold them.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="The column of groups, if not evident.")] = None,
    template: Annotated[str | None, typer.Option(help="A design: epilepsy or migraine.")] = None,
    out: Annotated[Path, typer.Option(help="The study file to write.")] = Path("study.toml"),
    person: Annotated[str | None, typer.Option(help="The column that ties repeat scans.")] = None,
    atlas: Atlas = None,
    id: Id = None,
    exclude: Exclude = None,
    plugin: Plugins = None,
) -> None:
    """Write a commented study file that fits your data."""
    from cortexlearn.cli.display import print_findings
    from cortexlearn.data.assemble import assemble_cohort
    from cortexlearn.data.findings import Finding
    from cortexlearn.data.settings import DataSettings
    from cortexlearn.plugin.catalogue import load_catalogue
    from cortexlearn.study.starter import draft_study, template_name

    template = template_name(template) if template else None
    if out.exists():
        raise InputError("the file exists, and is never overwritten", "Choose another --out.", out)
    settings = DataSettings(
        sources=tuple(sources),
        participants=participants,
        id=id,
        label=label,
        person=person,
        atlas=atlas,
        exclude=tuple(exclude or ()),
    )
    cohort = assemble_cohort(settings, base=Path(), catalogue=load_catalogue(plugin or ()))
    text, notes = draft_study(cohort, settings, out.parent, template)
    with writing(out), out.open("x", encoding="utf-8") as file:
        file.write(text)
    print_findings([*cohort.findings, *(Finding("study", note) for note in notes)])
    typer.echo(f"Wrote {out}. Next: cortex check {shlex.quote(str(out))}")


def _check_replaceable(out: Path, sources: list[str]) -> None:
    """Only an earlier feature table may be replaced, and not while it is a source."""
    from cortexlearn.data.sources import matching_paths
    from cortexlearn.data.table import FeatureTable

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
