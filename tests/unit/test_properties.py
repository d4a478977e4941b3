"""What holds for any text. HYPOTHESIS_PROFILE=long tries far more."""

import re
from itertools import islice

import yaml
from hypothesis import given
from hypothesis import strategies as st

from sereno.board import card
from sereno.notes import body, header
from sereno.notes.body import LogLine
from sereno.notes.edit import Edit, apply
from sereno.schedule.parse import parse_schedule
from sereno.text import escape
from sereno.text.vocabulary import Column, Field, Language
from sereno_notifier.push.message import Entry, Push

NOON = 1_790_000_040.0
TRAPS = [
    "<%",
    "%>",
    "---",
    "## Log",
    "\n",
    "\r\n",
    "`$= x`",
    "`word`",
    "`",
    "```dataviewjs",
    "<img src=x>",
    "![](u)",
    "%%",
    '"',
    "\\",
    ": ",
    " #",
    "[[",
    "]]",
    "\x85",
    "\u2028",
    "\ufeff",
    "null",
    "$$",
]
texts = st.lists(st.sampled_from(TRAPS) | st.text(max_size=8), max_size=8).map("".join)
lines = texts.map(escape.one_line).filter(bool)
THEIRS = [
    "hora: 17:46",
    "tags: [a,   b]  # theirs",
    "list:\n  - one\n  - 'two'",
    "# a comment",
    "",
    "text: |\n  first\n\n  second",
    '"quoted key": {a: 1}',
    "emoji: 🌙 ñ",
    "empty:",
    "folded: a long\n  value",
]
OURS = ["Reason: old", "rutas:\n  - a\n  - b", "attempts:", "agent: 'x y'", "blocked: no"]
BODIES = ["Do it.", "", "# Title", "```\n## Log\n- not a log\n```", "## Log", "## Notes", "- item", "***", "é  "]
settings = st.fixed_dictionaries(
    {},
    optional={
        Field.REASON: st.none() | lines,
        Field.AGENT: st.none() | lines,
        Field.OUTPUTS: st.none() | st.lists(lines, min_size=1, max_size=3).map(tuple),
        Field.ATTEMPTS: st.integers(0, 9),
        Field.BLOCKED: st.booleans(),
    },
)
edits = st.builds(Edit, settings, st.lists(st.builds(LogLine, st.just(NOON), st.just("agent"), lines), max_size=2))
_OWNED = re.compile(r"(?i)(reason|motivo|agente?|outputs|rutas|attempts|intentos|blocked|bloqueada):|  - [ab]$")


def parsed(text):
    return card.parse("Board/pending/Card.md", Column.PENDING, (0, 0, 0, 0), text.encode())


def not_ours(text):
    start = header.read(text).body
    head = [line for line in text[:start].splitlines(keepends=True) if not _OWNED.match(line.rstrip())]
    return head, [line for line in text[start:].splitlines(keepends=True) if " agent: " not in line]


@given(
    st.lists(st.sampled_from(THEIRS + OURS), unique=True),
    st.lists(st.sampled_from(BODIES), max_size=6),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.lists(edits, max_size=5),
    st.sampled_from(Language),
)
def test_any_sequence_of_edits_keeps_the_bytes_that_are_not_ours(entries, paragraphs, eol, bom, changes, language):
    before = after = bom + "\n".join(["---", *entries, "---", *paragraphs, ""]).replace("\n", eol)
    for change in changes:
        after = apply(after, change, language)
    (old_head, old_body), (new_head, new_body) = not_ours(before), not_ours(after)
    assert new_head == old_head
    assert new_body[: len(old_body)] == old_body
    assert "".join(new_body[len(old_body) :]).strip() in ("", "## Log", "## Registro")
    assert parsed(after).digest == parsed(before).digest
    assert parsed(after).lines == sum(len(change.lines) for change in changes)


@given(lines, lines, st.lists(lines, min_size=1, max_size=3).map(tuple))
def test_any_reason_log_line_or_output_reads_back_and_stays_inert(reason, words, outputs):
    text = apply(
        "Do it.\n", Edit({Field.REASON: reason, Field.OUTPUTS: outputs}, [LogLine(NOON, "agent", words)]), Language.EN
    )
    found = header.read(text)
    assert [entry.value for entry in found.entries] == [reason, outputs]
    assert yaml.safe_load(text[4 : found.end]) == {"reason": reason, "outputs": list(outputs)}
    assert body.read(text, found.body).log == [LogLine(NOON, "agent", words)]
    assert parsed(text).flaw is None
    assert len(text.splitlines()) == 9
    assert "<%" not in text
    assert not re.search(r"[`<]|%%|!\[", re.sub(r"\\.|`\w[\w ./-]*`", "_", text[found.body :]))


@given(st.binary(max_size=60) | texts.map(lambda text: f"---\n{text}\n---\n{text}".encode()))
def test_any_bytes_are_a_card_that_is_either_flawed_or_editable(data):
    found = card.parse("Board/pending/Card.md", Column.PENDING, (0, 0, 0, 0), data)
    if found.flaw is None:
        assert parsed(apply(data.decode(), Edit({Field.AGENT: "me"}), Language.EN)).agent == "me"


@given(texts)
def test_any_title_is_one_visible_file_name(title):
    name = escape.file_name(title)
    assert not re.search(r'^\.|[/\\:*?"<>|#^\[\]\n\0]', name)
    assert len(name.encode()) <= 180


@given(
    st.sampled_from(["daily 02:30", "every 7m", "*/20 1-3 * * *", "mon,thu 18:30", "cada 6h"]), st.floats(1.7e9, 1.9e9)
)
def test_slots_only_go_forward_and_the_latest_is_one_of_them(words, moment):
    slots = list(islice(parse_schedule(words).after(moment), 5))
    assert [moment, *slots] == sorted({moment, *slots})
    assert parse_schedule(words).latest(moment, slots[-1] - 1) == slots[-2]


@given(
    st.lists(st.builds(Entry, lines.map(lambda name: name[:40]), lines, lines), min_size=1, max_size=60),
    st.integers(140, 4000),
)
def test_a_message_fits_any_limit(entries, limit):
    assert 0 < len(Push("title", entries, more="and {} more").body(limit).encode()) <= limit
