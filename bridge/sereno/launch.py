"""How Sereno starts its own processes. A service is only ever named here, never imported."""

import os
import sys

from sereno.home import Home

SUPERVISED = "--supervised"  # nobody reads its output, and the last good config will do
MODULES = {
    "broker": "sereno.broker",
    "watcher": "sereno_watcher.watcher",
    "watchdog": "sereno_watcher.watchdog",
    "dispatcher": "sereno_dispatcher.dispatcher",
    "notifier": "sereno_notifier.notifier",
}


def python(module: str, *arguments: str) -> list[str]:
    """-P keeps the working folder, which may be the vault, off the import path."""
    return [sys.executable, "-P", "-m", module, *arguments]


def environment(home: Home) -> dict[str, str]:
    return {**os.environ, "SERENO_HOME": home.root}
