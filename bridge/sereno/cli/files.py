"""`move`, `trash` and `recent`, for an agent."""

import click

from sereno.cli.agent import workspace
from sereno.operations import files


@click.command()
@click.argument("path")
@click.argument("to")
def move(path: str, to: str) -> None:
    """Inside a run: move a note or a folder, and update the links to it."""
    click.echo(files.move(workspace(), path, to))


@click.command()
@click.argument("path")
def trash(path: str) -> None:
    """Inside a run: move a note or a folder to the vault's trash."""
    click.echo(files.trash(workspace(), path))


@click.command()
@click.argument("since", default="")
def recent(since: str) -> None:
    """Inside a run: list the notes that have changed lately.

    SINCE is a date or a duration. The default is when this card's schedule last ran, or else a day ago.
    """
    click.echo(files.recent(workspace(), since))
