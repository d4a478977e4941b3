"""Where a board keeps what. Paths are relative to the vault, with forward slashes."""

import os
from collections.abc import Iterator

from sereno.errors import BoardUnavailable
from sereno.text.vocabulary import Column, Folder, Language


def is_note(name: str) -> bool:
    return name[-3:].lower() == ".md" and not name.startswith((".", "~syncthing~"))


def notes_under(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        yield from (f"{parent}/{name}" for name in sorted(files) if is_note(name))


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
            raise BoardUnavailable(
                self.language.pick(
                    f"The board {self.root} cannot be read ({error.strerror}). Put it back, or run `sereno init`.",
                    f"No se puede leer el tablero {self.root} ({error.strerror}). Repónlo, o usa `sereno init`.",
                )
            ) from None
        return {f"{self.name}/{name}": role for name in names if (role := Column.read(name) or Folder.read(name))}

    def require_writable(self) -> None:
        for folder in (self.root, *map(self.absolute, self.columns())):
            space = os.statvfs(folder)
            if not os.access(folder, os.W_OK) or (space.f_blocks and not space.f_bavail):
                raise BoardUnavailable(
                    self.language.pick(
                        f"{folder} cannot be written. Free some disk space, or mend its permissions.",
                        f"No se puede escribir en {folder}. Libera espacio, o revisa sus permisos.",
                    )
                )

    def columns(self) -> dict[str, Column]:
        return {folder: role for folder, role in self.folders().items() if isinstance(role, Column)}

    def folders_of(self, role: Column | Folder) -> list[str]:
        return [folder for folder, found in self.folders().items() if found is role]

    def folder(self, role: Column | Folder) -> str:
        """Where to write: the folder as the board already spells it, else in the board's language."""
        spelled = f"{self.name}/{role.spelled(self.language)}"
        there = self.folders_of(role)
        return there[0] if there and spelled not in there else spelled

    def column_of(self, path: str) -> Column | None:
        """The column of a card at `path`, or None if no card could be there."""
        folder, _, rest = path.removeprefix(self.name + "/").partition("/")
        if not path.startswith(self.name + "/") or "/." in "/" + rest or "\0" in rest:
            return None
        return Column.read(folder) if is_note(rest.rpartition("/")[2]) else None

    def within_column(self, path: str) -> str:
        return path.removeprefix(self.name + "/").partition("/")[2]
