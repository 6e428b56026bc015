"""Questlog's twelve tools, for any LLM SDK."""

from typing import Any

from ghostpaw_core.tools import Tool
from ghostpaw_questlog.tools import (
    capture,
    inspect,
    organize,
    plan,
    repeat,
    retire,
    review,
    reward,
    run,
    search,
    shape,
    tag,
)

__all__ = ["get_questlog_tool_by_name", "list_questlog_tool_definitions", "questlog_tools"]

questlog_tools: tuple[Tool, ...] = (
    search.tool,
    review.tool,
    inspect.tool,
    capture.tool,
    shape.tool,
    plan.tool,
    run.tool,
    organize.tool,
    repeat.tool,
    tag.tool,
    reward.tool,
    retire.tool,
)


def get_questlog_tool_by_name(name: str) -> Tool | None:
    """The tool of that name, or None."""
    return next((tool for tool in questlog_tools if tool.name == name), None)


def list_questlog_tool_definitions() -> list[dict[str, Any]]:
    """Each tool's name, description, input schema and annotations, as MCP lists them."""
    return [tool.definition for tool in questlog_tools]
