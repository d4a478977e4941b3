"""The owner's settings of a CLI, and those that a run gets in their place."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec
lazy import json5

from sereno.errors import SerenoError, cause_of
from sereno.system import disk
from sereno.text.catalogue import outcomes
from sereno_dispatcher.runners.adapter import Unconfined


def parsed[T](text: str, source: str, shape: type[T]) -> T:
    """These CLIs allow comments in their JSON."""
    try:
        return msgspec.convert(json5.loads(text.strip() or "{}"), shape)
    except ValueError as error:
        raise Unconfined(outcomes.UNREADABLE_SETTINGS(path=source, cause=str(error))) from None


def read[T](path: str, shape: type[T]) -> T:
    """Empty if there is no such file."""
    return parsed(read_text(path), path, shape)


def read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise Unconfined(outcomes.UNREADABLE_SETTINGS(path=path, cause=cause_of(error))) from None


def write(home: str, path: str, content: dict[str, Any] | str) -> None:
    """In the agent's own home, where an earlier run may have left a link in the way."""
    remove(home, path)
    folder, name = os.path.split(path)
    with disk.entered(home, folder, make=True) as descriptor:
        made = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=descriptor)
    with open(made, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else msgspec.json.encode(content))


def remove(home: str, path: str) -> None:
    folder, name = os.path.split(path)
    with suppress(OSError, SerenoError), disk.entered(home, folder) as descriptor:
        os.unlink(name, dir_fd=descriptor)


def secrets_in(settings: object, name: str = "") -> Iterator[str]:
    if isinstance(settings, dict):
        yield from (each for key, value in settings.items() for each in secrets_in(value, key.lower()))
    elif isinstance(settings, str) and re.search("(key|token|access|refresh|authorization|secret|password)$", name):
        yield settings.removeprefix("Bearer ")


def host_of(url: object) -> list[str]:
    """With its port, if the URL gives one."""
    return [urlsplit(url).netloc.rpartition("@")[2]] if isinstance(url, str) and "://" in url else []
