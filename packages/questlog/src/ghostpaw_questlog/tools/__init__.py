"""Questlog's twelve tools, for any LLM SDK."""

from typing import Any

from ghostpaw_core.tools import Tool
from ghostpaw_questlog.tools import (
    _capture,
    _inspect,
    _organize,
    _plan,
    _repeat,
    _retire,
    _review,
    _reward,
    _run,
    _search,
    _shape,
    _tag,
)

__all__ = ["get_questlog_tool_by_name", "list_questlog_tool_definitions", "questlog_tools"]

questlog_tools: tuple[Tool, ...] = (
    _search.tool,
    _review.tool,
    _inspect.tool,
    _capture.tool,
    _shape.tool,
    _plan.tool,
    _run.tool,
    _organize.tool,
    _repeat.tool,
    _tag.tool,
    _reward.tool,
    _retire.tool,
)


def get_questlog_tool_by_name(name: str) -> Tool | None:
    """The tool of that name, or None."""
    for tool in questlog_tools:
        if tool.name == name:
            return tool
    return None


def list_questlog_tool_definitions() -> list[dict[str, Any]]:
    """Each tool's name, description, input schema and annotations, as MCP lists them."""
    return [tool.definition for tool in questlog_tools]
