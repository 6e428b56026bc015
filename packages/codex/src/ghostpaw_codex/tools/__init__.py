"""The seven tools. Each plugs into any LLM SDK by its name, description, schema and handler."""

from typing import Any

from ghostpaw_codex.tools import _dismiss, _inspect, _remember, _retire, _review, _revise, _search
from ghostpaw_core.tools import Tool

__all__ = ["codex_tools", "get_codex_tool_by_name", "list_codex_tool_definitions"]

codex_tools = (
    _search.tool,
    _review.tool,
    _inspect.tool,
    _remember.tool,
    _revise.tool,
    _retire.tool,
    _dismiss.tool,
)


def get_codex_tool_by_name(name: str) -> Tool | None:
    """The tool of that name, if there is one."""
    return next((tool for tool in codex_tools if tool.name == name), None)


def list_codex_tool_definitions() -> list[dict[str, Any]]:
    """Each tool's name, description, input schema and annotations, as MCP lists them."""
    return [tool.definition for tool in codex_tools]
