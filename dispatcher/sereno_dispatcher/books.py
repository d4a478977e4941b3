"""The dispatcher's pen for the ledger: the day's spending, and which runners are paused."""

import msgspec

from sereno import ledger, runs, times
from sereno.home import Home
from sereno.ledger import Ledger, Pause
from sereno.runs import Account, Job, Trouble
from sereno.survey import Survey
from sereno.times import DAY, HOUR

MAX_BACKOFF = 1800.0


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
        until = resets_at if resets_at and now < resets_at < now + 32 * DAY else now + backoff
        since, until = (before.since, max(until, before.until)) if before else (now, until)
        self.ledger.pauses[job.runner] = Pause(trouble, detail, since, until, strikes)

    def resume(self, job: Job) -> None:
        pause = self.ledger.pauses.get(job.runner)
        if pause and job.claimed >= pause.until:
            del self.ledger.pauses[job.runner]

    def review_pauses(self, survey: Survey) -> None:
        """A pause ends once a run is seen working."""
        for run in survey.live.values() if self.ledger.pauses else ():
            account = run.load(runs.ACCOUNT, Account)
            lasting = run.job.kind == "command" and survey.now - run.job.claimed > 30
            if run.is_kept and (lasting or (account and account.began and not account.trouble)):
                self.resume(run.job)

    def drop_idle_pauses(self, survey: Survey) -> None:
        """Those that no card has tried for an hour. Call it once every card that wants a runner has had its turn."""
        busy = {job.runner for job in survey.working}
        for runner, pause in list(self.ledger.pauses.items()):
            if runner not in survey.desk.config.runners or (runner not in busy and survey.now > pause.until + HOUR):
                del self.ledger.pauses[runner]
