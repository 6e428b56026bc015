"""Codex as an MCP server."""

import os
from typing import Any

from mcp.server import Server

from ghostpaw_codex._product import PRODUCT
from ghostpaw_core.mcp import create_server, serve

__all__ = ["create_codex_mcp_server", "serve_codex_mcp"]


def create_codex_mcp_server(db_path: str | os.PathLike[str] | None = None) -> Server[Any]:
    """The SDK's server, to run on a transport of your own. It downloads no model."""
    return create_server(PRODUCT, db_path)


def serve_codex_mcp(db_path: str | os.PathLike[str] | None = None) -> None:
    """Serve on standard input and output until the input ends."""
    serve(PRODUCT, db_path)
