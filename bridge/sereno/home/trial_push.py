"""Has the running notifier send a test, since it may be refused what a terminal is allowed."""

import time

from msgspec import Struct

from sereno.home.folder import Home
from sereno.system import disk

REQUEST = "test-push.json"  # holds when it was asked for, and goes once every destination has been tried
ANSWER = "test-push-answer.json"
_TIMEOUT = 60.0


class Answer(Struct, frozen=True):
    asked: float
    failures: list[str]  # one for each destination, in the config's order; empty where it arrived


def through_service(home: Home, place: int | None = None) -> str:
    """Returns why it failed, or nothing. With a `place`, only that destination counts."""
    asked = time.time()
    home.save(REQUEST, asked)
    home.ring("notifier")
    for _ in disk.polling(_TIMEOUT, 0.1):
        if (answer := home.load(ANSWER, Answer)) and answer.asked >= asked:
            return "; ".join(filter(None, answer.failures if place is None else answer.failures[place : place + 1]))
    return "the notifier has not answered. See `sereno status`"
