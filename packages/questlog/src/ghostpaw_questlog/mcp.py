"""Questlog as an MCP server."""

import os
from typing import Any

from mcp.server import Server

from ghostpaw_core.mcp import create_server, serve
from ghostpaw_questlog._product import PRODUCT

__all__ = ["create_questlog_mcp_server", "serve_questlog_mcp"]


def create_questlog_mcp_server(db_path: str | os.PathLike[str] | None = None) -> Server[Any]:
    """The SDK's server, to run on a transport of your own."""
    return create_server(PRODUCT, db_path)


def serve_questlog_mcp(db_path: str | os.PathLike[str] | None = None) -> None:
    """Serve on standard input and output until the input ends."""
    serve(PRODUCT, db_path)
