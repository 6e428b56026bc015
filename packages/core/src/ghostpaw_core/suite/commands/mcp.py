"""`ghostpaw mcp`."""

from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.cli.runner import bind
from ghostpaw_core.suite.app import Suite


def add_command(suite: Suite) -> None:
    suite.add_command("mcp", bind(serve_mcp, suite), PANEL)


def serve_mcp(suite: Suite) -> None:
    """Serve every product's tools over MCP, on standard input and output."""
    from ghostpaw_core.suite.server import serve_products

    serve_products(suite.products)
