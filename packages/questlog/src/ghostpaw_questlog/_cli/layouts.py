"""What the commands print for a person."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import groupby

from rich.cells import cell_len
from rich.text import Text

from ghostpaw_core import clock
from ghostpaw_core.cli.terminal import console, plain, print_origin
from ghostpaw_core.text import printable
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog._cli import row_text
from ghostpaw_questlog._entities.repeatables.spoken_rhythms import format_rhythm
from ghostpaw_questlog._entities.shared.spoken_times import format_distance, format_length

_Line = tuple[Text, Text, Text]

_GAP = 2
_WIDEST_TITLE = 56
_LABEL_WIDTH = 12
_SECTIONS = {
    "inProgress": ("In progress", "green", "in_progress"),
    "overdue": ("Overdue", "red", "overdue"),
    "today": ("Today", "yellow", "agenda"),
    "nextUp": ("Next up", "", "available"),
    "rumors": ("Rumors", "", "rumors"),
}
_MOMENTS = {
    "dueAt": "Due",
    "notBeforeAt": "Waits until",
    "startsAt": "Starts",
    "createdAt": "Created",
    "startedAt": "Started",
    "resolvedAt": "Resolved",
    "archivedAt": "Archived",
    "deletedAt": "Hidden",
}
_OFFSETS = {
    "notBeforeOffsetSeconds": "Waits until",
    "scheduledStartOffsetSeconds": "Scheduled",
    "dueOffsetSeconds": "Due",
}
_LISTS = {
    "blockedBy": "Blocked by",
    "prerequisites": "Came after",
    "unlocks": "Unlocks",
    "followups": "Follow-ups",
    "quests": "Quests",
    "due": "Due now",
    "latestQuests": "Latest quests",
}


def change(data: Json, did: str) -> None:
    """What was done, and the record as it now stands."""
    if "skippedAt" in data:
        did = f"{did} {row_text.format_moment(data['skippedAt'])}"
    subject = Text.assemble((f"{did}: ", "green"), _name(data), "  ", row_text.format_plans(data))
    _print_hanging(Text(), subject)
    if upcoming := data.get("nextOccurrences"):
        _print_hanging(Text("Next: ", "dim"), Text(_moments(upcoming)))
    unlocked = data.get("unlocked", [])
    for quest in unlocked:
        _print_hanging(Text("Unlocked: ", "green"), _name(quest))
    _print_left_out({"items": unlocked, "total": data.get("unlockedTotal", 0)})


def listing(data: Json, summary: str) -> None:
    recurring = data.get("recurring", {"items": [], "total": 0})
    if not (data["items"] or recurring["items"]):
        _hint(summary)
        return
    grid = _Grid([*data["items"], *recurring["items"]])
    grid.print(data["items"])
    _print_left_out(data, "-n 0 shows all")
    if recurring["items"]:
        _heading("Recurring", gap=bool(data["items"]))
        grid.print(recurring["items"])
        _print_left_out(recurring, "-n 0 shows all")


def matches(data: Json, summary: str) -> None:
    if any("missingWords" in row for row in data["items"]):
        _hint(summary)
    listing(data, summary)


def today(data: Json) -> None:
    now = clock.local(clock.now())
    _heading(f"{now:%A} {now.day} {now:%B %Y}", "underline", gap=False)
    grid = _Grid([row for section in data.values() for row in section["items"]])
    for key, (heading, style, view) in _SECTIONS.items():
        if data[key]["items"]:
            _heading(heading, style)
            grid.print(data[key]["items"])
            _print_left_out(data[key], view if view == "agenda" else f"list {view}")
    if not any(section["total"] for section in data.values()):
        _hint("Nothing is in progress, due today or ready to pick up.")


def agenda(data: Json, first: datetime, last: datetime, late: int) -> None:
    rows, grid = data["items"], _Grid(data["items"])
    placed = [(*_place_in_agenda(row, first, last), row) for row in rows]
    width = max((len(label) for _, label, _, _ in placed), default=0)
    for index, (day, entries) in enumerate(groupby(placed, lambda entry: entry[0])):
        plainly, nearly = row_text.format_day(day, near=False), row_text.format_day(day)
        _heading(plainly + f" · {nearly}" * (nearly != plainly), gap=index > 0)
        for _, label, shown, row in entries:
            lead, title, _ = grid.line(row)
            style = "red" if "overdue" in row and shown == "dueAt" else ""
            lead = Text.assemble("  ", (label.ljust(width), style), "  ", lead)
            grid.emit((lead, title, row_text.format_facts(row, without=shown)))
    if not rows:
        days = (row_text.format_day(clock.local(end).date()) for end in (first, last))
        _hint("Nothing is scheduled or due from {} to {}.".format(*days))
    _print_left_out(data, "-n 0 shows all")
    if late:
        console().print(Text(f"\n{late:,} overdue from earlier days: list overdue", "red"))


def detail(data: Json) -> None:
    _print_hanging(Text(), _name(data))
    for label, value in _properties(data):
        _print_hanging(Text(f"  {label:{_LABEL_WIDTH}} ", "dim"), Text(printable(value)))
    print_origin(data)
    for key, heading in _LISTS.items():
        if rows := data.get(key):
            _heading(heading)
            _Grid(rows).print(rows)
            _print_left_out({"items": rows, "total": data.get(f"{key}Total", 0)})
    if rewards := data.get("rewards"):
        _heading("Rewards")
        for reward in rewards:
            amount = f"{reward['quantity']} × " if "quantity" in reward else ""
            about = f"{reward['kind']}{', claimed' * ('claimedAt' in reward)}"
            _print_hanging(Text("  "), plain(f"{amount}{reward['name']} ({about})"))
    if notes := data.get("notes"):
        _heading("Notes")
        for note in reversed(notes):
            by = f", {note['author']}" if "author" in note else ""
            _print_hanging(Text("  "), plain(row_text.format_moment(note["createdAt"]) + by, "dim"))
            _print_hanging(Text("    "), Text(printable(note["text"])))
        _print_left_out({"items": notes, "total": data.get("notesTotal", 0)}, "older notes")


class _Grid:
    """Aligns rows in three columns. Where the last doesn't fit, it goes under the title."""

    def __init__(self, rows: Sequence[Json]) -> None:
        self._id_width = max((len(row_text.format_id(row)) for row in rows), default=0)
        widest = max((row_text.format_title(row).cell_len for row in rows), default=0)
        self._title_width = min(widest, _WIDEST_TITLE, console().width // 2)

    def line(self, row: Json) -> _Line:
        name = (row_text.format_id(row).rjust(self._id_width), "dim")
        return (
            Text.assemble(row_text.format_marker(row), " ", name, "  "),
            row_text.format_title(row),
            row_text.format_facts(row),
        )

    def print(self, rows: Iterable[Json]) -> None:
        with console():
            for row in rows:
                lead, title, facts = self.line(row)
                self.emit((Text("  ") + lead, title, facts))

    def emit(self, line: _Line) -> None:
        lead, title, facts = line
        room = console().width - lead.cell_len - title.cell_len - facts.cell_len
        if not facts:
            _print_hanging(lead, title)
        elif room >= _GAP:
            gap = min(room, max(self._title_width - title.cell_len, 0) + _GAP)
            _print_hanging(lead, Text.assemble(title, " " * gap, facts))
        else:
            _print_hanging(lead, Text.assemble(title, "\n", facts))


def _print_hanging(lead: Text, body: Text) -> None:
    """Print `body` after `lead`, wrapped so that its lines start in one column."""
    indent, room = " " * lead.cell_len, max(console().width - lead.cell_len, 10)
    fits = "\n" not in body.plain and cell_len(body.plain) <= room
    for index, part in enumerate([body] if fits else body.wrap(console(), room)):
        part.rstrip()
        console().print(Text.assemble(indent if index else lead, part), soft_wrap=True)


def _place_in_agenda(row: Json, first: datetime, last: datetime) -> tuple[date, str, str]:
    """The day that a row is listed under, its time there, and the field that this came from."""
    start, due = (
        datetime.fromisoformat(row[key]) if key in row else None
        for key in ("scheduledStartAt", "dueAt")
    )
    if start and start <= last:
        if "scheduledEndAt" in row:
            end = datetime.fromisoformat(row["scheduledEndAt"]).timestamp()
        else:
            end = start.timestamp() + row.get("estimateSeconds", 0)
        if start >= first or end > first.timestamp() or not due:
            return _slot(row, start, first, datetime.fromtimestamp(end, clock.zone()))
    due = due or first
    return due.date(), f"due {row_text.format_time_of_day(due)}".strip(), "dueAt"


def _slot(row: Json, start: datetime, first: datetime, end: datetime) -> tuple[date, str, str]:
    day = clock.local(max(start, first)).date()
    label = "all day" if row.get("allDay") else f"{start:%H:%M}" if start >= first else "ongoing"
    if start.date() != end.date():
        return day, label, ""
    until = f"–{end:%H:%M}" if end > start and not row.get("allDay") else ""
    return day, label + until, "scheduledStartAt"


def _properties(data: Json) -> Iterator[tuple[str, str]]:
    yield "State", data["state"].replace("_", " ") + ", overdue" * ("overdue" in data)
    for key in ("objective", "outcome", "description", "details"):
        if key in data:
            yield key.capitalize(), data[key]
    if claim := ", ".join(row_text.describe_claim(data)):
        yield "Claim", claim
    yield from _time_properties(data)
    yield from _link_properties(data)


def _time_properties(data: Json) -> Iterator[tuple[str, str]]:
    if "rrule" in data:
        counted_from = ", from each completion" * ("afterCompletion" in data)
        yield (
            "Repeats",
            f"{format_rhythm(data['rrule'])}{counted_from} ({data.get('timezone', 'local time')})",
        )
        yield "Next", _moments(data["nextOccurrences"]) or "never"
    for key, label in _OFFSETS.items():
        if seconds := data.get(key):
            yield label, f"{format_distance(seconds)} each"
    if "skipped" in data:
        yield "Skipped", _moments(data["skipped"])
    if "scheduledStartAt" in data:
        yield (
            "Scheduled",
            row_text.format_moment(data["scheduledStartAt"]) + row_text.format_slot_end(data),
        )
    yield from (
        (label, row_text.format_moment(data[key])) for key, label in _MOMENTS.items() if key in data
    )
    for key, label in (("estimateSeconds", "Estimate"), ("effortSeconds", "Effort")):
        if key in data:
            yield label, format_length(data[key])
    if "reminders" in data:
        yield "Reminders", ", ".join(map(_reminder, data["reminders"]))


def _link_properties(data: Json) -> Iterator[tuple[str, str]]:
    if progress := data.get("progress"):
        yield "Progress", f"{progress['done']} of {progress['total']} done"
    links = {
        "Questline": ("l", data.get("questlineId") or data.get("questline", {}).get("id")),
        "From rumor": ("i", data.get("sourceRumorId")),
        "Follows": ("", data.get("spawnedByQuestId")),
        "Repeatable": ("r", data.get("spawnedFromRepeatableId")),
        "Missed": ("", data.get("missedOccurrences")),
        "Scope": ("", data.get("project") or data.get("scope")),
        "Known as": ("", data.get("externalId")),
    }
    yield from ((label, f"{prefix}{value}") for label, (prefix, value) in links.items() if value)


def _reminder(reminder: int | str) -> str:
    if isinstance(reminder, str):
        return row_text.format_moment(reminder)
    return format_distance(-reminder) if reminder else "on time"


def _name(row: Json) -> Text:
    parts = (
        row_text.format_marker(row),
        Text(row_text.format_id(row), "bold"),
        row_text.format_title(row),
    )
    return Text(" ").join(part for part in parts if part.plain.strip())


def _moments(times: Iterable[str]) -> str:
    return ", ".join(map(row_text.format_moment, times))


def _heading(text: str, style: str = "", *, gap: bool = True) -> None:
    console().print(Text.assemble("\n" * gap, (text, f"bold {style}")))


def _hint(text: str) -> None:
    console().print(plain(text, "dim"))


def _print_left_out(page: Json, where: str = "") -> None:
    if (left := page["total"] - len(page["items"])) > 0:
        console().print(Text(f"  … {left:,} more{f' ({where})' * bool(where)}", "dim"))


LAYOUTS: dict[str, Callable[..., None]] = {
    layout.__name__: layout for layout in (change, listing, matches, today, agenda, detail)
}
