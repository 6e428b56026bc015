"""What the commands print for a person."""

from collections.abc import Callable
from datetime import date, datetime
from itertools import groupby
from typing import NamedTuple

from rich.text import Text

from ghostpaw_core import clock
from ghostpaw_core.cli.terminal import console, plain_text
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog._cli import row_text
from ghostpaw_questlog._cli.detail_layout import print_detail
from ghostpaw_questlog._cli.printing import (
    RowGrid,
    print_hanging,
    print_heading,
    print_hint,
    print_left_out,
)

_SHOW_ALL_HINT = "-n 0 shows all"
# For each section: its key in the data, its heading, its style, and the command that lists it all.
_TODAY_SECTIONS = (
    ("inProgress", "In progress", "green", "list in_progress"),
    ("overdue", "Overdue", "red", "list overdue"),
    ("today", "Today", "yellow", "agenda"),
    ("nextUp", "Next up", "", "list available"),
    ("rumors", "Rumors", "", "list rumors"),
)


class _AgendaEntry(NamedTuple):
    row: Json
    day: date
    time_label: str
    # The row's field that the label shows in full, and that its facts therefore leave out.
    label_field: str = ""


def _print_change(data: Json, verb: str) -> None:
    """What was done, and the record as it now stands."""
    if "skippedAt" in data:
        verb += f" {row_text.format_moment(data['skippedAt'])}"
    name = row_text.format_name(data)
    line = Text.assemble((f"{verb}: ", "green"), name, "  ", row_text.format_plans(data))
    print_hanging(Text(), line)
    if "handover" in data:
        print_hanging(Text(), plain_text(data["handover"]))
    if data.get("nextOccurrences"):
        print_hanging(Text("Next: ", "dim"), Text(row_text.format_moments(data["nextOccurrences"])))
    for quest in data.get("prerequisites", []):
        outcome = quest["outcome"]
        if "branch" in quest:
            outcome += f" (on branch {quest['branch']})"
        line = Text.assemble(row_text.format_name(quest), "  ", plain_text(outcome, "dim"))
        print_hanging(Text("After: ", "dim"), line)
    unlocked = data.get("unlocked", [])
    for quest in unlocked:
        print_hanging(Text("Unlocked: ", "green"), row_text.format_name(quest))
    print_left_out(unlocked, data.get("unlockedTotal", 0))


def _print_list(data: Json, summary: str) -> None:
    rows = data["items"]
    recurring = data.get("recurring", {"items": [], "total": 0})
    if not (rows or recurring["items"]):
        print_hint(summary)
        return
    grid = RowGrid([*rows, *recurring["items"]])
    grid.print_rows(rows)
    print_left_out(rows, data["total"], _SHOW_ALL_HINT)
    if recurring["items"]:
        print_heading("Recurring", gap=bool(rows))
        grid.print_rows(recurring["items"])
        print_left_out(recurring["items"], recurring["total"], _SHOW_ALL_HINT)


def _print_matches(data: Json, summary: str) -> None:
    if any("missingWords" in row for row in data["items"]):
        print_hint(summary)
    _print_list(data, summary)


def _print_today(data: Json) -> None:
    now = clock.to_local(clock.now())
    print_heading(f"{now:%A} {now.day} {now:%B %Y}", "underline", gap=False)
    grid = RowGrid([row for section in data.values() for row in section["items"]])
    for key, heading, style, command in _TODAY_SECTIONS:
        rows = data[key]["items"]
        if rows:
            print_heading(heading, style)
            grid.print_rows(rows)
            print_left_out(rows, data[key]["total"], command)
    if not any(section["total"] for section in data.values()):
        print_hint("Nothing is in progress, due today or ready to pick up.")


def _print_agenda(data: Json, first: datetime, last: datetime, overdue_count: int) -> None:
    rows = data["items"]
    grid = RowGrid(rows)
    entries = [_make_agenda_entry(row, first, last) for row in rows]
    label_width = max((len(entry.time_label) for entry in entries), default=0)
    for index, (day, day_entries) in enumerate(groupby(entries, lambda entry: entry.day)):
        print_heading(_format_day_heading(day), gap=index > 0)
        for entry in day_entries:
            style = ""
            if "overdue" in entry.row and entry.label_field == "dueAt":
                style = "red"
            prefix = Text.assemble("  ", (entry.time_label.ljust(label_width), style), "  ")
            facts = row_text.format_facts(entry.row, without=entry.label_field)
            grid.print_row(entry.row, prefix, facts)
    if not rows:
        first_day = row_text.format_day(clock.to_local(first).date())
        last_day = row_text.format_day(clock.to_local(last).date())
        print_hint(f"Nothing is scheduled or due from {first_day} to {last_day}.")
    print_left_out(rows, data["total"], _SHOW_ALL_HINT)
    if overdue_count:
        console().print(Text(f"\n{overdue_count:,} overdue from earlier days: list overdue", "red"))


def _format_day_heading(day: date) -> str:
    """The date, followed by "yesterday", "today" or "tomorrow" where one applies."""
    full_name = row_text.format_day(day, near=False)
    near_name = row_text.format_day(day)
    if near_name == full_name:
        return full_name
    return f"{full_name} · {near_name}"


def _make_agenda_entry(row: Json, first: datetime, last: datetime) -> _AgendaEntry:
    """List the row under its slot if that touches the range, and otherwise under its due time."""
    if "scheduledStartAt" in row:
        start = datetime.fromisoformat(row["scheduledStartAt"])
        if start <= last:
            end = _slot_end(row, start)
            touches_range = start >= first or end.timestamp() > first.timestamp()
            if touches_range or "dueAt" not in row:
                return _make_slot_entry(row, start, end, first)
    due_at = first
    if "dueAt" in row:
        due_at = datetime.fromisoformat(row["dueAt"])
    label = f"due {row_text.format_time_of_day(due_at)}".strip()
    return _AgendaEntry(row, due_at.date(), label, "dueAt")


def _slot_end(row: Json, start: datetime) -> datetime:
    if "scheduledEndAt" in row:
        timestamp = datetime.fromisoformat(row["scheduledEndAt"]).timestamp()
    else:
        timestamp = start.timestamp() + row.get("estimateSeconds", 0)
    return datetime.fromtimestamp(timestamp, clock.zone())


def _make_slot_entry(row: Json, start: datetime, end: datetime, first: datetime) -> _AgendaEntry:
    day = clock.to_local(max(start, first)).date()
    if row.get("allDay"):
        label = "all day"
    elif start >= first:
        label = f"{start:%H:%M}"
    else:
        label = "ongoing"
    if start.date() != end.date():
        return _AgendaEntry(row, day, label)
    if end > start and not row.get("allDay"):
        label += f"–{end:%H:%M}"
    return _AgendaEntry(row, day, label, "scheduledStartAt")


LAYOUTS: dict[str, Callable[..., None]] = {
    "change": _print_change,
    "listing": _print_list,
    "matches": _print_matches,
    "today": _print_today,
    "agenda": _print_agenda,
    "detail": print_detail,
}
