"""`mcp`."""

from importlib.util import find_spec

import click

from sereno.errors import SerenoError
from sereno.home.folder import Home
from sereno.workspace.workspace import Workspace


@click.command()
def mcp() -> None:
    """Serve the board over MCP, on standard input and output."""
    if find_spec("mcp") is None:
        raise SerenoError("The MCP server is an extra. In Sereno's folder, run: uv tool install '.[mcp]'")
    from sereno.cli.mcp_server import server

    server(Workspace.open(Home.find())).run()
