"""The adapter of each kind of runner."""

from sereno.home.runs import Run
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


def clear_away(run: Run) -> None:
    """Once its agent is dead, whether or not its keeper is."""
    ADAPTERS[run.job.kind].clear_away(run.root)
    run.clear_agents_folders()
