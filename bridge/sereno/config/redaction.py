"""What must never be written to a card, an alert, a transcript or the bus."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import msgspec

from sereno.config.schema import Config
from sereno.config.variables import variables
from sereno.errors import SerenoError
from sereno.home.folder import Home, inside_run

REDACTED = "[redacted]"
MIN_VARIABLE = 16

_PROVIDERS = "ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|OPENCODE|AWS|AZURE|GOOGLE|CLOUDSDK"


def is_secret(variable: str) -> bool:
    """By its name, for those of a model's provider."""
    return bool(re.match(f"(?:{_PROVIDERS})_.*(?:KEY|TOKEN|SECRET)", variable))


class PrivateBroker(msgspec.Struct, frozen=True):
    port: int
    password: str


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        self.secrets: list[str] = []
        self._add(secrets)

    def _add(self, secrets: Iterable[str]) -> None:
        plain = set(filter(None, secrets))
        in_json = {msgspec.json.encode(secret).decode()[1:-1] for secret in plain}
        self.secrets = sorted(plain | in_json | set(self.secrets), key=len, reverse=True)

    def learn(self, values: Iterable[str]) -> None:
        """The values of variables, of which the short ones are too likely to be ordinary words."""
        self._add(part for value in values for part in (value, *value.splitlines()) if len(part) >= MIN_VARIABLE)

    def __call__(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, REDACTED)
        return text

    @classmethod
    def of(cls, config: Config, home: Home) -> Redactor:
        private = home.load("broker.json", PrivateBroker)
        password = urlsplit(config.broker.url).password or ""
        secrets = [private.password if private else "", password, unquote(password)]
        for url in (*config.notifier.urls, config.watchdog.ping_url):
            secrets += [url, *_tokens(url)]
        values = [value for name, value in os.environ.items() if is_secret(name)]
        for runner in config.runners.values():
            values += runner.env.values()
            with suppress(SerenoError):  # the launch reports it
                own = variables(runner, strict=False)
                # An agent keeps the value that it started with, though the file may have changed since.
                values += [*own.values(), *(os.environ.get(name, "") for name in own if inside_run())]
        redactor = cls(secrets)
        redactor.learn(values)
        return redactor


def _tokens(url: str) -> Iterator[str]:
    """The parts of a destination that would be a secret on their own, such as an ntfy topic."""
    for part in re.split(r"[/:@?&=#]", url.partition("://")[2]):
        if len(part) >= 12 and "." not in part and not (part.isalpha() and part.islower()):
            yield from (part, unquote(part))
