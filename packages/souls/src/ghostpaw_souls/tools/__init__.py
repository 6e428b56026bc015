"""The seven tools. Each has `name`, `description`, `input_schema` and `handler(db, input)`."""

from typing import Any

from ghostpaw_core.tools import Tool
from ghostpaw_souls.tools._inspect import inspect_souls_item
from ghostpaw_souls.tools._level_up import level_up_soul
from ghostpaw_souls.tools._manage import manage_soul
from ghostpaw_souls.tools._observe import observe_soul
from ghostpaw_souls.tools._refine import refine_soul
from ghostpaw_souls.tools._review import review_souls
from ghostpaw_souls.tools._search import search_souls

__all__ = ["get_souls_tool_by_name", "list_souls_tool_definitions", "souls_tools"]

souls_tools = (
    search_souls,
    review_souls,
    inspect_souls_item,
    observe_soul,
    refine_soul,
    level_up_soul,
    manage_soul,
)


def get_souls_tool_by_name(name: str) -> Tool | None:
    """The tool of this name, if there is one."""
    for tool in souls_tools:
        if tool.name == name:
            return tool
    return None


def list_souls_tool_definitions() -> list[dict[str, Any]]:
    """The tools as MCP lists them."""
    return [tool.definition for tool in souls_tools]
