"""The notifier: takes the watchdog's alerts from the disk to every destination, and watches the watchdog."""

import time
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from sereno.config.destinations import numbered
from sereno.config.load import load_config
from sereno.home import heartbeats, notices, trial_push
from sereno.home.alerts import ActiveAlerts, Alert, Kind
from sereno.service.loop import ServiceContext, Wakeup, serve
from sereno.text.catalogue import pushes
from sereno.text.times import DAY, Now
from sereno_notifier.dead_machine.timer import DeadMachineTimer
from sereno_notifier.push import outbox
from sereno_notifier.push.destination import Destination
from sereno_notifier.push.send import note_down, send
from sereno_notifier.replies.listener import Listener
from sereno_notifier.report.timer import ReportTimer


class Notifier:
    rest, lag = 0.02, 0.0

    def __init__(self, context: ServiceContext) -> None:
        self.context, self.config = context, context.config
        self.published = ActiveAlerts()
        self.morning = ReportTimer(context)
        self.listener, self.dead_machine = Listener(context), DeadMachineTimer(context)
        self.destinations = [
            Destination(context, f"destination {number} ({url.partition(':')[0]})", url, partial(send, url))
            for url, number in numbered(context.config).items()
        ] or [Destination(context, "a note in the reports folder", "", partial(note_down, context))]
        self._began: Now | None = None

    def filters(self) -> list[str]:
        return [] if self.config.is_sentinel else [self.context.topics.alert("+")]

    def step(self, now: Now, wakeup: Wakeup) -> float:
        own, watch_again = self._watch_watchdog(now)
        for destination in self.destinations:
            destination.deaf_until = self.listener.deaf_until(destination.url)
            self.listener.note_delivery(destination.url, destination.reached)
        wait = min(self.morning.step(now), watch_again, self.deliver(own, now, sweep=wakeup.sweep))
        self.listener.step(now, sweep=wakeup.sweep)
        return min(wait, self.dead_machine.step(now, has_work=self.published.has_work))

    def deliver(self, own: list[Alert], now: Now, *, sweep: bool) -> float:
        context = self.context
        self.published = ActiveAlerts.load(context.home) or self.published  # a lost file clears nothing
        if context.home_error:  # no beat can be written, so none can be believed
            own = [heartbeats.unwritable_alert(context.home, context.home_error, self.config.language, now)]
        known = (*self.published.alerts, *self.published.results, *self.morning.pushes, *self._test(), *own)
        # The watchdog and this process may each find the home unwritable, and that is one alert.
        active = list(
            {each.id: replace(each, since=0) if each.id == heartbeats.HOME_ALERT else each for each in known}.values()
        )
        wait = min([each.step(active, now, sweep=sweep) for each in self.destinations])
        for alert in active:
            if alert.once and all(outbox.key(alert) in each.record.told for each in self.destinations):
                with suppress(OSError):
                    notices.withdraw(context.home, alert)
        errors = [f"{each.name}: {each.error}" for each in self.destinations if each.error]
        context.warning = "; ".join([*errors, *self.dead_machine.problems])
        context.cut_off = len(errors) == len(self.destinations)
        return wait

    def _test(self) -> list[Alert]:
        """The one that `sereno phone` or `sereno service install` has asked for, until each destination is tried."""
        home, words = self.context.home, self.context.words
        asked = home.load(trial_push.REQUEST, float)
        if asked is None or load_config(home, or_last_good=True).notifier != self.config.notifier:
            return []  # none; or it is for a new destination, with which this process is about to start afresh
        test = Alert("test", Kind.TEST, words(pushes.TEST), words(pushes.TEST_TEXT), asked, once=True)
        if self.context.clock() - asked < DAY and any(each.tested != asked for each in self.destinations):
            return [test]
        with suppress(OSError):  # an unwritable home has an alert of its own, which this must not stop
            home.save(trial_push.ANSWER, trial_push.Answer(asked, [each.error for each in self.destinations]))
            home.delete(trial_push.REQUEST)
        return []

    def close(self) -> None:
        deadline = time.monotonic() + 10  # apprise gives up after eight
        for destination in self.destinations:
            destination.finish(deadline - time.monotonic())
        self.morning.close()
        self.listener.close()
        self.dead_machine.close()

    def _watch_watchdog(self, now: Now) -> tuple[list[Alert], float]:
        if self._began is None or self.context.home_error:  # the watchdog could not beat either, and needs its time
            self._began = now
        limit, beat = self.config.watchdog.heartbeat_cold, heartbeats.read(self.context.home, "watchdog")
        prefix = heartbeats.alert_id("watchdog") + "@"
        told = any(key.startswith(prefix) for each in self.destinations for key in each.record.told)
        last = beat.awake_at() if beat else float("-inf")
        left = heartbeats.time_left(last, self._began.awake, limit, now.awake, alerted=told)
        if left > 0:
            return [], left
        alert = heartbeats.cold_alert(self.context.home, "watchdog", self.config.language, now)
        return [replace(alert, since=beat.good.wall if beat and beat.good else 0)], float("inf")


def main() -> None:
    serve("notifier", Notifier)


if __name__ == "__main__":
    main()
