"""What the command, the bus and MCP may do."""
