"""Tables on the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_table(rows: Iterable[Mapping[str, str]]) -> None:
    """Print rows under their keys. Users' names stay text, and a log gets unbroken lines."""
    listed = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in listed[0]:
        table.add_column(heading, overflow="fold")
    for row in listed:
        table.add_row(*map(Text, row.values()))
    console = Console()
    if not console.is_terminal:
        console.width = 1000
    console.print(table)
