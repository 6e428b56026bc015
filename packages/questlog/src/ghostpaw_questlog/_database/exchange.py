"""Moving data in and out: import, export, backup and sync. Hooks don't import this module."""

import re
from collections.abc import Callable
from typing import Any

from ghostpaw_core.lazy import lazy_function
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Source, Transfer
from ghostpaw_core.transfer.source import MARKDOWN_BYTES, MARKDOWN_SUFFIXES
from ghostpaw_questlog._database import SCHEMA
from ghostpaw_questlog._schema.tables import TABLES

_CALENDAR_START = re.compile(r"^BEGIN:V(CALENDAR|EVENT|TODO)\b", re.IGNORECASE | re.MULTILINE)
# A line that begins with a box, such as `- [ ] `, `> 1. [x] ` or `☐`.
_CHECKBOX = re.compile(
    r"^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]*)?(?:\[[ xX/?-]?\]\s|[☐☑☒])", re.MULTILINE
)
_CALENDAR_SUFFIXES = (".ics", ".ical")
_FOLDERS_WITHOUT_CHECKLISTS = {".taskmaster", ".github", ".gitlab"}
_CALENDAR_START_WITHIN = 2_000
_EMPTY_JSON_LIST = re.compile(r"\s*\[\s*\]\s*")
# Once parsed, a calendar takes up to 40 times its size in memory, and a tracker's export 20.
_CALENDAR_BYTES = 16 * 2**20
_TRACKER_BYTES = 32 * 2**20


def _lazy_call(module: str, function: str) -> Callable[..., Any]:
    return lazy_function(f"ghostpaw_questlog.{module}", function)


def _is_calendar(source: Source) -> bool:
    if source.suffix in MARKDOWN_SUFFIXES:
        return False
    start = _CALENDAR_START.search(source.head_text, 0, _CALENDAR_START_WITHIN)
    return start is not None or source.suffix in _CALENDAR_SUFFIXES


def _is_taskmaster(source: Source) -> bool:
    """VS Code has a `tasks.json` too, whose tasks have labels and no titles."""
    document = source.first_record
    for holder in (document, *document.values()):
        if not isinstance(holder, dict) or not isinstance(holder.get("tasks"), list):
            continue
        tasks = holder["tasks"]
        if not tasks or any(isinstance(task, dict) and "title" in task for task in tasks):
            return True
    return False


def _has_beads_type(source: Source) -> bool:
    """Much other JSON has an id and a title too."""
    return "issue_type" in source.first_record or source.first_record.get("_type") == "issue"


def _has_taskwarrior_fields(source: Source) -> bool:
    """A `package.json` has a description too."""
    return source.first_record.keys() >= {"uuid", "description", "status"}


def _is_list_of_tasks(source: Source) -> bool:
    """The boxes in a tracker's documents and in the templates of pull requests are no tasks."""
    from ghostpaw_questlog._formats.backlog.layout import is_backlog_prose

    if source.path and not _FOLDERS_WITHOUT_CHECKLISTS.isdisjoint(source.path.resolve().parts):
        return False
    return bool(_CHECKBOX.search(source.text)) and not is_backlog_prose(source)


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
    return source.suffix in MARKDOWN_SUFFIXES or bool(_CHECKBOX.search(source.text))


TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={
        "ical": Reader(
            _is_calendar,
            _lazy_call("_formats.ical.read_calendar", "load"),
            _CALENDAR_BYTES,
            name_endings=_CALENDAR_SUFFIXES,
        ),
        "taskmaster": Reader(
            _is_taskmaster, _lazy_call("_formats.taskmaster", "load"), _TRACKER_BYTES, updates=True
        ),
        "beads": Reader(
            _is_beads,
            _lazy_call("_formats.beads", "load"),
            _TRACKER_BYTES,
            is_wanted_from_folder=_has_beads_type,
        ),
        "taskwarrior": Reader(
            _is_taskwarrior,
            _lazy_call("_formats.taskwarrior", "load"),
            _TRACKER_BYTES,
            is_wanted_from_folder=_has_taskwarrior_fields,
        ),
        "backlog": Reader(
            _lazy_call("_formats.backlog.layout", "recognizes"),
            _lazy_call("_formats.backlog.read_backlog", "load"),
            MARKDOWN_BYTES,
            updates=True,
            name_endings=MARKDOWN_SUFFIXES,
            load_together=_lazy_call("_formats.backlog.read_backlog", "load_together"),
        ),
        "markdown": Reader(
            _is_checklist,
            _lazy_call("_formats.checklist.read_checklist", "load"),
            MARKDOWN_BYTES,
            name_endings=MARKDOWN_SUFFIXES,
            is_wanted_from_folder=_is_list_of_tasks,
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
import_files = TRANSFER.import_files
export = TRANSFER.export
backup = TRANSFER.backup
restore_backup = TRANSFER.restore_backup
doctor = TRANSFER.doctor
add_place = SYNC.add_place
drop_copy = SYNC.drop_copy
list_places = SYNC.list_places
remove_place = SYNC.remove_place
sync = SYNC.sync
