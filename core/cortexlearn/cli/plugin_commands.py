"""`cortex plugins`. Listing imports no numerical library, and nor may this module."""

from __future__ import annotations

import inspect
import json
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cortexlearn.cli.options import Plugins
from cortexlearn.scaffold import Kind, write_package

if TYPE_CHECKING:
    from cortexlearn.plugin.catalogue import Catalogue, Entry

app = typer.Typer(rich_markup_mode=None)
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _files(context: typer.Context, given: list[Path] | None) -> list[Path]:
    """`--plugin` may stand before the subcommand or after it."""
    return [*context.obj, *(given or ())]


@app.callback(invoke_without_command=True)
def plugins(context: typer.Context, as_json: AsJson = False, plugin: Plugins = None) -> None:
    """List, show, check or start plugins. Alone, it lists the components."""
    from cortexlearn.plugin.catalogue import describe_entry, load_catalogue

    context.obj = plugin or []
    if context.invoked_subcommand:
        return
    catalogue = load_catalogue(context.obj)
    entries = [entry for kind in Kind for entry in catalogue.of_kind(kind)]
    components = [describe_entry(entry) for entry in entries]
    failures = [vars(failure) for failure in catalogue.failures]
    if as_json:
        typer.echo(json.dumps({"components": components, "failures": failures}, indent=1))
        return
    from cortexlearn.cli.tables import print_table

    if components:
        print_table(components)
    if failures:
        typer.echo("\nFailures:")
        print_table(failures)


def _named(catalogue: Catalogue, name: str) -> list[Entry[Any]]:
    """The components of this name, one of a kind at most, or else those of this distribution."""
    from cortexlearn._utils.errors import InputError
    from cortexlearn.plugin.catalogue import find, find_each

    found = find_each(catalogue, name)
    found = found or [entry for entry in catalogue.entries if entry.distribution == name]
    for failure in () if found else catalogue.load_failures:
        if name in (failure.distribution, failure.plugin):
            raise InputError(f"the plugin '{name}' failed to load: {failure.cause}", "Mend it.")
    return found or [find(catalogue, None, name)]


@app.command()
def show(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A component, or a distribution.")],
    plugin: Plugins = None,
) -> None:
    """Show a component's options, defaults, grid and origin."""
    from cortexlearn.cli.tables import print_table
    from cortexlearn.plugin.catalogue import load_catalogue
    from cortexlearn.plugin.describing import describe_options
    from cortexlearn.plugin.options import load_target

    for entry in _named(load_catalogue(_files(context, plugin)), name):
        component = entry.component
        typer.echo(f"{entry.kind} {entry.name}: {component.summary}".rstrip(": "))
        typer.echo(f"From {entry.distribution} {entry.version}, as {entry.qualified_name}\n")
        for paragraph in _introduction(inspect.getdoc(load_target(component)) or ""):
            typer.echo(f"{paragraph}\n")
        if rows := describe_options(component):
            print_table(rows)
        else:
            typer.echo("It has no options.")
        typer.echo()


def _introduction(docstring: str) -> Iterator[str]:
    """The paragraphs before any numpydoc section, which in scikit-learn runs to pages."""
    for paragraph in filter(None, docstring.split("\n\n")):
        if "\n---" in paragraph:
            return
        yield paragraph


@app.command()
def check(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Argument(help="A component or a distribution. By default, all.")
    ] = None,
    plugin: Plugins = None,
) -> None:
    """Run the conformance checks. With --plugin and no name, on that file's components."""
    from cortexlearn.plugin.catalogue import load_catalogue

    files = _files(context, plugin)
    catalogue, installed = load_catalogue(files), load_catalogue()
    entries = catalogue.entries[len(installed.entries) if files else 0 :]
    failed = _check_each(_named(catalogue, name) if name else entries)
    for failure in () if name or files else catalogue.load_failures:
        typer.echo(f"FAILED  plugin {failure.distribution}:{failure.plugin}: {failure.cause}")
        failed += 1
    if failed:
        raise typer.Exit(1)


def _check_each(entries: Sequence[Entry[Any]]) -> int:
    """Print the outcomes as they come, and count the components that fail."""
    from cortexlearn.testing.running import check_entry

    failed = 0
    for entry in entries:
        outcomes = check_entry(entry, {})
        broken = any(outcome.status == "failed" for outcome in outcomes)
        passed = sum(outcome.status == "passed" for outcome in outcomes)
        verdict, count = "FAILED" if broken else "ok", f"{passed} of {len(outcomes)} checks passed"
        typer.echo(f"{verdict:8}{entry.kind} {entry.qualified_name}: {count}")
        for outcome in outcomes:
            if outcome.status != "passed" or len(entries) == 1:
                typer.echo(f"{'':10}{outcome}")
        failed += broken
    return failed


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="Of the folder, the package and its component.")],
    kind: Annotated[Kind, typer.Option(case_sensitive=False, help="What it adds.")] = Kind.SELECTOR,
) -> None:
    """Write an installable plugin package, with tests, in a new folder."""
    folder = Path(name)
    for file in write_package(folder, kind):
        typer.echo(f"Wrote {file}")
    path = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    typer.echo(f"Next: pip install -e {path} && cortex plugins check {folder.name}")
