"""Showing results to a person, with rich. Stored text is never read as markup."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ghostpaw_core.text import one_line, printable
from ghostpaw_core.tools import Envelope

# A pipe has no width, and its reader wants each record on one line.
_PIPE_WIDTH = 10_000
_KEY_CHARS = 40


@cache
def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    has_width = stream.isatty() or "COLUMNS" in os.environ
    width = None if has_width else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def plain_text(text: object, style: str = "") -> Text:
    """Stored text on one line, safe for a terminal."""
    return Text(one_line(str(text)), style)


def print_envelope(envelope: Envelope, render: Callable[[Any], object] | None) -> None:
    """A success goes to standard output; errors, questions and warnings to standard error."""
    errors = console(stderr=True)
    if error := envelope.get("error"):
        if envelope["data"]:
            console().print(_render_value(envelope["data"]))
        errors.print(Text.assemble(("Error: ", "bold red"), printable(error["message"])))
        errors.print(plain_text(error["recovery"], "dim"))
    elif clarification := envelope.get("clarification"):
        errors.print(plain_text(clarification["question"], "bold yellow"))
        for option in clarification["options"]:
            errors.print(Text("  ") + plain_text(_format_option(option)))
    elif render:
        render(envelope["data"])
    else:
        console().print(plain_text(envelope["summary"]))
    for warning in envelope.get("warnings", ()):
        errors.print(Text.assemble(("Warning: ", "bold yellow"), plain_text(warning["message"])))


def print_data(summary: str, data: Mapping[str, Any]) -> None:
    """Print any tool's result: its items as a table, and then its other fields."""
    console().print(plain_text(summary, "bold green"))
    if items := data.get("items"):
        print_rows(items)
    other_fields = {key: value for key, value in data.items() if key != "items"}
    if other_fields:
        console().print(_render_value(other_fields))


def print_origin(data: Mapping[str, Any]) -> None:
    """After a record's details: its key, who made it elsewhere, and what it lost in a sync."""
    line = f"Key {data['key']}"
    if "author" in data:
        line += f", by {data['author']}"
    console().print(plain_text(line, "dim"))
    for lost in data.get("lostInSync", ()):
        console().print(
            plain_text(f"Its {lost['field']} on another copy was: {lost['text']}", "dim")
        )


def print_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    console().print(_render_table(rows))


def _format_option(option: object) -> str:
    if isinstance(option, Mapping):
        return " ".join(str(value) for value in option.values())
    return str(option)


def _render_table(rows: Sequence[Mapping[str, Any]]) -> Table:
    names = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(box=None, header_style="dim", pad_edge=False)
    for name in names:
        # The first column has the id or name, which must stay in one piece to be copied.
        is_key = name == names[0] and all(len(str(row.get(name))) <= _KEY_CHARS for row in rows)
        table.add_column(plain_text(name), overflow="fold", no_wrap=is_key)
    for row in rows:
        table.add_row(*(_render_value(row.get(name, "")) for name in names))
    return table


def _render_value(value: Any) -> RenderableType:
    if isinstance(value, Mapping):
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="dim", no_wrap=True)
        grid.add_column(overflow="fold")
        for key, item in value.items():
            grid.add_row(plain_text(key), _render_value(item))
        return grid
    if isinstance(value, list):
        if value and all(isinstance(item, Mapping) for item in value):
            return _render_table(value)
        return plain_text(", ".join(map(str, value)))
    return Text(printable(str(value)))
