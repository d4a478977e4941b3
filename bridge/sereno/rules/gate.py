"""May this card close? The command, the dispatcher and MCP all ask here."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from sereno.board.card import Card
from sereno.board.profiles import Unroutable
from sereno.home import runs
from sereno.notes.links import is_url, target
from sereno.text.vocabulary import Result
from sereno.workspace.workspace import Workspace

MAX_OUTPUTS = 200

Window = tuple[float, float]


def refusal(card: Card, result: Result, workspace: Workspace) -> str | None:
    """What stands in the way of closing with this result, and how to mend it."""
    return _against_nothing(card, workspace) if result is Result.NOTHING else _against_done(card, workspace)


def _against_done(card: Card, workspace: Workspace) -> str | None:
    say = workspace.language.pick
    if not card.outputs:
        return say("`outputs` is empty. Name what was produced.", "`rutas` está vacío. Indica qué se ha producido.")
    if len(card.outputs) > MAX_OUTPUTS:
        return say(
            f"it has over {MAX_OUTPUTS} outputs. Name their folder.", f"pasa de {MAX_OUTPUTS} rutas. Indica su carpeta."
        )
    own = workspace.board.absolute(card.path)
    files: list[str] = []
    for output in card.outputs:
        if is_url(target(output)):
            continue
        path = workspace.vault.resolve(output, card.path)
        if path is None:
            return say(
                f"{output} does not exist. Write it, or mend the name.",
                f"{output} no existe. Créalo, o corrige el nombre.",
            )
        if os.path.samefile(path, own) or own.startswith(path.rstrip("/") + "/"):
            return say(
                f"{output} is the card itself, or holds it. Put the work in a note of its own.",
                f"{output} es la propia tarjeta, o la contiene. Deja el trabajo en una nota aparte.",
            )
        written = [file for file in _files(path) if _has_content(file)]
        if not written:
            return say(f"{output} is empty. Write the work there.", f"{output} está vacío. Escribe ahí el trabajo.")
        files += written
    windows = _windows(card, workspace)
    if files and not any(start <= os.stat(file).st_ctime <= end for file in files for start, end in windows):
        return say(
            f"{', '.join(card.outputs)} was there before this run and has not changed. Name what this run produced.",
            f"{', '.join(card.outputs)} ya existía y no ha cambiado. Indica lo que ha producido esta ejecución.",
        )
    breaches = (
        workspace.checker.breach(contract, file) for contract in workspace.profiles.contracts.values() for file in files
    )
    return next(filter(None, breaches), None)


def _against_nothing(card: Card, workspace: Workspace) -> str | None:
    say = workspace.language.pick
    if not (card.reason or card.said):
        return say("nothing to do needs a `reason`.", "nada que hacer necesita un `motivo`.")
    profile = workspace.profiles.profile_named(card.agent) if card.agent else None
    with suppress(Unroutable):
        profile = profile or workspace.profiles.route(card)
    if profile and profile.flaw:  # so what it consumes is not known
        return f"{profile.path}, {profile.flaw.told(workspace.language)}"
    for contract in workspace.profiles.contracts_named(profile.consumes if profile else ()):
        if breaches := list(workspace.checker.breaches(contract)):
            more = f" (+{len(breaches) - 1})" if len(breaches) > 1 else ""
            waiting = say("there is work that was not understood", "hay trabajo que no se ha entendido")
            return f"{waiting}: {breaches[0].path}{more} {breaches[0].cause}"
    return None


def _files(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        return iter([path])
    return islice((f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names), 20_000)


def _has_content(file: str) -> bool:
    if not os.path.isfile(file):
        return False
    if os.path.getsize(file) > 4096:
        return True
    with open(file, "rb") as opened:
        return bool(opened.read().removeprefix(b"\xef\xbb\xbf").strip())


def _windows(card: Card, workspace: Workspace) -> Sequence[Window]:
    """When this card was being worked on, since it last closed. Writing a file and moving it both set its ctime."""
    earlier = runs.since_last_close(workspace.home, card.key)
    windows = [run.window() for run in earlier]
    if not any(end == math.inf for _, end in windows):  # claimed by hand, or the home was lost
        windows.append((card.claimed or card.first_logged_at or card.modified, math.inf))
    return windows
