"""Fuzzes a parser with atheris, which is not one of the project's dependencies.

uv run --with atheris python tests/fuzz.py card -max_total_time=600
uv run --with atheris python tests/fuzz.py schedule -max_total_time=600
"""

import sys
import tempfile
from itertools import islice
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sereno", "cronsim"]):
    from sereno.board import card
    from sereno.errors import Flawed
    from sereno.notes.body import LogLine
    from sereno.notes.edit import Edit, apply
    from sereno.schedule.describe import describe
    from sereno.schedule.parse import parse_schedule
    from sereno.schedule.timetable import Unreadable
    from sereno.text.vocabulary import Column, Field, Language

NOW = 1_790_000_040.0
EDIT = Edit(
    {Field.REASON: "a: b", Field.OUTPUTS: ("[[A]]",), Field.AGENT: None}, [LogLine(NOW, "me", "hi")], [Field.COST]
)
SEEDS = {
    "card": [
        "---\nperfil: [[a]] # c\ntags:\n  - a\nrutas: []\nmotivo: |\n  x\ncost: 1.5\n---\n"
        "Do.\n## Log\n- 2026-09-24 01:15 a: b\n",
        "\ufeff---\r\n{blocked: no, not_before: 24 sep 2026 9:30 pm, agent: 'x', after: ![[b]]}\r\n---\r\n"
        "```\n## Registro",
        "---\n? a\n: &x !!str b\nclaimed: 2026-09-24T01:15:00+02:00\nattempts: 2\n...\n---\n"
        "<<<<<<< a\n>>>>>>> b\n- [x] y",
    ],
    "schedule": [
        "daily 01:15",
        "lunes a viernes a las 9 y 18:30",
        "every 1.5h",
        "*/5 1-3 L jan,feb mon#2",
        "@weekly",
        "every 2 weeks on friday at 5pm starting 2027-01-08 until 2028-01-01",
        "last weekday of every quarter at noon except in august",
        "cada 2h de 9 a 17 entre semana",
        "twice a month on the 1st and 15th at 8 in the evening",
        "DTSTART:20270104T090000 RRULE:FREQ=MONTHLY;INTERVAL=2;BYDAY=MO,-1FR;BYSETPOS=1;BYHOUR=9;UNTIL=20280101",
    ],
}


def parsed(data):
    return card.parse("Board/pending/Card.md", Column.PENDING, (0, 0, 0, 0), data)


def fuzz_card(data):
    """Any bytes parse; and an edit is either refused by name, or changes only what it sets."""
    before = parsed(data)
    if before.flaw:
        return
    try:
        after = parsed(apply(data.decode(), EDIT, Language.EN).encode())
    except Flawed:
        return
    assert (after.flaw, after.reason, after.outputs, after.agent) == (None, "a: b", ("[[A]]",), "")
    assert (after.digest, after.blocked, after.lines) == (before.digest, before.blocked, before.lines + 1)


def fuzz_schedule(data):
    """Any text is refused by name, or can be put in words and has slots that only go forward."""
    try:
        slots = parse_schedule(data.decode(errors="replace"))
    except Unreadable:
        return
    describe(slots).worded(Language.ES)
    moments = [NOW, *islice(slots.counted_from(NOW).after(NOW), 3)]
    assert moments == sorted(set(moments))


if __name__ == "__main__":
    parser = sys.argv.pop(1)
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS[parser]):
            Path(corpus, str(number)).write_bytes(seed.encode())
        atheris.Setup([*sys.argv, "-timeout=2", corpus], {"card": fuzz_card, "schedule": fuzz_schedule}[parser])
        atheris.Fuzz()
