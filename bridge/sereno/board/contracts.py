"""Contracts, which say what one agent hands to another, and whether the notes in their folders keep them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from sereno.board.card import Signature, signature_of
from sereno.board.folders import is_note, notes_under
from sereno.board.note_folder import NamedNote
from sereno.errors import Flaw, Flawed
from sereno.notes import files, header
from sereno.notes.fields import Fields
from sereno.notes.links import Vault, target
from sereno.text.catalogue import flaws
from sereno.text.escape import printable
from sereno.text.message import Message, joined
from sereno.text.vocabulary import Term, fold, squash
lazy from sereno.notes import whole


class ContractField(Term):
    FOLDER = "folder", "carpeta"
    REQUIRES = "requires", "requiere"
    IGNORE = "ignore", "ignora"


class Contract(NamedNote, frozen=True):
    folder: str = ""
    requires: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class Breach(Struct, frozen=True):
    path: str
    cause: Message
    modified: float


def read_contract(bare: Contract, values: Fields[ContractField]) -> Contract:
    folder = values.name(ContractField.FOLDER).removeprefix("./").strip("/")
    if ".." in folder.split("/") or folder.startswith("~"):
        values.reject(ContractField.FOLDER, flaws.A_VAULT_FOLDER)
    requires = values.words(ContractField.REQUIRES)
    ignore = tuple(fold(target(pattern)) for pattern in values.words(ContractField.IGNORE))
    flaw = values.flaw or (None if folder else Flaw(0, flaws.NO_FOLDER))
    return replace(bare, folder=folder, requires=requires, ignore=ignore, flaw=flaw)


class ContractChecker:
    """Remembers that a note keeps its contract until either changes."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._kept: dict[str, set[tuple[Signature, tuple[str, ...]]]] = {}

    def breaches(self, contract: Contract) -> Iterator[Breach]:
        folder = self.vault.folder(contract.folder) if not contract.flaw else None
        known, kept = self._kept.get(contract.path, set()), set()
        for file in notes_under(folder) if folder else ():
            with suppress(FileNotFoundError):
                if self._covers(contract, file):
                    status = os.stat(file)
                    key = signature_of(status), contract.requires
                    if key not in known and (cause := _cause(contract, file)):
                        yield Breach(self._shown(file), cause, min(status.st_mtime, status.st_ctime))
                    else:
                        kept.add(key)
        self._kept[contract.path] = kept

    def breach(self, contract: Contract, file: str) -> Message | None:
        """Why this one file breaks the contract, if it falls under it and does."""
        cause = _cause(contract, file) if not contract.flaw and self._covers(contract, file) else None
        return cause and joined([self._shown(file), cause])

    def _shown(self, file: str) -> str:
        return printable(file.removeprefix(self.vault.root + "/"))

    def _covers(self, contract: Contract, file: str) -> bool:
        path, folder = fold(self._shown(file)), fold(contract.folder) + "/"
        if not path.startswith(folder) or not is_note(os.path.basename(file)):
            return False
        inside = path.removeprefix(folder)
        names = {path, path[:-3], inside, inside[:-3], *inside.split("/"), *inside[:-3].split("/")}
        patterns = [pattern.rstrip("/") for pattern in contract.ignore]
        return not any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _cause(contract: Contract, file: str) -> Message | None:
    try:
        note = whole.read(_head(file))
    except (OSError, Flawed) as error:
        return flaws.BREAKS_CONTRACT(name=contract.name, cause=files.unreadable(error).message)
    filled = {squash(entry.key) for entry in note.entries if entry.value is None or "".join(entry.value).strip()}
    missing = ", ".join(f"`{name}`" for name in contract.requires if squash(name) not in filled)
    fix = flaws.NEEDS_FIELDS if note.fenced else flaws.NEEDS_HEADER
    return flaws.BREAKS_CONTRACT(name=contract.name, cause=fix(fields=missing)) if missing else None


def _head(file: str) -> str:
    """Enough to hold any header, since an article may be larger than a card."""
    with open(file, "rb") as opened:
        return files.decode(b"".join(opened.readlines(2 * header.MAX_BYTES))[: files.MAX_BYTES])
