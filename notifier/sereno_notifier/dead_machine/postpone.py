"""Postpones, withdraws or checks the delayed message on each ntfy destination, and exits."""

import logging
import math
import os
import sys

import psutil
import requests
from msgspec import Struct
from msgspec.structs import replace

from sereno.config.destinations import numbered, with_delayed_push
from sereno.config.load import load_config
from sereno.config.schema import Config
from sereno.home import delayed_push
from sereno.home.delayed_push import CHECK, POSTPONE, Delayed, DelayedPushes
from sereno.home.folder import Home
from sereno.system.backoff import backoff
from sereno.system.machine import machine_id
from sereno.text import times
from sereno.text.catalogue import pushes
from sereno.text.escape import short_hash
from sereno.text.times import DAY, HOUR
from sereno_notifier.push.apprise_process import endpoint_of
from sereno_notifier.push.endpoints import Ntfy
from sereno_notifier.push.http_failure import failure_of

TIMES = 6  # that it is postponed within `dead_after`
TOO_OLD = "its ntfy server is older than 2.16 and cannot replace a message, so it will not tell of a dead machine"
_SHORTEST_DELAY = 11  # ntfy takes no less than 10 s


def dead_after(config: Config) -> float:
    """A laptop may well stay shut for a weekend."""
    if config.watchdog.dead_after is not None:
        return config.watchdog.dead_after
    return 60 * HOUR if psutil.sensors_battery() else 24 * HOUR


def _topics(url: str) -> list[str]:
    server = endpoint_of(url)
    return [f"{server.server}/{topic}" for topic in server.topics] if isinstance(server, Ntfy) else []


class Refusal(Struct, frozen=True):
    text: str
    status: int  # 0 unless it is certain that the server took nothing


class Postponer:
    def __init__(self, home: Home, config: Config, now: float) -> None:
        self.home, self.config, self.now, self.dead_after = home, config, now, dead_after(config)
        self.record = DelayedPushes.load(home)
        self.urls = with_delayed_push(config)
        self.sequence = "sereno-" + short_hash(f"{machine_id()} {home.root}")

    def keep_on(self, urls: list[str]) -> None:
        """Keep the delayed message waiting at these URLs, and withdraw it from all others."""
        for url in [url for url in self.record.by_url if url not in urls]:
            self._let_go(url, urls)
        is_changed = self.record.dead_after != self.dead_after
        self.record = replace(self.record, setting=self.config.watchdog.dead_after, dead_after=self.dead_after)
        for url in urls:
            if is_changed or self.record.by_url.get(url, Delayed()).due_in(self.now) <= 0:
                self._postpone(url)
        self.home.save(delayed_push.FILE, self.record)

    def check(self) -> str:
        """For `doctor`. Withdrawing a message that was never sent shows whether the server could replace one."""
        for url in self.urls:
            known, refusal = self.record.by_url.get(url, Delayed()), self._request(url, f"{self.sequence}-check")
            last = "" if known.too_old else known.problem
            if problem := self._failed(known, refusal).problem if refusal else last:
                return f"destination {numbered(self.config)[url]}: {problem}"
        return ""

    def _postpone(self, url: str) -> None:
        known = self.record.by_url.get(url, Delayed())
        armed = replace(known, fires_by=self.now + self._delay + 60)
        self._note(url, armed)  # first, or a crash would leave a message that nothing withdraws
        if refusal := self._request(url, self.sequence, self._message()):
            self._note(url, self._failed(known if refusal.status else armed, refusal))
        else:
            self._note(url, Delayed(self.now + self.dead_after / TIMES, armed.fires_by, has_worked=True))

    def _let_go(self, url: str, wanted: list[str]) -> None:
        """A wanted URL for the same topics, as with another password, is its heir."""
        known = self.record.by_url[url]
        heir = next((each for each in wanted if _topics(each) == _topics(url)), None)
        successor = self.record.by_url.get(heir or "", Delayed())
        if successor.fires_by > known.fires_by and not successor.failures:  # it has replaced the message already
            self._note(url, None)
            return
        refusal = self._request(url, self.sequence) if known.fires_by > self.now else None
        if refusal and not (heir and refusal.status in (401, 403)):
            self._note(url, self._failed(known, refusal))
            return
        if known.fires_by > self.now and not heir:
            recent = (at for at in self.record.withdrawals if 0 <= self.now - at < DAY)
            self.record = replace(self.record, withdrawals=(*recent, self.now))
        if heir:
            self._note(heir, Delayed(fires_by=known.fires_by if refusal else 0.0, has_worked=known.has_worked))
        self._note(url, Delayed(has_worked=known.has_worked) if url in self.urls else None)

    def _failed(self, known: Delayed, refusal: Refusal) -> Delayed:
        """A server that has taken one is not too old. Its 404 may be that of a proxy, during a restart."""
        if refusal.status == 404 and not known.has_worked:
            return Delayed(self.now + DAY, problem=TOO_OLD, too_old=True)
        wait = backoff(known.failures + 1, min(30, self.dead_after / 24 or 30), HOUR / 2)
        return replace(known, due=self.now + wait, problem=refusal.text, too_old=False, failures=known.failures + 1)

    def _request(self, url: str, sequence: str, message: tuple[dict[str, str], bytes] | None = None) -> Refusal | None:
        """With no message, it withdraws one.

        The id goes in the path, which an old server refuses. It would ignore a header, and deliver each message.
        """
        server = endpoint_of(url)
        if not isinstance(server, Ntfy):
            return Refusal("apprise finds no topic in its URL", 400)
        parameters, body = message or ({}, b"")
        for place, topic in enumerate(_topics(url)):
            try:
                requests.request(
                    *("POST" if message else "DELETE", f"{topic}/{sequence}"),
                    params=parameters,
                    data=body,
                    headers=server.login,
                    verify=server.verify,
                    timeout=4,
                ).raise_for_status()
            except requests.RequestException as error:
                status = error.response.status_code if error.response is not None and not place else 0
                return Refusal(failure_of(error, "ntfy").text, status if status < 500 else 0)
        return None

    @property
    def _delay(self) -> int:
        """The machine may die just before the next postponement, so it is one interval longer than `dead_after`."""
        return max(math.ceil(self.dead_after * (1 + 1 / TIMES)) + 1, _SHORTEST_DELAY)

    def _message(self) -> tuple[dict[str, str], bytes]:
        language = self.config.language
        text = pushes.DEAD_TEXT(
            machine=os.uname().nodename, span=times.span(self.dead_after), time=times.minute(self.now)
        )
        title = pushes.DEAD_TITLE(board=self.config.name).worded(language)
        return {"in": f"{self._delay}s", "title": title, "priority": "high"}, text.worded(language).encode()

    def _note(self, url: str, delayed: Delayed | None) -> None:
        others = {name: each for name, each in self.record.by_url.items() if name != url}
        self.record = replace(self.record, by_url=others | ({url: delayed} if delayed else {}))
        self.home.save(delayed_push.FILE, self.record, durable=True)


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)  # apprise logs topics and tokens
    found, action = Home.find(), sys.argv[1]
    postponer = Postponer(found, load_config(found, or_last_good=True), float(sys.argv[2]))
    if action == CHECK:
        print(postponer.check(), end="")
    else:
        postponer.keep_on(postponer.urls if action == POSTPONE else [])
