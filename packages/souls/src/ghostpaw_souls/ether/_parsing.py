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


class _RawRow(NamedTuple):
    """A row whose values are not checked yet. `position` is such as "line 3" or "entry 3"."""

    position: str
    name: object
    category: object
    description: object
    prompt: object


def parse_catalogue(content: bytes) -> ParsedCatalogue:
    """Raises `SourceError` unless `content` is a whole catalogue with at least one prompt."""
    entries = []
    skipped = []
    for row in _read_rows(_decode_text(content)):
        try:
            entries.append(_check_row(row))
        except InvalidInputError as error:
            skipped.append(f"{row.position}: {error.message}")
    if not entries:
        message = "It holds no usable prompt."
        if skipped:
            message += f" {skipped[0]}"
        raise SourceError(message)
    return ParsedCatalogue(entries, skipped)


def _decode_text(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SourceError(f"Line {line} is not UTF-8 text; save the file as UTF-8.") from None


def _read_rows(text: str) -> Iterator[_RawRow]:
    first_character = text.lstrip()[:1]
    if not first_character:
        raise SourceError("It is empty.")
    if first_character == "<":
        raise SourceError("It is a web page, perhaps a login, and not a CSV or JSON catalogue.")
    if first_character in "{[":
        return _json_rows(text)
    return _csv_rows(text)


def _check_row(row: _RawRow) -> ParsedEntry:
    category = _clean_label(row.category, limits.TITLE)
    if category:
        category = fold_label(category)
    return ParsedEntry(
        name=one_line(limits.text(row.name or "", "name", limits.TITLE)),
        category=category,
        description=_clean_label(row.description, limits.SENTENCE),
        prompt=limits.text(row.prompt or "", "prompt", limits.LONG_TEXT),
    )


def _clean_label(value: object, limit: int) -> str | None:
    """Cut a label that is too long and drop a blank one, so that its prompt is still kept."""
    if not isinstance(value, str):
        return None
    return clip(one_line(value), limit) or None


def _csv_rows(text: str) -> Iterator[_RawRow]:
    # The limit is global to the process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text, newline=None)
    header_line, delimiter, columns = _read_header(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if _has_text(cells[len(columns) :]):
                raise SourceError(f"Line {line} has more fields than the header; quote its text.")
            if _has_text(cells) and not _is_repeated_header(columns, cells):
                yield _csv_row(line, dict(zip(columns, cells, strict=False)))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise SourceError(f"The row at line {line} is cut off or badly quoted: {error}.") from None


def _read_header(lines: io.StringIO) -> tuple[int, str, list[str]]:
    """Read through the header line. Returns its number, its delimiter and the columns' names."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN_LINES), 1):
        for delimiter in _DELIMITERS:
            cells = csv.reader([line[:_HEADER_CHARS]], delimiter=delimiter, skipinitialspace=True)
            columns = [fold_label(cell) for cell in next(cells)]
            if "prompt" in columns and ("act" in columns or "name" in columns):
                _check_columns_unique(number, columns)
                return number, delimiter, columns
    raise SourceError("It is neither JSON nor a CSV file with the columns act and prompt.")


def _check_columns_unique(line: int, columns: list[str]) -> None:
    for column in ("act", "name", "prompt"):
        if columns.count(column) > 1:
            raise SourceError(f"Line {line} names the column {column} twice.")


def _has_text(cells: list[str]) -> bool:
    return any(cell.strip() for cell in cells)


def _is_repeated_header(columns: list[str], cells: list[str]) -> bool:
    """Files that were joined end to end have their header more than once."""
    # The first cell rules out most rows, without folding their long prompts.
    if fold_label(cells[0]) != columns[0]:
        return False
    return [fold_label(cell) for cell in cells] == columns


def _csv_row(line: int, cells: Mapping[str, str]) -> _RawRow:
    category: str | None
    if cells.get("category"):
        category = cells["category"]
    elif cells.get("for_devs", "").strip().lower() in ("true", "yes", "1"):
        category = "developer"
    else:
        category = cells.get("type")
    name = cells.get("act", cells.get("name"))
    return _RawRow(f"line {line}", name, category, cells.get("description"), cells.get("prompt"))


def _json_rows(text: str) -> Iterator[_RawRow]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SourceError(f"It is not valid JSON: {error}.") from None
    prompts = document.get("prompts") if isinstance(document, dict) else document
    if not isinstance(prompts, list):
        raise SourceError('Its JSON has no list called "prompts".')
    for number, item in enumerate(prompts, 1):
        yield _json_row(number, _as_dict(item))


def _json_row(number: int, item: dict[str, Any]) -> _RawRow:
    features = _as_dict(item.get("features"))
    full_data = _as_dict(item.get("full_data"))
    default_category = "agent" if features.get("is_agent") is True else "assistant"
    return _RawRow(
        position=f"entry {number}",
        name=item.get("agent_name") or item.get("act") or item.get("name"),
        category=item.get("category") or default_category,
        description=item.get("description"),
        prompt=full_data.get("System Prompt") or item.get("prompt"),
    )


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
