"""A runner's own variables: those of its `env_file`, then its `env`, with `$NAME` and `~` expanded."""

import os
import re
from collections.abc import Iterator, Mapping

lazy from dotenv.parser import parse_stream

from sereno.config.schema import Runner
from sereno.errors import SerenoError, cause_of
from sereno.text.catalogue import troubles

_REFERENCE = re.compile(
    r"(?P<escape>\\?)\$(?:\{(?P<braced>\w+)(?::-(?P<default>[^{}]*))?\}|(?P<bare>[A-Za-z]\w*))", re.ASCII
)
_SECRET = r"(?i)secret|(?:key|token|pass(?:word|wd|phrase)?|pwd?|credential|auth|hash|salt)s?(?:_?\d+)?$"


def variables(runner: Runner, *, strict: bool = True) -> dict[str, str]:
    """With `strict`, a line that would be misread raises. No error repeats a value."""
    found: dict[str, str] = {}
    from_config = ((name, value, False) for name, value in runner.env.items())
    for name, value, is_literal in (*(_lines(runner.env_file, strict) if runner.env_file else ()), *from_config):
        found[name] = value if is_literal else _expanded(name, value, {**os.environ, **found}, strict)
    return found


def _lines(path: str, strict: bool) -> Iterator[tuple[str, str, bool]]:
    """Each name, its value, and whether that is in single quotes."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            bindings = list(parse_stream(file))
    except (OSError, UnicodeDecodeError) as error:
        cause = cause_of(error) if isinstance(error, OSError) else troubles.NOT_UTF8
        raise SerenoError(troubles.ENV_FILE_UNREADABLE(path=path, cause=cause)) from None
    for binding in bindings:
        name, value, text = binding.key or "", binding.value, binding.original.string
        if value is not None and re.fullmatch(r"[A-Za-z_][\w.-]*", name) and not re.match(r"[“”‘’]|.*\0", value):
            yield name, value, text.partition("=")[2].lstrip().startswith("'")
        elif strict and (binding.error or name):
            line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise SerenoError(troubles.ENV_FILE_LINE(path=path, line=line))


def _expanded(name: str, value: str, known: Mapping[str, str], strict: bool) -> str:
    def meaning(reference: re.Match[str]) -> str:
        other, default = reference["braced"] or reference["bare"], reference["default"]
        if not _is_meant(reference, name) or (reference["escape"] and other not in known):
            return reference[0]
        if other in known:
            return reference[0][1:] if reference["escape"] else known[other] or _REFERENCE.sub(meaning, default or "")
        if default is not None or other == name:
            return _REFERENCE.sub(meaning, default or "")
        if strict and (reference["braced"] or (other.isupper() and reference.string.startswith("/", reference.end()))):
            raise SerenoError(troubles.NO_SUCH_VARIABLE(name=name))
        return reference[0]

    value = _REFERENCE.sub(meaning, value)
    parts = value.strip(":").split(":") if name.endswith("PATH") else [value]  # an empty one would mean the vault
    return ":".join(os.path.expanduser(part) if part.startswith("~/") else part for part in parts)


def _is_meant(reference: re.Match[str], name: str) -> bool:
    """Whether a `$` is meant as a reference, and is not just one of a password's characters."""
    before, after = reference.string[: reference.start()][-1:], reference.string[reference.end() :][:1]
    is_path = re.match(r"~?/|\$\{?\w+\}?/", reference.string)
    if re.search(_SECRET, name) and not is_path:
        edges = " :" if reference["braced"] else " "
        return before in edges and after in edges
    return bool(reference["braced"]) or before in " /:;,=@\"'-_.(" or after == "/"
