"""How Sereno starts its own processes. Each is named as a string, so that the library depends on no service."""

import os
import sys
from enum import StrEnum

from sereno.home.folder import Home

SUPERVISED = "--supervised"  # nobody reads its output, and the last good config will do


class Program(StrEnum):
    """Every module that Sereno runs as a process of its own."""

    COMMAND = "sereno"
    SUPERVISOR = "sereno.service.supervisor"
    BROKER = "sereno.bus.broker"
    WATCHER = "sereno_watcher.watcher.service"
    WATCHDOG = "sereno_watcher.watchdog.service"
    DISPATCHER = "sereno_dispatcher.service"
    FORK_SERVER = "sereno_dispatcher.keeper.fork_server"
    RUN_TOOLS = "sereno.cli.run_tools"
    ACP_CLIENT = "sereno_dispatcher.runners.acp.client"
    PROBE = "sereno_dispatcher.run.probe"
    SHUTDOWN = "sereno_dispatcher.shutdown"
    NOTIFIER = "sereno_notifier.service"
    FALLBACK_NOTIFIER = "sereno_notifier.fallback"
    APPRISE = "sereno_notifier.push.apprise_process"
    ROUND_TRIP = "sereno_notifier.replies.round_trip"
    DEAD_MACHINE = "sereno_notifier.dead_machine.postpone"
    REPORT = "sereno_notifier.report.write"

    @classmethod
    def of_service(cls, name: str) -> Program:
        return cls[name.upper()]


def python(program: Program, *arguments: str) -> list[str]:
    """-P keeps the working folder, which may be the vault, off the import path. Columns in tracebacks cost memory."""
    return [sys.executable, "-P", "-X", "no_debug_ranges", "-m", program.value, *arguments]


def environment(home: Home) -> dict[str, str]:
    """glibc would give each thread a heap of its own, and the services' threads are idle."""
    return {"MALLOC_ARENA_MAX": "1", **os.environ, "SERENO_HOME": home.root}
