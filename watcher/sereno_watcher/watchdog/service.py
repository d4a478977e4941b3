"""The watchdog: derives the active alerts from the board, the heartbeats and the clock."""

import math
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from sereno.bus.client import Mirror
from sereno.bus.topics import Alarm, Health
from sereno.errors import BoardUnavailable
from sereno.home import alerts, heartbeats, spawn
from sereno.home.alerts import STOPPED, URGENT, ActiveAlerts, Alert, Kind, Outage
from sereno.home.folder import SERVICES
from sereno.service.loop import ServiceContext, Wakeup, serve
from sereno.text.times import Now
from sereno.workspace.workspace import Workspace
from sereno_watcher.watchdog import home_assistant
from sereno_watcher.watchdog.debounce import AlertTracker
from sereno_watcher.watchdog.findings import Delay, Finding
from sereno_watcher.watchdog.heartbeats import Heartbeats
from sereno_watcher.watchdog.ping import Ping
from sereno_watcher.watchdog.scan import Scan, Scanner


class Watchdog:
    rest = 0.25

    def __init__(self, context: ServiceContext) -> None:
        self.context, self.config, self.limits = context, context.config, context.config.watchdog
        self.saved = ActiveAlerts.load(context.home)
        known = self.saved or ActiveAlerts()
        self.tracker = AlertTracker(self.limits, known.alerts, known.outages)
        self.scanner = Scanner(Workspace(context.home, context.config, context.clock), self.tracker.awake_since)
        self.round = Scan(
            [Finding(each) for each in known.alerts if each.path or each.kind is Kind.PAUSED], known.results, 0.0
        )
        self.heartbeats: Heartbeats | None = None
        self.ping = Ping(self.limits.ping_url, self.limits.heartbeat_every, context.journal)
        self.mirror = Mirror(context.bus, self._retained)
        self.health: Health | None = None
        self.stand_in: subprocess.Popen[bytes] | None = None

    def filters(self) -> list[str]:
        topics = self.context.topics
        return [topics.service("+")] if self.config.is_sentinel else [topics.event("+"), topics.alert("+")]

    def step(self, now: Now, wakeup: Wakeup) -> float:
        self.tracker.tick(now)
        self.heartbeats = self.heartbeats or self._begin(now)
        before = self.tracker.active
        vault = self._walk(now, wakeup)
        if vault:  # they fail because of it, and it has the alert
            self.heartbeats.excuse(("watcher", "dispatcher"), now)
        if self.context.home_error:  # nobody can write a beat
            self.heartbeats.excuse(SERVICES, now)
        cold = self.heartbeats.cold(now, wakeup, before)
        if self.context.home_error:
            cold.append(
                heartbeats.unwritable_alert(self.context.home, self.context.home_error, self.config.language, now)
            )
        self.tracker.judge([*map(Finding, cold), *vault, *self._of_config(now), *self.round.findings])
        self._record(before, now)
        if not self.config.is_sentinel:
            self._publish(before, wakeup)
        self._cover_for_notifier()
        notifier = heartbeats.read(self.context.home, "notifier")
        if not cold and not vault and self.heartbeats.all_warm(now) and notifier and not notifier.cut_off:
            self.ping.send(now.awake)
        return min(self.tracker.next_due, self.heartbeats.next_due, 0.05 if self.mirror.flush() else math.inf)

    def close(self) -> None:
        self.scanner.close()
        self._dismiss_stand_in()

    def _begin(self, now: Now) -> Heartbeats:
        last = heartbeats.read(self.context.home, "watchdog")
        if last and last.good and now.wall - last.good.wall > self.limits.heartbeat_cold:
            self.tracker.outages = [*self.tracker.outages, Outage(STOPPED, last.good.wall, now.wall)]
        return Heartbeats(self.context, now)

    def _walk(self, now: Now, wakeup: Wakeup) -> list[Finding]:
        """While the board is out of reach, what was known of its cards stands."""
        try:
            if not self.config.is_sentinel:
                patience = min(self.limits.heartbeat_every, self.limits.heartbeat_cold / 3, 5.0)
                self.round = self.scanner.walk(now.wall, wakeup.paths(self.context.topics), patience)
        except BoardUnavailable as error:
            title = self.config.language.pick("The board", "El tablero")
            return [Finding(Alert("vault-board", Kind.VAULT, title, str(error), now.wall), Delay.INVALID_AFTER)]
        return []

    def _of_config(self, now: Now) -> Iterator[Finding]:
        if self.context.config_error:
            kept = self.config.language.pick(" The last good one is in use.", " Se usa la última correcta.")
            message = self.context.redact(self.context.config_error) + kept
            yield Finding(Alert("invalid-config", Kind.INVALID, "config.toml", message, now.wall), Delay.INVALID_AFTER)

    def _record(self, before: dict[str, Alert], now: Now) -> None:
        active = self.tracker.active
        for alert in active.values():
            if alert.id not in before:
                self.context.journal(f"ALERT {alert.kind} · {alert.title} · {alert.message}")
        for alert in before.values():
            if alert.id not in active:
                self.context.journal(f"cleared {alert.kind} · {alert.title}")
                if alert.kind in (*URGENT, Kind.PAUSED):
                    unnoticed = self.limits.heartbeat_cold if alert.kind is Kind.HEARTBEAT else 0
                    self.tracker.outages = [
                        *self.tracker.outages,
                        Outage(alert.title, alert.since - unnoticed, now.wall, alert.kind is Kind.PAUSED),
                    ]
        published = ActiveAlerts(list(active.values()), self.round.results, self.tracker.outages)
        if published != self.saved or not self.context.home.has(alerts.FILE):
            try:
                self.context.home.save(alerts.FILE, published)
                self.saved = published
                self.context.home.ring("notifier")
            except OSError as error:
                self.context.home_error = error.strerror or str(error)

    def _retained(self, topic: str) -> Alarm | None:
        alert = self.tracker.active.get(topic.rpartition("/")[2])
        return Alarm.of(alert) if alert else None

    def _publish(self, before: dict[str, Alert], wakeup: Wakeup) -> None:
        topics, bus, active = self.context.topics, self.context.bus, self.tracker.active
        self.mirror.audit(wakeup.messages(topics.alert("+")))
        changed = (key for key in before | active if wakeup.connected or before.get(key) != active.get(key))
        self.mirror.touch(map(topics.alert, changed))
        health = Health(bool(active), len(active), round(self.round.cost_today, 4))
        if health != self.health or wakeup.connected:
            self.health = health
            bus.publish(topics.health, health, retain=True)
        if wakeup.connected:
            self._introduce()

    def _introduce(self) -> None:
        """To Home Assistant; and take the introduction back if that has been switched off, or the name changed."""
        home, bus, topics = self.context.home, self.context.bus, self.context.topics
        topic, last = topics.discovery if self.config.broker.home_assistant else "", home.load("discovery.json", str)
        if topic:
            bus.publish(topic, home_assistant.discovery(self.config, topics), retain=True)
        if last and last != topic:
            bus.publish(last, None, retain=True)
        if topic != (last or ""):
            with suppress(OSError):
                home.save("discovery.json", topic)

    def _cover_for_notifier(self) -> None:
        """While the notifier is cold, a child of the watchdog sends the alerts."""
        home, active = self.context.home, self.tracker.active
        needed = "heartbeat-notifier" in active or ("vault-home" in active and not home.holder("notifier"))
        if not needed:
            self._dismiss_stand_in()
        elif self.stand_in is None or self.stand_in.poll() is not None:
            self._dismiss_stand_in()
            command = spawn.python("sereno_notifier.fallback", spawn.SUPERVISED)
            self.stand_in = subprocess.Popen(command, stdin=subprocess.PIPE, cwd="/", env=spawn.environment(home))

    def _dismiss_stand_in(self) -> None:
        if self.stand_in and self.stand_in.stdin:
            self.stand_in.stdin.close()
            try:
                self.stand_in.wait(min(10, self.limits.heartbeat_cold / 2))
            except subprocess.TimeoutExpired:
                self.stand_in.kill()
                self.stand_in.wait()
        self.stand_in = None


if __name__ == "__main__":
    serve("watchdog", Watchdog)
