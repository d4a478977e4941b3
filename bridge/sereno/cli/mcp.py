"""`mcp`."""

import click

from sereno.home.folder import Home
from sereno.workspace.workspace import Workspace
lazy from sereno.cli.mcp_server import server


@click.command()
def mcp() -> None:
    """Serve the board over MCP, on standard input and output."""
    server(Workspace.open(Home.find())).run()
