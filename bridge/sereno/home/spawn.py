"""How Sereno starts its own processes. A service is only ever named here, never imported."""

import os
import sys

from sereno.home.folder import Home

SUPERVISED = "--supervised"  # nobody reads its output, and the last good config will do
MODULES = {
    "broker": "sereno.bus.broker",
    "watcher": "sereno_watcher.watcher.service",
    "watchdog": "sereno_watcher.watchdog.service",
    "dispatcher": "sereno_dispatcher.service",
    "notifier": "sereno_notifier.service",
}


def python(module: str, *arguments: str) -> list[str]:
    """-P keeps the working folder, which may be the vault, off the import path."""
    return [sys.executable, "-P", "-m", module, *arguments]


def environment(home: Home) -> dict[str, str]:
    return {**os.environ, "SERENO_HOME": home.root}
