"""Any program. Nothing confines it, and it speaks only through Sereno's commands and its exit code."""

from collections.abc import Callable

from sereno.home.runs import AgentReport, Exit, RunnerFault
from sereno.text.catalogue import outcomes
from sereno.text.message import joined
from sereno_dispatcher.runners.adapter import Adapter, Invocation, Start, Unavailable, without_full_stop

TEMPORARY_FAILURE = 75


class Command(Adapter):
    def prepare(self, invocation: Invocation) -> Start:
        return Start([*invocation.runner.command, *invocation.runner.args], invocation.environment)

    def stream(self, invocation: Invocation, redact: Callable[[str], str]) -> None:
        return None

    def unavailability(self, exit: Exit, report: AgentReport) -> Unavailable | None:
        if exit.code != TEMPORARY_FAILURE or exit.cause is not None:
            return None
        words = without_full_stop(exit.last_words)
        return Unavailable(RunnerFault.OUTAGE, joined([outcomes.TRY_LATER, words and f"({words})"]))
