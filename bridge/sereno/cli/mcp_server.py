"""The board's MCP tools. Each is one call to the function that the command uses."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from sereno import actions, overview, verdicts
from sereno.card import Card
from sereno.desk import Desk
from sereno.errors import SerenoError, explain
from sereno.home import inside_run
from sereno.survey import Survey
from sereno.topics import Summary, summary

_INSTRUCTIONS = (
    "A kanban board of markdown cards. `claim` a card, `show` it, `log` a milestone at once and at each step, and "
    "end with `done`, `nothing` or `block`. Never guess: block and say what you need. `card` is an id or a title."
)


class Tools:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._known: Survey | None = None
        self._turn = threading.Lock()  # the SDK runs each call on a thread

    def list(self, include_done: bool = False) -> str:
        """The open cards as JSON, each with `waiting`: why it cannot run now, or null."""
        with self._answering():
            return _json(overview.listed(self._survey(), with_done=include_done))

    def show(self, card: str) -> str:
        """One card, with its whole text and its runs."""
        with self._answering():
            return _json(overview.shown(self._survey(), card))

    def add(self, title: str, body: str = "", profile: str = "") -> str:
        """Put a new card in pending. `body` is its instructions, and `profile` who does it."""
        return self._change(lambda: actions.add(self._desk, title, body, profile))

    def claim(self, agent: str, card: str | None = None) -> str:
        """Take a pending card in the name of `agent`: the given one, or else the next that is ready."""
        if inside_run():
            raise ToolError("Inside a run, `claim` is refused: the run already has its card.")
        return self._change(lambda: actions.claim(self._survey(), agent, card))

    def log(self, text: str, card: str | None = None) -> str:
        """Add one line to a card's log."""
        return self._change(lambda: verdicts.log(self._desk, card, text))

    def done(self, outputs: tuple[str, ...], card: str | None = None, say: str = "") -> str:
        """Close a card. `outputs` are the paths, [[links]] or URLs that you produced, and `say` sums them up."""
        return self._change(lambda: verdicts.done(self._desk, card, outputs, say))

    def nothing(self, reason: str, card: str | None = None) -> str:
        """Close a card that had nothing to do."""
        return self._change(lambda: verdicts.nothing(self._desk, card, reason))

    def block(self, reason: str, card: str | None = None) -> str:
        """Hand a card back to its owner, saying what you need."""
        return self._change(lambda: verdicts.block(self._desk, card, reason))

    def _survey(self) -> Survey:
        if self._known is None:
            self._known = Survey(self._desk, time.time())
        else:
            self._known.update(time.time())
        return self._known

    def _change(self, act: Callable[[], Card]) -> str:
        with self._answering():
            return _json(summary(Summary, act(), time.time()))

    @contextmanager
    def _answering(self) -> Iterator[None]:
        with self._turn:
            self._desk.shelves.refresh()
            try:
                yield
            except (SerenoError, OSError) as error:
                raise ToolError(explain(error)) from None


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def server(desk: Desk) -> MCPServer:
    tools, made = Tools(desk), MCPServer("sereno", instructions=_INSTRUCTIONS, log_level="WARNING")
    for name in ("list", "show", "add", "claim", "log", "done", "nothing", "block"):
        made.add_tool(getattr(tools, name), structured_output=False)
    return made
