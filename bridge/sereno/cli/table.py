"""Columns for a person to read."""

import sys
from collections.abc import Sequence

import click
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from sereno.text.escape import one_line

_MAX_STYLED = 300  # rich takes a millisecond a row


def print_table(heads: Sequence[str], rows: Sequence[Sequence[str]], styles: Sequence[str] = ()) -> None:
    """In a pipe, or past a few screens, each row is one plain line."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty() or len(rows) > _MAX_STYLED:
        widths = [min(48, max(map(len, column))) for column in zip(heads, *cells, strict=True)]
        click.echo(
            "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in [list(heads), *cells])
        )
        return
    table = Table(*heads, box=None, pad_edge=False, header_style="dim")
    for number, row in enumerate(cells):
        table.add_row(*map(Text, row), style=styles[number] if styles else "")
    Console().print(table)
