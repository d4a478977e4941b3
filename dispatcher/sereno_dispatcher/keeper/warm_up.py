"""Does once, before any fork, what each keeper would otherwise do for itself: import, compile patterns, study types."""

import time
from importlib import import_module

import msgspec

from sereno.board import card as cards
from sereno.config.redaction import is_secret
from sereno.home import runs
from sereno.notes.body import SERENO, LogLine
from sereno.notes.edit import Edit, apply
from sereno.notes.links import is_url
from sereno.text import escape
from sereno.text.vocabulary import Column, Field, Language

_CARD = '---\nid: a\nclaimed: 2030-01-01T12:00\ninputs: ["[[Note]]"]\n---\nDo it.\n'


def warm_up() -> None:
    for module in ("sereno.cli.agent", "sereno.cli.user"):
        import_module(module)
    for record in (runs.Job, runs.Stop, runs.Verdict, runs.Recorded):
        msgspec.json.Decoder(record)
    edit = Edit({Field.OUTPUTS: (escape.link("Note"),)}, [LogLine(time.time(), SERENO, "[[Note]]")])
    cards.parse("Card.md", Column.RUNNING, (0, 0, 0, 0), apply(_CARD, edit, Language.EN).encode())
    is_url("Note")
    is_secret("PATH")
