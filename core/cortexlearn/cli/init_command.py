"""`cortex init`. Heavy modules are imported inside it, to keep `--help` quick."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from cortexlearn.cli.options import Atlas, Exclude, Id, Plugins, Sources
from cortexlearn.io.output import Output


def init_command(
    sources: Sources,
    participants: Annotated[
        list[str] | None,
        typer.Option(
            help="A table of participants, unless the sources hold the groups. Repeatable."
        ),
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="The column of groups or of a score, if not evident.")
    ] = None,
    template: Annotated[str | None, typer.Option(help="A design: epilepsy or migraine.")] = None,
    out: Annotated[Path, typer.Option(help="The study file to write.")] = Path("study.toml"),
    person: Annotated[str | None, typer.Option(help="The column that ties repeat scans.")] = None,
    atlas: Atlas = None,
    id: Id = None,
    exclude: Exclude = None,
    plugin: Plugins = None,
) -> None:
    """Write a commented study file that fits your data."""
    from cortexlearn.cli.findings import print_findings
    from cortexlearn.dataset.cohort.settings import DataSettings
    from cortexlearn.starter.draft import draft_study, template_name

    template = template_name(template) if template else None
    Output(out.parent, "init").check([out.name])
    settings = DataSettings(
        sources=tuple(sources),
        participants=tuple(participants or ()),
        id=id,
        label=label,
        person=person,
        atlas=atlas,
        exclude=tuple(exclude or ()),
    )
    text, findings, paths = draft_study(settings, out.parent, template, plugin or ())
    with Output(out.parent, "init", [*paths, *(plugin or ())]).publishing(remember=False) as draft:
        (draft / out.name).write_text(text, "utf-8")
    print_findings(findings)
    typer.echo(f"Wrote {out}. Next: cortex check {shlex.quote(str(out))}")
