"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

from typing import Annotated

import typer

from cortexlearn.cli import (
    demo_command,
    import_command,
    init_command,
    maps_command,
    plugin_commands,
    predict_command,
    study_commands,
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"cortex {version('cortexlearn')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Classify patients from FreeSurfer measures, with nested validation by default."""


app.command("demo")(demo_command.demo)
app.command("import")(import_command.import_command)
app.command("init")(init_command.init_command)
app.command("check")(study_commands.check)
app.command("run")(study_commands.run)
app.command("maps")(maps_command.maps)
app.command("report")(study_commands.report)
app.command("predict")(predict_command.predict)
app.add_typer(plugin_commands.app, name="plugins")
