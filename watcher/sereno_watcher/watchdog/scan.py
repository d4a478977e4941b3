"""One round of the board, on a thread of its own: a vault that hangs must not hang the watchdog."""

import threading
from concurrent.futures import Future, wait

from msgspec import Struct

from sereno.board.card import Card
from sereno.errors import BoardUnavailable, explain
from sereno.home.alerts import Alert
from sereno.text.times import DAY
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_watcher.watchdog.findings import Awake, Finding, findings, results

RESULTS_WAIT = 7 * DAY  # for a sleep, or for a destination that is down


class Scan(Struct, frozen=True):
    findings: list[Finding]
    results: list[Alert]
    cost_today: float


class Scanner:
    def __init__(self, workspace: Workspace, awake: Awake) -> None:
        self.workspace, self.awake = workspace, awake
        self.state: BoardState | None = None
        self._round: Future[Scan] | None = None
        self._missed = False
        self._notifying: dict[str, Card] = {}

    def walk(self, now: float, paths: set[str] | None, patience: float) -> Scan:
        """Raises BoardUnavailable if the board cannot be read, cannot be written or does not answer."""
        self._missed |= self._round is not None
        if self._round is None:
            self._round = Future()
            paths, self._missed = None if self._missed else paths, False
            threading.Thread(target=self._walk, args=(self._round, now, paths), daemon=True).start()
        if not wait([self._round], patience).done:
            raise BoardUnavailable(
                self.workspace.language.pick(
                    f"The board {self.workspace.board.root} does not answer. Check the disk, the mount and the sync.",
                    f"El tablero {self.workspace.board.root} no responde. Revisa el disco, el montaje y la "
                    "sincronización.",
                )
            )
        finished, self._round = self._round, None
        self._missed |= finished.exception() is not None
        return finished.result()

    def close(self) -> None:
        if self.state and self._round is None:
            self.state.save()

    def _walk(self, outcome: Future[Scan], now: float, paths: set[str] | None) -> None:
        try:
            outcome.set_result(self._look(now, paths))
        except OSError as error:
            outcome.set_exception(BoardUnavailable(explain(error)))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - raised again in the watchdog's own pass
            outcome.set_exception(error)

    def _look(self, now: float, paths: set[str] | None) -> Scan:
        if self.state is None:
            self.state = BoardState(self.workspace, now)
            self._notifying = {card.path: card for card in self.state.index.done if card.notify}
        state = self.state
        for change in state.update(now, paths):
            self._notifying.pop(change.old.path if change.old else "", None)
            self._notifying |= {change.new.path: change.new} if change.new and change.new.notify else {}
        if paths is None:
            self.workspace.board.require_writable()
            state.save()
        oldest = max(now - RESULTS_WAIT, state.ages.began - 60)
        self._notifying = {path: card for path, card in self._notifying.items() if card.marked_at > oldest}
        closed = [card for card in self._notifying.values() if card.closed]
        return Scan(list(findings(state, self.awake)), results(state, closed), state.cost_today)
