"""One follower for each server that replies come from, and the alerts about those that fail."""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from sereno.config.destinations import with_replies
from sereno.home import replies
from sereno.home.alerts import Alert, Kind
from sereno.service.loop import ServiceContext
from sereno.text.catalogue import pushes
from sereno.text.escape import short_hash
from sereno.text.times import DAY, Now
from sereno_notifier.push import offers
from sereno_notifier.push.destination import unreachable_id
from sereno_notifier.push.endpoints import Endpoint, Telegram
from sereno_notifier.push.failure import Cause
from sereno_notifier.push.send import endpoints
lazy from sereno_notifier.replies.follower import Follower


class Listener:
    def __init__(self, context: ServiceContext) -> None:
        self.context, self.urls = context, with_replies(context.config)
        self.followers: dict[str, Follower] = {}  # by destination
        self._starter: threading.Thread | None = None
        self._last_pass = Now(0, 0)
        self._troubles: list[Alert] | None = None
        self._pruned = -float(DAY)
        self._is_unread = False  # apprise could not be asked about the URLs
        self._reachable: set[str] = set()

    def step(self, now: Now, *, sweep: bool) -> None:
        if self.urls and (self._starter is None or (sweep and self._is_unread and not self._starter.is_alive())):
            self._starter = threading.Thread(target=self._start, daemon=True)
            self._starter.start()
        if now.slept_since(self._last_pass):
            for follower in set(self.followers.values()):
                follower.start()
        self._last_pass = now
        if now.awake - self._pruned >= DAY:
            self._pruned = now.awake
            offers.prune(self.context.home, time.time())
        self._report(list(self._alerts()))

    def note_delivery(self, url: str, moment: float) -> None:
        """If a message got through between two failures to listen, it is not the network that is down."""
        follower = self.followers.get(url)
        if follower is None or follower.failure is None:
            self._reachable.discard(url)
        elif follower.failed_first < moment < follower.failed_last:
            self._reachable.add(url)

    def deaf_until(self, url: str) -> float:
        return self.followers[url].hearing.deaf_until if url in self.followers else 0.0

    def close(self) -> None:
        if self._starter:
            self._starter.join(2)
        for follower in self.followers.values():
            follower.stop()

    def _start(self) -> None:
        try:
            found = {url: each for url, each in zip(self.urls, endpoints(self.urls), strict=True) if each}
        except OSError, subprocess.SubprocessError:
            self._is_unread = True
            return
        by_address = {
            each.address: Follower(self.context, _shared(each, list(found.values()))) for each in found.values()
        }
        for follower in by_address.values():
            follower.start()
        self.followers, self._is_unread = {url: by_address[each.address] for url, each in found.items()}, False

    def _alerts(self) -> Iterator[Alert]:
        words = self.context.words
        if self._is_unread:
            yield Alert("replies", Kind.REPLIES, "apprise", words(pushes.NO_REPLIES(cause=pushes.NO_ANSWER)), 0.0)
        for url, follower in self.followers.items():
            if failure := follower.failure:
                is_offline = failure.cause is Cause.UNREACHABLE and url not in self._reachable
                name = unreachable_id(url) if is_offline else f"replies-{short_hash(url)}"
                yield Alert(
                    name, Kind.REPLIES, follower.source.service, words(pushes.NO_REPLIES(cause=failure.text)), 0.0
                )

    def _report(self, troubles: list[Alert]) -> None:
        home = self.context.home
        if troubles != self._troubles and (troubles or home.has(replies.TROUBLES)):
            with suppress(OSError):  # an unwritable home has an alert of its own
                home.save(replies.TROUBLES, troubles)
                self._troubles = troubles
                home.ring("watchdog")


def _shared(endpoint: Endpoint, every: list[Endpoint]) -> Endpoint:
    """A bot can have only one poller, which hears the chats of all its destinations."""
    if not isinstance(endpoint, Telegram):
        return endpoint
    same = (each for each in every if isinstance(each, Telegram) and each.address == endpoint.address)
    return replace(endpoint, chats=tuple(chat for each in same for chat in each.chats))
