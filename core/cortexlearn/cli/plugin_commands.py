"""`cortex plugins`."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from cortexlearn.plugin.catalogue import load_catalogue

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def plugins(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the installed components."""
    catalogue = load_catalogue()
    fields = ("kind", "name", "distribution", "version")
    components = [
        {key: getattr(entry, key) for key in fields} | {"summary": entry.component.summary}
        for entry in catalogue.entries
    ]
    failures = [vars(failure) for failure in catalogue.failures]
    if as_json:
        typer.echo(json.dumps({"components": components, "failures": failures}, indent=1))
    else:
        for row in components + failures:
            typer.echo("  ".join(row.values()))
