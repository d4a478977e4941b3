"""The watchdog: derives the active alerts from the board, the heartbeats and the clock."""

import math
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from sereno.bus.client import Mirror
from sereno.bus.topics import Alarm, Health
from sereno.errors import BoardUnavailable, HistoryUnavailable, cause_of
from sereno.home import alerts, heartbeats, notices, replies, spawn
from sereno.home.alerts import INTERRUPTIONS, NEWS, STOPPED, ActiveAlerts, Alert, Kind, Outage
from sereno.home.folder import SERVICES, STORE_DAMAGED
from sereno.home.history import History
from sereno.home.spawn import Program
from sereno.service.loop import ServiceContext, Wakeup, serve
from sereno.text.catalogue import changes, pushes
from sereno.text.message import Text, joined
from sereno.text.times import DAY, Now, zoned
from sereno.workspace.workspace import Workspace
from sereno_watcher.watchdog import home_assistant
from sereno_watcher.watchdog.debounce import AlertTracker
from sereno_watcher.watchdog.findings import Delay, Finding
from sereno_watcher.watchdog.heartbeats import Heartbeats
from sereno_watcher.watchdog.ping import Ping
from sereno_watcher.watchdog.scan import Scan, Scanner


class Watchdog:
    rest, lag = 0.25, 0.05

    def __init__(self, context: ServiceContext) -> None:
        self.context, self.config, self.limits = context, context.config, context.config.watchdog
        self.saved = ActiveAlerts.load(context.home)
        known = self.saved or ActiveAlerts()
        self.tracker = AlertTracker(self.limits, known.alerts, known.outages)
        self.scanner = Scanner(Workspace(context.home, context.config, context.clock), self.tracker.awake_since)
        self.scan = Scan(
            [Finding(each) for each in known.alerts if each.path or each.kind is Kind.PAUSED],
            known.results,
            0.0,
            known.has_work,
        )
        self.heartbeats: Heartbeats | None = None
        self.ping = Ping(self.limits.ping_url, self.limits.heartbeat_every, context.log)
        self.mirror = Mirror(context.bus, self._retained)
        self.history_error: Text = ""
        self.health: Health | None = None
        self.fallback: subprocess.Popen[bytes] | None = None

    def filters(self) -> list[str]:
        topics = self.context.topics
        return [topics.service("+")] if self.config.is_sentinel else [topics.event("+"), topics.alert("+")]

    def step(self, now: Now, wakeup: Wakeup) -> float:
        self.tracker.tick(now)
        self.heartbeats = self.heartbeats or self._begin(now)
        before = self.tracker.active
        vault = self._scan(now, wakeup)
        if vault:  # they fail because of it, and it has the alert
            self.heartbeats.excuse(("watcher", "dispatcher"), now)
        home_error = self.context.home_error or self.history_error
        if home_error:  # nobody can write a beat, or make a good pass
            self.heartbeats.excuse(SERVICES, now)
        cold = self.heartbeats.cold(now, wakeup, before)
        if home_error:
            cold.append(heartbeats.unwritable_alert(self.context.home, home_error, self.config.language, now))
        posted = notices.posted(self.context.home)
        once = [Finding(each) for each in posted if each.kind not in NEWS]
        self.tracker.judge([*map(Finding, cold), *vault, *once, *self._of_home(now), *self.scan.findings])
        self._record(before, [each for each in posted if each.kind in NEWS], now)
        if not self.config.is_sentinel:
            self._publish(before, wakeup)
        self._cover_for_notifier()
        notifier = heartbeats.read(self.context.home, "notifier")
        if not cold and not vault and self.heartbeats.all_warm(now) and notifier and not notifier.cut_off:
            self.ping.send(now.awake)
        return min(self.tracker.next_due, self.heartbeats.next_due, 0.05 if self.mirror.flush() else math.inf)

    def close(self) -> None:
        self.scanner.close()
        self._dismiss_fallback()

    def _begin(self, now: Now) -> Heartbeats:
        last = heartbeats.read(self.context.home, "watchdog")
        if last and last.good and now.wall - last.good.wall > self.limits.heartbeat_cold:
            self.tracker.outages = [*self.tracker.outages, Outage(STOPPED, last.good.wall, now.wall)]
        return Heartbeats(self.context, now)

    def _scan(self, now: Now, wakeup: Wakeup) -> list[Finding]:
        """While the board is out of reach, what was known of its cards stands."""
        try:
            if not self.config.is_sentinel:
                timeout = min(self.limits.heartbeat_every, self.limits.heartbeat_cold / 3, 5.0)
                self.scan = self.scanner.scan(now.wall, wakeup.paths(self.context.topics), timeout)
            self.history_error = ""
        except HistoryUnavailable as error:
            self.history_error = error.text
        except BoardUnavailable as error:
            title, message = self.context.words(pushes.THE_BOARD), self.context.words(error.text)
            return [Finding(Alert("vault-board", Kind.VAULT, title, message, now.wall), Delay.INVALID_AFTER)]
        return []

    def _of_home(self, now: Now) -> Iterator[Finding]:
        home = self.context.home
        for name, mark, sentence in (
            ("history", "history.db.damaged", pushes.HISTORY_DAMAGED(path=home.path("history.db.damaged"))),
            ("store", STORE_DAMAGED, joined([changes.STORE_DAMAGED, "."], "")),
        ):
            with suppress(OSError):
                if now.wall - os.stat(home.path(mark)).st_ctime < DAY:
                    message = self.context.words(sentence)
                    yield Finding(Alert(f"invalid-{name}", Kind.INVALID, f"{name}.db", message, now.wall, once=True))
        for alert in home.load(replies.TROUBLES, list[Alert]) or ():
            yield Finding(replace(alert, since=now.wall), Delay.INVALID_AFTER)
        if self.context.config_error:
            message = self.context.words(pushes.BAD_CONFIG(cause=self.context.config_error))
            yield Finding(Alert("invalid-config", Kind.INVALID, "config.toml", message, now.wall), Delay.INVALID_AFTER)

    def _record(self, before: dict[str, Alert], news: list[Alert], now: Now) -> None:
        active = self.tracker.active
        for alert in active.values():
            if alert.id not in before:
                self.context.log.info(f"ALERT {alert.kind} · {alert.title} · {alert.message}")
        for alert in before.values():
            if alert.id not in active:
                self.context.log.info(f"cleared {alert.kind} · {alert.title}")
                if alert.kind in INTERRUPTIONS:
                    unnoticed = self.limits.heartbeat_cold if alert.kind is Kind.HEARTBEAT else 0
                    self.tracker.outages = [
                        *self.tracker.outages,
                        Outage(alert.title, alert.since - unnoticed, now.wall, alert.kind is Kind.PAUSED),
                    ]
        published = ActiveAlerts(
            list(active.values()), self.scan.results + news, self.tracker.outages, self.scan.has_work
        )
        if published != self.saved or not self.context.home.has(alerts.FILE):
            try:
                self.context.home.save(alerts.FILE, published)
                self.saved = published
                self.context.home.ring("notifier")
                if before != active:
                    self.context.home.ring("watcher")  # which shows them in the vault
            except OSError as error:
                self.context.home_error = cause_of(error)

    def _retained(self, topic: str) -> Alarm | None:
        alert = self.tracker.active.get(topic.rpartition("/")[2])
        return Alarm.of(alert, self.config.language) if alert else None

    def _publish(self, before: dict[str, Alert], wakeup: Wakeup) -> None:
        topics, bus, active = self.context.topics, self.context.bus, self.tracker.active
        self.mirror.audit(wakeup.messages(topics.alert("+")))
        changed = (key for key in before | active if wakeup.connected or before.get(key) != active.get(key))
        self.mirror.touch(map(topics.alert, changed))
        ends = self.scan.pause_ends
        until = zoned(ends) if 0 < ends < math.inf else None
        health = Health(bool(active), len(active), round(self.scan.cost_today, 4), bool(ends), until)
        if health != self.health or wakeup.connected:
            self.health = health
            bus.publish(topics.health, health, retain=True)
        if wakeup.connected:
            self._introduce()

    def _introduce(self) -> None:
        """Announce the board to Home Assistant. Withdraw that if it has been switched off, or the name changed."""
        bus, topic = self.context.bus, self.context.topics.discovery if self.config.broker.home_assistant else ""
        if topic:
            bus.publish(topic, home_assistant.discovery(self.config, self.context.topics), retain=True)
        with suppress(HistoryUnavailable):  # with a connection of its own, since the scanner's may hang
            announced = History(self.context.home).topics
            if (last := announced.get("discovery")) and last != topic:
                bus.publish(last, None, retain=True)
            announced.become({"discovery": topic} if topic else {})

    def _cover_for_notifier(self) -> None:
        """While the notifier is cold, a child of the watchdog sends the alerts."""
        home, active = self.context.home, self.tracker.active
        is_cold = heartbeats.alert_id("notifier") in active
        needed = is_cold or (heartbeats.HOME_ALERT in active and not home.holder("notifier"))
        if not needed:
            self._dismiss_fallback()
        elif self.fallback is None or self.fallback.poll() is not None:
            self._dismiss_fallback()
            command = spawn.python(Program.FALLBACK_NOTIFIER, spawn.SUPERVISED)
            self.fallback = subprocess.Popen(command, stdin=subprocess.PIPE, cwd="/", env=spawn.environment(home))

    def _dismiss_fallback(self) -> None:
        if self.fallback and self.fallback.stdin:
            self.fallback.stdin.close()
            try:
                self.fallback.wait(min(10, self.limits.heartbeat_cold / 2))
            except subprocess.TimeoutExpired:
                self.fallback.kill()
                self.fallback.wait()
        self.fallback = None


def main() -> None:
    serve("watchdog", Watchdog)


if __name__ == "__main__":
    main()
