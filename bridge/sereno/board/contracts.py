"""Whether the notes in a contract's folder keep it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from msgspec import Struct

from sereno.board.card import Signature, signature_of
from sereno.board.folders import is_note, notes_under
from sereno.board.profiles import Contract
from sereno.errors import Flawed
from sereno.notes import header
from sereno.notes.fields import MAX_BYTES, decode, unreadable
from sereno.notes.links import Vault
from sereno.text.vocabulary import Language, fold, squash


class Breach(Struct, frozen=True):
    path: str
    cause: str
    modified: float


class ContractChecker:
    """Remembers each note's verdict until the note or the contract changes."""

    def __init__(self, vault: Vault, language: Language) -> None:
        self.vault, self.language = vault, language
        self._causes: dict[str, dict[tuple[Signature, tuple[str, ...]], str]] = {}

    def breaches(self, contract: Contract) -> Iterator[Breach]:
        folder = self.vault.folder(contract.folder) if not contract.flaw else None
        known, causes = self._causes.get(contract.path, {}), {}
        for file in notes_under(folder) if folder else ():
            with suppress(FileNotFoundError):
                if self._covers(contract, file):
                    status = os.stat(file)
                    key = signature_of(status), contract.requires
                    cause = causes[key] = "" if known.get(key) == "" else self._cause(contract, file)
                    if cause:
                        yield Breach(self._shown(file), cause, min(status.st_mtime, status.st_ctime))
        self._causes[contract.path] = causes

    def breach(self, contract: Contract, file: str) -> str:
        """Why this one file breaks the contract, if it falls under it and does."""
        cause = self._cause(contract, file) if not contract.flaw and self._covers(contract, file) else ""
        return cause and f"{self._shown(file)} {cause}"

    def _shown(self, file: str) -> str:
        return os.fsencode(file.removeprefix(self.vault.root + "/")).decode(errors="replace")

    def _covers(self, contract: Contract, file: str) -> bool:
        path, folder = fold(self._shown(file)), fold(contract.folder) + "/"
        if not path.startswith(folder) or not is_note(os.path.basename(file)):
            return False
        inside = path.removeprefix(folder)
        names = {path, path[:-3], inside, inside[:-3], *inside.split("/"), *inside[:-3].split("/")}
        patterns = [pattern.rstrip("/") for pattern in contract.ignore]
        return not any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)

    def _cause(self, contract: Contract, file: str) -> str:
        say = self.language.pick
        breaks = say(f"breaks the contract '{contract.name}'", f"incumple el contrato '{contract.name}'")
        try:
            parsed = header.read(_head(file))
        except (OSError, Flawed) as error:
            return f"{breaks}: {unreadable(error).told(self.language)}"
        filled = {squash(e.key) for e in parsed.entries if e.value is None or "".join(e.value).strip()}
        missing = ", ".join(f"`{name}`" for name in contract.requires if squash(name) not in filled)
        if not missing:
            return ""
        if not parsed.fenced:
            return f"{breaks}: " + say(
                f"it has no header. Add one with {missing}.", f"no tiene cabecera. Ponle una con {missing}."
            )
        return f"{breaks}: " + say(f"fill in {missing} in its header.", f"rellena {missing} en su cabecera.")


def _head(file: str) -> str:
    """Enough to hold any header, since an article may be larger than a card."""
    with open(file, "rb") as opened:
        return decode(b"".join(opened.readlines(2 * header.MAX_BYTES))[:MAX_BYTES])
