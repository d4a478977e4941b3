"""A runner's own variables: those of its `env_file`, then its `env`, with `$NAME` and `~` expanded."""

import os
import re
from collections.abc import Iterator, Mapping

from sereno.config.schema import Runner
from sereno.errors import SerenoError, cause_of
from sereno.text.catalogue import troubles

_REFERENCE = re.compile(r"(?P<escape>\\?)\$(?:\{(?P<braced>\w+)(?::-(?P<default>[^{}]*))?\}|(?P<bare>\w+))", re.ASCII)


def variables(runner: Runner, *, strict: bool = True) -> dict[str, str]:
    """With `strict`, a line that would be misread raises. No error repeats a value."""
    found: dict[str, str] = {}
    from_config = ((name, value, False) for name, value in runner.env.items())
    for name, value, is_literal in (*(_lines(runner.env_file, strict) if runner.env_file else ()), *from_config):
        found[name] = value if is_literal else _expanded(name, value, {**os.environ, **found}, strict)
    return found


def _lines(path: str, strict: bool) -> Iterator[tuple[str, str, bool]]:
    """Each name, its value, and whether that is in single quotes."""
    from dotenv.parser import parse_stream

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
    """A `$` in the middle of a word, or that names no variable, is part of the value: secrets have those."""

    def meaning(reference: re.Match[str]) -> str:
        other, default = reference["braced"] or reference["bare"], reference["default"]
        starts_a_word = reference.string[: reference.start()][-1:] in " /:;,="
        if other in known and (starts_a_word or reference["braced"]):
            return reference[0][1:] if reference["escape"] else known[other] or _REFERENCE.sub(meaning, default or "")
        if reference["escape"] or not starts_a_word:
            return reference[0]
        if default is not None or other == name:
            return _REFERENCE.sub(meaning, default or "")
        if strict and (reference["braced"] or (other.isupper() and reference.string.startswith("/", reference.end()))):
            raise SerenoError(troubles.NO_SUCH_VARIABLE(name=name))
        return reference[0]

    value = _REFERENCE.sub(meaning, value)
    parts = value.strip(":").split(":") if name.endswith("PATH") else [value]  # an empty one would mean the vault
    return ":".join(os.path.expanduser(part) if part.startswith("~/") else part for part in parts)
