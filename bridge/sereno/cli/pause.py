"""`pause` and `resume`."""

import click

from sereno.home import delayed_push
from sereno.home.folder import Home
from sereno.operations import pause as pausing
from sereno.text import times
from sereno.workspace.workspace import Workspace


@click.command()
@click.argument("until", nargs=-1)
def pause(until: tuple[str, ...]) -> None:
    """Start nothing until UNTIL, or until `sereno resume`.

    UNTIL is a date (2027-03-01), a time (18:00, monday 09:00) or a length (3d). Runs that have begun will finish.
    """
    home = Home.find()
    end = pausing.pause(Workspace.open(home), " ".join(until))
    click.echo(f"Paused until {times.minute(end)}." if end else "Paused. `sereno resume` ends it.")
    if not home.holder("notifier") and (warning := delayed_push.withdraw(home)):  # a live one does that itself
        click.echo(warning, err=True)


@click.command()
def resume() -> None:
    """End a pause. The slots that it passed over are not made up."""
    click.echo("Resumed." if pausing.resume(Workspace.open(Home.find())) else "The board was not paused.")
