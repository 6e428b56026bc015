"""Reading a catalogue, CSV or JSON, into prompts."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip, one_line
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls.ether._sources import SourceError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 20
_HEADER_CHARS = 10_000


class ParsedEntry(NamedTuple):
    """An entry before it has an id."""

    name: str
    category: str | None
    description: str | None
    prompt: str


class ParsedCatalogue(NamedTuple):
    """`skipped` says, for each row that is no usable prompt, where it is and why."""

    entries: list[ParsedEntry]
    skipped: list[str]


class _Row(NamedTuple):
    place: str
    name: object
    category: object
    description: object
    prompt: object


def parse_catalogue(content: bytes) -> ParsedCatalogue:
    """Raises `SourceError` unless `content` is a whole catalogue with at least one prompt."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SourceError(f"Line {line} is not UTF-8 text; save the file as UTF-8.") from None
    start = text.lstrip()[:1]
    if not start:
        raise SourceError("It is empty.")
    if start == "<":
        raise SourceError("It is a web page, perhaps a login, and not a CSV or JSON catalogue.")
    catalogue = ParsedCatalogue([], [])
    for row in _json_rows(text) if start in "{[" else _csv_rows(text):
        try:
            catalogue.entries.append(_draft(row))
        except InvalidInputError as error:
            catalogue.skipped.append(f"{row.place}: {error.message}")
    if not catalogue.entries:
        raise SourceError(" ".join(["It holds no usable prompt.", *catalogue.skipped[:1]]))
    return catalogue


def _draft(row: _Row) -> ParsedEntry:
    category = _label(row.category, limits.TITLE)
    return ParsedEntry(
        one_line(limits.text(row.name or "", "name", limits.TITLE)),
        category and fold_label(category),
        _label(row.description, limits.SENTENCE),
        limits.text(row.prompt or "", "prompt", limits.LONG_TEXT),
    )


def _label(value: object, limit: int) -> str | None:
    """A prompt isn't lost over a label: one that is too long is cut, and a blank one dropped."""
    return clip(one_line(value), limit) or None if isinstance(value, str) else None


def _csv_rows(text: str) -> Iterator[_Row]:
    # The limit is global to the process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text, newline=None)
    header_line, delimiter, columns = _header(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(columns) :])):
                raise SourceError(f"Line {line} has more fields than the header; quote its text.")
            if any(map(str.strip, cells)) and not _repeats(columns, cells):
                yield _csv_row(line, dict(zip(columns, cells, strict=False)))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise SourceError(f"The row at line {line} is cut off or badly quoted: {error}.") from None


def _header(lines: io.StringIO) -> tuple[int, str, list[str]]:
    """Read up to the line that names the columns, which also shows what separates them."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN_LINES), 1):
        for delimiter in _DELIMITERS:
            cells = csv.reader([line[:_HEADER_CHARS]], delimiter=delimiter, skipinitialspace=True)
            columns = [fold_label(cell) for cell in next(cells)]
            if "prompt" in columns and ("act" in columns or "name" in columns):
                if repeated := [c for c in ("act", "name", "prompt") if columns.count(c) > 1]:
                    raise SourceError(f"Line {number} names the column {repeated[0]} twice.")
                return number, delimiter, columns
    raise SourceError("It is neither JSON nor a CSV file with the columns act and prompt.")


def _repeats(columns: list[str], cells: list[str]) -> bool:
    """Files that were joined end to end have their header more than once."""
    return fold_label(cells[0]) == columns[0] and list(map(fold_label, cells)) == columns


def _csv_row(line: int, cells: Mapping[str, str]) -> _Row:
    for_devs = cells.get("for_devs", "").strip().lower() in ("true", "yes", "1")
    category = cells.get("category") or ("developer" if for_devs else cells.get("type"))
    name = cells.get("act", cells.get("name"))
    return _Row(f"line {line}", name, category, cells.get("description"), cells.get("prompt"))


def _json_rows(text: str) -> Iterator[_Row]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SourceError(f"It is not valid JSON: {error}.") from None
    prompts = document.get("prompts") if isinstance(document, dict) else document
    if not isinstance(prompts, list):
        raise SourceError('Its JSON has no list called "prompts".')
    for number, item in enumerate(map(_object, prompts), 1):
        is_agent = _object(item.get("features")).get("is_agent")
        yield _Row(
            f"entry {number}",
            item.get("agent_name") or item.get("act") or item.get("name"),
            item.get("category") or ("agent" if is_agent is True else "assistant"),
            item.get("description"),
            _object(item.get("full_data")).get("System Prompt") or item.get("prompt"),
        )


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
