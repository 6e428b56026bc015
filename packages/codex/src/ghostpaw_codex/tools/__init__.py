"""The seven tools. Each plugs into any LLM SDK by its name, description, schema and handler."""

from typing import Any

from ghostpaw_codex.tools import dismiss, inspect, remember, retire, review, revise, search
from ghostpaw_core.tools import Tool

__all__ = ["codex_tools", "get_codex_tool_by_name", "list_codex_tool_definitions"]

codex_tools = (
    search.tool,
    review.tool,
    inspect.tool,
    remember.tool,
    revise.tool,
    retire.tool,
    dismiss.tool,
)


def get_codex_tool_by_name(name: str) -> Tool | None:
    """The tool of that name, if there is one."""
    return next((tool for tool in codex_tools if tool.name == name), None)


def list_codex_tool_definitions() -> list[dict[str, Any]]:
    """Each tool's name, description, input schema and annotations, as MCP lists them."""
    return [tool.definition for tool in codex_tools]
