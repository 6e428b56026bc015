"""Moving data in and out: import, export, backup and sync. Hooks don't import this module."""

import re
from collections.abc import Callable
from typing import Any

from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Source, Transfer
from ghostpaw_core.transfer.source import MARKDOWN_BYTES
from ghostpaw_questlog._database import SCHEMA
from ghostpaw_questlog._schema.tables import TABLES

_CALENDAR_START = re.compile(r"^BEGIN:V(CALENDAR|EVENT|TODO)\b", re.IGNORECASE | re.MULTILINE)
# A line that begins with a box, such as `- [ ] `, `> 1. [x] ` or `☐`.
_CHECKBOX = re.compile(
    r"^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]*)?(?:\[[ xX/?-]?\]\s|[☐☑☒])", re.MULTILINE
)
_MARKDOWN_SUFFIXES = (".md", ".markdown")
_CALENDAR_START_WITHIN = 2_000
_EMPTY_JSON_LIST = re.compile(r"\s*\[\s*\]\s*")
# Once parsed, a calendar takes up to 40 times its size in memory, and a tracker's export 20.
_CALENDAR_BYTES = 16 * 2**20
_TRACKER_BYTES = 32 * 2**20


def _lazy_call(module: str, function: str) -> Callable[..., Any]:
    return lazy_function(f"ghostpaw_questlog.{module}", function)


def _is_calendar(source: Source) -> bool:
    if source.suffix in _MARKDOWN_SUFFIXES:
        return False
    start = _CALENDAR_START.search(source.head_text, 0, _CALENDAR_START_WITHIN)
    return start is not None or source.suffix in (".ics", ".ical")


def _is_beads(source: Source) -> bool:
    names = set(map(str.lower, source.first_record))
    return "_type" in names or "issue_type" in names or ("id" in names and "title" in names)


def _is_taskwarrior(source: Source) -> bool:
    names = set(map(str.lower, source.first_record))
    is_task = "uuid" in names or ("description" in names and "title" not in names)
    return is_task or bool(_EMPTY_JSON_LIST.fullmatch(source.text))


def _is_checklist(source: Source) -> bool:
    if source.looks_like_json and not _CHECKBOX.match(source.text.lstrip()):
        return False
    return source.suffix in _MARKDOWN_SUFFIXES or bool(_CHECKBOX.search(source.text))


TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={
        "ical": Reader(
            _is_calendar, _lazy_call("_formats.ical.read_calendar", "load"), _CALENDAR_BYTES
        ),
        "beads": Reader(_is_beads, _lazy_call("_formats.beads", "load"), _TRACKER_BYTES),
        "taskwarrior": Reader(
            _is_taskwarrior, _lazy_call("_formats.taskwarrior", "load"), _TRACKER_BYTES
        ),
        "markdown": Reader(
            _is_checklist, _lazy_call("_formats.checklist.read_checklist", "load"), MARKDOWN_BYTES
        ),
    },
    writers={
        "ical": _lazy_call("_formats.ical.write_calendar", "write"),
        "markdown": _lazy_call("_formats.checklist.write_checklist", "write"),
    },
    rebuild_derived=_lazy_call("_merging.integrity", "refresh_derived_columns"),
    make_rules=_lazy_call("_merging.rules", "QuestlogRules"),
    find_violations=_lazy_call("_merging.integrity", "find_violations"),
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
