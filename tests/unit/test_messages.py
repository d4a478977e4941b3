"""The catalogue, and that a board speaks one language."""

import ast
import pkgutil
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from string import Formatter

import pytest

from sereno.config.kinds import KINDS
from sereno.home.spawn import Program
from sereno.text import catalogue
from sereno.text.message import Message, joined
from sereno.text.vocabulary import Language
from sereno_dispatcher import manual_edits
from sereno_dispatcher.runners.kinds import ADAPTERS

ROOT = Path(__file__).parents[2]
SOURCES = [path for top in ("bridge", "dispatcher", "watcher", "notifier") for path in (ROOT / top).rglob("*.py")]
SENTENCES = {
    (page.name, name): value
    for page in pkgutil.iter_modules(catalogue.__path__)
    for name, value in vars(import_module(f"{catalogue.__name__}.{page.name}")).items()
    if isinstance(value, Message)
}


def places(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_no_translation_is_missing():
    for name, sentence in SENTENCES.items():
        assert places(sentence.english) == places(sentence.spanish), name
        has_words = re.search(r"[a-z]", re.sub(r"{\w+}", "", sentence.english))
        assert sentence.spanish
        assert sentence.english != sentence.spanish or not has_words, name


def test_every_sentence_is_used_and_is_given_just_its_places():
    used = set()
    for path in SOURCES:
        tree = ast.parse(path.read_text())
        imports = (node for node in ast.walk(tree) if getattr(node, "module", None) == catalogue.__name__)
        pages = {alias.asname or alias.name: alias.name for node in imports for alias in node.names}
        calls = {
            node.func: {word.arg for word in node.keywords} for node in ast.walk(tree) if isinstance(node, ast.Call)
        }
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and (page := pages.get(getattr(node.value, "id", ""))):
                used.add((page, node.attr))
                assert node not in calls or calls[node] == places(SENTENCES[page, node.attr].english), (path, node.attr)
    assert used == set(SENTENCES)


def test_nothing_outside_the_catalogue_chooses_its_words_by_language():
    assert {path.name for path in SOURCES if ".pick(" in path.read_text()} == {"message.py", "vocabulary.py"}


def test_a_value_is_never_read_as_a_template():
    assert joined(["{a} {0", Message("{b}", "{b}")(b="{c}")]).worded(Language.ES) == "{a} {0 {c}"


@pytest.mark.parametrize(
    ("text", "told"),
    [("x" * (2**20 + 1), "supera 1 MiB"), ("---\n{a: 1, intentos: x}\n---\nHazlo.", "un número entero")],
    ids=["large", "value"],
)
def test_a_spanish_board_is_told_in_spanish(spanish, night_of, text, told):
    spanish.configure(watchdog={"invalid_after": "0s"})
    spanish.save(spanish.folder("pending") / "Tarjeta.md", text)
    night = night_of(spanish)
    night.dispatch()
    [alert] = night.watch()
    assert told in alert.message
    assert not re.search(r"\b(the|is|it|must|and)\b", alert.message)


def test_an_unexpected_error_leaves_its_traceback_in_the_log_without_secrets(world, night, monkeypatch):
    world.configure(notifier={"urls": ["json://host/Secret0Token0123456"]}, watchdog={"invalid_after": "0s"})
    monkeypatch.setattr(manual_edits, "answer", lambda *_: {}["Secret0Token0123456"])
    world.card("Card", "result: cancelled")
    night.dispatch()
    assert "Traceback (most recent call last)" in world.journal()
    assert "KeyError: '[redacted]'" in night.watch()[0].message
    assert "Secret0" not in world.journal()


def test_every_program_that_sereno_starts_exists_and_every_kind_has_its_adapter():
    assert [program for program in Program if not find_spec(program.value)] == []
    assert set(ADAPTERS) == set(KINDS)
