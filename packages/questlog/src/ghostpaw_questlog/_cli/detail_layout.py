"""What `show` prints of one record."""

from collections.abc import Iterator

from rich.text import Text

from ghostpaw_core.cli.terminal import plain_text, print_origin
from ghostpaw_core.text import printable
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog._cli import row_text
from ghostpaw_questlog._cli.printing import RowGrid, print_hanging, print_heading, print_left_out
from ghostpaw_questlog._entities.repeatables.spoken_rhythms import format_rhythm
from ghostpaw_questlog._entities.shared.spoken_times import format_distance, format_length

# A label and its value.
_Property = tuple[str, str]

_LABEL_WIDTH = 12
_MOMENT_LABELS = {
    "dueAt": "Due",
    "notBeforeAt": "Waits until",
    "startsAt": "Starts",
    "createdAt": "Created",
    "startedAt": "Started",
    "resolvedAt": "Resolved",
    "archivedAt": "Archived",
    "deletedAt": "Hidden",
}
_OFFSET_LABELS = {
    "notBeforeOffsetSeconds": "Waits until",
    "scheduledStartOffsetSeconds": "Scheduled",
    "dueOffsetSeconds": "Due",
}
_LENGTH_LABELS = {"estimateSeconds": "Estimate", "effortSeconds": "Effort"}
_LIST_HEADINGS = {
    "blockedBy": "Blocked by",
    "prerequisites": "Came after",
    "unlocks": "Unlocks",
    "followups": "Follow-ups",
    "quests": "Quests",
    "due": "Due now",
    "latestQuests": "Latest quests",
}


def print_detail(data: Json) -> None:
    print_hanging(Text(), row_text.format_name(data))
    properties = [
        *_text_properties(data),
        *_recurrence_properties(data),
        *_time_properties(data),
        *_link_properties(data),
    ]
    for label, value in properties:
        print_hanging(Text(f"  {label:{_LABEL_WIDTH}} ", "dim"), Text(printable(value)))
    print_origin(data)
    for key, heading in _LIST_HEADINGS.items():
        rows = data.get(key)
        if rows:
            print_heading(heading)
            RowGrid(rows).print_rows(rows)
            print_left_out(rows, data.get(f"{key}Total", 0))
    if data.get("rewards"):
        _print_rewards(data["rewards"])
    if data.get("notes"):
        _print_notes(data["notes"], data.get("notesTotal", 0))


def _print_rewards(rewards: list[Json]) -> None:
    print_heading("Rewards")
    for reward in rewards:
        name = reward["name"]
        if "quantity" in reward:
            name = f"{reward['quantity']} × {name}"
        facts = reward["kind"]
        if "claimedAt" in reward:
            facts += ", claimed"
        line = plain_text(f"{name} ({facts})")
        if "id" in reward:
            line.append(f"  w{reward['id']}", "dim")
        print_hanging(Text("  "), line)


def _print_notes(notes: list[Json], total: int) -> None:
    print_heading("Notes")
    for note in reversed(notes):
        byline = row_text.format_moment(note["createdAt"])
        if "author" in note:
            byline += f", {note['author']}"
        byline += f", n{note['id']}"
        print_hanging(Text("  "), plain_text(byline, "dim"))
        print_hanging(Text("    "), Text(printable(note["text"])))
    print_left_out(notes, total, "older notes")


def _text_properties(data: Json) -> Iterator[_Property]:
    state = data["state"].replace("_", " ")
    if "overdue" in data:
        state += ", overdue"
    yield "State", state
    for key in ("objective", "outcome", "description", "details"):
        if key in data:
            yield key.capitalize(), data[key]
    claim_facts = row_text.describe_claim(data)
    if claim_facts:
        yield "Claim", ", ".join(claim_facts)


def _recurrence_properties(data: Json) -> Iterator[_Property]:
    if "rrule" in data:
        rhythm = format_rhythm(data["rrule"])
        if "afterCompletion" in data:
            rhythm += ", from each completion"
        yield "Repeats", f"{rhythm} ({data.get('timezone', 'local time')})"
        yield "Next", row_text.format_moments(data["nextOccurrences"]) or "never"
    for key, label in _OFFSET_LABELS.items():
        if data.get(key):
            yield label, f"{format_distance(data[key])} each"
    if "skipped" in data:
        yield "Skipped", row_text.format_moments(data["skipped"])


def _time_properties(data: Json) -> Iterator[_Property]:
    if "scheduledStartAt" in data:
        yield "Scheduled", row_text.format_slot(data)
    for key, label in _MOMENT_LABELS.items():
        if key in data:
            yield label, row_text.format_moment(data[key])
    for key, label in _LENGTH_LABELS.items():
        if key in data:
            yield label, format_length(data[key])
    if "reminders" in data:
        yield "Reminders", ", ".join(map(_format_reminder, data["reminders"]))


def _link_properties(data: Json) -> Iterator[_Property]:
    progress = data.get("progress")
    if progress:
        yield "Progress", f"{progress['done']} of {progress['total']} done"
    questline_id = data.get("questlineId") or data.get("questline", {}).get("id")
    links = [
        ("Questline", "l", questline_id),
        ("From rumor", "i", data.get("sourceRumorId")),
        ("Follows", "", data.get("spawnedByQuestId")),
        ("Repeatable", "r", data.get("spawnedFromRepeatableId")),
        ("Missed", "", data.get("missedOccurrences")),
        ("Scope", "", data.get("project") or data.get("scope")),
        ("Known as", "", data.get("externalId")),
    ]
    for label, id_prefix, value in links:
        if value:
            yield label, f"{id_prefix}{value}"


def _format_reminder(reminder: int | str) -> str:
    """A reminder is a moment, or a number of seconds before the quest's time."""
    if isinstance(reminder, str):
        return row_text.format_moment(reminder)
    if reminder == 0:
        return "on time"
    return format_distance(-reminder)
