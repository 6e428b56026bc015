"""MCP on the official SDK. Nothing else in GhostPaw imports the SDK, which is slow to load."""

from ghostpaw_core.mcp.server import create_server, serve

__all__ = ["create_server", "serve"]
