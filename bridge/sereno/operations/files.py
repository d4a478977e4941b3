"""`move`, `trash` and `recent`. They run outside any sandbox, so they enforce the policy themselves."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress

from sereno.board.folders import is_note
from sereno.changes.recorder import TRASH_CALL
from sereno.changes.trash import move_to_trash
from sereno.config.policy import Access, Policy, is_litter
from sereno.config.trust import is_within
from sereno.errors import SerenoError
from sereno.home import runs
from sereno.home.runs import Run
from sereno.notes import files
from sereno.notes.relink import Relinker
from sereno.operations.agent import current_run
from sereno.system import disk
from sereno.text import times
from sereno.text.escape import one_line, printable
from sereno.text.vocabulary import fold
from sereno.workspace.workspace import Workspace

MAX_RECENT = 500

_UNLINKABLE = r'[\\:*?"<>|#^\[\]\x00-\x1f]|^\s|\s$'


def move(workspace: Workspace, path: str, to: str) -> str:
    """Returns what it did, for the agent."""
    vault, source = workspace.config.vault, _source(workspace, path)
    target = _target(workspace, source, to)
    everything = [each for each, entry in disk.files_under(vault) if not entry.name.startswith(disk.HIDDEN)]
    moves = {each: target + each[len(source) :] for each in everything if is_within(each, source)}
    relinker = Relinker(everything, moves)
    linking = [each for each in everything if _needs_relinking(workspace, relinker, each)]
    failed = []
    with _changing(workspace, "move", [source, target, *linking]) as card_changed:
        try:
            disk.move_within(vault, source, target)
        except FileExistsError:
            raise SerenoError(f"{target} is there already, and `move` never overwrites. Choose another name.") from None
        for note in linking:
            try:
                card_changed(moves.get(note, note), *_relink(workspace, relinker, note))
            except OSError, SerenoError:
                failed.append(moves.get(note, note))
    told = f"Moved {source} to {target}. Notes whose links were updated: {len(linking) - len(failed)}."
    return printable(told + (f" These could not be updated, so say so: {', '.join(failed)}" if failed else ""))


def trash(workspace: Workspace, path: str) -> str:
    source = _source(workspace, path)
    with _changing(workspace, TRASH_CALL, [source]):
        move_to_trash(workspace.config.vault, source)
    return printable(f"Moved {source} to the trash.")


def recent(workspace: Workspace, since: str = "") -> str:
    """The newest first. The board is left out."""
    moment, policy = _moment(since, _run(workspace)), _policy(workspace)
    found = sorted(_changed_since(workspace, moment), reverse=True)
    found = [(mtime, path) for mtime, path in found if policy.access(path) is not Access.HIDDEN]
    lines = [f"{times.minute(mtime)} {one_line(printable(path))}" for mtime, path in found[:MAX_RECENT]]
    lines += [f"And {len(found) - MAX_RECENT} older ones."] if found[MAX_RECENT:] else []
    return "\n".join([f"Notes changed since {times.minute(moment)}: {len(found)}", *lines])


def _changed_since(workspace: Workspace, moment: float) -> Iterator[tuple[float, str]]:
    for path, entry in disk.files_under(workspace.config.vault, but=workspace.board.name):
        if is_note(entry.name):
            with suppress(FileNotFoundError):
                if (mtime := entry.stat(follow_symlinks=False).st_mtime) >= moment:
                    yield mtime, path


def _moment(since: str, run: Run) -> float:
    now, since = time.time(), since.strip().lower()
    if not since:
        return run.job.previous_copy or now - times.DAY
    if since in ("today", "yesterday"):
        return times.midnight(now, days=-(since == "yesterday"))
    with suppress(ValueError):
        return max(0.0, now - times.duration(since.removesuffix(" ago")))
    with suppress(ValueError):
        return times.moment(since.upper())
    raise SerenoError('`since` must be a date and time such as "2027-03-01 17:00", or a duration such as "2d".')


def _run(workspace: Workspace) -> Run:
    if run := current_run(workspace):
        return run
    raise SerenoError("Only an agent that Sereno has started can use this.")


def _policy(workspace: Workspace) -> Policy:
    """Whatever else its runner may reach, these tools keep to the vault."""
    _run(workspace)
    return Policy(workspace.config.vault, workspace.config.board, workspace.home.root)


def _writable(workspace: Workspace, path: str) -> str:
    """From the vault's root, with its folders' links followed. The refusal does not say whether anything is there."""
    vault = workspace.config.vault
    if ".." in path.split("/") or "\0" in path or _policy(workspace).access(path) is not Access.WRITABLE:
        raise SerenoError(
            "Refused: that path is not yours to change. The board, dot-paths, instruction files and all that lies "
            "outside the vault are out of bounds, and a path may not hold `..`."
        )
    folder, name = os.path.split(os.path.normpath(os.path.join(vault, path)))
    inside = os.path.join(os.path.realpath(folder), name).removeprefix(vault + "/")
    if os.path.isabs(inside):
        raise SerenoError("Refused: name a note or a folder in the vault.")
    return inside


def _source(workspace: Workspace, typed: str) -> str:
    vault = workspace.config.vault
    linked = workspace.vault.resolve(typed) if typed.startswith("[[") and ".." not in typed.split("/") else None
    path = _writable(workspace, linked or typed)
    if not os.path.lexists(f"{vault}/{path}") and os.path.lexists(f"{vault}/{path}.md"):
        path = _writable(workspace, f"{path}.md")
    if not os.path.lexists(f"{vault}/{path}"):
        raise SerenoError(printable(f"There is no {path}. Give its path from the vault's root."))
    for contract in workspace.profiles.contracts.values():
        if is_within(fold(contract.folder), fold(path)):
            raise SerenoError(f"The contract '{contract.name}' names that folder, so only the owner may move it.")
    policy = _policy(workspace)
    for folder, folders, names in os.walk(f"{vault}/{path}") if not os.path.islink(f"{vault}/{path}") else ():
        held = (f"{folder}/{name}" for name in (*folders, *names) if not is_litter(name))
        if any(policy.access(each) is not Access.WRITABLE for each in held):
            raise SerenoError(
                printable(f"Refused: {path} holds something that is not yours to change. Take its notes one by one.")
            )
    return path


def _target(workspace: Workspace, source: str, to: str) -> str:
    vault, name = workspace.config.vault, os.path.basename(source)
    to = to.strip() or "."
    place = os.path.join(vault, to)
    is_other_folder = os.path.isdir(place) and not os.path.samestat(os.stat(place), os.lstat(f"{vault}/{source}"))
    if is_other_folder or (to.endswith("/") and not os.path.isdir(f"{vault}/{source}")):
        to = os.path.join("." if to == "/" else to, name)
    elif is_note(name) and os.path.isfile(f"{vault}/{source}") and not is_note(os.path.basename(to)):
        to += ".md"
    elif os.path.isfile(f"{vault}/{source}") and os.path.splitext(name)[1] and not os.path.splitext(to)[1]:
        raise SerenoError("The new name lacks the file's ending. Give it one; or, for a new folder, end it with `/`.")
    target = _writable(workspace, to)
    if is_within(target, source):
        raise SerenoError(printable(f"{source} cannot be moved onto itself or into itself."))
    if os.path.islink(f"{vault}/{source}") and os.path.dirname(source) != os.path.dirname(target):
        raise SerenoError("That is a symbolic link, which another folder could leave leading nowhere. Leave it there.")
    for part in set(target.split("/")) - set(source.split("/")):
        if re.search(_UNLINKABLE, part):
            raise SerenoError('No link can lead to such a name. Leave out \\ : * ? " < > | # ^ [ ] and outer spaces.')
    return target


def _needs_relinking(workspace: Workspace, relinker: Relinker, path: str) -> bool:
    if not path.lower().endswith((".md", ".canvas")):
        return False
    with suppress(OSError, SerenoError):
        data = files.read_bytes(workspace.board.absolute(path), files.MAX_NOTE_BYTES)[0]
        text = files.losslessly_decoded(data)
        return relinker.relinked(text, path) != text
    return False


def _relink(workspace: Workspace, relinker: Relinker, old_path: str) -> tuple[bytes, bytes]:
    """Returns the note as it was, and as it is now."""
    versions: list[str] = []

    def change(text: str) -> str:
        versions[:] = text, relinker.relinked(text, old_path)
        return versions[1]

    with workspace.writer.locked():
        workspace.writer.rewrite_any_note(relinker.moves.get(old_path, old_path), change)
        on_board = workspace.board.column_of(old_path)
        for run in runs.live(workspace.home).values() if on_board else ():
            given = run.load(runs.INSTRUCTIONS, str)
            if given is not None and run.job.card in versions[0]:  # so that it does not count as edited
                run.save(runs.INSTRUCTIONS, relinker.relinked(given, old_path))
    return files.losslessly_encoded(versions[0]), files.losslessly_encoded(versions[1])


def _changing(
    workspace: Workspace, tool: str, paths: Collection[str]
) -> AbstractContextManager[Callable[[str, bytes, bytes], None]]:
    return workspace.recorder.changing(tool, paths) if workspace.recorder else nullcontext(lambda *_: None)
