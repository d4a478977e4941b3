"""Replies from the phone. The notifier hears each and leaves it here, and the dispatcher takes it to its card."""

import time

from msgspec import Struct

from sereno.home import notices
from sereno.home.alerts import Alert, Kind
from sereno.home.folder import Home
from sereno.home.questions import Question

TROUBLES = "replies/troubles.json"  # the alerts about hearing them, which the notifier leaves for the watchdog
_WAITING = "replies/waiting"


class Reply(Struct, frozen=True):
    id: str  # the same if its message is heard again
    heard: float
    offer: str  # the id of the buttons that it uses
    title: str
    question: Question  # as it was offered
    text: str


def leave(home: Home, reply: Reply) -> None:
    home.save(f"{_WAITING}/{reply.id}.json", reply, durable=True)
    home.ring("dispatcher")


def waiting(home: Home) -> list[Reply]:
    """In the order in which they were heard."""
    found = (home.load(f"{_WAITING}/{name}", Reply) for name in home.names(_WAITING) if name.endswith(".json"))
    return sorted(filter(None, found), key=lambda reply: reply.heard)


def remove(home: Home, reply: Reply) -> None:
    home.delete(f"{_WAITING}/{reply.id}.json")


def send_receipt(home: Home, reply_id: str, title: str, text: str, link: str = "") -> None:
    """Tell the phone, quietly, what came of a reply."""
    notices.post(home, Alert(f"receipt-{reply_id}", Kind.RECEIPT, title, text, time.time(), "", link, once=True))
