"""The adapter of each kind of runner."""

from sereno_dispatcher.runners.acp.adapter import Acp
from sereno_dispatcher.runners.acp.gemini import Gemini
from sereno_dispatcher.runners.acp.opencode import OpenCode
from sereno_dispatcher.runners.adapter import Adapter
from sereno_dispatcher.runners.claude.adapter import Claude
from sereno_dispatcher.runners.codex.adapter import Codex
from sereno_dispatcher.runners.command import Command

ADAPTERS: dict[str, Adapter] = {
    "claude": Claude(),
    "codex": Codex(),
    "gemini": Gemini(),
    "opencode": OpenCode(),
    "acp": Acp(),
    "command": Command(),
}
