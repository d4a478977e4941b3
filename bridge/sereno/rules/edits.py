"""Has a running card been given new instructions? What plugins and Obsidian do by themselves is no change."""

import re

from sereno.board.card import Card, digest_of, read_body
from sereno.home import runs
from sereno.home.runs import Run
from sereno.notes.links import Vault, target
from sereno.text.vocabulary import fold

_LINK = re.compile(r"\[\[[^\[\]\n]+\]\]|(?<=\])\([^()\n]+\)")
_HEADING = re.compile(r"(?m)^ {0,3}#{1,6}[ \t]+(.*)$")
_STYLE = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "…": "..."})
_MARKUP = re.compile(r"(?m)(?<!\w)[*_]+(?=\S)|(?<=\S)[*_]+(?!\w)|<(?=https?://)|(?<=\S)>(?!\S)|^[ \t]*\d+[.)](?= )")


def was_edited(card: Card, run: Run, vault: Vault) -> bool:
    if card.digest == run.job.digest:
        return False
    before = run.load(runs.INSTRUCTIONS, str)
    after = read_body(vault.root, card).instructions
    return before is None or differ(before, after, {fold(run.job.title), card.name}, card.path, vault)


def differ(before: str, after: str, titles: set[str], path: str, vault: Vault) -> bool:
    if digest_of(_plain(before, titles)) != digest_of(_plain(after, titles)):
        return True
    links = zip(_LINK.findall(before), _LINK.findall(after), strict=False)
    return not all(_is_same_link(old, new, path, vault) for old, new in links)


def _plain(text: str, titles: set[str]) -> str:
    """Without its links, a heading that is only its title, the case of the others, and what a linter restyles."""

    def heading(found: re.Match[str]) -> str:
        words = fold(found[1]).strip(" \t\r#.:")
        return "" if words in titles else words

    return _MARKUP.sub("", _HEADING.sub(heading, _LINK.sub("[]", text)).translate(_STYLE))


def _is_same_link(old: str, new: str, path: str, vault: Vault) -> bool:
    """Or the same but for the renaming of its note, after which the old one leads nowhere."""
    old, new = (link if link[0] == "[" else f"[]{link}" for link in (old, new))
    if old == new or re.sub(r"^[^#|]*", "", old.rstrip("])")) != re.sub(r"^[^#|]*", "", new.rstrip("])")):
        return old == new
    now = vault.resolve(new, path) if "://" not in target(old) else None
    return now is not None and vault.resolve(old, path) in (None, now)
