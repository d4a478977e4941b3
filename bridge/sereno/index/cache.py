"""Parsed cards, kept to save parsing them again. The index checks each against its file, so this may go at any time."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import msgspec

from sereno.board.card import Card
from sereno.board.folders import Board
from sereno.home.folder import Home, inside_run

FILE = "cache/cards"


def _maker(board: Board) -> str:
    """Cards are parsed by this installation, for this board, in this time zone."""
    package = os.path.dirname(os.path.dirname(__file__))
    sources = (f"{folder}/{name}" for folder, _, names in os.walk(package) for name in names if name.endswith(".py"))
    code = max(os.stat(source).st_ctime_ns for source in sources)
    return f"{board.root} {time.tzname} {time.timezone} {code}"


def read(board: Board, home: Home) -> dict[str, Card]:
    try:
        with open(home.path(FILE), "rb") as file:
            maker, kept = msgspec.msgpack.decode(file.read(), type=tuple[str, list[list[Card]]])
    except OSError, ValueError:
        return {}
    return {card.path: card for batch in kept for card in batch} if maker == _maker(board) else {}


def write(board: Board, home: Home, kept: Iterable[Card]) -> None:
    if not inside_run():  # an agent writes only in its run's folder
        with suppress(OSError):
            cards, packed = iter(kept), []
            while batch := list(islice(cards, 100)):  # or all of done would be in memory at once
                packed.append(msgspec.Raw(msgspec.msgpack.encode(batch)))
            home.write(FILE, msgspec.msgpack.encode((_maker(board), packed)))
