"""Setting one table of a TOML file, so that the rest stays as its user wrote it."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit


def with_table(text: str, group: str, name: str, table: Mapping[str, Any] | None) -> str:
    """The text with `[group.name]` set to `table`, or with None removed.

    tomlkit counts the comments above a table to the one before, and would move or drop them. So
    the lines are edited, unless that gives another meaning, as where the group is written inline.
    """
    if tomllib.loads(text).get(group, {}).get(name) == table:
        return text
    document: Any = tomlkit.parse(text)
    if table is None:
        del document[group][name]
    else:
        document.setdefault(group, {})[name] = table
    exact = tomlkit.dumps(document)
    lines = _without(text, group, name)
    if table is not None:
        line_end = "\r\n" if "\r\n" in text else "\n"
        gap = line_end * (1 if lines.endswith("\n") else 2) if lines else ""
        lines += gap + tomlkit.dumps({group: {name: table}}).replace("\n", line_end)
    with suppress(ValueError):
        if {group: {}} | tomllib.loads(lines) == {group: {}} | tomllib.loads(exact):
            return lines
    return exact


def _without(text: str, group: str, name: str) -> str:
    """A table ends with its last line that is neither blank nor a comment."""
    header = rf"""[ \t]*\[{group}\.["']?{re.escape(name)}["']?[].].*\n?"""
    entries = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s#\[].*\n?)*"
    return re.sub(rf"(?m)^(?:\r?\n)?{header}{entries}", "", text)
