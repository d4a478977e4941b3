"""The only writer of the ledger: the day's spending, and which runners are paused."""

import msgspec
from msgspec.structs import replace

from sereno.errors import SerenoError
from sereno.home import ledger, runs
from sereno.home.folder import Home
from sereno.home.ledger import Ledger, Pause
from sereno.home.runs import AgentReport, Job, RunnerFault
from sereno.text import times
from sereno.text.times import DAY, HOUR
from sereno.workspace import programs
from sereno.workspace.state import BoardState

MAX_BACKOFF = 1800.0
QUICKLY = 20.0  # how soon a command that cannot work usually says so


class Accounts:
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

    def pause(self, job: Job, trouble: RunnerFault, detail: str, resets_at: float | None, now: float) -> None:
        before = self.ledger.pauses.get(job.runner)
        # Runs that were already under way tell of the same trouble, and do not lengthen the wait.
        strikes = before.strikes + (job.claimed >= before.until) if before else 1
        backoff = max(self.retry_after, min(max(self.retry_after, 1) * 2 ** min(strikes - 1, 20), MAX_BACKOFF))
        stated = resets_at if trouble is RunnerFault.QUOTA else None
        until = stated if stated and now < stated < now + 32 * DAY else now + backoff
        since, until = (before.since, max(until, before.until)) if before else (now, until)
        self.ledger.pauses[job.runner] = Pause(trouble, detail, since, until, strikes, now - job.claimed > QUICKLY)

    def resume(self, job: Job) -> None:
        pause = self.ledger.pauses.get(job.runner)
        if pause and job.claimed >= pause.until:
            del self.ledger.pauses[job.runner]

    def resume_working(self, state: BoardState) -> None:
        """A run that is seen working ends its runner's pause: a model by its stream, a command by lasting."""
        for run in state.live.values():
            if (pause := self.ledger.pauses.get(run.job.runner)) and run.is_kept:
                account = run.load(runs.REPORT, AgentReport)
                lasting = run.job.kind == "command" and not pause.slow and state.now - run.job.claimed > QUICKLY
                if lasting or (account and account.began and not account.trouble):
                    self.resume(run.job)

    def reconsider_pauses(self, state: BoardState) -> None:
        """Look for a missing program without troubling a card, and heed `sereno retry`."""
        workspace = state.workspace
        for name, pause in list(self.ledger.pauses.items()):
            unused = all(profile.runner != name and not profile.flaw for profile in workspace.profiles.by_name.values())
            if name not in workspace.config.runners or (unused and pause.trouble is RunnerFault.PROGRAM):
                del self.ledger.pauses[name]
            elif self.home.has(ledger.try_now(name)):
                self.home.delete(ledger.try_now(name))
                self.ledger.pauses[name] = replace(pause, until=min(pause.until, state.now))
            elif pause.trouble is RunnerFault.PROGRAM:
                try:
                    programs.find(workspace, workspace.config.runners[name])
                except SerenoError:
                    next_sweep = state.now + workspace.config.watchdog.heartbeat_every
                    self.ledger.pauses[name] = replace(pause, until=next_sweep + 1)

    def drop_idle_pauses(self, state: BoardState) -> None:
        """Those that no card has tried for an hour. Call it once every card that wants a runner has had its turn."""
        for runner, pause in list(self.ledger.pauses.items()):
            if state.now > pause.until + HOUR and all(job.runner != runner for job in state.working):
                del self.ledger.pauses[runner]
