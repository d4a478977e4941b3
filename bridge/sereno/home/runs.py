"""A run's folder, through which the dispatcher, the keeper and the agent's commands speak.

runs/<card>/<run>/ stays for 30 days. live/<run> links to it until the card has been told the outcome.
Each record has one writer. The agent's sandbox may write only in `agent/`.
"""

import math
import os
from contextlib import suppress
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from sereno.home.folder import Home, Store
from sereno.system import disk
from sereno.text.vocabulary import CLOSING, Mark, Result


class Job(Struct, frozen=True, kw_only=True):
    """Written before the claim, so that a crash at any later step can be recovered."""

    run: str
    card: str  # the card's id
    path: str
    agent: str
    claimed: float
    digest: str
    runner: str = ""  # empty for an agent that Sereno did not launch
    kind: str = "command"
    ask_before_rerun: bool = False
    cost_cap: float = 0.0
    timeout: float = 0.0
    grace: float = 0.0
    foreign_keys: tuple[str, ...] = ()
    boot: str = ""  # after another boot, a missing record may only have been lost
    rebuilt: bool = False  # from its card, after the home was lost

    @property
    def title(self) -> str:
        return self.path.rpartition("/")[2][:-3]


class Started(Struct, frozen=True):
    pid: int  # 0 until the agent exists
    boot: str
    keeper: int


class Cause(StrEnum):
    """Why a run ended, when it was not the agent's own doing."""

    TIMEOUT = "timeout"
    LINGERED = "lingered"  # after its verdict or its stream's last event
    MOVED = "moved"
    BLOCKED = "blocked"
    EDITED = "edited"
    SHUTDOWN = "shutdown"
    UNSTARTABLE = "unstartable"
    UNLAUNCHED = "unlaunched"
    KEEPER_LOST = "keeper lost"


class Stop(Struct, frozen=True):
    """The dispatcher's request. It may be withdrawn until `delay` has passed."""

    cause: Cause
    delay: float


class Exit(Struct, frozen=True):
    code: int | None = None  # negative for a signal
    cause: Cause | None = None
    seconds: float = 0.0
    last_words: str = ""
    survivors: bool = False


class RunnerFault(StrEnum):
    LOGIN = "login"
    PROGRAM = "program"
    QUOTA = "quota"
    OUTAGE = "outage"


class Denial(Struct, frozen=True):
    tool: str
    subject: str = ""


class AgentReport(Struct):
    """What the stream of an agent CLI has told so far."""

    began: bool = False
    finished: bool = False
    error: str = ""
    trouble: RunnerFault | None = None
    resets_at: float | None = None
    cost: float | None = None
    denials: list[Denial] = []
    answer: str = ""


class Verdict(Struct, frozen=True):
    """What the agent said through a command. No result means that it blocked the card."""

    result: Result | None
    reason: str = ""
    outputs: tuple[str, ...] = ()
    say: str = ""


class Ending(Struct, frozen=True):
    mark: Mark
    detail: str = ""
    excused: bool = False  # it cost no attempt, though it might have


JOB, STARTED, STOP, EXIT, REPORT = "job.json", "started.json", "stop.json", "exit.json", "account.json"
VERDICT, ENDING, TRANSCRIPT, PROMPT, LOCK = "agent/verdict.json", "ending.json", "transcript.log", "prompt.md", "lock"
PARKED = "parked"  # dead and booked: it holds no worker, though its card may not have been told yet


class Run(Store):
    def __init__(self, root: str, job: Job) -> None:
        super().__init__(root)
        self.job = job

    @classmethod
    def at(cls, folder: str) -> "Run | None":
        job = Store(folder).load(JOB, Job)
        return cls(folder, job) if job else None

    @cached_property
    def key(self) -> str:
        return os.path.basename(os.path.dirname(self.root))

    @property
    def is_kept(self) -> bool:
        """Whether its keeper lives."""
        return disk.is_locked(self.path(LOCK))

    def window(self) -> tuple[float, float]:
        """By the file system's clock, which is the one that stamps the outputs."""
        end = os.stat(self.path(ENDING)).st_mtime if self.has(ENDING) else math.inf
        return self.job.claimed if self.job.rebuilt else os.stat(self.path(JOB)).st_mtime, end

    def last_output(self) -> float:
        try:
            return os.stat(self.path(TRANSCRIPT)).st_mtime
        except FileNotFoundError:
            return 0.0


def record(home: Home, key: str, job: Job) -> Run:
    run = Run(home.path(f"runs/{key}/{job.run}"), job)
    home.make(f"runs/{key}/{job.run}/agent")
    run.save(JOB, job)
    if job.runner:
        revive(home, run)
    return run


def revive(home: Home, run: Run) -> None:
    run.delete(ENDING)
    home.make("live")
    home.delete(f"live/{run.job.run}")
    os.symlink(f"../runs/{run.key}/{run.job.run}", home.path(f"live/{run.job.run}"))


def finish(home: Home, run: Run, ending: Ending) -> None:
    run.save(ENDING, ending)
    home.delete(f"live/{run.job.run}")


def live_run(home: Home, name: str) -> Run | None:
    with suppress(OSError, ValueError):
        return Run.at(home.path(os.readlink(home.path(f"live/{name}")).removeprefix("../")))
    return None


def live(home: Home) -> dict[str, Run]:
    """The unfinished runs, by their cards' keys."""
    return {run.key: run for name in home.names("live") if (run := live_run(home, name))}


def history(home: Home, key: str) -> list[Run]:
    found = (Run.at(home.path(f"runs/{key}/{name}")) for name in home.names(f"runs/{key}"))
    return sorted(filter(None, found), key=lambda run: run.job.claimed)


def since_last_close(home: Home, key: str) -> list[Run]:
    recent: list[Run] = []
    for run in history(home, key):
        ending = run.load(ENDING, Ending)
        recent = [] if ending and ending.mark in CLOSING else [*recent, run]
    return recent


def finish_outside(home: Home, key: str, ending: Ending) -> None:
    """End the claims of agents that Sereno did not launch."""
    for run in history(home, key):
        if not run.job.runner and not run.has(ENDING):
            finish(home, run, ending)
