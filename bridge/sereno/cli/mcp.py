"""`mcp`."""

import click

from sereno.home.folder import Home
from sereno.workspace.workspace import Workspace


@click.command()
def mcp() -> None:
    """Serve the board over MCP, on standard input and output."""
    from sereno.cli.mcp_server import server

    server(Workspace.open(Home.find())).run()
