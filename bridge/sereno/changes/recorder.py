"""Records one run: it saves the vault before it, follows its tool calls, and compares the vault after it."""

import math
import os
import stat
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from sereno.board import card as cards
from sereno.board.writer import BoardWriter
from sereno.changes import claims, stubs, telling
from sereno.changes.change import Change, Claim, How, changes_from
from sereno.changes.claims import ANYWHERE
from sereno.changes.inert import Defuser
from sereno.changes.vault_store import VaultStore
from sereno.config.kinds import KINDS
from sereno.config.policy import TRASH, is_litter
from sereno.config.schema import Config, Runner
from sereno.errors import StoreUnavailable
from sereno.home import runs
from sereno.home.folder import Home
from sereno.home.runs import Recorded, Run, Written
from sereno.home.tally import Tally
from sereno.notes.files import MAX_CARD_BYTES
from sereno.store import contents, database, room, steps
from sereno.store.database import Store, StoreDamaged
from sereno.store.save import Progress, counts_as_note
from sereno.store.steps import Step, Version
from sereno.text import escape
from sereno.text.catalogue import changes as words
from sereno.text.message import Message
from sereno.text.vocabulary import Column

StubsFor = Callable[[list[str]], Iterable[str]]  # from the protected paths, where a sandbox will put stubs

TRASH_CALL = "trash"  # begins the name of each call of that tool

_MAX_WORDS = 64 * 1024
_OWNERS_PARTS = ("digest", "schedule", "watch", "profile", "draft")  # of a schedule
_KNOWN_FOLDERS = (TRASH, ".stversions", ".stfolder")  # Sereno and Syncthing make these


