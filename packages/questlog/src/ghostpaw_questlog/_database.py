"""A questlog file as a whole: opening it, and moving its data in and out."""

import os
import re
import sqlite3
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ghostpaw_core.merge.tracking import tracking
from ghostpaw_core.project_catalogue import Catalogue
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import Predecessor, Schema, open_database
from ghostpaw_core.sync import settings
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Source, Transfer
from ghostpaw_core.transfer.source import MARKDOWN_BYTES
from ghostpaw_questlog._schema import INDEXES, MIGRATIONS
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
    name = f"ghostpaw_questlog._formats.{module}"
    return lambda *args: getattr(import_module(name), function)(*args)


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


_PREDECESSOR = Predecessor(
    {"quests": ("id", "title", "objective", "resolved_at"), "questlines": ("id", "title")},
    _lazy("npm", "adopt"),
)
_SCOPED = {kind: f"questlog_{kind}s" for kind in ("quest", "questline", "repeatable", "rumor")}
_FITTINGS = (registry.following(*_SCOPED.values()), tracking(TABLES), settings.install)
SCHEMA = Schema("questlog", MIGRATIONS, INDEXES, _PREDECESSOR, _FITTINGS)
PROJECTS = Catalogue({kind: f"{table} WHERE deleted_at IS NULL" for kind, table in _SCOPED.items()})
TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={
        "ical": Reader(_is_calendar, _lazy("ical.reading", "load"), _CALENDAR_BYTES),
        "beads": Reader(_is_beads, _lazy("beads", "load"), _TRACKER_BYTES),
        "taskwarrior": Reader(_is_taskwarrior, _lazy("taskwarrior", "load"), _TRACKER_BYTES),
        "markdown": Reader(_is_checklist, _lazy("checklist.reading", "load"), MARKDOWN_BYTES),
    },
    writers={
        "ical": _lazy("ical.writing", "write"),
        "markdown": _lazy("checklist.writing", "write"),
    },
    derive=_lazy("integrity", "derive"),
    rules=_lazy("merge_rules", "QuestlogRules"),
    violations=_lazy("integrity", "violations"),
)

SYNC = Sync(TRANSFER)

import_file = TRANSFER.import_file
export = TRANSFER.export
backup = TRANSFER.backup
restore_backup = TRANSFER.restore_backup
doctor = TRANSFER.doctor
list_projects = PROJECTS.list_projects
rename_project = PROJECTS.rename_project
merge_projects = PROJECTS.merge_projects
add_place = SYNC.add_place
drop_copy = SYNC.drop_copy
list_places = SYNC.list_places
remove_place = SYNC.remove_place
sync = SYNC.sync


def init_questlog_tables(db: sqlite3.Connection) -> None:
    """Create or migrate questlog's tables on your own connection. Safe to call on every start."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `GHOSTPAW_QUESTLOG_DB`, else `~/.ghostpaw/questlog.db`, ready to use."""
    return open_database(SCHEMA, path)
