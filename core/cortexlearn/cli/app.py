"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

from typing import Annotated

import typer

from cortexlearn.cli import data_commands, plugin_commands, study_commands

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


app.command("demo")(study_commands.demo)
app.command("import")(data_commands.import_command)
app.command("init")(data_commands.init_command)
app.command("check")(study_commands.check)
app.command("run")(study_commands.run)
app.command("report")(study_commands.report)
app.command("predict")(study_commands.predict)
app.add_typer(plugin_commands.app, name="plugins")
