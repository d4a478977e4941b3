"""May this card close? The command, the dispatcher and MCP all ask here."""

import math
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from sereno.board.card import Card
from sereno.board.contracts import Contract, ContractChecker
from sereno.board.profiles import Profile, Profiles, Unroutable
from sereno.home.runs import Run, Window
from sereno.notes.links import is_url, target
from sereno.text.catalogue import refusals
from sereno.text.message import Message
from sereno.text.vocabulary import Result
from sereno.workspace.workspace import Workspace

MAX_OUTPUTS = 200
MAX_OUTPUT_CHARACTERS = 24_000  # so that they always fit in the header


def refusal(card: Card, result: Result, run: Run | None, workspace: Workspace) -> Message | None:
    """What stands in the way of closing with this result, and how to mend it."""
    profiles, checker = workspace.profiles, workspace.checker
    if result is Result.NOTHING:
        return against_nothing(card, profiles, checker)
    windows = run.windows() if run else _without_run(card, workspace.history.work_since_last_close(card.key))
    return against_done(card, windows, profiles.contracts.values(), checker)


def against_done(
    card: Card, windows: Sequence[Window], contracts: Iterable[Contract], checker: ContractChecker
) -> Message | None:
    """`windows` are when the card was being worked on. Writing a file and moving it both set its ctime."""
    if not card.outputs:
        return refusals.NO_OUTPUTS
    if len(card.outputs) > MAX_OUTPUTS or sum(map(len, card.outputs)) > MAX_OUTPUT_CHARACTERS:
        return refusals.TOO_MANY_OUTPUTS(count=MAX_OUTPUTS, size=MAX_OUTPUT_CHARACTERS)
    own = f"{checker.vault.root}/{card.path}"
    files: list[str] = []
    for output in card.outputs:
        if is_url(target(output)):
            continue
        path = checker.vault.resolve(output, card.path)
        if path is None:
            return refusals.OUTPUT_MISSING(output=output)
        if os.path.samefile(path, own) or own.startswith(path.rstrip("/") + "/"):
            return refusals.OUTPUT_IS_CARD(output=output)
        written = [file for file in _files(path) if _has_content(file)]
        if not written:
            return refusals.OUTPUT_EMPTY(output=output)
        files += written
    if files and not any(start <= os.stat(file).st_ctime <= end for file in files for start, end in windows):
        return refusals.OUTPUT_OLD(outputs=", ".join(card.outputs))
    return next(filter(None, (checker.breach(contract, file) for contract in contracts for file in files)), None)


def against_nothing(card: Card, profiles: Profiles, checker: ContractChecker) -> Message | None:
    if not card.reason:
        return refusals.NEEDS_REASON
    profile: Profile | None = profiles.profile_named(card.agent) if card.agent else None
    with suppress(Unroutable):
        profile = profile or profiles.route(card)
    if profile and profile.flaw:  # so what it consumes is not known
        return profile.flaw.in_note(profile.path)
    for contract in profiles.contracts_named(profile.consumes if profile else ()):
        if breaches := list(checker.breaches(contract)):
            more = f" (+{len(breaches) - 1})" if len(breaches) > 1 else ""
            return refusals.NOT_UNDERSTOOD(notes=breaches[0].path + more, cause=breaches[0].cause)
    return None


def _without_run(card: Card, remembered: Sequence[Window]) -> Sequence[Window]:
    """An agent that took the card by hand is not in the history. It began at `claimed`, or when the card was made."""
    is_claimed = remembered and remembered[-1][1] > time.time()
    return (
        remembered if is_claimed else [*remembered, (card.claimed or card.first_logged_at or card.modified, math.inf)]
    )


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
