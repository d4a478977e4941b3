"""`tail` and `bus`."""

from contextlib import suppress

import click
import msgspec

from sereno.bus import address, asyncapi
from sereno.bus.client import Received, Refused, Subscribed, listening
from sereno.bus.topics import Event, EventType, Topics
from sereno.config.load import load_config
from sereno.errors import SerenoError
from sereno.home.folder import Home
from sereno.text.escape import one_line
from sereno.text.vocabulary import Column, fold


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print each event as one line of JSON.")
@click.option("--type", "types", multiple=True, type=click.Choice([each.value for each in EventType]))
@click.option("--column", "columns", multiple=True, type=click.Choice([each.value for each in Column]))
@click.option("--card", "cards", multiple=True, metavar="CARD", help="An id or a title.")
@click.option("--count", type=click.IntRange(1), help="Exit after this many events.")
def tail(
    as_json: bool, types: tuple[str, ...], columns: tuple[str, ...], cards: tuple[str, ...], count: int | None
) -> None:
    """Follow the board's events. Each filter may be given more than once."""
    home = Home.find()
    config = load_config(home)
    if "broker" in config.services and not home.holder("broker"):
        raise SerenoError("The broker is not running. Start it with `sereno up`.")
    topics, names, seen = Topics(config.name), set(map(fold, cards)), 0
    with listening(address.of(home, config), map(topics.event, types or "+")) as arrivals, suppress(KeyboardInterrupt):
        while seen != count:
            arrival = arrivals.get()
            if isinstance(arrival, Subscribed | Refused):
                click.echo(arrival.cause if isinstance(arrival, Refused) else f"Listening to {topics.root}.", err=True)
            elif isinstance(arrival, Received) and (event := _event(arrival)):
                named = not names or not names.isdisjoint((fold(event.data.id), fold(event.data.title)))
                if named and (not columns or event.data.column in columns):
                    click.echo(msgspec.json.encode(event) if as_json else _line(event))
                    seen += 1


def _event(message: Received) -> Event | None:
    with suppress(ValueError, RecursionError):  # anybody with the password can publish anything
        return msgspec.json.decode(message.payload, type=Event)
    return None


def _line(event: Event) -> str:
    card = event.data
    details = {
        EventType.MOVED: f"from {card.from_column}",
        EventType.CLAIMED: card.agent,
        EventType.BLOCKED: card.reason,
        EventType.EXHAUSTED: card.reason,
        EventType.INVALID: card.problem,
        EventType.DONE: " ".join([card.result or "", *card.outputs]),
    }
    return one_line(
        f"{event.time:%H:%M:%S} {event.type:<9} {card.column:<9} {card.title}  {details.get(event.type) or ''}"
    )


@click.command()
@click.option("--schema", is_flag=True, help="Print the AsyncAPI document of the topics instead.")
def bus(schema: bool) -> None:
    """Print the broker's URL, with its password."""
    home = Home.find()
    click.echo(asyncapi.document() if schema else address.url(home, load_config(home)))
