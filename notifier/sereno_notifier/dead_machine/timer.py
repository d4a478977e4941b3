"""When the delayed message must be postponed or withdrawn. Another process does it, so that this one stays light."""

import math
import subprocess

from sereno.config.destinations import with_delayed_push
from sereno.home import delayed_push, heartbeats
from sereno.home.delayed_push import POSTPONE, WITHDRAW, DelayedPushes
from sereno.service.loop import ServiceContext
from sereno.text.times import DAY, Now

# A board whose cards come and go would otherwise spend two of the day's messages on each.
MAX_WITHDRAWALS = 6


class DeadMachineTimer:
    def __init__(self, context: ServiceContext) -> None:
        self.context, self.urls = context, set(with_delayed_push(context.config))
        self.record = DelayedPushes.load(context.home)
        self.process: subprocess.Popen[bytes] | None = None
        self._started = self._not_before = -math.inf

    @property
    def problems(self) -> list[str]:
        """A server that is too old is for `doctor` to tell of."""
        found = (each.problem for url, each in self.record.by_url.items() if url in self.urls and not each.too_old)
        return [f"the message that tells of a dead machine: {problem}" for problem in found if problem]

    def step(self, now: Now, *, has_work: bool) -> float:
        if self.process:
            if self.process.poll() is None and now.awake - self._started < delayed_push.TIMEOUT:
                return 0.2
            self._collect(self.process, now)
        wait = max(self._due_in(now, has_work), self._not_before - now.awake)
        if wait > 0:
            return wait
        if has_work and not self._is_warm(now):  # a sweep will ask again
            return math.inf
        self.process, self._started = (
            delayed_push.start(self.context.home, POSTPONE if has_work else WITHDRAW, now.wall),
            now.awake,
        )
        return 0.2

    def close(self) -> None:
        """What is under way finishes first, so that it cannot overtake the withdrawal of `sereno down`."""
        if self.process:
            try:
                self.process.wait(5)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()

    def _collect(self, process: subprocess.Popen[bytes], now: Now) -> None:
        process.kill()
        if process.wait():
            self._not_before = now.awake + 300
        self.process, self.record = None, DelayedPushes.load(self.context.home)

    def _due_in(self, now: Now, has_work: bool) -> float:
        record, wanted = self.record, self.urls if has_work else set()
        if wanted and (wanted - record.by_url.keys() or record.setting != self.context.config.watchdog.dead_after):
            return 0.0
        unwanted = [record.by_url[url] for url in record.armed(now.wall) if url not in wanted]
        may_withdraw = sum(now.wall - at < DAY for at in record.withdrawals) < MAX_WITHDRAWALS
        if may_withdraw and any(not each.failures for each in unwanted):
            return 0.0
        return min(
            (each.due_in(now.wall) for each in (*unwanted, *(record.by_url[url] for url in wanted))), default=math.inf
        )

    def _is_warm(self, now: Now) -> bool:
        config, home = self.context.config, self.context.home
        others = (name for name in config.services if name != "notifier")
        return all(heartbeats.is_warm(home, name, config.watchdog.heartbeat_cold, now) for name in others)