class Recorder:
    """Any process may finish what another began. Its methods raise StoreUnavailable."""

    def __init__(self, home: Home, config: Config, writer: BoardWriter, run: Run) -> None:
        self.config, self.writer, self.run, self.name = config, writer, run, run.job.run
        self.store = VaultStore(home, writer.board, config.history)
        self.is_model = KINDS[run.job.kind].is_model
        self._runner = config.runners.get(run.job.runner, Runner())
        self._calls: dict[str, Collection[str] | None] = {}  # under way, with their paths

    def begin(self, stubs_for: StubsFor, on_progress: Callable[[Progress | None], None]) -> list[str]:
        """Returns the dot-paths and instruction files that are in the vault."""
        with suppress(StoreDamaged):  # which has its own alert, and has made way for a new one
            return self._begin(stubs_for, on_progress)
        return self._begin(stubs_for, on_progress)

    def _begin(self, stubs_for: StubsFor, on_progress: Callable[[Progress | None], None]) -> list[str]:
        with self.store.opened(waiting=lambda: on_progress(None)) as store:
            self.store.fit(store)
            protected = self.store.save(store, on_progress=on_progress)
            last = steps.last_id(store), steps.last_id(store, "contents")
            row = [self.name, self.run.key, *last, time.time()]
            store.execute("replace into runs values (?, ?, ?, ?, ?, null, null)", row)
            stubs.expect(store, self.name, self.config.vault, stubs_for(protected))
            if not self._runner.abilities.tells_its_calls or self._runner.trust_vault:  # hooks write at any time
                claims.open_span(store, self.name, "run", [ANYWHERE], after_step=last[0])
        self.run.save(runs.SAVED, self._described(protected) if self.is_model else {})
        return protected

    def call_begins(self, call: str, paths: Collection[str] | None, command: str = "") -> None:
        """For a call that waits until this returns. With no paths, it may change anything."""
        self._calls[call] = paths
        with self._opened() as store:
            self.store.save(store, paths)
            self._open_span(store, call, paths, command, steps.last_id(store), 0.0)

    def call_began(self, call: str, paths: Collection[str] | None, command: str, began: float) -> None:
        """For one that is known only from a stream, and may be over already."""
        if call not in self._calls:
            self._calls[call] = paths
            with self._opened() as store:
                self._open_span(store, call, paths, command, 0, began)

    def call_ended(self, call: str, *, failed: bool = False) -> None:
        """A call that was to write certain paths, and failed, has written none."""
        if call in self._calls:
            paths = self._calls.pop(call)
            with self._opened() as store:
                if failed and paths:
                    claims.drop_span(store, self.name, call)
                else:
                    self.store.save(store, paths)
                    claims.close_spans(store, self.name, call)

    @contextmanager
    def changing(self, tool: str, paths: Collection[str]) -> Iterator[Callable[[str, bytes, bytes], None]]:
        """Around Sereno's own tools, whose paths may be folders. It gives a way to tell of a card's change."""
        call = f"{tool} {cards.new_id()}"
        with self._opened() as store:
            self.store.save(store)
            self._open_span(store, call, paths, "", steps.last_id(store), 0.0)
            database.commit(store)  # so that a kill in the middle leaves the change the run's
            try:
                yield lambda path, before, after: self._card_changed(store, path, before, after)
            finally:
                self.store.save(store)
                claims.close_spans(store, self.name, call)
                database.commit(store)

    def note_what_is_gone(self) -> None:
        """For the gate, while the run lives."""
        with self._opened() as store:
            self.store.save(store)
            self._save_gone(store, self._claims(store, math.inf))

    def finish(self, ended: float = math.inf, timeout: float | None = None) -> Recorded:
        """`ended` is for a comparison that is made late."""
        try:
            with self._opened(timeout) as store:
                recorded = self._finish(store, ended)
        except StoreUnavailable as error:
            if not self.run.has(runs.RECORDED):
                remark = words.NOT_RECORDED(cause=error.text)
                self.run.save(runs.RECORDED, Recorded(Tally(unrecorded=True), [remark]))
                telling.tell_unrecorded(self.store.home, self.config, self.writer, self.run, remark)
            raise
        self.run.save(runs.RECORDED, recorded)
        return recorded

    def _finish(self, store: Store, ended: float) -> Recorded:
        remarks = self.run.load(runs.REMARKS, list[Message]) or []
        if not store.execute("select ended from runs where id = ?", [self.name]).fetchone()[0]:
            protected = self.store.save(store)
            claims.close_spans(store, self.name)
            claims.name_outputs(store, self.name, claims.outputs_of(self.run, self.config.vault))
            if remarks := [*self._defuse(store, ended), *self._appeared(protected)]:
                self.run.save(runs.REMARKS, remarks)  # a second try, after a kill, does not come here
            claims.keep(store, self.name, self._claims(store, ended))
            stubs.clear_away(store, self.name, self.config.vault)
            store.execute("update runs set ended = ? where id = ?", [time.time(), self.name])
            database.commit(store)  # before any box points to a step
        found = claims.kept(store, [self.name])
        self._save_gone(store, found)
        statement = "select path from spans where run = ? and call like ?"
        trashed = {os.fsdecode(path) for (path,) in store.execute(statement, [self.name, f"{TRASH_CALL} %"])}
        changes = [each for each in changes_from(found) if not each.is_folder]
        tally = telling.tell(store, self.store.home, self.config, self.writer, self.run, changes, trashed)
        room.drop_unclaimed(store)
        return Recorded(tally, remarks, list(_written(store, changes)) if cards.origin_of(self.run.job.card) else [])

    @contextmanager
    def _opened(self, timeout: float | None = None) -> Iterator[Store]:
        with self.store.opened(waiting=lambda: None) if timeout is None else self.store.opened(timeout) as store:
            if not store.execute("select 1 from runs where id = ?", [self.name]).fetchone():
                raise StoreUnavailable(words.STORE_LOST)
            yield store

    def _open_span(
        self, store: Store, call: str, paths: Collection[str] | None, command: str, after_step: int, began: float
    ) -> None:
        command = self.writer.redact(command)[:_MAX_WORDS].encode(errors="replace").decode()
        places = [ANYWHERE] if paths is None else paths
        claims.open_span(store, self.name, call, places, after_step=after_step, began=began, words=command)

    def _card_changed(self, store: Store, path: str, before: bytes, after: bytes) -> None:
        """No save looks at the cards, so a change to one is put in by hand."""
        if self.store.covers(path):
            return
        versions = []
        for data in (before, after):
            content = contents.add(store, digest := contents.digest_of([data]), len(data), True)
            contents.fill(store, content, digest, [contents.pack(data)])
            versions.append(Version(content, stat.S_IFREG | 0o644))
        steps.add(store, Step(0, steps.last_id(store) + 1, path, versions[0], versions[1], time.time()))

    def _claims(self, store: Store, ended: float) -> list[Claim]:
        found, stub_paths = claims.work_out(store, self.name, ended), stubs.expected(store)
        return [
            claim
            for claim, is_certain in found
            if is_certain or not (self._is_bookkeeping(store, claim.step) or _is_stub(store, claim.step, stub_paths))
        ]

    def _is_bookkeeping(self, store: Store, step: Step) -> bool:
        """What Sereno wrote on the board; unless it wrote on a schedule whose words had changed."""
        board = self.writer.board
        if not (step.by_sereno and step.path.startswith(board.name + "/")):
            return False
        if not (step.before and step.after and board.column_of(step.path)):
            return True
        texts = (contents.read_small(store, each.content, MAX_CARD_BYTES) for each in (step.before, step.after))
        old, new = (cards.parse(step.path, Column.SCHEDULED, (0, 0, 0, 0), text or b"") for text in texts)
        return all(getattr(old, name) == getattr(new, name) for name in _OWNERS_PARTS)

    def _defuse(self, store: Store, ended: float) -> list[Message]:
        if not self.is_model or self._runner.trust_vault:
            return []
        defuser = Defuser(store, self.writer, embeds=not self._runner.has_network)
        (last_content,) = store.execute("select after_content from runs where id = ?", [self.name]).fetchone()
        before = steps.last_id(store)
        if rewritten := defuser.defuse(changes_from(self._claims(store, ended)), last_content, ended):
            self.store.save(store, rewritten)
            self._open_span(store, "inert", rewritten, "", before, 0.0)
            claims.close_spans(store, self.name)
        return defuser.remarks

    def _described(self, protected: list[str]) -> dict[str, str]:
        """With where each leads, if it is a symbolic link, since a sandbox cannot keep that from being replaced."""
        found = {}
        for path in protected:
            with suppress(OSError):
                whole = f"{self.config.vault}/{path}"
                found[escape.printable(path)] = escape.printable(os.readlink(whole)) if os.path.islink(whole) else ""
        return found

    def _appeared(self, protected: list[str]) -> list[Message]:
        before = self.run.load(runs.SAVED, dict[str, str])
        if before is None or not self.is_model:
            return []
        new = [
            path
            for path, leads_to in self._described(protected).items()
            if before.get(path) != leads_to
            and not (is_litter(os.path.basename(path)) or os.path.basename(path) in _KNOWN_FOLDERS)
            and not stubs.is_empty(f"{self.config.vault}/{path}")
        ]
        return [words.APPEARED(paths=", ".join(sorted(new)[:20]))] if new else []

    def _save_gone(self, store: Store, own: list[Claim]) -> None:
        changes = changes_from([*claims.kept(store, self.run.job.earlier_runs), *own])
        if gone := [each.origin for each in changes if each.how in (How.REMOVED, How.MOVED)]:
            self.run.save(runs.GONE, list(map(escape.printable, gone)))
        else:
            self.run.delete(runs.GONE)


def _written(store: Store, changes: list[Change]) -> Iterator[Written]:
    for change in changes:
        if (left := change.claims[-1].step.after) and counts_as_note(change.path):
            digest, is_new = contents.describe(store, left.content)[0], change.how is not How.MODIFIED
            is_named = change.how is How.MOVED or any(claim.named for claim in change.claims)
            yield Written(os.fsencode(change.path), digest, is_new, is_named and not change.shared)


def _is_stub(store: Store, step: Step, stub_paths: set[str]) -> bool:
    versions = filter(None, (step.before, step.after))
    return step.path.rstrip("/") in stub_paths and not any(contents.describe(store, v.content)[1] for v in versions)
