"""What an adapter holds for its kind of runner: the command line, the stream and the errors."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from sereno.config.schema import Runner
from sereno.home.runs import AgentReport, Denial, Exit, RunnerFault
from sereno.text import times
from sereno.text.catalogue import outcomes
from sereno.text.escape import clipped, one_line
from sereno.text.message import Text

MAX_LINE = 16 * 1024 * 1024

_WORDINGS = {
    RunnerFault.LOGIN: r"\b401\b|unauthorized|not logged in|/login|(?:log|sign) in again|invalid api key|refresh token",
    RunnerFault.QUOTA: r"\b429\b|usage limit|hit your limit|rate limit|quota|credit balance"
    r"|out of credits|insufficient (?:credits|funds)|spend(?:ing)? (?:cap|limit)|\b402\b|payment required",
    RunnerFault.OUTAGE: r"(?:status|error):? 5\d\d\b|overloaded|high demand|at capacity|stream disconnected"
    r"|error sending request|connection (?:refused|reset|failed|error)|unable to connect|timed out",
}


class Invocation(Struct, frozen=True):
    """What a command line is made from."""

    runner: Runner
    model: str
    vault: str
    board: str  # from the vault's root
    agent_folder: str  # in the home, where the agent's commands write
    cost_cap: float


class Unavailable(Struct, frozen=True):
    """What is wrong with a runner as a whole."""

    fault: RunnerFault
    cause: Text


class Stream(ABC):
    """Reads a CLI's lines of JSON into its report. An exit code says too little: a denied tool exits 0."""

    def __init__(self, redact: Callable[[str], str]) -> None:
        self.report, self.redact = AgentReport(), redact
        self._line = bytearray()

    def feed(self, data: bytes) -> None:
        *whole, rest = data.split(b"\n")
        for part in whole:
            self._line += part
            with suppress(ValueError, TypeError, AttributeError, KeyError, RecursionError, msgspec.DecodeError):
                self.read(msgspec.json.decode(self._line))  # or it is not an event
            self._line.clear()
        if len(self._line) < MAX_LINE:
            self._line += rest

    @abstractmethod
    def read(self, event: dict[str, Any]) -> None: ...

    def working(self) -> None:
        report = self.report
        report.began, report.finished, report.error, report.fault, report.resets_at = True, False, "", None, None

    def fail(self, words: str, fault: RunnerFault | None = None) -> None:
        self.report.error, self.report.fault = self.short(words), fault or fault_in(words)

    def short(self, text: str) -> str:
        return clipped(one_line(self.redact(text)), 300)


class Adapter(ABC):
    @abstractmethod
    def command_line(self, invocation: Invocation) -> list[str]: ...

    @abstractmethod
    def stream(self, redact: Callable[[str], str]) -> Stream | None:
        """None if what it prints means nothing to Sereno."""

    @abstractmethod
    def unavailability(self, exit: Exit, report: AgentReport) -> Unavailable | None:
        """If that is what ended the run."""

    def allow_rule(self, denial: Denial, vault: str) -> str | None:
        """The entry of `allow` that would have permitted this, if any would."""
        return None


class ModelAdapter(Adapter):
    program = ""

    def unavailability(self, exit: Exit, report: AgentReport) -> Unavailable | None:
        if report.fault is None:
            return None
        error = report.error.rstrip(".") if isinstance(report.error, str) else report.error
        if report.fault is RunnerFault.LOGIN:
            return Unavailable(report.fault, outcomes.LOG_IN(error=error, program=self.program))
        if report.resets_at:
            return Unavailable(report.fault, outcomes.RESETS_AT(error=error, time=times.minute(report.resets_at)))
        return Unavailable(report.fault, error)


def fault_in(words: str) -> RunnerFault | None:
    return next((fault for fault, pattern in _WORDINGS.items() if re.search(pattern, words[:2000], re.I)), None)
