"""What in a note makes Obsidian fetch an address or run a script, and the least change that stops it.

Parsers differ, so where a construct is in doubt it counts as active.
"""

import html
import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from sereno.notes.code import code_in, templates_in

_REMOTE = r"(?i)(?:https?|ftp|wss?|file):|[/\\]{2}"

_IMAGE = re.compile(r"!++(?=\[)")
_PLAIN_WIKI = re.compile(r"\[\[[^\[\]`<\\\n]*+\]\](?![(\[])")  # [[pic.png]]
_PLAIN_ALT = re.compile(r"\[([^\[\]`<\\]*+)\](?:(\()|\[([^\[\]\\]*+)\](?!\()|(?!\[))")  # [alt](, [alt][label], [label]
_DESTINATION = re.compile(r"[\s>]*+(?:<([^<>\n]*+)>|((?:\\.|[^\s()]|\([^\s()]*+\)|\()++))")  # after `](` or `]:`
_LABEL = re.compile(r"\[((?:[^\[\]\\]|\\.){1,999}+)\]:")  # [label]:

_TAG = re.compile(r"""<([a-zA-Z][\w-]*+)((?:[\s/](?:"[^"]*+"|'[^']*+'|[^<>])*+)?)""")  # <name and its attributes
_ATTRIBUTE = re.compile(r"""([^\s=/"']++)\s*+=[\s>]*+("[^"]*+"?|'[^']*+'?|\S++)""")  # name="value"

_FENCE = re.compile(
    r"(?is)(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?P<language>dataviewjs|dataview|mermaid)\b.*?(?:(?P=fence)|\Z)"
)
_INLINE = re.compile(
    r"(?s)(?:`|<code[^<>]*+>|(?:```|~~~)[^\n`]*+\n)[\s>]*+(?P<sign>\$?=)[^`]*+"
)  # `$= code`, `= query`
_RENDERED_FENCES = ("mermaid", "dataview", "ad-")


class Active(Struct, frozen=True):
    is_script: bool
    texts: tuple[str, ...]  # its addresses, or its code: by these it is known if the vault already had it
    start: int  # with `end` and `inert`, the change that stops it
    end: int
    inert: str


def active_in(text: str) -> list[Active]:
    embeds = [*_images(text), *_tags(text)]
    if embeds and not re.search(r"%%|\$\$", text):  # a comment or a formula could swallow the start of a fence
        fences = [
            each
            for each in code_in(text)
            if each.language is not None and not each.language.startswith(_RENDERED_FENCES)
        ]
        embeds = [each for each in embeds if not any(fence.start <= each.start < fence.end for fence in fences)]
    return [*embeds, *_scripts(text)]


def inert(text: str, choose: Callable[[Active], bool] = lambda _: True) -> str:
    """Making one thing inert can uncover another, such as a tag inside a tag."""
    while chosen := list(filter(choose, active_in(text))):
        text = _changed(text, chosen)
    return text


def _changed(text: str, found: list[Active]) -> str:
    parts, position = [], 0
    for each in sorted(found, key=lambda each: each.start):
        if each.start >= position:
            parts += [text[position : each.start], each.inert]
            position = each.end
    return "".join([*parts, text[position:]])


def _images(text: str) -> Iterator[Active]:
    """Without its `!`, an image is a link."""
    if "![" not in text:
        return
    defined: dict[str, list[str]] = {}
    for label in _LABEL.finditer(text):
        defined.setdefault(_normal(label[1]), []).append(_destination(text, label.end()))
    anywhere = [_destination(text, each.end()) for each in re.finditer(r"\]\(", text)]
    anywhere = [each for each in anywhere + [a for several in defined.values() for a in several] if _is_remote(each)]
    for mark in _IMAGE.finditer(text):
        alt = _PLAIN_ALT.match(text, mark.end())
        if alt:
            inline = [_destination(text, alt.end())] if alt[2] else []
            addresses = tuple(filter(_is_remote, inline + defined.get(_normal(alt[3] or alt[1]), [])))
        else:
            addresses = () if _PLAIN_WIKI.match(text, mark.end()) else tuple(anywhere)
        if addresses:
            yield Active(False, addresses, *mark.span(), "")


def _tags(text: str) -> Iterator[Active]:
    for opening in re.finditer(r"<(?=[a-zA-Z])", text):
        tag = _TAG.match(text, opening.start(), opening.start() + 100_000)
        assert tag
        name, addresses = tag[1].lower(), []
        for attribute, quoted in _ATTRIBUTE.findall(tag[2]):
            value, attribute = quoted.strip("\"'"), attribute.lower()
            is_followed_by_hand = attribute.startswith("xmlns") or (name, attribute) == ("a", "href")
            is_disguised = attribute == "srcdoc" or (attribute == "style" and "\\" in html.unescape(value))
            if is_disguised or (not is_followed_by_hand and re.search(_REMOTE, _as_browser_reads(value))):
                addresses += [] if value.startswith("data:image/") and attribute == "src" else [value]
        if name == "style":
            addresses.append(text[tag.start() :].partition("</style")[0][:100_000])
        if addresses:
            yield Active(False, tuple(addresses), *opening.span(), "&lt;")


def _scripts(text: str) -> Iterator[Active]:
    """Templater reads code blocks too. A query or a diagram counts only if it could put an address together."""
    for template in templates_in(text):
        yield Active(True, (text[template.start : template.end],), template.start, template.start + 1, "&lt;")
    for found in _FENCE.finditer(text):
        language = found["language"].lower()
        has_image = language == "mermaid" and re.search(r"\bimg\W*:", found[0])
        if language == "dataviewjs" or has_image or (language == "dataview" and _builds_embed(found[0])):
            yield Active(True, (found[0],), *found.span("language"), "text")
    for found in _INLINE.finditer(text):
        if found["sign"] == "$=" or _builds_embed(found[0]):
            yield Active(True, (found[0],), *found.span("sign"), f"({found['sign']})")


def _builds_embed(query: str) -> bool:
    """Only its strings can hold markup."""
    strings = re.findall(r'"((?:[^"\\]|\\.)*+)"', query)
    return "embed(" in query or any(re.search(r"!\[|^!$|<(?!/?(?:br|b|i|em|strong) ?/?>)", each) for each in strings)


def _destination(text: str, position: int) -> str:
    found = _DESTINATION.match(text, position, position + 100_000)
    return found[1] or found[2] or "" if found else ""


def _is_remote(address: str) -> bool:
    return bool(re.match(_REMOTE, _as_browser_reads(re.sub(r"\\([^\w\\])", r"\1", address))))


def _as_browser_reads(address: str) -> str:
    return re.sub(r"[\0- ]", "", html.unescape(address))


def _normal(label: str) -> str:
    return " ".join(label.replace(">", " ").split()).casefold()
