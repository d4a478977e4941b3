"""Postpones, withdraws or checks the delayed message on each ntfy destination, and exits."""

import logging
import math
import os
import sys

import psutil
import requests
from msgspec.structs import replace

from sereno.config.destinations import with_delayed_push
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


class Postponer:
    def __init__(self, home: Home, config: Config, now: float) -> None:
        self.home, self.config, self.now, self.dead_after = home, config, now, dead_after(config)
        self.record = DelayedPushes.load(home)
        self.urls = with_delayed_push(config)
        self.sequence = "sereno-" + short_hash(f"{machine_id()} {home.root}")

    def keep_on(self, urls: list[str]) -> None:
        """And on no other destination."""
        unwanted = [url for url in self.record.armed if url not in urls]
        if unwanted:
            recent = (at for at in self.record.withdrawals if 0 <= self.now - at < DAY)
            self.record = replace(self.record, withdrawals=(*recent, self.now))
        for url in unwanted:
            self._attempt(url, "DELETE")
        is_changed = self.record.dead_after != self.dead_after
        self.record = replace(self.record, setting=self.config.watchdog.dead_after, dead_after=self.dead_after)
        for url in urls:
            known = self.record.by_url.get(url, Delayed())
            if is_changed or not self.now < known.due <= self.now + DAY:
                self._note(url, replace(known, armed=True))  # first, or a crash would leave one that nothing withdraws
                self._attempt(url, "POST")
        self.home.save(delayed_push.FILE, self.record)

    def check(self) -> str:
        """For `doctor`. Withdrawing a message that was never sent shows whether the server could replace one."""
        for number, url in enumerate(dict.fromkeys(self.config.notifier.urls), 1):
            if url in self.urls:
                tried = self._request(url, "DELETE", f"{self.sequence}-check")
                if problem := tried.problem or self.record.by_url.get(url, tried).problem:
                    return f"destination {number}: {problem}"
        return ""

    def _attempt(self, url: str, method: str) -> None:
        known, tried = self.record.by_url[url], self._request(url, method, self.sequence)
        if tried.too_old:
            self._note(url, replace(tried, due=self.now + DAY))
        elif tried.problem:
            wait = backoff(known.failures + 1, min(30, self.dead_after / 24 or 30), HOUR / 2)
            self._note(url, replace(tried, due=self.now + wait, armed=True, failures=known.failures + 1))
        else:
            self._note(url, Delayed(self.now + self.dead_after / TIMES, True) if method == "POST" else None)

    def _request(self, url: str, method: str, sequence: str) -> Delayed:
        """The id goes in the path, which an old server refuses. It would ignore a header, and deliver each message."""
        server = endpoint_of(url)
        if not isinstance(server, Ntfy):
            return Delayed(problem="apprise finds no topic in its URL")
        parameters, body = self._message() if method == "POST" else ({}, b"")
        for topic in server.topics:
            try:
                requests.request(
                    *(method, f"{server.server}/{topic}/{sequence}"),
                    params=parameters,
                    data=body,
                    headers=server.login,
                    verify=server.verify,
                    timeout=4,
                ).raise_for_status()
            except requests.RequestException as error:
                is_old = error.response is not None and error.response.status_code == 404
                return Delayed(problem=TOO_OLD if is_old else failure_of(error, "ntfy").text, too_old=is_old)
        return Delayed()

    def _message(self) -> tuple[dict[str, str], bytes]:
        """The machine may die just before the next postponement, so the delay is one interval longer."""
        language, delay = self.config.language, max(math.ceil(self.dead_after * (1 + 1 / TIMES)) + 1, _SHORTEST_DELAY)
        text = pushes.DEAD_TEXT(
            machine=os.uname().nodename, span=times.span(self.dead_after), time=times.minute(self.now)
        )
        title = pushes.DEAD_TITLE(board=self.config.name).worded(language)
        return {"in": f"{delay}s", "title": title, "priority": "high"}, text.worded(language).encode()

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
