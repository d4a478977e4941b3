"""Pauses a runner that is unavailable, and resumes it."""

from msgspec.structs import replace

from sereno.config import programs
from sereno.config.kinds import KINDS
from sereno.errors import SerenoError
from sereno.home import runs
from sereno.home.history import Pause
from sereno.home.runs import AgentReport, Run, RunnerFault
from sereno.system.backoff import backoff
from sereno.text.times import DAY, HOUR
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace

MAX_BACKOFF = 1800.0
QUICKLY = 20.0  # how soon a command that cannot work usually says so


class Pauses:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.records = workspace, workspace.history.pauses

    def pause(self, run: Run, fault: RunnerFault, detail: str, resets_at: float | None, now: float) -> None:
        job, before = run.job, self.records.get(run.job.runner)
        # Runs that were already under way tell of the same fault, and do not lengthen the wait.
        strikes = before.strikes + (job.claimed >= before.until) if before else 1
        stated = resets_at if fault is RunnerFault.QUOTA else None
        wait = backoff(strikes, max(self.workspace.config.dispatcher.retry_after, 1), MAX_BACKOFF)
        until = stated if stated and now < stated < now + 32 * DAY else now + wait
        since, until = (before.since, max(until, before.until)) if before else (now, until)
        only_card = run.key if before is None or before.card == run.key else ""
        self._set(job.runner, Pause(fault, detail, since, until, strikes, now - job.claimed > QUICKLY, only_card))

    def resume(self, run: Run) -> None:
        """For a run that has shown its runner to work."""
        pause = self.records.get(run.job.runner)
        if pause and run.job.claimed >= pause.until:
            self._set(run.job.runner, None)

    def acquit(self, run: Run) -> None:
        """The fault is this card's own, so a pause that rests on it alone ends."""
        pause = self.records.get(run.job.runner)
        if pause and pause.card == run.key:
            self._set(run.job.runner, None)

    def resume_working(self, state: BoardState) -> None:
        """A run that is seen working ends its runner's pause: a model by its stream, a command by lasting."""
        for run in state.live.values():
            if (pause := state.pauses.get(run.job.runner)) and run.is_kept:
                report = run.load(runs.REPORT, AgentReport)
                lasting = not KINDS[run.job.kind].is_model and not pause.slow and state.now - run.job.claimed > QUICKLY
                if lasting or (report and report.began and not report.fault):
                    self.resume(run)

    def reconsider_pauses(self, now: float) -> None:
        """Look for a missing program without troubling a card."""
        home, config, profiles = self.workspace.home, self.workspace.config, self.workspace.profiles.by_name.values()
        for name, pause in self.records.all().items():
            unused = all(profile.runner != name and not profile.flaw for profile in profiles)
            unused &= all(runner.fallback != name for runner in config.runners.values())
            if name not in config.runners or (unused and pause.fault is RunnerFault.PROGRAM):
                self._set(name, None)
            elif pause.fault is RunnerFault.PROGRAM:
                try:
                    programs.find(config.runners[name], home, config.vault)
                except SerenoError:
                    self.records.put(name, replace(pause, until=now + config.watchdog.heartbeat_every + 1))

    def drop_idle_pauses(self, state: BoardState) -> None:
        """Those that no card has tried for an hour. Call it once every card that wants a runner has had its turn."""
        for runner, pause in self.records.all().items():
            if state.now > pause.until + HOUR and all(job.runner != runner for job in state.working):
                self._set(runner, None)

    def _set(self, runner: str, pause: Pause | None) -> None:
        if pause:
            self.records.put(runner, pause)
        else:
            self.records.delete(runner)
        self.workspace.home.ring("watchdog")
