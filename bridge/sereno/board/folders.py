"""Where a board keeps what. Paths are relative to the vault, with forward slashes."""

import os
import re
from collections import Counter
from collections.abc import Iterable

from sereno.errors import BoardUnavailable, cause_of
from sereno.system import disk
from sereno.text.catalogue import troubles
from sereno.text.vocabulary import BoardNote, Column, Folder, Language


def is_note(name: str) -> bool:
    return name[-3:].lower() == ".md" and not name.startswith(disk.HIDDEN)


def notes_under(folder: str) -> list[str]:
    return sorted(path for path, entry in disk.files_under(folder, folder + "/") if is_note(entry.name))


def count_by_column(columns: Iterable[Column], done: int = 0) -> dict[Column, int]:
    counts = Counter(columns) + Counter({Column.DONE: done})
    return {column: counts[column] for column in Column}


class Board:
    def __init__(self, vault: str, name: str, language: Language) -> None:
        self.vault, self.name, self.language = vault, name, language
        self.root = f"{vault}/{name}"

    def absolute(self, path: str) -> str:
        return f"{self.vault}/{path}"

    def folders(self) -> dict[str, Column | Folder]:
        """The folders that are there now. A column may be missing, since git keeps no empty folder."""
        try:
            with os.scandir(self.root) as entries:
                names = sorted(entry.name for entry in entries if entry.is_dir())
        except OSError as error:
            raise BoardUnavailable(troubles.BOARD_UNREADABLE(path=self.root, cause=cause_of(error))) from None
        return {f"{self.name}/{name}": role for name in names if (role := Column.read(name) or Folder.read(name))}

    def require_writable(self) -> None:
        for folder in (self.root, *map(self.absolute, self.columns())):
            if not os.access(folder, os.W_OK) or not disk.free_space(folder):
                raise BoardUnavailable(troubles.UNWRITABLE(path=folder))

    def columns(self) -> dict[str, Column]:
        return {folder: role for folder, role in self.folders().items() if isinstance(role, Column)}

    def notes_in(self, *columns: Column) -> list[tuple[str, Column]]:
        """The path and the column of each card there, without reading any."""
        return [
            (file.removeprefix(self.vault + "/"), column)
            for folder, column in self.columns().items()
            if column in columns
            for file in notes_under(self.absolute(folder))
        ]

    def folders_of(self, role: Column | Folder) -> list[str]:
        return [folder for folder, found in self.folders().items() if found is role]

    def folder(self, role: Column | Folder) -> str:
        """Where to write: the folder as the board already spells it, else in the board's language."""
        spelled = f"{self.name}/{role.spelled(self.language)}"
        there = self.folders_of(role)
        return there[0] if there and spelled not in there else spelled

    def note(self, role: BoardNote) -> str:
        """Its path: as the board already spells it, else in the board's language."""
        spelled = f"{role.spelled(self.language)}.md"
        there = [name for name in os.listdir(self.root) if is_note(name) and BoardNote.read(name[:-3]) is role]
        return f"{self.name}/{min(there) if there and spelled not in there else spelled}"

    def column_of(self, path: str) -> Column | None:
        """The column of a card at `path`, or None if no card could be there."""
        folder, _, rest = path.removeprefix(self.name + "/").partition("/")
        if not path.startswith(self.name + "/") or "/." in "/" + rest or "\0" in rest:
            return None
        return Column.read(folder) if is_note(rest.rpartition("/")[2]) else None

    def role_of(self, path: str) -> Column | Folder | None:
        """Of the board's folder that `path` is, or lies in."""
        name = path.removeprefix(self.name + "/").partition("/")[0]
        return Column.read(name) or Folder.read(name) if path.startswith(self.name + "/") else None

    def within_column(self, path: str) -> str:
        """For an archived card, within its month."""
        rest = path.removeprefix(self.name + "/").partition("/")[2]
        return re.sub(r"^\d{4}-\d\d/", "", rest) if self.role_of(path) is Folder.ARCHIVE else rest
