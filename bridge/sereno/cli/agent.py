"""`log`, `done`, `nothing` and `block`."""

import click

from sereno.board.card import Card
from sereno.home.folder import Home
from sereno.operations import agent
from sereno.text.vocabulary import Column
from sereno.workspace.workspace import Workspace

FREE_TEXT = {"ignore_unknown_options": True}  # so that a text may begin with a dash

_card = click.option("--card", metavar="CARD", help="The card's id or title. Not inside a run, which has its own.")


def _confirm(card: Card, state: str) -> None:
    later = " The card moves when its run ends." if card.column is Column.RUNNING else ""
    click.echo(f"{card.title}: {state}.{later}")


@click.command(context_settings=FREE_TEXT)
@click.argument("text", nargs=-1, required=True)
@_card
def log(text: tuple[str, ...], card: str | None) -> None:
    """Add a line to a card's log."""
    click.echo(f"{agent.log(Workspace.open(Home.find()), card, ' '.join(text)).title}: logged.")


@click.command()
@click.argument("output", nargs=-1)
@click.option("--say", default="", metavar="TEXT", help="One line for the log, the report and a `notify` push.")
@_card
def done(output: tuple[str, ...], say: str, card: str | None) -> None:
    """Close a card, naming what was produced.

    Each OUTPUT is a path, a [[link]] or a URL.
    """
    _confirm(agent.done(Workspace.open(Home.find()), card, output, say), "done")


@click.command(context_settings=FREE_TEXT)
@click.argument("reason", nargs=-1, required=True)
@_card
def nothing(reason: tuple[str, ...], card: str | None) -> None:
    """Close a card that had nothing to do, saying why."""
    _confirm(agent.nothing(Workspace.open(Home.find()), card, " ".join(reason)), "nothing to do")


@click.command(context_settings=FREE_TEXT)
@click.argument("reason", nargs=-1, required=True)
@_card
def block(reason: tuple[str, ...], card: str | None) -> None:
    """Hand a card back to its owner, saying why."""
    _confirm(agent.block(Workspace.open(Home.find()), card, " ".join(reason)), "blocked")
