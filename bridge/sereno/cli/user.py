"""`add`, `answer`, `retry`, `claim` and `scar`."""

import sys
import time

import click

from sereno.board.card import Card
from sereno.cli.agent import FREE_TEXT, json_option, tell, workspace
from sereno.notes.files import MAX_BYTES, decode
from sereno.operations import user
from sereno.operations.add import add as add_card
from sereno.operations.answer import Given
from sereno.operations.answer import answer as answer_card
from sereno.text.catalogue import answers
lazy from sereno.operations.claim import claim as claim_card
lazy from sereno.workspace.state import BoardState


def _tell(card: Card, as_json: bool) -> None:
    tell(card, as_json, f"{card.key} {card.path}")


@click.command()
@click.argument("title")
@click.option("--profile", default="", help="Who does it. Default: the board's default profile.")
@click.option("--body", default="", metavar="TEXT", help="Its instructions, or - to read them. Default: the title.")
@json_option
def add(title: str, profile: str, body: str, as_json: bool) -> None:
    """Put a new card in pending."""
    text = decode(sys.stdin.buffer.read(MAX_BYTES + 1), MAX_BYTES) if body == "-" else body
    _tell(add_card(workspace(), title, text, profile), as_json)


@click.command(context_settings=FREE_TEXT)
@click.argument("card")
@click.argument("text", nargs=-1, required=True)
@json_option
def answer(card: str, text: tuple[str, ...], as_json: bool) -> None:
    """Answer a card's question.

    TEXT is one of its options, an option's number, or your own words.
    """
    receipt = answer_card(workspace(), card, Given(" ".join(text), answers.BY_COMMAND))
    tell(receipt.card, as_json, f"{receipt.card.title}: {receipt.text}")


@click.command()
@click.argument("card")
@json_option
def retry(card: str, as_json: bool) -> None:
    """Put a blocked or closed card back in the queue."""
    _tell(user.retry(workspace(), card), as_json)


@click.command()
@click.argument("card", required=False)
@click.option("--agent", required=True, metavar="NAME", help="Who takes it.")
@json_option
def claim(card: str | None, agent: str, as_json: bool) -> None:
    """Take a card for an agent of your own.

    With no CARD, it takes the next one that is ready. It exits 1 if it gets none.
    """
    _tell(claim_card(BoardState(workspace(), time.time()), agent, card), as_json)


@click.command(context_settings=FREE_TEXT)
@click.argument("profile")
@click.argument("text", nargs=-1, required=True)
def scar(profile: str, text: tuple[str, ...]) -> None:
    """Add a dated lesson to a profile."""
    click.echo(f"Noted in {user.scar(workspace(), profile, ' '.join(text)).path}.")
