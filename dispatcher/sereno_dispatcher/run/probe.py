"""For `doctor`: tries whether the runner that it is given can enforce the policy, and exits with the cause if not."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress

from sereno.config.load import load_config
from sereno.config.policy import Policy
from sereno.errors import SerenoError, explain
from sereno.home.folder import Home
from sereno.home.runs import DOOR, Job
from sereno.store import listing
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.run.environment import environment
from sereno_dispatcher.runners.adapter import Invocation
from sereno_dispatcher.runners.door_programs import provide_sereno
from sereno_dispatcher.runners.kinds import ADAPTERS


def _protected_in(vault: str, folder: str = "") -> Iterator[str]:
    """A run has these from its save."""
    with suppress(OSError):
        found = listing.read(f"{vault}/{folder}"[:-1])
        yield from (folder + name for name in found.protected)
        for name in found.folders:
            yield from _protected_in(vault, f"{folder}{name}/")


def probe(home: Home, name: str) -> None:
    workspace = Workspace(home, load_config(home))
    runner, job = workspace.config.runners[name], Job(run="probe", card="", path="", agent="", claimed=0, digest="")
    provide_sereno(home)
    with tempfile.TemporaryDirectory(dir=home.root) as scratch:
        folder = f"{scratch}/run"
        os.makedirs(f"{folder}/{DOOR}")
        policy = Policy.of(runner, workspace.config, home.root)
        protected = list(_protected_in(policy.vault))
        invocation = Invocation(
            runner, policy, environment(workspace, runner, job, folder), folder, protected=protected
        )
        adapter = ADAPTERS[runner.kind]
        try:
            adapter.probe(invocation, thorough=True)
            print(adapter.remark(invocation))
        finally:
            adapter.clear_away(folder)


if __name__ == "__main__":
    try:
        probe(Home.find(), sys.argv[1])
    except (SerenoError, OSError) as error:
        sys.exit(str(explain(error)))
