"""Keeps listening to one server, on a thread of its own, and knows when it could not."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Protocol

import requests
from msgspec import Struct

from sereno.errors import SerenoError, explain
from sereno.service.loop import ServiceContext
from sereno.system.backoff import backoff
from sereno.text.escape import short_hash
from sereno_notifier.push.endpoints import Endpoint, Ntfy
from sereno_notifier.push.failure import Cause, Failure
from sereno_notifier.push.http_failure import failure_of
from sereno_notifier.replies.ntfy import NtfyReplies
from sereno_notifier.replies.telegram import TelegramReplies

_SAVE_EVERY = 600.0
_LONGEST_WAIT = 30.0


class Source(Protocol):
    service: str
    kept_for: float  # how long its server keeps a reply

    def listen(self) -> Iterator[None]:
        """Passes on each reply, and yields whenever the server has been heard from. It ends only by raising."""


class Hearing(Struct, frozen=True):
    last: float
    kept_for: float
    deaf_until: float = 0.0  # the end of the last silence that outlasted what the server keeps


class Follower:
    def __init__(self, context: ServiceContext, endpoint: Endpoint) -> None:
        self.context, self.file = context, f"replies/hearing/{short_hash(endpoint.address)}.json"
        self.source: Source = (
            NtfyReplies(context, endpoint) if isinstance(endpoint, Ntfy) else TelegramReplies(context, endpoint)
        )
        self.hearing = context.home.load(self.file, Hearing) or Hearing(context.clock(), self.source.kept_for)
        self.source.kept_for = self.hearing.kept_for
        self.failure: Failure | None = None
        self.failed_first = self.failed_last = 0.0  # of the failures in a row
        self._saved = 0.0
        self._stopped = threading.Event()

    def start(self) -> None:
        """Also after a sleep, which leaves a connection that looks alive. The old thread ends when that times out."""
        self.stop()
        self._stopped = threading.Event()
        threading.Thread(target=self._follow, args=(self._stopped,), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _follow(self, stopped: threading.Event) -> None:
        failures = 0
        while not stopped.is_set():
            try:
                for count, _ in enumerate(self.source.listen()):
                    if stopped.is_set():
                        return
                    self._note_contact()
                    failures = 0 if count else failures  # a connection that drops at once is not asked again at once
            except Exception as error:  # noqa: BLE001 - whatever it is, it becomes an alert
                if stopped.is_set():
                    return
                failures += 1
                failure = self._note_failure(error)
                stopped.wait(
                    failure.wait(failures) if failure.cause is Cause.TOO_MANY else backoff(failures, 1, _LONGEST_WAIT)
                )

    def _note_contact(self) -> None:
        now, before = self.context.clock(), self.hearing
        was_deaf = now - before.last > before.kept_for
        self.hearing = Hearing(now, self.source.kept_for, now if was_deaf else before.deaf_until)
        if was_deaf or self.hearing.kept_for != before.kept_for or abs(now - self._saved) > _SAVE_EVERY:
            self._saved = now
            with suppress(OSError):  # an unwritable home has an alert of its own
                self.context.home.save(self.file, self.hearing)
        if was_deaf or self.failure:
            self.failure = None
            self.context.wake()

    def _note_failure(self, error: Exception) -> Failure:
        context = self.context
        if isinstance(error, requests.RequestException):
            failure = failure_of(error, self.source.service, context.config.language)
        else:
            failure = Failure(Cause.OTHER, context.words(explain(error)))
        self.failed_last = context.clock()
        self.failed_first = self.failed_first if self.failure else self.failed_last
        if failure != self.failure:
            is_expected = isinstance(error, SerenoError | OSError)
            context.log.warning(f"replies are not heard: {failure.text}", exc_info=not is_expected)
            self.failure = failure
            context.wake()
        return failure
