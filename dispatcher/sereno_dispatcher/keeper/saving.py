"""Saves the vault before the agent starts, and shows how far that has got."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sereno.config.policy import Policy
from sereno.errors import SerenoError
from sereno.home.runs import Run
from sereno.notes.edit import Edit
from sereno.store.save import Progress
from sereno.text import sizes
from sereno.text.catalogue import changes as words
from sereno.workspace.find_card import card_held_by
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.keeper.fork_client import Launch
from sereno_dispatcher.runners.adapter import Invocation
from sereno_dispatcher.runners.kinds import ADAPTERS

_MANY_FILES, _MANY_BYTES, _LONG = 5000, 200 * 10**6, 10.0  # past any of these, a save shows its progress


def save_vault(workspace: Workspace, run: Run, launch: Launch, check: Callable[[], None]) -> Invocation:
    """`check` is called all the while, and raises to give up."""
    protected, runner = [], launch.config.runners[run.job.runner]
    policy = Policy.of(runner, launch.config, launch.home)
    if workspace.recorder:
        stubs_for = partial(ADAPTERS[runner.kind].stubs, policy)
        protected = workspace.recorder.begin(stubs_for, _Meter(workspace, run, check))
    facts = launch.model, launch.cost_limit, protected, run.job.conversation, run.job.timeout
    return Invocation(runner, policy, launch.environment, run.root, *facts)


class _Meter:
    """Logs a long save on the card at each quarter, which `up` also prints."""

    def __init__(self, workspace: Workspace, run: Run, check: Callable[[], None]) -> None:
        self.workspace, self.run, self.check = workspace, run, check
        self._began = self._checked = time.monotonic()
        self._quarter = -1

    def __call__(self, progress: Progress | None) -> None:
        now = time.monotonic()
        if now - self._checked > 0.2:
            self._checked = now
            self.check()
        if progress is None:  # it is waiting for its turn
            self._began = now
        elif progress.files:
            is_long = progress.files >= _MANY_FILES or progress.size >= _MANY_BYTES or now - self._began > _LONG
            share = (progress.files_done / progress.files + min(1, progress.size_done / max(progress.size, 1))) / 2
            if is_long and int(share * 4) > self._quarter:
                self._quarter = int(share * 4)
                self._log(progress, int(share * 100))

    def _log(self, progress: Progress, percent: int) -> None:
        writer, size = self.workspace.writer, sizes.written(progress.size)
        line = writer.line(words.SAVING(files=f"{progress.files:,}", size=size, percent=percent))
        with suppress(SerenoError, OSError), writer.locked():
            if card := card_held_by(self.workspace, self.run):
                writer.write(card, Edit(lines=[line]))
