"""The pieces that layouts are printed with: headings, wrapped lines and aligned rows."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.text import Text

from ghostpaw_core.cli.terminal import console, plain_text
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog._cli import row_text

_COLUMN_GAP = 2
_MAX_TITLE_WIDTH = 56
_MIN_WRAP_WIDTH = 10


class RowGrid:
    """Aligns rows in three columns. Where the last doesn't fit, it goes under the title."""

    def __init__(self, rows: Sequence[Json]) -> None:
        self._id_width = max((len(row_text.format_id(row)) for row in rows), default=0)
        widest_title = max((row_text.format_title(row).cell_len for row in rows), default=0)
        self._title_width = min(widest_title, _MAX_TITLE_WIDTH, console().width // 2)

    def print_rows(self, rows: Iterable[Json]) -> None:
        # Within this block, the console buffers its output.
        with console():
            for row in rows:
                self.print_row(row, Text("  "), row_text.format_facts(row))

    def print_row(self, row: Json, prefix: Text, facts: Text) -> None:
        record_id = row_text.format_id(row).rjust(self._id_width)
        lead = Text.assemble(prefix, row_text.format_marker(row), " ", (record_id, "dim"), "  ")
        title = row_text.format_title(row)
        room = console().width - lead.cell_len - title.cell_len - facts.cell_len
        if not facts:
            print_hanging(lead, title)
        elif room >= _COLUMN_GAP:
            padding = max(self._title_width - title.cell_len, 0)
            gap = min(room, padding + _COLUMN_GAP)
            print_hanging(lead, Text.assemble(title, " " * gap, facts))
        else:
            print_hanging(lead, Text.assemble(title, "\n", facts))


def print_hanging(lead: Text, body: Text) -> None:
    """Print `body` after `lead`, wrapped so that its lines start in one column."""
    room = max(console().width - lead.cell_len, _MIN_WRAP_WIDTH)
    lines = [body]
    if "\n" in body.plain or cell_len(body.plain) > room:
        lines = list(body.wrap(console(), room))
    indent = Text(" " * lead.cell_len)
    for line in lines:
        line.rstrip()
        console().print(Text.assemble(lead, line), soft_wrap=True)
        lead = indent


def print_heading(text: str, style: str = "", *, gap: bool = True) -> None:
    """`gap` puts an empty line before it."""
    if gap:
        console().print()
    console().print(Text.assemble((text, f"bold {style}")))


def print_hint(text: str) -> None:
    console().print(plain_text(text, "dim"))


def print_left_out(rows: Sequence[Json], total: int, hint: str = "") -> None:
    """Say how many of `total` aren't among the rows, if any."""
    left_out = total - len(rows)
    if left_out <= 0:
        return
    line = f"  … {left_out:,} more"
    if hint:
        line += f" ({hint})"
    console().print(Text(line, "dim"))
