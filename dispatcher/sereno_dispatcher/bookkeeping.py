"""The only writer of the ledger: the day's spending, and which runners are paused."""

import msgspec
from msgspec.structs import replace

from sereno import ledger, programs, runs, times
from sereno.errors import SerenoError
from sereno.home import Home
from sereno.ledger import Ledger, Pause
from sereno.runs import Account, Job, Trouble
from sereno.survey import Survey
from sereno.times import DAY, HOUR

MAX_BACKOFF = 1800.0
QUICKLY = 20.0  # how soon a command that cannot work usually says so


class Books:
    def __init__(self, home: Home, retry_after: float) -> None:
        self.home, self.retry_after = home, retry_after
        self.ledger = Ledger.load(home)
        self._saved = msgspec.json.encode(self.ledger)

    def save(self) -> None:
        text = msgspec.json.encode(self.ledger)
        if text != self._saved or not self.home.has(ledger.FILE):
            self.home.write(ledger.FILE, text, durable=True)
            self._saved = text
            self.home.ring("watchdog")

    def reserve(self, job: Job, now: float) -> None:
        self.ledger.spent, self.ledger.day = self.ledger.today(now), times.day(now)
        self.ledger.spent[job.run] = job.cost_cap
        self.save()

    def charge(self, job: Job, cost: float | None) -> None:
        """Replace a run's reservation with its cost. None is for a run that never reached a model."""
        if cost is None:
            self.ledger.spent.pop(job.run, None)
        elif job.run in self.ledger.spent:
            self.ledger.spent[job.run] = cost

    def pause(self, job: Job, trouble: Trouble, detail: str, resets_at: float | None, now: float) -> None:
        before = self.ledger.pauses.get(job.runner)
        # Runs that were already under way tell of the same trouble, and do not lengthen the wait.
        strikes = before.strikes + (job.claimed >= before.until) if before else 1
        backoff = max(self.retry_after, min(max(self.retry_after, 1) * 2 ** min(strikes - 1, 20), MAX_BACKOFF))
        stated = resets_at if trouble is Trouble.QUOTA else None
        until = stated if stated and now < stated < now + 32 * DAY else now + backoff
        since, until = (before.since, max(until, before.until)) if before else (now, until)
        self.ledger.pauses[job.runner] = Pause(trouble, detail, since, until, strikes, now - job.claimed > QUICKLY)

    def resume(self, job: Job) -> None:
        pause = self.ledger.pauses.get(job.runner)
        if pause and job.claimed >= pause.until:
            del self.ledger.pauses[job.runner]

    def resume_working(self, survey: Survey) -> None:
        """A run that is seen working ends its runner's pause: a model by its stream, a command by lasting."""
        for run in survey.live.values():
            if (pause := self.ledger.pauses.get(run.job.runner)) and run.is_kept:
                account = run.load(runs.ACCOUNT, Account)
                lasting = run.job.kind == "command" and not pause.slow and survey.now - run.job.claimed > QUICKLY
                if lasting or (account and account.began and not account.trouble):
                    self.resume(run.job)

    def reconsider_pauses(self, survey: Survey) -> None:
        """Look for a missing program without troubling a card, and heed `sereno retry`."""
        desk = survey.desk
        for name, pause in list(self.ledger.pauses.items()):
            unused = all(profile.runner != name and not profile.flaw for profile in desk.shelves.profiles.values())
            if name not in desk.config.runners or (unused and pause.trouble is Trouble.PROGRAM):
                del self.ledger.pauses[name]
            elif self.home.has(ledger.try_now(name)):
                self.home.delete(ledger.try_now(name))
                self.ledger.pauses[name] = replace(pause, until=min(pause.until, survey.now))
            elif pause.trouble is Trouble.PROGRAM:
                try:
                    programs.find(desk, desk.config.runners[name])
                except SerenoError:
                    next_sweep = survey.now + desk.config.watchdog.heartbeat_every
                    self.ledger.pauses[name] = replace(pause, until=next_sweep + 1)

    def drop_idle_pauses(self, survey: Survey) -> None:
        """Those that no card has tried for an hour. Call it once every card that wants a runner has had its turn."""
        for runner, pause in list(self.ledger.pauses.items()):
            if survey.now > pause.until + HOUR and all(job.runner != runner for job in survey.working):
                del self.ledger.pauses[runner]
