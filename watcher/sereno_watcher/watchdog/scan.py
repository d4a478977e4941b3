"""One scan of the board, on a thread of its own: a vault that hangs must not hang the watchdog."""

import threading
from concurrent.futures import Future, wait

from msgspec import Struct

from sereno.errors import BoardUnavailable, explain
from sereno.home.alerts import Alert
from sereno.text.catalogue import troubles
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace
from sereno_watcher.watchdog.findings import Awake, Finding, findings, has_work
from sereno_watcher.watchdog.results import Results


class Scan(Struct, frozen=True):
    findings: list[Finding]
    results: list[Alert]
    cost_today: float
    has_work: bool
    pause_ends: float = 0.0  # 0 unless the board is paused


class Scanner:
    def __init__(self, workspace: Workspace, awake: Awake) -> None:
        self.workspace, self.awake = workspace, awake
        self.state: BoardState | None = None
        self._under_way: Future[Scan] | None = None
        self._missed = False
        self._results: Results | None = None

    def scan(self, now: float, paths: set[str] | None, timeout: float) -> Scan:
        """Raises BoardUnavailable if the board cannot be read, cannot be written or does not answer."""
        self._missed |= self._under_way is not None
        if self._under_way is None:
            self._under_way = Future()
            paths, self._missed = None if self._missed else paths, False
            threading.Thread(target=self._scan_into, args=(self._under_way, now, paths), daemon=True).start()
        if not wait([self._under_way], timeout).done:
            raise BoardUnavailable(troubles.BOARD_HANGS(path=self.workspace.board.root))
        finished, self._under_way = self._under_way, None
        self._missed |= finished.exception() is not None
        return finished.result()

    def close(self) -> None:
        if self.state and self._under_way is None:
            self.state.save()

    def _scan_into(self, outcome: Future[Scan], now: float, paths: set[str] | None) -> None:
        try:
            outcome.set_result(self._look(now, paths))
        except OSError as error:
            outcome.set_exception(BoardUnavailable(explain(error)))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - raised again in the watchdog's own pass
            outcome.set_exception(error)

    def _look(self, now: float, paths: set[str] | None) -> Scan:
        if self.state is None or self._results is None:
            self.workspace.require_current_format()
            self.state = BoardState(self.workspace, now)
            self._results = Results(self.state)
        state = self.state
        self._results.follow(state.update(now, paths))
        if paths is None:
            self.workspace.board.require_writable()
            state.save()
        found, pause_ends = list(findings(state, self.awake)), state.pause_note.ends if state.is_paused else 0.0
        return Scan(found, self._results.pushes(), state.spending.spent, has_work(state), pause_ends)
