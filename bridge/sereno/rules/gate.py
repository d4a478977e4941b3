"""May this card close? The command, the dispatcher and MCP all ask here."""

import math
import os
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from sereno.board.card import Card
from sereno.board.contracts import Contract, ContractChecker
from sereno.board.profiles import Profile, Profiles, Unroutable
from sereno.config.policy import Access, Policy
from sereno.home import runs
from sereno.home.runs import Run, Window
from sereno.notes.files import MAX_BLANK, is_blank
from sereno.notes.links import FileList, is_url, target
from sereno.text.catalogue import refusals
from sereno.text.message import Message
from sereno.text.vocabulary import Result
from sereno.workspace.workspace import Workspace

MAX_OUTPUTS = 200
MAX_OUTPUT_CHARACTERS = 24_000  # so that they always fit in the header


class Work(Struct, frozen=True):
    """What is known of how a card was worked on."""

    windows: Sequence[Window]  # when. Writing a file and moving it both set its ctime.
    gone: Collection[str] = ()  # the paths that its runs removed or moved
    confined_by: Policy | None = None  # if it could reach nothing but the vault


def refusal(card: Card, result: Result, run: Run | None, workspace: Workspace) -> Message | None:
    """What stands in the way of closing with this result, and how to mend it."""
    profiles, checker, config = workspace.profiles, workspace.checker, workspace.config
    if result is Result.NOTHING:
        return against_nothing(card, profiles, checker)
    if run is None:
        work = Work(_without_run(card, workspace.history.work_since_last_close(card.key)))
    else:
        policy = Policy(config.vault, config.board, workspace.home.root) if run.job.only_in_vault else None
        work = Work(run.windows(), run.load(runs.GONE, list[str]) or (), policy)
    return against_done(card, work, profiles.contracts.values(), checker)


def against_done(card: Card, work: Work, contracts: Iterable[Contract], checker: ContractChecker) -> Message | None:
    if not card.outputs:
        return refusals.NO_OUTPUTS
    if len(card.outputs) > MAX_OUTPUTS or sum(map(len, card.outputs)) > MAX_OUTPUT_CHARACTERS:
        return refusals.TOO_MANY_OUTPUTS(count=MAX_OUTPUTS, size=MAX_OUTPUT_CHARACTERS)
    vault, own = checker.vault, f"{checker.vault.root}/{card.path}"
    gone = FileList(path.rstrip("/") for path in work.gone)
    files: list[str] = []
    took_away = False
    for output in (each for each in card.outputs if not is_url(target(each))):
        path = vault.resolve(output, card.path)
        if path is None or (work.confined_by and work.confined_by.access(path) is Access.HIDDEN):
            wanted = target(vault.from_obsidian_url(output) or output).removeprefix(vault.root + "/")
            if not gone.resolve(wanted.removeprefix("./"), card.path):
                return refusals.OUTPUT_MISSING(output=output)
            took_away = True
            continue
        if os.path.samefile(path, own) or own.startswith(path.rstrip("/") + "/"):
            return refusals.OUTPUT_IS_CARD(output=output)
        written = [file for file in _files(path) if _has_content(file)]
        if not written:
            return refusals.OUTPUT_EMPTY(output=output)
        files += written
    if work.confined_by and not (files or took_away):
        return refusals.NEEDS_A_FILE
    times = (os.stat(file).st_ctime for file in files)
    if files and not took_away and not any(start <= at <= end for at in times for start, end in work.windows):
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
    if os.path.getsize(file) > MAX_BLANK:
        return True
    with open(file, "rb") as opened:
        return not is_blank(opened.read())
