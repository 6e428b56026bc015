"""The storage, tool registry, CLI and MCP server that the GhostPaw packages share."""

__version__ = "0.3.0"
