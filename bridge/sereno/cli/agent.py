"""`log`, `done`, `nothing` and `block`."""

import time

import click
import msgspec

from sereno.board.card import Card
from sereno.bus.topics import Summary, summary
from sereno.home.folder import Home
from sereno.operations import agent
from sereno.text.vocabulary import Column
from sereno.workspace.workspace import Workspace

FREE_TEXT = {"ignore_unknown_options": True}  # so that a text may begin with a dash

json_option = click.option("--json", "as_json", is_flag=True, help="Print the card's summary.")
_card = click.option("--card", metavar="CARD", help="The card's id or title. Not inside a run, which has its own.")


def workspace() -> Workspace:
    """Inside a run, the keeper's."""
    lent: Workspace | None = click.get_current_context().obj
    return lent or Workspace.open(Home.find())


def tell(card: Card, as_json: bool, text: str) -> None:
    click.echo(msgspec.json.encode(summary(Summary, card, time.time())) if as_json else text)


def _confirm(card: Card, as_json: bool, state: str) -> None:
    later = " The card moves when its run ends." if card.column is Column.RUNNING else ""
    tell(card, as_json, f"{card.title}: {state}.{later}")


@click.command(context_settings=FREE_TEXT)
@click.argument("text", nargs=-1, required=True)
@_card
@json_option
def log(text: tuple[str, ...], card: str | None, as_json: bool) -> None:
    """Add a line to a card's log."""
    logged = agent.log(workspace(), card, " ".join(text))
    tell(logged, as_json, f"{logged.title}: logged.")


@click.command()
@click.argument("output", nargs=-1)
@click.option("--say", default="", metavar="TEXT", help="One line for the log, the report and a `notify` push.")
@_card
@json_option
def done(output: tuple[str, ...], say: str, card: str | None, as_json: bool) -> None:
    """Close a card, naming what was produced.

    Each OUTPUT is a path, a [[link]] or a URL.
    """
    _confirm(agent.done(workspace(), card, output, say), as_json, "done")


@click.command(context_settings=FREE_TEXT)
@click.argument("reason", nargs=-1, required=True)
@_card
@json_option
def nothing(reason: tuple[str, ...], card: str | None, as_json: bool) -> None:
    """Close a card that had nothing to do, saying why."""
    _confirm(agent.nothing(workspace(), card, " ".join(reason)), as_json, "nothing to do")


@click.command(context_settings=FREE_TEXT)
@click.argument("reason", nargs=-1, required=True)
@click.option("--option", "options", multiple=True, metavar="TEXT", help="An answer to offer. Up to three.")
@_card
@json_option
def block(reason: tuple[str, ...], options: tuple[str, ...], card: str | None, as_json: bool) -> None:
    """Hand a card back to its owner, saying why or asking a question."""
    _confirm(agent.block(workspace(), card, " ".join(reason), options), as_json, "blocked")
