"""Whose change each step is. A span is a stretch in which a run could have changed one path, or any."""

import math
import os
from collections.abc import Iterable, Sequence
from enum import IntEnum

import msgspec
from msgspec import Struct

from sereno.changes.change import Claim, folders_above
from sereno.home.runs import VERDICT, Run, Verdict
from sereno.notes.links import Vault
from sereno.store import steps
from sereno.store.database import Store
from sereno.store.steps import Step

ANYWHERE = ""


class _Span(Struct, frozen=True):
    path: str
    words: str  # of its command
    after_step: int
    began: float  # 0 if a save was made as it began, so that no clock is needed
    until_step: float


class _Evidence(IntEnum):
    NONE = 0
    POSSIBLE = 1  # the run was at work, and could have changed anything
    NAMED = 2  # and its command or its outputs name the file
    CERTAIN = 3  # a tool call changed this very path


class _Activity:
    """One run's spans and outputs."""

    def __init__(self, store: Store, run: str) -> None:
        began, outputs = store.execute("select began, outputs from runs where id = ?", [run]).fetchone() or (0, None)
        self.began, self.outputs = began, set(map(os.fsdecode, msgspec.msgpack.decode(outputs))) if outputs else set()
        self.spans: dict[str, list[_Span]] = {}
        statement = "select path, words, after_step, began, until_step from spans where run = ?"
        for key, words, after, start, until in store.execute(statement, [run]):
            span = _Span(os.fsdecode(key), words, after, start, math.inf if until is None else until)
            for path in (span.path, *folders_above(span.path)):  # writing a file may make its folders
                self.spans.setdefault(path, []).append(span)

    def evidence(self, step: Step) -> _Evidence:
        paths = {step.path, step.path.rstrip("/"), *(folder[:-1] for folder in folders_above(step.path))}
        if any(self._covers(span, step) for path in paths for span in self.spans.get(path, ())):
            return _Evidence.CERTAIN
        spans = [span for span in self.spans.get(ANYWHERE, ()) if self._covers(span, step)]
        name = step.path.rstrip("/").rpartition("/")[2]
        if spans and (paths & self.outputs or any(name in span.words for span in spans)):
            return _Evidence.NAMED
        return _Evidence.POSSIBLE if spans else _Evidence.NONE

    def _covers(self, span: _Span, step: Step) -> bool:
        """A time from before the run means a clock that cannot be trusted, or a file that moved with its folder."""
        return span.after_step < step.id <= span.until_step and not self.began <= step.at < span.began


def open_span(
    store: Store, run: str, call: str, paths: Iterable[str], *, after_step: int, began: float = 0.0, words: str = ""
) -> None:
    drop_span(store, run, call)
    rows = ((run, call, os.fsencode(path), words, after_step, began) for path in paths)
    store.executemany("replace into spans values (?, ?, ?, ?, ?, ?, null)", rows)


def close_spans(store: Store, run: str, call: str | None = None) -> None:
    """That of one call, or all that the run has open. The vault must just have been saved."""
    statement = "update spans set until_step = ? where run = ? and until_step is null and call = coalesce(?, call)"
    store.execute(statement, [steps.last_id(store), run, call])


def drop_span(store: Store, run: str, call: str) -> None:
    store.execute("delete from spans where run = ? and call = ?", [run, call])


def name_outputs(store: Store, run: str, paths: Iterable[str]) -> None:
    outputs = msgspec.msgpack.encode(list(map(os.fsencode, paths)))
    store.execute("update runs set outputs = ? where id = ?", [outputs, run])


def work_out(store: Store, run: str, ended: float = math.inf) -> list[tuple[Claim, bool]]:
    """Each step that is the run's, and whether that is certain. What is dated after it `ended` may be anybody's."""
    (after_step,) = store.execute("select after_step from runs where id = ?", [run]).fetchone()
    statement = "select distinct run from spans where run != ? and (until_step is null or until_step > ?)"
    own, others = (
        _Activity(store, run),
        [_Activity(store, each) for (each,) in store.execute(statement, [run, after_step])],
    )
    found = []
    for step in steps.since(store, after_step):
        mine = own.evidence(step)
        theirs = max((other.evidence(step) for other in others), default=_Evidence.NONE) if mine else mine
        is_theirs = theirs > mine and (theirs is _Evidence.CERTAIN or step.before is None)
        if mine and not is_theirs:
            is_late = step.at > ended and mine is not _Evidence.CERTAIN
            claim = Claim(step, theirs >= mine or is_late, mine >= _Evidence.NAMED)
            found.append((claim, mine is _Evidence.CERTAIN))
    return found


def keep(store: Store, run: str, claims: Iterable[Claim]) -> None:
    rows = ((run, claim.step.id, claim.contested, claim.named) for claim in claims)
    store.executemany("replace into claims values (?, ?, ?, ?)", rows)


def kept(store: Store, runs: Sequence[str]) -> list[Claim]:
    """Those of runs that have ended, in the order of their steps."""
    statement = f"""select {steps.COLUMNS}, contested, named from claims join steps on steps.id = step
        where run in ({", ".join("?" * len(runs))}) group by step order by step"""
    return [Claim(Step.from_row(row), bool(row[-2]), bool(row[-1])) for row in store.execute(statement, runs)]


def outputs_of(run: Run, vault: str) -> list[str]:
    """The files that its verdict names, from the vault's root."""
    verdict, resolve = run.load(VERDICT, Verdict), Vault(vault).resolve
    files = (resolve(output, run.job.path) for output in (verdict.outputs if verdict else ()))
    return [file.removeprefix(vault + "/") for file in files if file]
