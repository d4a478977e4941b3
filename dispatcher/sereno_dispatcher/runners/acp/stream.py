"""What the client tells of an agent, and the policy's answer when that asks for permission."""

import os
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from sereno.config.policy import Access
from sereno.home.runs import Denial
from sereno.text.catalogue import outcomes
from sereno.text.escape import clipped
from sereno.text.message import Message, Text
from sereno.text.vocabulary import fold
from sereno_dispatcher.runners import moments
from sereno_dispatcher.runners.acp.events import AnyEvent, End, Said, Session, Spent, ToolCall, ToolResult, Working
from sereno_dispatcher.runners.adapter import Call, CallEnded, Invocation, Stream
from sereno_dispatcher.runners.moments import Doing, Moment

_LATE_NEWS = 1.0  # how long after a call has begun the agent may tell of it
_MOST_REMEMBERED = 1000
_WRITING = ("edit", "delete", "move")
_HARMLESS = ("read", "search", "think", "fetch", "switch_mode")
_RULES = {"execute": "Bash", "fetch": "WebFetch"}
_DENIED = r"(?i)read-only file system|EROFS|permission denied|EACCES|not permitted|resource busy|not in workspace"


class AcpStream(Stream):
    def __init__(self, invocation: Invocation, redact: Callable[[str], str], its_code: tuple[str, ...]) -> None:
        super().__init__(invocation, redact)
        self._its_code = its_code  # which the CLI would run the next time that its owner starts it in the vault
        self._denied: set[str] = set()

    def hook(self, event: dict[str, Any]) -> tuple[Call | None, str]:
        call = msgspec.convert(event, ToolCall)
        if denial := self._refusal(call):
            self._deny(call, denial)
            return None, "denied"
        return self._change(call, 0.0), ""

    def read(self, event: dict[str, Any]) -> None:
        match msgspec.convert(event, AnyEvent):
            case Session(id=session):
                self.joined(session)
            case Working():
                self.working()
            case Said(text=text):
                self.said(text)
            case ToolCall() as call:
                self.last_message = self.report.answer = ""
                change = None if call.id in self._denied else self._change(call, time.time() - _LATE_NEWS)
                self.calls += [change] if change and not self._refusal(call) else []
            case ToolResult(call=call, error=error):
                self.calls.append(CallEnded(call.id, bool(error)))
                if error and (denial := self._refusal(call) or self._by_sandbox(call, error)):
                    self._deny(call, denial)
            case Spent(in_all=in_all):
                self.count(in_all)
            case End(error=error, fault=fault) if not self.report.over_budget:
                self.report.finished, self.report.error, self.report.fault = True, self._shown(error), fault

    def count(self, in_all: float) -> None:
        self.spent(in_all)
        if 0 < self.invocation.cost_cap < (self.report.cost or 0) and not self.report.finished:
            self.report.over_budget, self.must_stop = True, True

    def _shown(self, error: Text) -> Text:
        """The agent's own words are cut only once their secrets are out."""
        if isinstance(error, str):
            return self.short(error)
        return Message(error.english, error.spanish, tuple((name, self._shown(each)) for name, each in error.values))

    def _change(self, call: ToolCall, began: float) -> Call | None:
        if call.kind in _HARMLESS or _is_serenos(call):
            return None
        if call.kind in _WRITING and call.paths:
            return Call(call.id, paths, began=began) if (paths := self.in_vault(call.paths)) else None
        # An edit's path may come with a later update, and it asks before it writes.
        return None if call.kind in _WRITING and began else Call(call.id, None, call.command or call.title, began)

    def _refusal(self, call: ToolCall) -> Denial | None:
        rule, policy = _RULES.get(call.kind), self.invocation.policy
        if _is_serenos(call):
            return None
        if rule and rule not in self.invocation.runner.allow:
            subject = call.command or str(call.arguments.get("url") or call.title)
            return Denial(rule, self.short(subject), call.kind == "fetch", (rule,))
        needed = Access.WRITABLE if call.kind in _WRITING else Access.READ_ONLY
        if path := next((each for each in call.paths if self._access(each) < needed), None):
            subject = self.short(path.removeprefix(policy.vault + "/"))
            return Denial(call.kind, subject, cause=outcomes.DENIED_BY_POLICY)
        return None

    def _access(self, path: str) -> Access:
        is_code = any(fold(os.path.basename(each)) in self._its_code for each in (path, *self.in_vault([path])))
        return Access.HIDDEN if is_code else self.invocation.policy.access(os.path.expanduser(path))

    def _by_sandbox(self, call: ToolCall, error: str) -> Denial | None:
        if _is_serenos(call) or not re.search(_DENIED, error):
            return None
        return Denial(call.kind, self.short(call.command or call.title), cause=outcomes.DENIED_BY_POLICY)

    def _deny(self, call: ToolCall, denial: Denial) -> None:
        if call.id not in self._denied:
            self.deny(denial)
        self._denied = {call.id, *(self._denied if len(self._denied) < _MOST_REMEMBERED else ())}


def moments_of(event: dict[str, Any]) -> Iterator[Moment]:
    """A call is told once, when it has ended."""
    match msgspec.convert(event, AnyEvent):
        case Said(text=text):
            yield Moment(Doing.SAYS, text)
        case ToolResult(call=call, error=error):
            yield moments.call(clipped(call.title or call.kind, 200), call.arguments)
            yield Moment(Doing.FAILS, error)
        case End(error=error):
            yield Moment(Doing.FAILS, str(error))


def _is_serenos(call: ToolCall) -> bool:
    """Those tools hold the policy, and record their changes, by themselves."""
    return call.kind == "other" and any(re.match(r"(?:mcp[_.]+)?sereno[_./]", each) for each in (call.title, call.id))
