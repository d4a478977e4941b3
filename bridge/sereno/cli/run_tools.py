"""The MCP tools of a run. Each asks the keeper to run the command of the same name, with no shell in between."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from sereno.cli import door


def log(text: str) -> str:
    """Add one line to your card's log."""
    return _ask("log", "--json", "--", text)


def done(outputs: tuple[str, ...], say: str = "") -> str:
    """Close your card. `outputs` are the paths, [[links]] or URLs that you produced, and `say` sums them up."""
    return _ask("done", "--json", "--say", say, "--", *outputs)


def nothing(reason: str) -> str:
    """Close your card because there was nothing to do."""
    return _ask("nothing", "--json", "--", reason)


def block(reason: str, options: tuple[str, ...] = ()) -> str:
    """Hand your card back to its owner, saying in one line what you need. `options` are up to three short answers,
    which the owner can give with one tap."""
    return _ask("block", "--json", *(f"--option={option}" for option in options), "--", reason)


def add(title: str, body: str = "", profile: str = "") -> str:
    """Put a new card in pending. `body` is its instructions, and `profile` who does it."""
    return _ask("add", "--json", "--profile", profile, "--body", "-", "--", title, given=body)


def move(path: str, to: str) -> str:
    """Rename or move a note, an attachment or a folder, and update every link to it. It never overwrites.

    Both paths start at the vault's root. If `to` is a folder, it is moved into that.
    """
    return _ask("move", "--", path, to)


def trash(path: str) -> str:
    """Move a note, an attachment or a folder to the vault's trash. The path starts at the vault's root."""
    return _ask("trash", "--", path)


def recent(since: str = "") -> str:
    """List the notes changed since a date, or within a duration such as "2d". By default: since this schedule last
    ran, or else in the last day."""
    return _ask("recent", "--", since)


def _ask(*arguments: str, given: str = "") -> str:
    code, output, errors = door.ask(list(arguments), given.encode(errors="replace"))
    if code:
        raise ToolError(errors.decode(errors="replace").removeprefix("Error: ").strip())
    return output.decode(errors="replace").strip()


def server() -> MCPServer:
    made = MCPServer("sereno", log_level="WARNING")
    for tool in (log, done, nothing, block, add, move, trash, recent):
        made.add_tool(tool, structured_output=False)
    return made


if __name__ == "__main__":
    server().run()
