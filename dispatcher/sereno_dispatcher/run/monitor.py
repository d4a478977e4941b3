"""Looks after the live runs, whoever started them: passes on what the owner did, and learns when they are dead."""

import fcntl
import threading
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from sereno.board.card import Card
from sereno.board.change_phase import Asking, Happening
from sereno.board.phases import IN_RUN, phase_of
from sereno.board.profiles import Unroutable
from sereno.board.transitions import Event
from sereno.home import runs
from sereno.home.folder import Home
from sereno.home.questions import Asks
from sereno.home.runs import Cause, Exit, Run, Stop, Verdict
from sereno.notes.links import Vault
from sereno.operations.agent import reclaimed
from sereno.rules.edits import was_edited
from sereno.rules.readiness import came_back
from sereno.system import disk
from sereno.text.catalogue import outcomes
from sereno.text.vocabulary import Column, Result, fold
from sereno.workspace import dispatch_lock
from sereno.workspace.remember import change_without_run
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_dispatcher.run.start import job_for
lazy from sereno_dispatcher.run.lost_keeper import end_without_keeper


def card_of(run: Run, state: BoardState) -> Card | None:
    namesakes = (
        card for card in state.index.named(fold(run.job.title)) if (r := state.run_of(card)) and r.job == run.job
    )
    found = [card for card in state.index.with_key(run.key) or namesakes if _is_its_own(card, run)]
    return max(found, key=lambda c: (c.path == run.job.path, c.column is Column.RUNNING, c.claims), default=None)


def _is_its_own(card: Card, run: Run) -> bool:
    """An old copy that sync or git has put back in pending is not, and is held once the run has ended. But it does
    take a verdict that has been given already, since finished work is never thrown away."""
    if card.column is not Column.PENDING or card.run == run.job.run or card.flaw or run.has(runs.SET_ASIDE):
        return True
    return run.has(runs.VERDICT) and (bool(card.id) or card.digest == run.job.digest)


class ExitWaiter:
    """Waits for each run's death on a thread of its own, so that no pass waits for one."""

    def __init__(self, wake: Callable[[], None], home: Home) -> None:
        self.wake, self.home = wake, home
        self._watched: set[str] = set()
        self._exits: dict[str, Exit] = {}

    def exit_of(self, run: Run) -> Exit | None:
        """How the run ended, once nothing of it can still be working."""
        name = run.job.run
        known = self._exits.get(name) or (None if name in self._watched else run.load(runs.EXIT, Exit))
        if known is None and name not in self._watched:
            self._watched.add(name)
            threading.Thread(target=self._await, args=(run,), daemon=True).start()
        return known

    def keep_only(self, names: set[str]) -> None:
        for name in self._watched - names:
            self._watched.discard(name)
            self._exits.pop(name, None)

    def _await(self, run: Run) -> None:
        with suppress(OSError), disk.opened(run.path(runs.LOCK)) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
        if (exit := run.load(runs.EXIT, Exit)) is None:
            exit = end_without_keeper(run, self.home)
        self._exits[run.job.run] = exit
        self.wake()


def steer(run: Run, card: Card | None, workspace: Workspace) -> None:
    """Ask the keeper to stop a run whose card no longer wants it, or withdraw that request."""
    if card and (card.flaw or not card.size):  # perhaps in the middle of a save
        return
    writer = workspace.writer
    if card and card.column is Column.RUNNING and card.run != run.job.run and run.has(runs.STARTED):
        with writer.locked():
            card = writer.reread(card)
            card = card if card.flaw else reclaimed(workspace, card, run)
    asked, wanted = run.load(runs.STOP, Stop), _wanted_stop(run, card, workspace.vault)
    if asked == wanted or (asked and asked.cause is Cause.SHUTDOWN):
        return
    if wanted:
        run.save(runs.STOP, wanted)
    else:
        run.delete(runs.STOP)


def _wanted_stop(run: Run, card: Card | None, vault: Vault) -> Stop | None:
    if card is None or card.column is not Column.RUNNING:
        return Stop(Cause.MOVED, run.job.grace)
    held = card.blocked or card.result is Result.CANCELLED
    if not held and not was_edited(card, run, vault):
        return None
    verdict = run.load(runs.VERDICT, Verdict)
    if held and (verdict is None or verdict.result):  # not by the agent's own `block`
        return Stop(Cause.BLOCKED, run.job.grace)
    return None if verdict else Stop(Cause.EDITED, min(run.job.grace, 1.0))


def is_orphan(card: Card, state: BoardState) -> bool:
    """It says that a run holds it, and the home knows of no such live run, nor that the card has got further since."""
    if phase_of(card) not in IN_RUN or card.flaw or card.key in state.live:
        return False
    return len(state.index.with_key(card.key)) == 1 and not came_back(card, state)


def recover(card: Card, workspace: Workspace) -> None:
    """Give an orphan its run back, to be judged like any whose keeper was lost."""
    home = workspace.home
    if not workspace.writer.is_current(card):
        return
    if known := Run.at(runs.folder_of(home, card.key, card.run)):
        runs.revive(home, known)
        return
    if card.run.startswith(dispatch_lock.run_prefix(home)):
        with suppress(Unroutable):
            job = job_for(workspace, card, workspace.profiles.route(card), card.run)
            job = replace(job, path=card.path, claimed=card.last_change, serial=card.serial, claims=card.claims)
            runs.record(home, card.key, replace(job, awake=0, rebuilt=True))
            return
    change_without_run(
        workspace, card, Happening(Event.BLOCKED, outcomes.STARTED_ELSEWHERE, asking=Asking(Asks.PARTLY_RUN))
    )
