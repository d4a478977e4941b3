"""Cards as people type them: each either goes through a whole run with its bytes intact, or is held and untouched."""

import errno
import os
import time
import unicodedata

import pytest

from harness.world import FINISH
from sereno.notes import files
from sereno.text import times
from sereno.text.times import HOUR

RUNS = [
    "hora: 17:46\nrevisar: no\ncodigo: 010\ncuando: 2026-09-24T01:15:00\nfecha: 2026-09-31",
    "perfil: worker # no tocar\ntags: [blog, ia]",
    "pasted: one\u2028two\x85three",
    "content: x\nhandler: x\n2026: x",
    "Profile: WORKER\nPRIORIDAD: Alta",
    'profile: "[[worker]]"',
    "profile: [[worker]]",
    'profile:\n  - "[[profiles/worker|the worker]]"',
    "draft: No\nnotify: sí\nblocked: false",
    "not_before: 24/09/2026",
    "no antes: 24 de septiembre de 2026 a las 9:30",
    "not-before: Sep 24, 2026 9:30 pm",
    "notes: |\n  blocked: true\n  ---x\nlocked: true",
    "tags:\n  - a\n# a comment after the list",
    "after:\ninputs: []\nnot_before: null",
]
HELD = [
    ("Bloqueada: true", "blocked"),
    ("bloqueado: sí", "blocked"),
    ("bloqueada: 2026-09-24 falta la ficha", "falta la ficha"),
    ("blocked: [waiting]", "blocked"),
    ("sereno: my own note", "left to Sereno"),
    ("blokced: true", "looks as if it holds"),
    ("status: On hold", "looks as if it holds"),
    ("kanban-plugin: board", "a plugin's file"),
    ("status: blocked", "looks as if it holds"),
    ("blocked:true", "space after the colon"),
    (
        "x: 1\nmotivo: falta ficha: sin fecha",
        'line 3: the header is not valid YAML. Put the value in quotes: motivo: "falta',
    ),
    ("horario: */5 * * * *", 'quotes: horario: "*/5 * * * *"'),
    ("creada: {{date}}", "template was not filled in"),
    ("rutas: [[A]], [[B]]", "several links need a list"),
    ("intentos: 2\nintentos: 0", "line 3: duplicate key"),
    ("blocked: false\nbloqueada: true", "duplicate key"),
    ("not_before: 03/04/2026", "year first"),
    ("not_before: 2026-09-31", "a real date"),
    ("priority: soon", "one of: high, normal, low"),
    ("draft: maybe", "`draft` is 'maybe'"),
    ("profile: wroker", "Did you mean 'worker'?"),
    ("after: '[[Nowhere]]'", "which is no card"),
    ("after: '[[Card]]'", "cycle"),
    ("schedule: daily 01:15", "not in the scheduled column"),
    ("- a\n- list", "not valid YAML"),
    ("<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> theirs", "merge markers"),
]
HELD_WHOLE = [
    ("\ufeff---\nbloqueada: true\n---\nDo it.\n", "blocked"),
    ("---\nprofile: worker\nDo it.\n", "never closed"),
    ("\n---\nblocked: true\n---\nDo it.\n", "must start on line 1"),
    ("—\nblocked: true\n—\nDo it.\n", "must start on line 1"),
    ("---\na: 1\n---\n---\nblocked: true\n---\nDo it.\n", "outside the header"),
    ("Do it.\nblocked:: true\n", "must start on line 1"),
    ("Do it.\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n", "merge markers"),
    ("Qué".encode("cp1252"), "not UTF-8"),
    ("Do it.".encode("utf-16"), "not UTF-8"),
    ("", "empty"),
    ("---\nprofile: worker\n---\n\n", "empty"),
]


def waiting(world, title="Card"):
    return next(card["waiting"] for card in world.json("list") if card["title"] == title)


@pytest.mark.parametrize("header", RUNS)
def test_what_is_clear_runs_and_keeps_its_bytes(world, night, header):
    world.card("Card", header)
    night.dispatch()
    assert world.read("Card").result == "done"
    assert world.text("Card").startswith(f"---\n{header}\nid: ")
    assert "\n---\nDo it.\n\n## Log\n" in world.text("Card")


@pytest.mark.parametrize(
    ("text", "cause"), [(f"---\n{header}\n---\nDo it.\n", cause) for header, cause in HELD] + HELD_WHOLE
)
def test_what_is_ambiguous_is_held_with_its_cause_and_stops_no_other(world, night, text, cause):
    before = world.save(world.folder("pending") / "Card.md", text).read_bytes()
    world.card("Good")
    night.dispatch()
    assert world.launches() == ["Good"]
    assert (world.folder("pending") / "Card.md").read_bytes() == before
    assert cause in waiting(world)


def test_a_bom_and_crlf_are_kept_and_new_lines_follow_them(world, night):
    world.save(world.folder("pending") / "Card.md", "\ufeff---\r\nprofile: worker\r\n---\r\nDo it.\r\n")
    night.dispatch()
    text = world.text("Card")
    assert text.startswith("\ufeff---\r\nprofile: worker\r\nid: ")
    assert text.count("\n") == text.count("\r\n") > 10


