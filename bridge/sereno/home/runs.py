"""A run's folder, through which the dispatcher and the keeper speak.

runs/<card>/<run>/ stays for 30 days. live/<run> links to it until the card has been told the outcome.
Each record has one writer at a time. The agent's sandbox may write only in `door/`.
"""

import math
import os
import time
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
lazy import shutil

from msgspec import Struct, field

from sereno.home.folder import Home, RecordFolder
from sereno.home.questions import Asks
from sereno.home.tally import Tally
from sereno.system import disk
from sereno.system.machine import boot_id
from sereno.text.message import Message, Text
from sereno.text.vocabulary import Result

Window = tuple[float, float]  # by the clock of the file system, which is the one that dates the outputs


class Conversation(Struct, frozen=True):
    """An agent's, as a run left it."""

    session: str  # its CLI's name for it
    runner: str
    run: str
    cost: float  # in all, which is how a CLI reports it


class Job(Struct, frozen=True, kw_only=True):
    """Written before the claim, so that a crash at any later step can be recovered."""

    run: str
    card: str  # the card's id
    path: str
    agent: str
    claimed: float
    digest: str
    runner: str = ""  # empty for an agent that Sereno did not launch
    kind: str = "command"  # which adapter reads it
    ask_before_rerun: bool = False
    cost_cap: float = 0.0
    timeout: float = 0.0
    grace: float = 0.0
    foreign_keys: tuple[str, ...] = ()
    boot: str = ""  # after another boot, a missing record may only have been lost
    awake: float = 0.0  # the monotonic clock at the claim
    rebuilt: bool = False  # from its card, after the home was lost
    serial: int = 0  # with `claims`, what the claim writes in the card's `sereno` field
    claims: int = 0
    deferred_since: float = 0.0
    earlier_work: tuple[Window, ...] = ()  # for the gate, which then needs no history inside a run
    earlier_runs: tuple[str, ...] = ()  # since its card last closed
    recorded: bool = False  # the vault is saved before it, and compared after it
    only_in_vault: bool = False  # so no URL can be its work
    previous_copy: float = 0.0  # when its schedule last ran
    stands_in_for: str = ""  # the runner that its profile names, if that is unavailable
    conversation: Conversation | None = None  # the one that it continues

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
    OVER_BUDGET = "over budget"
    SHUTDOWN = "shutdown"
    UNSTARTABLE = "unstartable"
    UNLAUNCHED = "unlaunched"
    KEEPER_LOST = "keeper lost"


class Stop(Struct, frozen=True):
    """The dispatcher's request. It may be withdrawn until `delay` has passed."""

    cause: Cause
    delay: float


class RunnerFault(StrEnum):
    LOGIN = "login"
    PROGRAM = "program"
    QUOTA = "quota"
    OUTAGE = "outage"
    STORE = "store"  # the vault cannot be saved
    SANDBOX = "sandbox"  # the policy cannot be enforced


class Exit(Struct, frozen=True):
    code: int | None = None  # negative for a signal
    cause: Cause | None = None
    seconds: float = 0.0
    last_words: Text = ""
    survivors: bool = False
    fault: RunnerFault = RunnerFault.PROGRAM  # if it was unstartable
    before_start: bool = False  # it was stopped while the vault was being saved
    printed_note: str = ""  # the path of the note that holds its answer, if the agent gave no verdict
    not_kept: Text = ""  # why there is no such note, or why that did not close the card


class Denial(Struct, frozen=True):
    tool: str
    subject: str = ""
    was_a_source: bool = False  # of facts, such as the web: an answer without it would be a guess
    rules: tuple[str, ...] = ()  # the entries of `allow` that would have permitted it, if any would
    cause: Text = ""  # or else why none would
    count: int = 1  # with the others of its kind


class AgentReport(Struct):
    """What the stream of an agent CLI has told so far."""

    began: bool = False
    finished: bool = False
    error: Text = ""
    fault: RunnerFault | None = field(default=None, name="trouble")
    over_budget: bool = False
    resets_at: float | None = None
    cost: float | None = None  # of this run alone
    session: str = ""
    cost_in_all: float = 0.0  # with the earlier runs of its conversation
    denials: list[Denial] = []
    answer: str = ""


