"""One destination's deliveries. Each has a thread of its own, so one that is down holds up no other."""

import math
import threading
from collections.abc import Callable
from contextlib import suppress

from sereno.config.destinations import Replying, replying_of, with_replies
from sereno.errors import SerenoError, explain
from sereno.home.alerts import Alert, Kind
from sereno.service.loop import ServiceContext
from sereno.text.catalogue import pushes
from sereno.text.escape import short_hash
from sereno.text.times import Now
from sereno_notifier.push import offers, outbox
from sereno_notifier.push.compose import compose, in_messages, with_offer
from sereno_notifier.push.failure import Cause, Failure
from sereno_notifier.push.message import Push
from sereno_notifier.push.outbox import Delivered

_UNEXPECTED = Failure(Cause.OTHER, "it failed")


def _test_among(alerts: list[Alert]) -> float:
    return max((alert.since for alert in alerts if alert.kind is Kind.TEST), default=0.0)


def unreachable_id(url: str) -> str:
    """The id of the alert that a destination's replies are out of reach. That destination is not told."""
    return f"replies-unreachable-{short_hash(url)}"


class Destination:
    def __init__(self, context: ServiceContext, name: str, url: str, send: Callable[[Push], Failure | None]) -> None:
        self.context, self.name, self.send, self.file = context, name, send, Delivered.file(url)
        self.limits = context.config.notifier
        self.record = context.home.load(self.file, Delivered) or Delivered(context.clock())
        self.url, self.replying = url, replying_of(url) if url in with_replies(context.config) else Replying.ON_THE_CARD
        self.deaf_until = 0.0  # replies from before this may have been lost
        self.reached = 0.0  # when it last took a message
        self.error = ""
        self.tested = 0.0  # when the last test that it has tried was asked for
        self._unsaved = not context.home.has(self.file)
        self._failures = 0
        self._due: float | None = None  # in awake time
        self._thread: threading.Thread | None = None
        self._busy = False

    def step(self, active: list[Alert], now: Now, *, sweep: bool) -> float:
        """Returns the seconds until it next has something to do."""
        if self._busy:
            return math.inf
        if self._unsaved:
            self._save()
        elif sweep or self._owed(active, now):  # the fallback may have delivered while this process was frozen
            self.record = self.context.home.load(self.file, Delivered) or self.record
        owed = self._owed(active, now)
        if _test_among(active) > max(self.tested, _test_among(owed)):  # delivered before a restart
            self.tested = _test_among(active)
            return 0.0
        if not owed:
            self._due, self._failures, self.error = None, 0, ""
            return outbox.next_reminder(self.record, self.limits, now.wall) - now.wall
        if _test_among(owed) > self.tested:  # somebody is waiting for it
            self._due = now.awake
        elif self._due is None:
            self._due = now.awake + self.limits.group_for
        if now.awake < self._due:
            return self._due - now.awake
        self._busy = True
        self._thread = threading.Thread(target=self._deliver, args=(owed, active, now), daemon=True)
        self._thread.start()
        return math.inf

    def finish(self, timeout: float) -> None:
        """Let a delivery under way be recorded, or it would be made again."""
        if self._thread:
            self._thread.join(timeout)

    def _owed(self, active: list[Alert], now: Now) -> list[Alert]:
        deaf_until = None if self.replying is Replying.ON_THE_CARD else self.deaf_until
        owed = outbox.owed(self.record, active, self.limits, self.context.config.language, now.wall, deaf_until)
        return [alert for alert in owed if alert.id != unreachable_id(self.url)]

    def _deliver(self, owed: list[Alert], active: list[Alert], now: Now) -> None:
        context = self.context
        failure: Failure | None = None
        try:
            for alerts in in_messages(owed, self.replying):
                is_offered = self.replying is not Replying.ON_THE_CARD and len(alerts) == 1
                failure = _UNEXPECTED
                message = self._composed(alerts, is_offered, now)
                if failure := self._send_somehow(message):
                    return
                self.record = outbox.delivered(self.record, alerts, active, now.wall, offered=is_offered)
                self._failures, self.reached = 0, context.clock()
                self._save()
                context.log.info(f"sent to {self.name}: {message.title}")
            self._due = None
        finally:
            if failure:
                self._failures += 1
                self._due = now.awake + max(0, context.clock() - now.wall) + failure.wait(self._failures)
                if failure.text != self.error:
                    context.log.warning(f"not sent to {self.name}: {failure.text}. Alerts are tried until they go.")
            self.error, self.tested = failure.text if failure else "", _test_among(owed) or self.tested
            self._busy = False
            context.wake()

    def _composed(self, alerts: list[Alert], is_offered: bool, now: Now) -> Push:
        config, question = self.context.config, alerts[0].question
        message = compose(alerts, config.name, config.language, now.wall)
        if question and is_offered:
            with suppress(OSError):  # with the home unwritable, it goes without buttons
                offer = offers.make(self.context.home, alerts[0], question)
                return with_offer(message, offer, self.replying, config.language)
        return message

    def _send_somehow(self, message: Push) -> Failure | None:
        """One message that is refused must not hold up those behind it, so a plainer one goes in its place."""
        first = self._try(message)
        failure = first
        for plainer in message.plainer(self.context.config.name, self.context.words(pushes.SEE_THE_BOARD)):
            if failure and failure.may_be_the_message(self._failures + 1):
                failure = self._try(plainer)
        if first and not failure:
            self.context.log.warning(f"{self.name} got a plainer message: {first.text}")
        return failure

    def _try(self, message: Push) -> Failure | None:
        try:
            return self.send(message)
        except Exception as error:
            if not isinstance(error, SerenoError | OSError):
                self.context.log.exception(f"not sent to {self.name}")
            return Failure(Cause.OTHER, self.context.redact(str(explain(error))))

    def _save(self) -> None:
        self._unsaved = True
        with suppress(OSError):  # with the home unwritable, the record lives in memory
            self.context.home.save(self.file, self.record, durable=True)
            self._unsaved = False
