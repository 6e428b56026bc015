"""Moving data in and out: import, export, backup and sync. Hooks do without it."""

import re
from collections.abc import Callable
from typing import Any

from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Source, Transfer
from ghostpaw_core.transfer.source import MARKDOWN_BYTES
from ghostpaw_questlog._database import SCHEMA
from ghostpaw_questlog._schema.tables import TABLES

_CALENDAR = re.compile(r"^BEGIN:V(CALENDAR|EVENT|TODO)\b", re.IGNORECASE | re.MULTILINE)
_CHECKBOX = re.compile(
    r"^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]*)?(?:\[[ xX/?-]?\]\s|[☐☑☒])", re.MULTILINE
)
_MARKDOWN = (".md", ".markdown")
# Read, a calendar takes up to 40 times its size in memory, and a tracker's export 20 times.
_CALENDAR_BYTES = 16 * 2**20
_TRACKER_BYTES = 32 * 2**20


def _lazy(module: str, function: str) -> Callable[..., Any]:
    return lazy_function(f"ghostpaw_questlog.{module}", function)


def _is_calendar(source: Source) -> bool:
    has_one = source.suffix not in _MARKDOWN and _CALENDAR.search(source.opening, 0, 2_000)
    return bool(has_one) or source.suffix in (".ics", ".ical")


def _is_beads(source: Source) -> bool:
    names = set(map(str.lower, source.first_record))
    return bool(names & {"_type", "issue_type"}) or {"id", "title"} <= names


def _is_taskwarrior(source: Source) -> bool:
    names = set(map(str.lower, source.first_record))
    is_task = "uuid" in names or ("description" in names and "title" not in names)
    return is_task or bool(re.fullmatch(r"\s*\[\s*\]\s*", source.text))


def _is_checklist(source: Source) -> bool:
    if source.looks_like_json and not _CHECKBOX.match(source.text.lstrip()):
        return False
    return source.suffix in _MARKDOWN or bool(_CHECKBOX.search(source.text))


TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={
        "ical": Reader(_is_calendar, _lazy("_formats.ical.read_calendar", "load"), _CALENDAR_BYTES),
        "beads": Reader(_is_beads, _lazy("_formats.beads", "load"), _TRACKER_BYTES),
        "taskwarrior": Reader(
            _is_taskwarrior, _lazy("_formats.taskwarrior", "load"), _TRACKER_BYTES
        ),
        "markdown": Reader(
            _is_checklist, _lazy("_formats.checklist.read_checklist", "load"), MARKDOWN_BYTES
        ),
    },
    writers={
        "ical": _lazy("_formats.ical.write_calendar", "write"),
        "markdown": _lazy("_formats.checklist.write_checklist", "write"),
    },
    derive=_lazy("_merging.integrity", "refresh_derived_columns"),
    rules=_lazy("_merging.rules", "QuestlogRules"),
    violations=_lazy("_merging.integrity", "find_violations"),
)

SYNC = Sync(TRANSFER)

import_file = TRANSFER.import_file
export = TRANSFER.export
backup = TRANSFER.backup
restore_backup = TRANSFER.restore_backup
doctor = TRANSFER.doctor
add_place = SYNC.add_place
drop_copy = SYNC.drop_copy
list_places = SYNC.list_places
remove_place = SYNC.remove_place
sync = SYNC.sync
