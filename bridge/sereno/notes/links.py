"""Links and paths, resolved as Obsidian resolves them."""

import os
import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Protocol
lazy from urllib.parse import parse_qsl, unquote

from msgspec import Struct

from sereno.text.vocabulary import Column, fold

_QUOTES = "“”‘’«» "


def is_url(text: str) -> bool:
    """Of something outside. An `obsidian://` address is a link."""
    return bool(re.fullmatch(r"(?i)(?!file:|obsidian:)(?:[a-z][a-z0-9+.-]+://[^\s/]|mailto:\S)\S*", text))


def target(link: str) -> str:
    """What a link points at, without its heading or the text shown. Plain text is its own target."""
    link = link.strip(_QUOTES)
    if link.endswith("]]") and link.startswith(("[[", "![[")):
        return re.split(r"\\?\||#", link.removeprefix("!")[2:-2])[0].strip()
    may_hold_address = link.endswith(")") or link.startswith("file:")
    found = re.fullmatch(r"!?\[[^\[\]]*\]\(<?(.+?)>?\)|file://(.+)", link) if may_hold_address else None
    if not found:
        return link
    address = found[1] or found[2]
    return address if is_url(address) else unquote(address.partition("#")[0])


@lru_cache(256)
def note_name(link: str) -> str:
    """The folded name of the note that a link means, whatever folder it names."""
    return fold(target(link)).rpartition("/")[2].removesuffix(".md")


def _ending_in(spelling: str, paths_named: Mapping[str, list[str]]) -> list[str]:
    wanted = fold(posixpath.normpath(spelling)).lstrip("/")
    paths = paths_named.get(wanted.rpartition("/")[2], [])
    return [path for path in paths if ("/" + fold(path)).endswith("/" + wanted)]


def _nearest(paths: list[str], source: str) -> str:
    """One in the source's folder or below it, and then the shallowest. The source itself comes last."""
    home = source[: source.rfind("/") + 1]
    return min(paths, key=lambda path: (path == source, not path.startswith(home), path.count("/"), path))


