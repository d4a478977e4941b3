"""What a model may read and write, and whether it has a network. Each adapter translates this for its CLI."""

import os
import re
from enum import IntEnum

from msgspec import Struct

from sereno.config.schema import Config, Runner
from sereno.config.trust import is_within
from sereno.text.vocabulary import fold

INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
OBSIDIAN = ".obsidian"  # and any folder that starts so, since a device may have a configuration of its own
TRASH = ".trash"

_FOLDED_INSTRUCTION_FILES = frozenset(map(fold, INSTRUCTION_FILES))


class Access(IntEnum):
    HIDDEN = 0
    READ_ONLY = 1
    WRITABLE = 2


def is_protected(name: str) -> bool:
    """Whether a file or folder of this name is read-only, wherever in the vault it is."""
    return name.startswith(".") or fold(name) in _FOLDED_INSTRUCTION_FILES


class Policy(Struct, frozen=True):
    vault: str
    board: str  # from the vault's root
    home: str
    add_dirs: tuple[str, ...] = ()
    network: bool = False

    @classmethod
    def of(cls, runner: Runner, config: Config, home: str) -> Policy:
        return cls(config.vault, config.board, home, tuple(map(os.path.realpath, runner.add_dirs)), runner.has_network)

    def access(self, path: str) -> Access:
        """The stricter of what holds for the path as it is written, and for where its symbolic links lead."""
        written = os.path.normpath(os.path.join(self.vault, path))
        real = self._access_by_name(os.path.realpath(os.path.join(self.vault, path)))
        return min(real, self._access_by_name(written)) if is_within(written, self.vault) else real

    def _access_by_name(self, path: str) -> Access:
        if not is_within(path, self.vault):
            added = [folder for folder in self.add_dirs if is_within(path, folder)]
            if is_within(path, self.home):
                added = [folder for folder in added if is_within(folder, self.home)]
            return Access.WRITABLE if added else Access.HIDDEN
        inside = path[len(self.vault) + 1 :]
        names = inside.split("/")
        if any(fold(name).startswith(OBSIDIAN) for name in names):
            return Access.HIDDEN
        if any(map(is_protected, names)) or is_within(fold(inside), fold(self.board)):
            return Access.READ_ONLY
        return Access.WRITABLE

    def explained(self) -> str:
        """For `doctor`."""
        edits = " and ".join(["the vault", *self.add_dirs])
        return (
            f"It may edit {edits}. {self.board}, dot-paths and instruction files are read-only. {OBSIDIAN}, Sereno's "
            f"home and your other files are hidden. It has {'the web' if self.network else 'no network'}."
        )


def is_litter(name: str) -> bool:
    """What other programs drop in a vault, which steers no agent."""
    return bool(re.fullmatch(r"\.DS_Store|\.gitkeep|\._.*|\.syncthing\..*|\..*\.icloud", name))
