"""What an adapter holds for its kind of runner: the policy's translation, the stream and the errors."""

import os
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sereno.config.policy import Policy
from sereno.config.schema import Runner
from sereno.errors import SerenoError
from sereno.home.runs import AgentReport, Conversation, Denial, Exit, RunnerFault
from sereno.text import times
from sereno.text.catalogue import outcomes
from sereno.text.escape import clipped, one_line
from sereno.text.message import Text
from sereno_dispatcher.runners.moments import Doing, Moment

PROBE_TIMEOUT = 30.0
MAX_KINDS_OF_DENIAL = 20
MAX_LINE = 16 * 1024 * 1024

_OBJECT = msgspec.json.Decoder(dict[str, Any])
_HALF_A_PAIR = re.compile(rb"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")
_PROBE = 'test -r "$1" && echo "reads $1"; test -w "$2" && echo "writes $2"; test -w "$3" && echo confined'
_NO_EVENT = (ValueError, TypeError, AttributeError, KeyError, RecursionError, msgspec.DecodeError)
_WORDINGS = {
    RunnerFault.LOGIN: r"\b401\b|unauthorized|not logged in|/login|(?:log|sign) in again|invalid api key|refresh token"
    r"|api key (?:not valid|expired)|API_KEY_INVALID|failed to authenticate|accounts\.google\.com/o/oauth2",
    RunnerFault.QUOTA: r"\b429\b|usage limit|hit your limit|rate limit|quota|credit balance"
    r"|out of credits|insufficient (?:credits|funds)|spend(?:ing)? (?:cap|limit)|\b402\b|payment required",
    RunnerFault.OUTAGE: r"(?:status|error):? 5\d\d\b|overloaded|high demand|at capacity|stream disconnected"
    r"|error sending request|connection (?:refused|reset|failed|error)|(?:unable to|cannot) connect|timed out"
    r"|fetch failed|\bECONN[A-Z]+\b",
}


class Invocation(Struct, frozen=True):
    """What a command line is made from."""

    runner: Runner
    policy: Policy
    environment: dict[str, str]
    folder: str  # the run's, or a scratch one
    model: str = ""
    cost_cap: float = 0.0
    protected: list[str] = []  # the dot-paths and instruction files that are in the vault
    conversation: Conversation | None = None  # to continue
    timeout: float = 0.0


class Start(Struct, frozen=True):
    command: list[str]
    environment: dict[str, str]
    secrets: list[str] = []  # of a login that is in no variable


class Unconfined(SerenoError):
    """Why a runner cannot enforce the policy, and how to mend that."""


class Call(Struct, frozen=True):
    """A tool call that may change the vault."""

    id: str
    paths: tuple[str, ...] | None = None  # from the vault's root; None if it could change anything
    command: str = ""
    began: float = 0.0  # if it is told of afterwards: it changed nothing before this


class CallEnded(Struct, frozen=True):
    id: str
    failed: bool = False


class Unavailable(Struct, frozen=True):
    """What is wrong with a runner as a whole."""

    fault: RunnerFault
    cause: Text


class Stream(ABC):
    """Reads a CLI's lines of JSON into its report. An exit code says too little: a denied tool exits 0."""

    def __init__(self, invocation: Invocation, redact: Callable[[str], str]) -> None:
        self.invocation, self.report, self.redact = invocation, AgentReport(), redact
        self.calls: list[Call | CallEnded] = []  # since the keeper last took them
        self.unconfined: Text = ""  # the keeper stops a run whose CLI shows that it is
        self.must_stop = False  # it has spent what it may, and its CLI has no cap of its own
        self.last_message = ""  # whole
        self._line = bytearray()

    def feed(self, data: bytes) -> None:
        *whole, rest = data.split(b"\n")
        for part in whole:
            self._line += part
            with suppress(*_NO_EVENT):
                self.read(decoded(self._line))  # or it is not an event
            self._line.clear()
        if len(self._line) < MAX_LINE:
            self._line += rest

    @abstractmethod
    def read(self, event: dict[str, Any]) -> None: ...

    def look_around(self, *, is_over: bool = False) -> None:  # noqa: B027
        """Called several times a second, and once the agent is dead, for a CLI that does not print all its calls."""

    def hook(self, event: dict[str, Any]) -> tuple[Call | None, str]:
        """For a CLI that asks before each call: the call that is about to be made, and what to answer."""
        return None, ""

    def deny(self, denial: Denial) -> None:
        """Those that one remedy would lift are of one kind."""
        denials = self.report.denials
        for place, known in enumerate(denials):
            is_full = len(denials) >= MAX_KINDS_OF_DENIAL
            if known.tool == denial.tool and (is_full or (known.rules, known.cause) == (denial.rules, denial.cause)):
                denials[place] = replace(known, count=known.count + 1)
                return
        if len(denials) < 5 * MAX_KINDS_OF_DENIAL:
            denials.append(denial)

    def in_vault(self, paths: Iterable[str]) -> tuple[str, ...]:
        """Where those of the paths lead that end in the vault, from its root."""
        vault = self.invocation.policy.vault
        real = (os.path.realpath(os.path.join(vault, os.path.expanduser(path))) for path in paths)
        return tuple(path[len(vault) + 1 :] for path in real if path.startswith(vault + "/"))

    def working(self) -> None:
        report = self.report
        report.began, report.finished, report.error, report.fault, report.resets_at = True, False, "", None, None

    def said(self, message: str) -> None:
        self.last_message, self.report.answer = message, self.short(message)

    def joined(self, session: str) -> None:
        earlier = self.invocation.conversation
        self.report.session = session
        self.report.cost_in_all = earlier.cost if earlier and earlier.session == session else 0.0

    def spent(self, in_all: object) -> None:
        """A CLI counts the earlier runs of its conversation too. One that reports less than those does not."""
        if isinstance(in_all, int | float) and 0 <= in_all < 1e9:
            earlier = self.invocation.conversation
            before = earlier.cost if earlier and earlier.session == self.report.session else 0.0
            self.report.cost = in_all - before if in_all >= before else float(in_all)
            self.report.cost_in_all = float(in_all)

    def fail(self, words: str, fault: RunnerFault | None = None) -> None:
        self.report.error, self.report.fault = self.short(words), fault or fault_in(words)

    def short(self, text: str) -> str:
        return clipped(one_line(self.redact(text)), 300)


