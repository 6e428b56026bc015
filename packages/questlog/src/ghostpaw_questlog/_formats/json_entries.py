"""The objects of a JSON file, with their fields read by type."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.shared.times import first_ms, last_ms
from ghostpaw_questlog._formats.draft import SOMEDAY, KeyMaker, RecordDraft

# How Go writes a time that was never set.
_NO_TIME = "0001-01-01"
# The last day that programs can write, such as Taskwarrior's `someday`.
_END_OF_TIME = re.compile(r"9999-?12-?3[01]")
# Such as `30` or `30.0`.
_WHOLE_NUMBER = re.compile(r"\s*-?[0-9]{1,15}(\.0*)?\s*")


class JsonEntry:
    """One JSON object. Its names are read in lower case, and an empty field counts as missing."""

    def __init__(self, line: int, fields: object, what: str = "A task") -> None:
        if not isinstance(fields, dict):
            raise InvalidInputError(f"{what} must be a JSON object, not {type(fields).__name__}.")
        self.line = line
        self._values = {
            name.strip().lower(): value for name, value in fields.items() if not _is_empty(value)
        }

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def text(self, name: str) -> str | None:
        if name not in self:
            return None
        return _check_text(self._values[name], name)

    def required_text(self, name: str) -> str:
        if name not in self:
            raise limits.invalid_field(name, "is missing or blank")
        return _check_text(self._values[name], name)

    def flag(self, name: str) -> bool:
        return self._values.get(name) in (True, "true")

    def word(self, name: str) -> str:
        """A status or a type, in lower case and with underscores. Empty if it is missing."""
        return re.sub("[ -]", "_", self.text(name) or "").lower()

    def integer(self, name: str) -> int | None:
        if name not in self:
            return None
        value = self._values[name]
        if isinstance(value, str | float) and _WHOLE_NUMBER.fullmatch(str(value)):
            value = int(float(value))
        return limits.integer(value, name)

    def time(self, name: str, *, end_of_day: bool = False) -> int | None:
        """A time in milliseconds. A bare day gives its start, or with `end_of_day` its end."""
        if name not in self:
            return None
        value = self._values[name]
        if str(value).startswith(_NO_TIME):
            return None
        if _END_OF_TIME.match(str(value)):
            return SOMEDAY
        when = clock.parse(value, name)
        if end_of_day:
            return last_ms(when, name)
        return first_ms(when, name)

    def names(self, name: str) -> list[str]:
        """A list of texts, which may also come as one text with commas."""
        value = self._values.get(name)
        items = value.split(",") if isinstance(value, str) else self._items(name)
        return [_check_text(item, name) for item in items if str(item).strip()]

    def texts(self, name: str) -> list[str]:
        """One text, or a list of them."""
        return [_check_text(item, name) for item in self._items(name) if not _is_empty(item)]

    def entries(self, name: str) -> list["JsonEntry"]:
        return [JsonEntry(self.line, item, f"Each of {name}") for item in self._items(name)]

    def report_unknown_fields(self, known: Collection[str], draft: RecordDraft) -> None:
        for name, value in self._values.items():
            if name not in known and value is not False:
                draft.cannot_map(f"The field {clip(name, 60)!r}.")

    def _items(self, name: str) -> list[Any]:
        """A field as a list without nulls. A single value is a list of one."""
        value = self._values.get(name, [])
        if not isinstance(value, list):
            return [value]
        return [item for item in value if item is not None]


def read_entries(job: ImportJob, within: str) -> Iterator[JsonEntry]:
    for line, fields in job.source.records(within):
        with job.at_line(line):
            entry = JsonEntry(line, fields)
        yield entry


def latest_entries_by_id(
    job: ImportJob,
    entries: Iterable[JsonEntry],
    *,
    id_field: str,
    title_field: str,
    time_field: str,
) -> dict[str, JsonEntry]:
    """The latest version of each record, by `time_field`. A merged file can hold several."""
    latest: dict[str, JsonEntry] = {}
    keys = KeyMaker()
    for entry in entries:
        with job.at_line(entry.line):
            key = entry.text(id_field)
            if not key:
                key = keys.from_content(entry.required_text(title_field), entry.text("project"))
            changed_at = entry.time(time_field) or 0
            other = latest.get(key)
            if other is None:
                latest[key] = entry
                continue
            dropped = entry
            if changed_at >= (other.time(time_field) or 0):
                latest[key] = entry
                dropped = other
            reason = f"Line {latest[key].line} has the same {id_field}, and was taken."
            job.skip(dropped.line, reason)
    return latest


def _is_empty(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value in (None, [], {})


def _check_text(value: object, name: str) -> str:
    """A number is taken as text too."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = str(value)
    return limits.text(value, name, limits.LONG_TEXT)
