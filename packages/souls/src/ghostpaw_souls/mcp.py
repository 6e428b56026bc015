"""Souls as an MCP server. Beside the tools and workflows, each active soul is a prompt."""

from typing import Any

from mcp.server import Server

from ghostpaw_core.mcp import create_server, serve
from ghostpaw_core.mcp.served_product import DbPath
from ghostpaw_souls._product import PRODUCT

__all__ = ["create_souls_mcp_server", "serve_souls_mcp"]


def create_souls_mcp_server(db_path: DbPath = None) -> Server[Any]:
    """The SDK's server on this file, or the default one, to run on a transport of your own."""
    return create_server(PRODUCT, db_path)


def serve_souls_mcp(db_path: DbPath = None) -> None:
    """Serve on standard input and output until the input ends."""
    serve(PRODUCT, db_path)
