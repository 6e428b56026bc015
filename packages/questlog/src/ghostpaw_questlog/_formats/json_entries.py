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
# Such as Taskwarrior's `someday`.
_SOMEDAY = re.compile(r"9999-?12-?3[01]")
_WHOLE = re.compile(r"\s*-?[0-9]{1,15}(\.0*)?\s*")


class JsonEntry:
    """Names are in lower case. A null or empty field counts as missing."""

    def __init__(self, line: int, given: object, what: str = "A task") -> None:
        if not isinstance(given, dict):
            raise InvalidInputError(f"{what} must be a JSON object, not {type(given).__name__}.")
        self.line = line
        self._values = {
            name.strip().lower(): value
            for name, value in given.items()
            if value not in (None, [], {}) and not (isinstance(value, str) and not value.strip())
        }

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def text(self, name: str) -> str | None:
        return _text(self._values[name], name) if name in self else None

    def required(self, name: str) -> str:
        if name not in self:
            raise limits.invalid(name, "is missing or blank")
        return _text(self._values[name], name)

    def flag(self, name: str) -> bool:
        return self._values.get(name) in (True, "true")

    def word(self, name: str) -> str:
        """A status or a type, in lower case and with underscores. Empty if it is missing."""
        return re.sub("[ -]", "_", self.text(name) or "").lower()

    def integer(self, name: str) -> int | None:
        value = self._values.get(name)
        if isinstance(value, str | float) and _WHOLE.fullmatch(str(value)):
            value = int(float(value))
        return None if value is None else limits.integer(value, name)

    def time(self, name: str, *, end_of_day: bool = False) -> int | None:
        if name not in self or str(self._values[name]).startswith(_NO_TIME):
            return None
        if _SOMEDAY.match(str(self._values[name])):
            return SOMEDAY
        when = clock.parse(self._values[name], name)
        return (last_ms if end_of_day else first_ms)(when, name)

    def names(self, name: str) -> list[str]:
        """A list of texts, which may also come as one with commas."""
        value = self._values.get(name)
        items = value.split(",") if isinstance(value, str) else self._list(name)
        return [_text(item, name) for item in items if str(item).strip()]

    def entries(self, name: str) -> list["JsonEntry"]:
        return [JsonEntry(self.line, item, f"Each of {name}") for item in self._list(name)]

    def report_others(self, known: Collection[str], draft: RecordDraft) -> None:
        for name, value in self._values.items():
            if name not in known and value is not False:
                draft.cannot_map(f"The field {clip(name, 60)!r}.")

    def _list(self, name: str) -> list[Any]:
        value = self._values.get(name, [])
        return [
            item for item in (value if isinstance(value, list) else [value]) if item is not None
        ]


def read_entries(job: ImportJob, within: str) -> Iterator[JsonEntry]:
    for line, given in job.source.records(within):
        with job.at(line):
            entry = JsonEntry(line, given)
        yield entry


def latest_entries_by_id(
    job: ImportJob, entries: Iterable[JsonEntry], *, id_field: str, title: str, changed: str
) -> dict[str, JsonEntry]:
    """Of the versions of one record, as a merge leaves them, only the latest is taken."""
    found: dict[str, JsonEntry] = {}
    keys = KeyMaker()
    for entry in entries:
        with job.at(entry.line):
            key = entry.text(id_field) or keys.from_content(
                entry.required(title), entry.text("project")
            )
            entry.time(changed)
            if other := found.get(key):
                older, entry = sorted((other, entry), key=lambda one: one.time(changed) or 0)
                job.skip(older.line, f"Line {entry.line} has the same {id_field}, and was taken.")
            found[key] = entry
    return found


def _text(value: object, name: str) -> str:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return limits.text(str(value) if is_number else value, name, limits.LONG_TEXT)
