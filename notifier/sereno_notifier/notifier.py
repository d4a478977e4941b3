"""The notifier: takes the watchdog's alerts from the disk to every destination, and watches the watchdog."""

import time
from functools import partial

from msgspec.structs import replace

from sereno import beats
from sereno.alerts import Alert, Bulletin
from sereno.service import News, Post, serve
from sereno.times import Now
from sereno_notifier import delivery
from sereno_notifier.destination import Destination
from sereno_notifier.morning import Morning


class Notifier:
    rest = 0.02

    def __init__(self, post: Post) -> None:
        self.post, self.config = post, post.config
        self.bulletin = Bulletin()
        self.morning = Morning(post)
        self.destinations = [
            Destination(post, f"destination {number} ({url.partition(':')[0]})", url, partial(delivery.send, url))
            for number, url in enumerate(dict.fromkeys(post.config.notifier.urls), 1)
        ] or [Destination(post, "a note in the reports folder", "", partial(delivery.note_down, post))]
        self._began: Now | None = None

    def filters(self) -> list[str]:
        return [] if self.config.is_sentinel else [self.post.topics.alert("+")]

    def step(self, now: Now, news: News) -> float:
        own, watch_again = self._watch_watchdog(now)
        return min(self.morning.step(now), watch_again, self.deliver(own, now, sweep=news.sweep))

    def deliver(self, own: list[Alert], now: Now, *, sweep: bool) -> float:
        post = self.post
        self.bulletin = Bulletin.load(post.home) or self.bulletin  # a lost file clears nothing
        if post.home_error:  # no beat can be written, so none can be believed
            own = [replace(beats.unwritable_alert(post.home, post.home_error, self.config.language, now), since=0)]
        known = (*self.bulletin.alerts, *self.bulletin.results, *self.morning.pushes, *own)
        active = list({alert.id: alert for alert in known}.values())
        wait = min([each.step(active, now, sweep=sweep) for each in self.destinations])
        errors = [f"{each.name}: {each.error}" for each in self.destinations if each.error]
        post.warning = "; ".join(errors)
        post.cut_off = len(errors) == len(self.destinations)
        return wait

    def close(self) -> None:
        deadline = time.monotonic() + 10  # apprise gives up after eight
        for destination in self.destinations:
            destination.finish(deadline - time.monotonic())
        self.morning.close()

    def _watch_watchdog(self, now: Now) -> tuple[list[Alert], float]:
        """A start gives it a full allowance, but does not clear an alert that no beat has answered."""
        self._began = self._began or now
        limit, beat = self.config.watchdog.heartbeat_cold, beats.read(self.post.home, "watchdog")
        told = any(key.startswith("heartbeat-watchdog@") for each in self.destinations for key in each.tray.told)
        last = beat.awake_at() if beat else float("-inf")
        left = (last if told else max(last, self._began.awake)) + limit - now.awake
        if left > 0:
            return [], left
        alert = beats.cold_alert(self.post.home, "watchdog", self.config.language, now)
        return [replace(alert, since=beat.good.wall if beat and beat.good else 0)], float("inf")


if __name__ == "__main__":
    serve("notifier", Notifier)
