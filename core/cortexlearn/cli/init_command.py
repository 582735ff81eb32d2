"""`cortex init`. Heavy modules are imported inside it, to keep `--help` quick."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from cortexlearn._utils.errors import InputError
from cortexlearn.cli.options import Atlas, Exclude, Id, Plugins, Sources
from cortexlearn.io.output import writing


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
    from cortexlearn.dataset.cohort.assembly import load_dataset
    from cortexlearn.dataset.cohort.settings import CohortSettings, DataSettings
    from cortexlearn.dataset.findings import Finding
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
    cohort = load_dataset(
        CohortSettings(data=settings), base=Path(), catalogue=load_catalogue(plugin or ())
    )
    text, notes = draft_study(cohort, settings, out.parent, template)
    with writing(out), out.open("x", encoding="utf-8") as file:
        file.write(text)
    print_findings([*cohort.findings, *(Finding("study", note) for note in notes)])
    typer.echo(f"Wrote {out}. Next: cortex check {shlex.quote(str(out))}")
