"""Turns a schedule's slots into copies: one per slot, one to catch up, and a log line for each that it passes over."""

import re
import time
from contextlib import suppress
from itertools import islice, takewhile

from sereno.board.card import Card, copy_id, mark_of
from sereno.notes import body, header
from sereno.notes.body import LogLine
from sereno.notes.edit import Edit, apply
from sereno.notes.fields import read_text
from sereno.rules.readiness import Hold, Wait, settles_at
from sereno.text import escape, times
from sereno.text.schedule import parse_schedule
from sereno.text.vocabulary import Column, Field, Mark, fold
from sereno.workspace.state import BoardState

MAX_BLOCKED = 3
_MAX_COUNTED = 10_000
_STATE = (
    *(Field.SCHEDULE, Field.LAST_RUN, Field.NOT_BEFORE, Field.DRAFT, Field.BLOCKED, Field.REASON),
    *(Field.OUTPUTS, Field.RESULT, Field.AGENT, Field.CLAIMED, Field.ATTEMPTS, Field.COST),
)
_PASSED_OVER = re.compile(r"[^:]+: (\d+), (\S+ \S+?)(?: → (\S+ \S+))?; ")


def tend(schedule: Card, hold: Hold | None, state: BoardState) -> None:
    """For a settled schedule. One that is new, changed or just resumed starts with its next slot."""
    seen, wait = state.ledger.timetables, hold.wait if hold else None
    if wait in (Wait.UNFINISHED, Wait.BLOCKED):
        seen[schedule.key] = ""
    if wait not in (None, Wait.EARLY):
        return
    if schedule.last_run is None or seen.get(schedule.key, schedule.schedule) != schedule.schedule:
        just_saved = 0 <= state.now - settles_at(schedule, state) < 2
        start = max(schedule.last_run or 0, schedule.modified if just_saved else state.now)
        schedule = state.workspace.writer.write(schedule, Edit({Field.LAST_RUN: start}))
    elif hold is None:
        schedule = _fire(schedule, state)
    seen[schedule.key] = schedule.schedule


def _fire(schedule: Card, state: BoardState) -> Card:
    """The copy comes first and `last_run` second. After a crash in between, the copy is found and not made again."""
    writer, say, slots = state.workspace.writer, state.workspace.language.pick, parse_schedule(schedule.schedule)
    if not schedule.id:
        schedule = writer.write(schedule, Edit())
    since = max(schedule.last_run or 0, schedule.not_before or 0)
    slot = slots.latest(since, state.now)
    recent = takewhile(lambda copy: copy.slot >= int(since), state.index.copies(schedule.key))
    copies = {copy.slot: copy for copy in (*state.index.open.copies(schedule.key), *recent)}
    since = max([since, *(made for made in copies if made < slot)])
    lines, rewritten = [], False
    if missed := list(islice(takewhile(lambda each: each < slot, slots.after(since)), _MAX_COUNTED)):
        last = times.minute(slots.latest(since, slot - 0.5))
        why = say(
            "Sereno was asleep or stopped, or could not use this card", "Sereno dormía, estaba parado o no podía usarla"
        )
        lines.append(_passed_over(state, Mark.MISSED, len(missed), times.minute(missed[0]), last, why))
    name = _name(schedule, slot)
    same_slot = (each.slot in (0, slot) for each in state.index.named(fold(name)))
    if max(copies, default=0) < slot and not any(same_slot):
        if why := _reason_to_skip(list(copies.values()), state) or _already_served(schedule, slot, state):
            earlier = None if missed or int(since) in copies else _last_skips(schedule, state)
            count, first = earlier or (0, times.minute(slot))
            lines.append(_passed_over(state, Mark.SKIPPED, count + 1, first, times.minute(slot), why))
            rewritten = earlier is not None
        else:
            writer.create(f"{state.workspace.board.folder(Column.PENDING)}/{name}.md", _copy(schedule, slot, state))
    return writer.write(schedule, Edit({Field.LAST_RUN: slot}, lines, replace_last_line=rewritten))


def _name(schedule: Card, slot: float) -> str:
    clock = time.strftime("%Y-%m-%d %H%M%S" if slot % 60 else "%Y-%m-%d %H%M", time.localtime(slot))
    return f"{escape.file_name(schedule.title)} {clock}"


def _reason_to_skip(copies: list[Card], state: BoardState) -> str:
    say = state.workspace.language.pick
    unfinished = [copy for copy in copies if not state.is_finished(copy)]
    if waiting := next((copy for copy in unfinished if not copy.blocked), None):
        return f"[[{waiting.title}]] " + say("was still waiting or running", "aún esperaba o estaba en curso")
    count = len(unfinished)
    return say(f"{count} copies are blocked", f"hay {count} copias bloqueadas") if count >= MAX_BLOCKED else ""


def _already_served(schedule: Card, slot: float, state: BoardState) -> str:
    """After a bad night a late copy takes the next night's work. Another copy would run a night late for ever."""
    last = next(state.index.copies(schedule.key), None)
    if last is None or not state.is_finished(last):
        return ""
    for need in state.dependencies.of(schedule):
        if need.card and need.schedule and last.slot < need.card.slot <= (last.claimed or 0):
            with suppress(ValueError):
                following = parse_schedule(need.schedule.schedule).next(need.card.slot)
                if slot - need.card.slot < following - slot:  # the work that it used was meant for this slot
                    used = state.workspace.language.pick("ran late, and used", "se ejecutó tarde, y usó")
                    return f"[[{last.title}]] {used} [[{need.card.title}]]"
    return ""


def _passed_over(state: BoardState, mark: Mark, count: int, first: str, last: str, why: str) -> LogLine:
    return state.workspace.writer.mark(mark, f"{count}, {first}{f' → {last}' * (count > 1)}; {why}")


def _last_skips(schedule: Card, state: BoardState) -> tuple[int, str] | None:
    """The count and the first slot of the log's last line, if it tells of skips up to the slot before this one."""
    text = read_text(state.workspace.board.absolute(schedule.path))
    content = body.read(text, header.read(text).body)
    if not content.log or not content.last_item or text[slice(*content.last_item)] != content.log[-1].written():
        return None
    found = _PASSED_OVER.match(content.log[-1].text) if mark_of(content.log[-1]) is Mark.SKIPPED else None
    return (
        (int(found[1]), found[2]) if found and (found[3] or found[2]) == times.minute(schedule.last_run or 0) else None
    )


def _copy(schedule: Card, slot: float, state: BoardState) -> str:
    workspace = state.workspace
    text = read_text(workspace.board.absolute(schedule.path))
    start = header.read(text).body
    instructions = (body.read(text, start).instructions + "\n").replace("\n", header.newline(text))
    origin = workspace.language.pick("made from [[{}]] for its slot of {}", "creada desde [[{}]] para su turno de {}")
    line = workspace.writer.line(origin.format(schedule.title, times.minute(slot)))
    return apply(
        text[:start] + instructions, Edit({Field.ID: copy_id(schedule, slot)}, [line], _STATE), workspace.language
    )
