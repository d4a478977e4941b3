"""Text that looks as if it should hold a card, in a place where it would not. Such a card never runs."""

import re
from collections.abc import Iterable, Sequence
lazy from difflib import get_close_matches

from sereno.errors import Flaw
from sereno.notes import body, header
from sereno.notes.fields import moment_in
from sereno.notes.header import Entry
from sereno.notes.links import target
from sereno.text.catalogue import flaws
from sereno.text.times import AmbiguousDate
from sereno.text.vocabulary import Answer, Field, Term, squash

_SUSPECT = re.compile(
    r"(?im)^[^\w\n]*(?:[-—–]{3}|[—–]|<{7}|(?:blocked|bloquead|draft|borrador|ask.?first|preguntar.?antes)\w*\W{0,3}:)"
)
_PROPERTY = r"[\W_]{0,8}(\w[\w -]{0,30}?)[*_\"' ]*::?(.*)"
_DASHES = r"[\s\ufeff\u200b]*(?:-{2,}|-*[—–][-—–]*|\+\+\+)\s*"


# What other task tools call things, without case or separators, and the field of Sereno's that does the same.
_OTHER_TOOLS = {
    Field.AFTER: "blockedby dependson dependencies dependency waitingfor waitingon prerequisites "
    "dependede bloqueadapor",
    Field.SCHEDULE: "recurrence recurring recurs repeat repeats rrule cron every recurrencia repeticion",
    Field.NOT_BEFORE: "scheduled scheduleddate scheduledfor scheduledat start startdate starts startafter runat defer "
    "deferred deferuntil snooze snoozed snoozeuntil snoozeduntil wait waituntil programada inicio",
    Field.DRAFT: "enabled enable active activa activo activada activado habilitada habilitado",
}
_MEANT = {key: field for field, keys in _OTHER_TOOLS.items() for key in keys.split()}
_HOLDING = (
    r"blocked|cancell?ed|pause[d]?|(?:on)?hold|disabled|inactive|suspended|draft|someday|deferred|waiting"
    r"|(?:pending|awaiting|needs|waitingfor)(?:approval|review)|enespera|borrador|pendientede(?:aprobacion|revision)"
    r"|(?:bloquead|cancelad|pausad|desactivad|inactiv|suspendid)[ao]"
)
_ASKING = (
    r"ask(?:me|before)\w*|ask|(?:requires?|required)approval|approvalrequired|(?:approve|confirm)first|preguntar\w*"
)


def in_header(others: Sequence[Entry]) -> Flaw | None:
    for entry in others:
        key = squash(entry.key)
        words = [entry.value] if isinstance(entry.value, str) else entry.value or ()
        answers, meant = set(map(Answer.read, words)), _MEANT.get(key)
        if key in ("kanbanplugin", "excalidrawplugin"):
            return Flaw(entry.line, flaws.PLUGIN_FILE)
        says_so = key in ("status", "state", "estado") and any(_holds(target(word)) for word in words)
        switched_off = meant is Field.DRAFT and Answer.NO in answers
        if says_so or switched_off or (Answer.YES in answers and (_holds(key) or _misspelt(key))):
            return Flaw(entry.line, flaws.SEEMS_TO_HOLD(key=entry.key))
        is_set = entry.value is None or any(squash(word) not in ("", "none", "never", "na", "n/a") for word in words)
        if meant in (Field.AFTER, Field.SCHEDULE) and is_set and answers != {Answer.NO}:
            return Flaw(entry.line, flaws.OTHER_TOOLS_FIELD(key=entry.key, own=meant))
        puts_off = meant is Field.NOT_BEFORE and key.startswith(("scheduled", "defer", "snooze"))
        if puts_off and is_set and _moment(entry) is None and None in answers:
            own = Field.SCHEDULE if key == "scheduled" else Field.NOT_BEFORE  # the first may be a slip
            return Flaw(entry.line, flaws.OTHER_TOOLS_FIELD(key=entry.key, own=own))
    return of_ask_first(others)


def of_ask_first(others: Iterable[Entry]) -> Flaw | None:
    """A slip in this field would let through the very work that was to be approved."""
    for entry in others:
        key = squash(entry.key)[:30]
        if not isinstance(entry.value, str) or Answer.read(entry.value) is not Answer.YES:
            continue
        if re.fullmatch(_ASKING, key) or get_close_matches(key, ("askfirst", "preguntarantes"), cutoff=0.8):
            return Flaw(entry.line, flaws.SEEMS_TO_ASK(key=entry.key))
    return None


def foreign_date(others: Iterable[Entry]) -> tuple[str, float] | None:
    """The latest of the fields by which another tool would put the card off. It matters only while it is to come."""
    dated = ((entry.key, _moment(entry)) for entry in others if _MEANT.get(squash(entry.key)) is Field.NOT_BEFORE)
    return max(((key, moment) for key, moment in dated if moment), key=lambda found: found[1], default=None)


def _moment(entry: Entry) -> float | None:
    """Of a date whose day and month could be either way round, the later."""
    try:
        return moment_in(entry.value) if isinstance(entry.value, str) else None
    except AmbiguousDate as error:
        return error.latest
    except ValueError:
        return None


def _holds(word: str) -> bool:
    return bool(re.fullmatch(_HOLDING, squash(word)))


def _misspelt(key: str) -> bool:
    if not key.startswith(("b", "d", "is")):  # `locked` is a word of its own
        return False
    return bool(get_close_matches(key[:20], ("blocked", "bloqueada", "draft", "borrador"), cutoff=0.8))


def in_body(text: str, fields: type[Term] = Field) -> Flaw | None:
    source, start = header.split(text) or (None, int(text.startswith("\ufeff")))
    misplaced = flaws.HEADER_NOT_FIRST if source is None else flaws.PROPERTIES_IN_BODY
    if not _SUSPECT.search(text[start:]):
        return None
    if re.match(r"---[ \t]*\r(?!\n)", text[start:]):
        return Flaw(1, flaws.BARE_CARRIAGE_RETURNS)
    fence = merge = stray = 0
    first = text.count("\n", 0, start) + 1
    for number, (_, line, is_code) in enumerate(body.rows(text, start), first):
        if is_code or not line.strip():
            continue
        if line.startswith("<<<<<<< "):
            merge = number
        elif merge and line.startswith(">>>>>>> "):
            return Flaw(merge, flaws.MERGE_MARKERS)
        elif re.fullmatch(_DASHES, line[:200]):
            if stray:
                return Flaw(fence, misplaced)
            fence = number
        elif found := re.match(_PROPERTY, line):
            field = fields.read(found[1])
            stray = stray or (number if fence and field not in (None, Field.TAGS) else 0)
            if (
                field in (Field.BLOCKED, Field.DRAFT, Field.ASK_FIRST)
                and Answer.read(found[2][:40].strip("*_] ")) is Answer.YES
            ):
                return Flaw(fence or number, misplaced)
        elif not line.lstrip().startswith("- "):
            fence = stray = 0
    return None
