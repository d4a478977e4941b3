"""Has a running card been given new instructions? What plugins and Obsidian do by themselves is no change."""

import os
import re

from sereno.board.card import Card, digest_of, read_body
from sereno.home import runs
from sereno.home.runs import Run
from sereno.notes.links import Vault, target
from sereno.text.vocabulary import fold

_LINK = r"\[\[[^\[\]\n]+\]\]|\[[^\[\]\n]*\]\([^()\n]+\)"
_CODE = r"(?s)(```.*?```|~~~.*?~~~|`[^`\n]+`)"
_HEADING = r"(?m)^ {0,3}#{1,6}[ \t]+(.*)$"
_QUOTES = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "…": "..."})
_UNDERSCORED = r"(?<!\S)(__?)([^\W_][^_\n]*)\1(?![\w/])"
_BRACKETED_URL = r"<(https?://[^\s<>]+)>"
_HEADING_ENDS = " \t\r#.:"


def was_edited(card: Card, run: Run, vault: Vault) -> bool:
    if card.digest == run.job.digest:
        return False
    before, after = run.load(runs.INSTRUCTIONS, str), read_body(vault.root, card).instructions
    titles = {title.strip(_HEADING_ENDS) for title in (fold(run.job.title), card.name)}
    if before is None or digest_of(_plain(before, titles)) != digest_of(_plain(after, titles)):
        return True
    links = zip(re.findall(_LINK, before), re.findall(_LINK, after), strict=False)
    return not all(old == new or _follows_a_rename(old, new, card, run, vault) for old, new in links)


def _plain(text: str, titles: set[str]) -> str:
    """Without its links, a heading that is only its title, the case of the others, and what a linter restyles."""

    def heading(found: re.Match[str]) -> str:
        words = fold(found[1]).strip(_HEADING_ENDS)
        return "" if words in titles else words

    def prose(part: str) -> str:
        part = re.sub(_BRACKETED_URL, r"\1", re.sub(_HEADING, heading, part).translate(_QUOTES))
        return re.sub(_UNDERSCORED, lambda found: found[2].join(["*" * len(found[1])] * 2), part)

    parts = re.split(_CODE, re.sub(_LINK, "[]", text))
    return "".join(part if place % 2 else prose(part) for place, part in enumerate(parts))


def _follows_a_rename(old: str, new: str, card: Card, run: Run, vault: Vault) -> bool:
    """The old link now leads nowhere, and the new one to a note of the same name, or that was touched in the run."""
    file = None if "://" in target(old) else vault.resolve(new, card.path)
    if file is None or _besides_the_note(old) != _besides_the_note(new):
        return False
    former = vault.resolve(old, card.path)
    was_moved = _name_in(old) == _name_in(new) or os.stat(file).st_ctime >= run.began()
    return former == file or (former is None and was_moved)


def _name_in(link: str) -> str:
    return target(link).rpartition("/")[2].removesuffix(".md")


def _besides_the_note(link: str) -> tuple[str, str]:
    """The heading that it points to, and its label unless that is just the note's name."""
    label = link[2:-2].partition("|")[2] if link.endswith("]]") else link[1:].partition("]")[0]
    heading = re.search(r"#[^|\])]*", link.partition("](")[2] or link)
    return heading[0] if heading else "", "" if label == _name_in(link) else label
