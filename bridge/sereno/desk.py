"""What it takes to work on one card, without reading the rest of the board."""

import os
import time
from collections.abc import Callable

from sereno import config as configuration
from sereno.board import Board
from sereno.contracts import Inspector
from sereno.errors import SerenoError
from sereno.home import Home, inside_run
from sereno.index import Index
from sereno.links import Vault
from sereno.profiles import Shelves
from sereno.scribe import Scribe
from sereno.secrets import Redactor
from sereno.settings import Config


class Desk:
    def __init__(self, home: Home, config: Config, clock: Callable[[], float] = time.time) -> None:
        self.home, self.config, self.language = home, config, config.language
        self.board = Board(config.vault, config.board, config.language)
        self.vault = Vault(config.vault)
        self.redact = Redactor.of(config, home)
        self.scribe = Scribe(self.board, self.redact, clock)
        self.shelves = Shelves(self.board, config)
        self.inspector = Inspector(self.vault, config.language)
        self.index: Index | None = None  # lent by a process that keeps one up to date

    @classmethod
    def open(cls, home: Home, *, unattended: bool = False) -> "Desk":
        unattended |= inside_run()
        desk = cls(home, configuration.load(home, or_last_good=unattended))
        desk.require_board()
        return desk

    def require_board(self) -> None:
        if self.config.is_sentinel:
            raise SerenoError("This home is a sentinel, and has no board. Run the command on the board's machine.")
        if not os.path.isdir(self.config.vault):
            raise SerenoError(
                f"The vault {self.config.vault} is not there. Mount it, or mend `vault` in {self.home.config_file}."
            )
        self.board.folders()
