"""The adapter of each kind of runner."""

from sereno_dispatcher.runners.adapter import Adapter
from sereno_dispatcher.runners.claude.adapter import Claude
from sereno_dispatcher.runners.codex.adapter import Codex
from sereno_dispatcher.runners.command import Command

ADAPTERS: dict[str, Adapter] = {"claude": Claude(), "codex": Codex(), "command": Command()}
