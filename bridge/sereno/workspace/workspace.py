"""What it takes to work on one card, without reading the rest of the board."""

import os
import time
from collections.abc import Callable
from functools import partial

from sereno.board.archive import Archive
from sereno.board.contracts import ContractChecker
from sereno.board.folders import Board
from sereno.board.profiles import Profiles
from sereno.board.writer import BoardWriter
from sereno.config.load import load_config
from sereno.config.redaction import Redactor
from sereno.config.schema import Config
from sereno.errors import SerenoError
from sereno.home import own_writes
from sereno.home.folder import FORMAT, FORMAT_FILE, Home, inside_run
from sereno.home.history import History
from sereno.notes.links import Vault
from sereno.text.catalogue import troubles
from sereno.text.message import Text, worded
lazy from sereno.changes.recorder import Recorder
lazy from sereno.changes.vault_store import VaultStore
lazy from sereno.index.scan import Index
lazy from sereno.workspace.migration import migrate


class Workspace:
    def __init__(
        self, home: Home, config: Config, clock: Callable[[], float] = time.time, redact: Redactor | None = None
    ) -> None:
        self.home, self.config, self.language = home, config, config.language
        self.board = Board(config.vault, config.board, config.language)
        self.history = History(home)
        self.archive = Archive(self.board, self.history)
        self.vault = Vault(config.vault, self.archive)
        self.redact = redact or Redactor.of(config, home)
        self.writer = BoardWriter(self.board, self.redact, clock)
        self.writer.announce = partial(own_writes.tell, home)
        self.profiles = Profiles(self.board, config)
        self.checker = ContractChecker(self.vault)
        self.index: Index | None = None  # lent by a process that keeps one up to date
        self.recorder: Recorder | None = None  # lent by the keeper of a run that is recorded

    @property
    def store(self) -> VaultStore:
        return VaultStore(self.home, self.board, self.config.history)

    @classmethod
    def open(cls, home: Home, *, unattended: bool = False) -> Workspace:
        unattended |= inside_run()
        workspace = cls(home, load_config(home, or_last_good=unattended))
        workspace.require_board()
        workspace.require_current_format()
        return workspace

    def words(self, text: Text) -> str:
        """In the board's language, and with no secret."""
        return self.redact(worded(text, self.language))

    def require_board(self) -> None:
        if self.config.is_sentinel:
            raise SerenoError("This home is a sentinel, and has no board. Run the command on the board's machine.")
        if not os.path.isdir(self.config.vault):
            raise SerenoError(troubles.VAULT_MISSING(path=self.config.vault, config=self.home.config_file))
        self.board.folders()

    def require_current_format(self) -> None:
        if self.home.load(FORMAT_FILE, int) != FORMAT and not inside_run():
            migrate(self)