class Written(Struct, frozen=True, array_like=True):
    """A note as a run left it."""

    path: bytes
    digest: bytes
    is_new: bool  # at that path
    is_certain: bool  # the run's


class Recorded(Struct, frozen=True):
    """What comparing the vault after a run has found."""

    tally: Tally = Tally()
    remarks: list[Message] = []
    written: list[Written] = []  # only for a schedule's copy


class Verdict(Struct, frozen=True):
    """What the agent said through a command. No result means that it blocked the card."""

    result: Result | None
    reason: str = ""
    outputs: tuple[str, ...] = ()
    say: str = ""
    asks: Asks = Asks.QUESTION
    options: tuple[str, ...] = ()


JOB, STARTED, STOP, EXIT, REPORT = "job.json", "started.json", "stop.json", "exit.json", "account.json"
VERDICT, MILESTONE, ADDED = "agent/verdict.json", "agent/milestone.json", "agent/added.json"
TRANSCRIPT, PROMPT, INSTRUCTIONS, LOCK = "transcript.log", "prompt.md", "instructions.json", "lock"
DESCENDANTS, RECORDED, REMARKS = "descendants.json", "recorded.json", "remarks.json"
GONE = "gone.json"  # the paths that it, or an earlier attempt, has removed or moved
SAVED = "saved.json"  # the vault was saved before it; with a model, it lists the protected paths that were there
DOOR, CLI_FILES = "door", "cli"  # folders that last as long as its agent
AGENTS_HOME = "home"  # beside a card's runs: the folder in which a sandboxed CLI keeps its conversation
SET_ASIDE = "set-aside"  # its card was moved to pending by Sereno, and not by its owner
BOOKED = "parked"  # dead and charged: it holds no worker, though its card may not have been told yet


class Run(RecordFolder):
    def __init__(self, root: str, job: Job) -> None:
        super().__init__(root)
        self.job = job

    @classmethod
    def at(cls, folder: str) -> Run | None:
        job = RecordFolder(folder).load(JOB, Job)
        return cls(folder, job) if job else None

    @cached_property
    def key(self) -> str:
        return os.path.basename(os.path.dirname(self.root))

    @property
    def is_kept(self) -> bool:
        """Whether its keeper lives."""
        return disk.is_locked(self.path(LOCK))

    def clear_agents_folders(self) -> None:
        """Once the agent is dead: its door, and the files that were made for its CLI."""
        for folder in (DOOR, CLI_FILES):
            shutil.rmtree(self.path(folder), ignore_errors=True)

    def began(self) -> float:
        """By the file system's clock. If that has been set back since, this is set back with it."""
        recorded = self.job.claimed if self.job.rebuilt else self.changed(JOB)
        same_boot = self.job.awake and self.job.boot == boot_id()
        elapsed = time.monotonic() - self.job.awake if same_boot else -math.inf
        return time.time() - elapsed if recorded > time.time() - elapsed + 1 else recorded

    def windows(self) -> tuple[Window, ...]:
        """When its card was being worked on, since that last closed."""
        return (*self.job.earlier_work, (self.began(), math.inf))

    def changed(self, record: str) -> float:
        """When one of its records was last written, or 0."""
        try:
            return os.stat(self.path(record)).st_mtime
        except FileNotFoundError:
            return 0.0


def folder_of(home: Home, key: str, name: str) -> str:
    return home.path(f"runs/{key}/{name}")


def record(home: Home, key: str, job: Job) -> Run:
    run = Run(folder_of(home, key, job.run), job)
    home.make(f"runs/{key}/{job.run}/agent")
    run.save(JOB, job)
    revive(home, run)
    return run


def revive(home: Home, run: Run) -> None:
    home.make("live")
    retire(home, run)
    os.symlink(f"../runs/{run.key}/{run.job.run}", home.path(f"live/{run.job.run}"))


def retire(home: Home, run: Run) -> None:
    home.delete(f"live/{run.job.run}")


def live_run(home: Home, name: str) -> Run | None:
    with suppress(OSError, ValueError):
        return Run.at(home.path(os.readlink(home.path(f"live/{name}")).removeprefix("../")))
    return None


def live(home: Home) -> dict[str, Run]:
    """The unfinished runs, by their cards' keys."""
    return {run.key: run for name in home.names("live") if (run := live_run(home, name))}
