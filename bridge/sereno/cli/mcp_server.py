"""The board's MCP tools. Each is one call to the function that the command uses."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from sereno.board.card import Card
from sereno.bus.topics import Summary, summary
from sereno.cli import run_tools
from sereno.errors import SerenoError, explain
from sereno.home.folder import inside_run
from sereno.operations import agent, views
from sereno.operations.add import add
from sereno.operations.claim import claim
from sereno.workspace.state import BoardState
from sereno.workspace.workspace import Workspace

_INSTRUCTIONS = (
    "A kanban board of markdown cards. `claim` a card, `show` it, `log` a milestone at once and at each step, and "
    "end with `done`, `nothing` or `block`. Never guess: block and say what you need. `card` is an id or a title."
)


class Tools:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: BoardState | None = None
        self._turn = threading.Lock()  # the SDK runs each call on a thread

    def list(self, include_done: bool = False) -> str:
        """The open cards as JSON, each with `waiting`: why it cannot run now, or null."""
        with self._answering():
            return _json(views.listed(self._state(), with_done=include_done))

    def show(self, card: str) -> str:
        """One card, with its whole text and its runs."""
        with self._answering():
            return _json(views.shown(self._state(), card))

    def add(self, title: str, body: str = "", profile: str = "") -> str:
        """Put a new card in pending. `body` is its instructions, and `profile` who does it."""
        return self._change(lambda: add(self._workspace, title, body, profile))

    def claim(self, agent: str, card: str | None = None) -> str:
        """Take a pending card in the name of `agent`: the given one, or else the next that is ready."""
        return self._change(lambda: claim(self._state(), agent, card))

    def log(self, text: str, card: str | None = None) -> str:
        """Add one line to a card's log."""
        return self._change(lambda: agent.log(self._workspace, card, text))

    def done(self, outputs: tuple[str, ...], card: str | None = None, say: str = "") -> str:
        """Close a card. `outputs` are the paths, [[links]] or URLs that you produced, and `say` sums them up."""
        return self._change(lambda: agent.done(self._workspace, card, outputs, say))

    def nothing(self, reason: str, card: str | None = None) -> str:
        """Close a card that had nothing to do."""
        return self._change(lambda: agent.nothing(self._workspace, card, reason))

    def block(self, reason: str, card: str | None = None, options: tuple[str, ...] = ()) -> str:
        """Hand a card back to its owner, saying what you need. `options` are up to three short answers to offer."""
        return self._change(lambda: agent.block(self._workspace, card, reason, options))

    def _state(self) -> BoardState:
        if self._known is None:
            self._known = BoardState(self._workspace, time.time())
        else:
            self._known.update(time.time())
        return self._known

    def _change(self, act: Callable[[], Card]) -> str:
        with self._answering():
            return _json(summary(Summary, act(), time.time()))

    @contextmanager
    def _answering(self) -> Iterator[None]:
        with self._turn:
            self._workspace.profiles.refresh()
            self._workspace.history.database.refresh()
            try:
                yield
            except (SerenoError, OSError) as error:
                raise ToolError(str(explain(error))) from None


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def server(workspace: Workspace) -> MCPServer:
    """Inside a run, only reading is done here."""
    tools, names = Tools(workspace), ["list", "show"]
    if inside_run():
        made = run_tools.server()
    else:
        made = MCPServer("sereno", instructions=_INSTRUCTIONS, log_level="WARNING")
        names += ["add", "claim", "log", "done", "nothing", "block"]
    for name in names:
        made.add_tool(getattr(tools, name), structured_output=False)
    return made
