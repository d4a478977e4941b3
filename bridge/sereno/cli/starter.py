"""The folders, notes and settings that `init` gives a board. It adds what is missing, and replaces nobody's words."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from importlib.resources.abc import Traversable
from string import Template

import msgspec
import tomlkit
from tomlkit import TOMLDocument

from sereno.config.kinds import BUILT_IN
from sereno.errors import Flawed
from sereno.notes.files import read_text
from sereno.operations.pause import blank_note
from sereno.text.catalogue import names
from sereno.text.escape import scalar, short_hash
from sereno.text.vocabulary import BoardNote, Column, Folder, fold
from sereno.workspace.workspace import Workspace

# Of the guide and the Bases file as earlier releases wrote them. One that nobody has edited is brought up to date.
_OUTDATED = {
    "ab6b772a44e9",
    "130d80aadae7",
    "bbac799c753c",
    "c5ec6f778229",
    "4732ae27ef79",
    "6a5c8c6a6a1e",
    "8585bddba732",
    "834294050178",
}


def model_runner() -> str:
    """The first of the CLIs that is installed."""
    return next(filter(shutil.which, BUILT_IN), BUILT_IN[0])


def with_research(document: TOMLDocument) -> TOMLDocument:
    """Commented out, since whoever can write a card could use it."""
    text = document.as_string()
    if "[runners.research]" in text or "research" in document.get("runners", {}):
        return document
    kind = model_runner()
    allowed = '["WebSearch", "WebFetch"]' if kind != "codex" else '["WebSearch"]'
    lines = ("To let the `research` profile read the web, uncomment these:", "[runners.research]", f'kind = "{kind}"')
    return tomlkit.parse(text.rstrip() + "\n\n" + "".join(f"# {line}\n" for line in (*lines, f"allow = {allowed}")))


def furnish(workspace: Workspace, skip: set[str]) -> Iterator[str]:
    """Yields what it has done. `skip` has the names of profiles that must not be made."""
    board, writer = workspace.board, workspace.writer
    os.makedirs(board.root, exist_ok=True)
    folders = {role.value: board.folder(role) for role in (*Column, *Folder)}
    for folder in folders.values():
        os.makedirs(board.absolute(folder), exist_ok=True)
    # In the Bases file a folder's name stands in double quotes, inside single ones.
    quoted = {role: msgspec.json.encode(path).decode().replace("'", "''") for role, path in folders.items()}
    profile = scalar(workspace.config.dispatcher.default_profile or workspace.words(names.STARTER_PROFILE))
    open_cards = board.notes_in(Column.SCHEDULED, Column.PENDING, Column.RUNNING)  # a namesake would hold one
    skip = {f"{name}.md" for name in skip} | {fold(os.path.basename(path)) for path, _ in open_cards}
    for folder, source in _files(files("sereno") / "starter" / workspace.language.value, board.name, folders):
        path, taken = f"{folder}/{source.name}", {fold(name) for name in os.listdir(board.absolute(folder))}
        text = Template(source.read_text("utf-8")).safe_substitute(quoted, runner=model_runner(), profile=profile)
        if fold(source.name) not in taken | skip:
            yield f"added {writer.create(path, text)}"
        elif _is_outdated(board.absolute(path), quoted):
            _replace(workspace, path, text)
            yield f"updated {path}"
    if not writer.exists(path := board.note(BoardNote.PAUSE)):
        yield f"added {writer.create(path, blank_note(workspace))}"


def _replace(workspace: Workspace, path: str, text: str) -> None:
    workspace.writer.rewrite(path, lambda _: text)


def _is_outdated(file: str, quoted: dict[str, str]) -> bool:
    with suppress(OSError, Flawed):
        text = read_text(file)
        for role, path in quoted.items():
            text = text.replace(path, f"${role}")
        return short_hash(text) in _OUTDATED
    return False


def _files(source: Traversable, folder: str, folders: dict[str, str]) -> Iterator[tuple[str, Traversable]]:
    for each in sorted(source.iterdir(), key=lambda entry: entry.name):
        yield from _files(each, folders[each.name], folders) if each.is_dir() else [(folder, each)]