class FileList:
    """Resolves links among the given files, which need not be on disk."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths_named: defaultdict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._paths_named[fold(path.rpartition("/")[2])].append(path)

    def resolve(self, wanted: str, source: str) -> str | None:
        """`wanted` is a link's target. Paths are from the vault's root."""
        is_relative = wanted.startswith(("./", "../"))
        whole = posixpath.normpath(posixpath.join(posixpath.dirname(source) if is_relative else "", wanted)).lstrip("/")
        found = [(each, _ending_in(each, self._paths_named)) for each in (whole + ".md", whole)]
        for spelling, paths in found:
            if exact := [path for path in paths if fold(path) == fold(spelling)]:
                return spelling if spelling in exact else exact[0]
        return next((_nearest(paths, source) for _, paths in found if paths and not is_relative), None)

    def is_unique(self, name: str) -> bool:
        return len(self._paths_named.get(fold(name), ())) == 1


class _Listing(Struct, frozen=True):
    mtime: int
    files: list[str]
    folders: list[str]


class Unlisted(Protocol):
    """A part of the vault that is too large to keep a list of, and is searched only when nothing else will do."""

    def covers(self, path: str) -> bool: ...

    def files_named(self, name: str) -> list[str]: ...


class Vault:
    """Finds files by link. A path costs one stat; only a bare name needs the list of the vault's files,
    which is made once and then mended from the folders that have changed."""

    def __init__(self, root: str, unlisted: Unlisted | None = None) -> None:
        self.root, self._unlisted = root, unlisted
        self._listings: dict[str, _Listing] = {}
        self._paths_named: defaultdict[str, list[str]] = defaultdict(list)

    def resolve(self, link: str, source: str = "") -> str | None:
        """The absolute path of what `link` means in the note at `source`. The note itself comes last."""
        link = self.from_obsidian_url(link) or link
        wanted = target(link)
        if not wanted or "\0" in wanted:
            return None
        beside = [posixpath.dirname(source)] if wanted.startswith(("./", "../")) else []
        spellings = [wanted + ".md", wanted] if "[[" in link else [wanted, wanted + ".md"]
        for spelling in spellings:
            places = [os.path.join(self.root, folder, os.path.expanduser(spelling)) for folder in ["", *beside]]
            for path in [*places, f"{self.root}/{spelling}"]:
                if os.path.isfile(path) or ("[[" not in link and os.path.isdir(path)):
                    return self._canonical(path)
        self._update("")
        for spelling in spellings:
            if found := _ending_in(spelling, self._paths_named):
                return f"{self.root}/{_nearest(found, source)}"
        name = note_name(link) + ".md"
        namesakes = {name: self._unlisted.files_named(name)} if self._unlisted else {}
        was_in_done = Column.DONE in map(Column.read, wanted.split("/")[:-1])
        found = _ending_in(name if was_in_done else wanted.removesuffix(".md") + ".md", namesakes)
        return f"{self.root}/{max(found)}" if found else None

    def from_obsidian_url(self, url: str) -> str | None:
        """The link that an `obsidian://` address stands for, if it opens a file of this vault."""
        if "obsidian:" not in url.lower():
            return None
        address = re.sub(r"^!?\[[^\[\]]*\]\(<?(.+?)>?\)$", r"\1", url.strip(_QUOTES))
        action, _, query = re.sub(r"(?i)^obsidian://", "", address).partition("?")
        given = dict(parse_qsl(query.replace("+", "%2B")))
        if action.startswith("vault/"):
            given["vault"], _, given["file"] = unquote(action).removeprefix("vault/").partition("/")
        elif action.rstrip("/") != "open":
            return None
        vault, file = given.get("vault", ""), given.get("path", "").removeprefix(self.root + "/") or given.get("file")
        # A vault may also be named by an id, which only Obsidian knows.
        is_here = fold(vault) in ("", fold(os.path.basename(self.root))) or re.fullmatch(r"[0-9a-f]{16}", vault)
        return f"[[{file}]]" if file and is_here else None

    def folder(self, link: str) -> str | None:
        """A folder from the vault's root, in any letter case."""
        path = self.root
        for part in filter(None, target(link).split("/")):
            try:
                names = [part] if os.path.isdir(f"{path}/{part}") else os.listdir(path)
            except FileNotFoundError, NotADirectoryError:
                return None
            path += "/" + next((name for name in names if fold(name) == fold(part)), part)
        return os.path.normpath(path) if os.path.isdir(path) else None

    def shown(self, outputs: Iterable[str]) -> str:
        """As a person reads them: a plain path to a file in the vault becomes a link."""
        return ", ".join(map(self.linked, outputs))

    def linked(self, output: str) -> str:
        """A link for a plain path or name of a file that Obsidian shows. Anything else stays as it is."""
        file = self.resolve(output) if target(output) == output and not is_url(output) else None
        inside = file.removeprefix(self.root + "/") if file and os.path.isfile(file) else ""
        is_linkable = inside and not re.search(r"^[./]|/\.|[\[\]|#^]", inside) and not os.path.exists(f"{file}.md")
        return f"[[{inside}]]" if is_linkable else output

    def _canonical(self, path: str) -> str:
        """An absolute path may reach the vault through a symbolic link."""
        folder, name = os.path.split(path := os.path.normpath(path))
        elsewhere = os.path.isabs(path) and not path.startswith(self.root + "/") and "\0" not in path
        return os.path.join(os.path.realpath(folder), name) if elsewhere else path

    def _update(self, folder: str) -> None:
        known = self._listings.get(folder)
        try:
            mtime = os.stat(f"{self.root}/{folder}").st_mtime_ns
            if known is None or known.mtime != mtime:
                with os.scandir(f"{self.root}/{folder}") as found:
                    entries = [entry for entry in found if entry.name[0] != "."]
                folders = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
                files = [entry.name for entry in entries if entry.is_file()]
                # A second change within the same tick of the file system's clock would leave the mtime as it is.
                settled = time.time_ns() - mtime > 2e9
                known = self._replace(folder, _Listing(mtime if settled else 0, files, folders))
        except OSError:
            known = self._replace(folder, _Listing(0, [], []))
        for name in known.folders:
            if not (self._unlisted and self._unlisted.covers(folder + name)):
                self._update(f"{folder}{name}/")

    def _replace(self, folder: str, new: _Listing) -> _Listing:
        old = self._listings.get(folder) or _Listing(0, [], [])
        for name in set(old.files).difference(new.files):
            self._paths_named[fold(name)].remove(folder + name)
        for name in set(new.files).difference(old.files):
            self._paths_named[fold(name)].append(folder + name)
        for name in set(old.folders).difference(new.folders):
            self._replace(f"{folder}{name}/", _Listing(0, [], []))
        self._listings[folder] = new
        return new