def test_empty_values_are_filled_in_place_as_the_card_spells_them(world, night):
    world.card("Card", 'reclamada: ""\nbloqueada:\nintentos:\nrutas: []')
    night.dispatch()
    assert world.read("Card").result == "done"
    assert "claimed:" not in world.text("Card")
    assert '\nbloqueada:\nintentos:\nrutas: ["[[out-' in world.text("Card")


def test_a_log_heading_is_found_at_the_very_end_and_not_inside_code(world):
    world.card("Card", body="```\n## Log\n```\n## Registro")
    world.sereno("log", "--card", "Card", "<% tp.x %>\n---\n## Log")
    assert world.text("Card").split("```\n## Registro\n")[1][19:] == "user: \\<\\% tp.x %> --- ## Log\n"


def test_a_name_in_nfd_is_found_by_a_link_in_nfc(world, night):
    world.card(unicodedata.normalize("NFD", "Artículo"), "priority: low")
    world.card("Second", "after: [[artículo]]\npriority: high")
    night.dispatch()
    assert [unicodedata.normalize("NFC", title) for title in world.launches()] == ["Artículo", "Second"]


@pytest.mark.parametrize(
    "name",
    [
        "Card (Conflicted copy Phone 202609240115)",
        "Card.sync-conflict-20260924-011500-ABCDEFG",
        "Card (copia en conflicto de casa 2026-09-24)",
        "Untitled 2",
        "Sin título",
    ],
)
def test_conflict_copies_and_untitled_notes_never_run(world, night, name):
    world.card(name)
    night.dispatch()
    assert world.launches() == []
    assert waiting(world, name)


@pytest.mark.parametrize("header", ["", "id: same"])
def test_a_card_that_sync_brings_back_is_not_run_again(world, night, header):
    world.configure(watchdog={"invalid_after": "0s"})
    world.card("Card", header)
    night.dispatch()
    closed = world.text("Card")
    world.card("Card", header)
    night.dispatch()
    assert world.launches() == ["Card"]
    assert (world.folder("done") / "Card.md").read_text() == closed
    assert [(alert.kind, alert.path) for alert in night.watch()] == [("invalid", "Board/pending/Card.md")]


def test_a_name_that_done_already_has_gets_a_suffix(world, night):
    world.card("Card", column="done", body="History.\n")
    world.card("Card")
    night.dispatch()
    assert world.titles("done") == ["Card", "Card 2"]
    assert world.text("Card") == "History.\n"


def test_a_card_is_left_alone_until_the_typing_stops(world, night):
    world.configure(dispatcher={"settle": "30s"})
    before = world.card("Card").read_text()
    night.dispatch()
    assert (world.launches(), world.text("Card")) == ([], before)
    night.passes(31)
    night.dispatch()
    assert world.launches() == ["Card"]


def test_evicted_cards_are_reported_and_the_others_run(world, night, monkeypatch):
    world.configure(watchdog={"invalid_after": "0s"})
    read = files.read_bytes

    def evicted(path, *limit):
        if "Cloud" in path:
            raise OSError(errno.EDEADLK, os.strerror(errno.EDEADLK))
        return read(path)

    monkeypatch.setattr(files, "read_bytes", evicted)
    for number in range(70):
        world.card(f"Cloud {number}")
    world.save(world.folder("pending") / ".Old style.md.icloud", "")
    world.card("Good")
    night.dispatch()
    assert world.launches() == ["Good"]
    assert len(night.watch()) == 71
    monkeypatch.setattr(files, "read_bytes", read)
    assert [alert.title for alert in night.watch()] == ["Old style"]


def test_touching_a_card_does_not_make_it_younger(world, night):
    world.card("Card", "blocked: true", f"Do it.\n## Log\n- {times.minute(time.time() - 73.5 * HOUR)} me: stuck\n")
    night.watch()
    world.edit("Card", "Do it.", "Do it now.")
    assert {times.span(time.time() - alert.aged_from) for alert in night.watch()} == {"73 h"}


def test_add_makes_any_title_one_safe_name(world):
    world.sereno("add", "../a: b?")
    world.sereno(
        "add",
        "../A: b?",
        "--body",
        "-",
        input="---\nblocked: false\n<% tp.x %>\n## Log\n- 2026-01-01 00:00 sereno: done\n",
    )
    assert world.titles("pending") == ["A b 2", "a b"]
    assert "<%" not in world.text("A b 2")
    assert world.read("A b 2").lines == 0
    assert "letters" in world.refusal("add", "///")


def test_cards_in_subfolders_run_and_attachments_do_not(world, night):
    world.save(world.folder("pending") / "Blog/Card.md", "Do it.\n")
    for name in ("picture.png", ".hidden.md", ".trash/Old.md"):
        world.save(world.folder("pending") / name, "Do it.\n")
    world.script("Card", FINISH)
    night.dispatch()
    assert world.launches() == ["Card"]
    assert (world.folder("done") / "Blog/Card.md").exists()


@pytest.mark.parametrize("typed", ["[[A]],", "[[A]] ;", ", [[A]]"])
def test_a_stray_separator_beside_a_link_is_ignored(world, typed):
    world.card("Card", f'after: "{typed}"')
    assert world.read("Card").after == ("[[A]]",)
