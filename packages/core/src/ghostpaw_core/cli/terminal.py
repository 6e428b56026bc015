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


@cache
def console(*, stderr: bool = False) -> Console:
    sized = (sys.stderr if stderr else sys.stdout).isatty() or "COLUMNS" in os.environ
    width = None if sized else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def plain(text: object, style: str = "") -> Text:
    """Stored text on one line, safe for a terminal."""
    return Text(one_line(str(text)), style)


def print_envelope(envelope: Envelope, render: Callable[[Any], object] | None) -> None:
    """A success goes to standard output; errors, questions and warnings to standard error."""
    err = console(stderr=True)
    if error := envelope.get("error"):
        if envelope["data"]:
            console().print(_rendered(envelope["data"]))
        err.print(Text.assemble(("Error: ", "bold red"), printable(error["message"])))
        err.print(plain(error["recovery"], "dim"))
    elif clarification := envelope.get("clarification"):
        err.print(plain(clarification["question"], "bold yellow"))
        for option in clarification["options"]:
            parts = option.values() if isinstance(option, Mapping) else [option]
            err.print(Text("  ") + plain(" ".join(map(str, parts))))
    elif render:
        render(envelope["data"])
    else:
        console().print(plain(envelope["summary"]))
    for warning in envelope.get("warnings", ()):
        err.print(Text.assemble(("Warning: ", "bold yellow"), plain(warning["message"])))


def print_data(summary: str, data: Mapping[str, Any]) -> None:
    """Any tool's result."""
    console().print(plain(summary, "bold green"))
    if items := data.get("items"):
        print_rows(items)
    if rest := {key: value for key, value in data.items() if key != "items"}:
        console().print(_rendered(rest))


def print_origin(data: Mapping[str, Any]) -> None:
    """After a record's details: its key, who made it elsewhere, and what it lost in a sync."""
    author = f", by {data['author']}" if "author" in data else ""
    console().print(plain(f"Key {data['key']}{author}", "dim"))
    for lost in data.get("lostInSync", ()):
        console().print(plain(f"Its {lost['field']} on another copy was: {lost['text']}", "dim"))


def print_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    console().print(_table(rows))


def _table(rows: Sequence[Mapping[str, Any]]) -> Table:
    names = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(box=None, header_style="dim", pad_edge=False)
    for name in names:
        table.add_column(plain(name), overflow="fold")
    for row in rows:
        table.add_row(*(_rendered(row.get(name, "")) for name in names))
    return table


def _rendered(value: Any) -> RenderableType:
    if isinstance(value, Mapping):
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="dim", no_wrap=True)
        grid.add_column(overflow="fold")
        for key, item in value.items():
            grid.add_row(plain(key), _rendered(item))
        return grid
    if isinstance(value, list):
        if value and all(isinstance(item, Mapping) for item in value):
            return _table(value)
        return plain(", ".join(map(str, value)))
    return Text(printable(str(value)))
