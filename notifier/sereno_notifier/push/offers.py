"""The choices that a push has offered, each with a secret. Only a reply that matches an offer is passed on."""

import hmac
import os
import re
import threading
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from sereno.home import replies
from sereno.home.alerts import Alert
from sereno.home.folder import Home
from sereno.home.questions import Question
from sereno.home.replies import Reply
from sereno.text.escape import short_hash
from sereno.text.times import DAY

KEPT_FOR = 30 * DAY  # since it was last sent
MAX_REPLIES = 20  # to one offer. Each costs a receipt, and anyone who has read a secret can post it again.

_FOLDER = "replies/offers"
_lock = threading.Lock()  # each destination and each follower has a thread


class Offer(Struct, frozen=True):
    id: str
    title: str
    question: Question
    secrets: tuple[str, ...]  # one for each choice
    heard: tuple[str, ...] = ()  # the replies that have been passed on

    @property
    def tokens(self) -> list[str]:
        """What each button posts."""
        return [f"{self.id}.{secret}" for secret in self.secrets]


def make(home: Home, alert: Alert, question: Question) -> Offer:
    """Every destination, and every reminder, gets the same one."""
    name = short_hash(repr((alert.id, alert.since, question)))
    with _lock:
        secrets = tuple(os.urandom(16).hex() for _ in question.choices)
        offer = _load(home, name) or Offer(name, alert.title, question, secrets)
        home.save(_file(name), offer, durable=True)
    return offer


def tapped(home: Home, token: str, message_id: str, now: float) -> None:
    """Anything but a button's token is ignored."""
    found = re.fullmatch(r"([0-9a-f]{12})\.([0-9a-f]{32})", token)
    if found and (offer := _load(home, found[1])):
        for number, secret in enumerate(offer.secrets, 1):
            if hmac.compare_digest(secret, found[2]):
                pass_on(home, offer.id, f"#{number}", message_id, now)


def pass_on(home: Home, offer_id: str, text: str, message_id: str, now: float) -> bool:
    """Once for each message, however often a server replays it. Returns whether there is such an offer."""
    reply_id = short_hash(f"{offer_id} {message_id}")
    with _lock:
        offer = _load(home, offer_id)
        if offer and reply_id not in offer.heard and len(offer.heard) < MAX_REPLIES:
            replies.leave(home, Reply(reply_id, now, offer.id, offer.title, offer.question, text))
            home.save(_file(offer.id), replace(offer, heard=(*offer.heard, reply_id)))
    return offer is not None


def prune(home: Home, now: float) -> None:
    for name in home.names(_FOLDER):
        with suppress(OSError):
            if now - os.stat(home.path(f"{_FOLDER}/{name}")).st_mtime > KEPT_FOR:
                home.delete(f"{_FOLDER}/{name}")


def _file(offer_id: str) -> str:
    return f"{_FOLDER}/{offer_id}.json"


def _load(home: Home, offer_id: str) -> Offer | None:
    return home.load(_file(offer_id), Offer)