class Adapter(ABC):
    def stubs(self, policy: Policy, protected: list[str]) -> list[str]:
        """Where in the vault its sandbox puts an empty file or folder, if nothing is there."""
        return []

    @abstractmethod
    def prepare(self, invocation: Invocation) -> Start:
        """It may write files in the invocation's folder. Raises Unconfined."""

    def probe(self, invocation: Invocation, *, thorough: bool = False) -> None:  # noqa: B027
        """Raises Unconfined if the CLI could not enforce the policy here. `doctor` has time to be `thorough`."""

    def remark(self, invocation: Invocation) -> str:
        """What `doctor` should say of it, beyond the policy."""
        return ""

    def clear_away(self, folder: str) -> None:  # noqa: B027
        """Once the agent is dead: what it has made outside the run's folder."""

    @abstractmethod
    def stream(self, invocation: Invocation, redact: Callable[[str], str]) -> Stream | None:
        """None if what it prints means nothing to Sereno."""

    @abstractmethod
    def unavailability(self, exit: Exit, report: AgentReport) -> Unavailable | None:
        """If that is what ended the run."""

    def retell(self, line: str) -> list[Moment]:
        """One line of its transcript, for a person."""
        return [Moment(Doing.PRINTS, line)]


class ModelAdapter(Adapter):
    program = ""  # to log in to

    def retell(self, line: str) -> list[Moment]:
        """An event that the transcript's cap has cut in two is left out."""
        if not line.startswith("{"):
            return [] if line.endswith("}") else super().retell(line)
        with suppress(*_NO_EVENT):
            return list(self.moments(decoded(line.encode())))
        return []

    @abstractmethod
    def moments(self, event: dict[str, Any]) -> Iterator[Moment]: ...

    def unavailability(self, exit: Exit, report: AgentReport) -> Unavailable | None:
        if report.fault is None:
            return None
        error = without_full_stop(report.error)
        if report.fault is RunnerFault.LOGIN:
            return Unavailable(report.fault, outcomes.LOG_IN(error=error, program=self.program))
        if report.resets_at:
            return Unavailable(report.fault, outcomes.RESETS_AT(error=error, time=times.minute(report.resets_at)))
        return Unavailable(report.fault, error)


def check_sandbox(command: list[str], environment: dict[str, str], policy: Policy) -> str:
    """`command` starts a sandbox. Returns why that does not hold the policy, or nothing."""
    places = f"{policy.home}/config.toml", f"{policy.vault}/{policy.board}", policy.vault
    probe = run_probe([*command, "/bin/sh", "-c", _PROBE, "probe", *places], environment, policy.vault)
    if probe.stdout.split() == ["confined"]:
        return ""
    said = [line for line in (probe.stdout or probe.stderr).splitlines() if line and not line.startswith("WARN")]
    return clipped(one_line(" ".join(said[:2])), 200).rstrip(".") or f"exit {probe.returncode}"


def run_probe(command: list[str], environment: dict[str, str], folder: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, env=environment, cwd=folder, input="", capture_output=True, errors="replace", timeout=PROBE_TIMEOUT
        )
    except subprocess.TimeoutExpired:
        raise Unconfined(outcomes.PROBE_HANGS(program=command[0])) from None


def fault_in(words: str) -> RunnerFault | None:
    return next((fault for fault, pattern in _WORDINGS.items() if re.search(pattern, words[:2000], re.I)), None)


def decoded(line: bytes | bytearray) -> dict[str, Any]:
    """JavaScript may cut a text in the middle of an emoji, and msgspec refuses the half that is left."""
    with suppress(msgspec.DecodeError):
        return _OBJECT.decode(line)
    return _OBJECT.decode(_HALF_A_PAIR.sub(lambda found: rb"\ufffd" if found[1] else found[0], line))


def without_full_stop(words: Text) -> Text:
    """To go inside another sentence."""
    return words.rstrip(".") if isinstance(words, str) else words
