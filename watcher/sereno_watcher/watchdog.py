"""The watchdog: derives the active alerts from the board, the heartbeats and the clock."""

import math
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from sereno import alerts, beats, launch
from sereno.alerts import STOPPED, URGENT, Alert, Bulletin, Kind, Outage
from sereno.bus import Mirror
from sereno.desk import Desk
from sereno.errors import BoardUnavailable
from sereno.home import SERVICES
from sereno.service import News, Post, serve
from sereno.times import Now
from sereno.topics import Alarm, Health
from sereno_watcher import home_assistant
from sereno_watcher.findings import Finding, Patience
from sereno_watcher.heartbeats import Heartbeats
from sereno_watcher.patience import Vigil
from sereno_watcher.patrol import Patrol, Round
from sereno_watcher.ping import Ping


class Watchdog:
    rest = 0.25

    def __init__(self, post: Post) -> None:
        self.post, self.config, self.limits = post, post.config, post.config.watchdog
        self.saved = Bulletin.load(post.home)
        known = self.saved or Bulletin()
        self.vigil = Vigil(self.limits, known.alerts, known.outages)
        self.patrol = Patrol(Desk(post.home, post.config, post.clock), self.vigil.awake_since)
        self.round = Round(
            [Finding(each) for each in known.alerts if each.path or each.kind is Kind.PAUSED], known.results, 0.0
        )
        self.heartbeats: Heartbeats | None = None
        self.ping = Ping(self.limits.ping_url, self.limits.heartbeat_every, post.journal)
        self.mirror = Mirror(post.bus, self._retained)
        self.health: Health | None = None
        self.stand_in: subprocess.Popen[bytes] | None = None

    def filters(self) -> list[str]:
        topics = self.post.topics
        return [topics.service("+")] if self.config.is_sentinel else [topics.event("+"), topics.alert("+")]

    def step(self, now: Now, news: News) -> float:
        self.vigil.tick(now)
        self.heartbeats = self.heartbeats or self._begin(now)
        before = self.vigil.active
        vault = self._walk(now, news)
        if vault:  # they fail because of it, and it has the alert
            self.heartbeats.excuse(("watcher", "dispatcher"), now)
        if self.post.home_error:  # nobody can write a beat
            self.heartbeats.excuse(SERVICES, now)
        cold = self.heartbeats.cold(now, news, before)
        if self.post.home_error:
            cold.append(beats.unwritable_alert(self.post.home, self.post.home_error, self.config.language, now))
        self.vigil.judge([*map(Finding, cold), *vault, *self._of_config(now), *self.round.findings])
        self._record(before, now)
        if not self.config.is_sentinel:
            self._publish(before, news)
        self._cover_for_notifier()
        notifier = beats.read(self.post.home, "notifier")
        if not cold and not vault and self.heartbeats.all_warm(now) and notifier and not notifier.cut_off:
            self.ping.send(now.awake)
        return min(self.vigil.next_due, self.heartbeats.next_due, 0.05 if self.mirror.flush() else math.inf)

    def close(self) -> None:
        self.patrol.close()
        self._dismiss_stand_in()

    def _begin(self, now: Now) -> Heartbeats:
        last = beats.read(self.post.home, "watchdog")
        if last and last.good and now.wall - last.good.wall > self.limits.heartbeat_cold:
            self.vigil.outages = [*self.vigil.outages, Outage(STOPPED, last.good.wall, now.wall)]
        return Heartbeats(self.post, now)

    def _walk(self, now: Now, news: News) -> list[Finding]:
        """While the board is out of reach, what was known of its cards stands."""
        try:
            if not self.config.is_sentinel:
                patience = min(self.limits.heartbeat_every, self.limits.heartbeat_cold / 3, 5.0)
                self.round = self.patrol.walk(now.wall, news.paths(self.post.topics), patience)
        except BoardUnavailable as error:
            title = self.config.language.pick("The board", "El tablero")
            return [Finding(Alert("vault-board", Kind.VAULT, title, str(error), now.wall), Patience.INVALID_AFTER)]
        return []

    def _of_config(self, now: Now) -> Iterator[Finding]:
        if self.post.config_error:
            kept = self.config.language.pick(" The last good one is in use.", " Se usa la última correcta.")
            message = self.post.redact(self.post.config_error) + kept
            yield Finding(
                Alert("invalid-config", Kind.INVALID, "config.toml", message, now.wall), Patience.INVALID_AFTER
            )

    def _record(self, before: dict[str, Alert], now: Now) -> None:
        active = self.vigil.active
        for alert in active.values():
            if alert.id not in before:
                self.post.journal(f"ALERT {alert.kind} · {alert.title} · {alert.message}")
        for alert in before.values():
            if alert.id not in active:
                self.post.journal(f"cleared {alert.kind} · {alert.title}")
                if alert.kind in (*URGENT, Kind.PAUSED):
                    unnoticed = self.limits.heartbeat_cold if alert.kind is Kind.HEARTBEAT else 0
                    self.vigil.outages = [
                        *self.vigil.outages,
                        Outage(alert.title, alert.since - unnoticed, now.wall, alert.kind is Kind.PAUSED),
                    ]
        bulletin = Bulletin(list(active.values()), self.round.results, self.vigil.outages)
        if bulletin != self.saved or not self.post.home.has(alerts.FILE):
            try:
                self.post.home.save(alerts.FILE, bulletin)
                self.saved = bulletin
                self.post.home.ring("notifier")
            except OSError as error:
                self.post.home_error = error.strerror or str(error)

    def _retained(self, topic: str) -> Alarm | None:
        alert = self.vigil.active.get(topic.rpartition("/")[2])
        return Alarm.of(alert) if alert else None

    def _publish(self, before: dict[str, Alert], news: News) -> None:
        topics, bus, active = self.post.topics, self.post.bus, self.vigil.active
        self.mirror.audit(news.messages(topics.alert("+")))
        changed = (key for key in before | active if news.connected or before.get(key) != active.get(key))
        self.mirror.touch(map(topics.alert, changed))
        health = Health(bool(active), len(active), round(self.round.cost_today, 4))
        if health != self.health or news.connected:
            self.health = health
            bus.publish(topics.health, health, retain=True)
        if news.connected:
            self._introduce()

    def _introduce(self) -> None:
        """To Home Assistant; and take the introduction back if that has been switched off, or the name changed."""
        home, bus, topics = self.post.home, self.post.bus, self.post.topics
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
        home, active = self.post.home, self.vigil.active
        needed = "heartbeat-notifier" in active or ("vault-home" in active and not home.holder("notifier"))
        if not needed:
            self._dismiss_stand_in()
        elif self.stand_in is None or self.stand_in.poll() is not None:
            self._dismiss_stand_in()
            command = launch.python("sereno_notifier.stand_in", launch.SUPERVISED)
            self.stand_in = subprocess.Popen(command, stdin=subprocess.PIPE, cwd="/", env=launch.environment(home))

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
