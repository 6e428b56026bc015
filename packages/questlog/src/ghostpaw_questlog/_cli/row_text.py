"""One of the tools' rows as a line in a terminal: marker, id, title, and what matters now."""

from collections.abc import Iterator
from datetime import date, datetime, time

from rich.text import Text

from ghostpaw_core import clock
from ghostpaw_core.cli.terminal import plain
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import markers
from ghostpaw_questlog._cli.arguments import PREFIXES
from ghostpaw_questlog._entities.claims.claim import describe_claim_ages
from ghostpaw_questlog._entities.shared.spoken_times import format_length

_MARKER_STYLES = {"yellow": "bold yellow", "blue": "bold bright_blue", "grey": "bright_black"}
_LAST_SECOND = time(23, 59, 59)


def format_marker(row: Json) -> Text:
    if shown := markers.MARKERS.get(row.get("markerId", "")):
        return Text(shown.symbol, _MARKER_STYLES[shown.color])
    return Text(markers.render_plain(None, done=row["state"] == "done") or " ", "green")


def format_id(row: Json) -> str:
    if row.get("kind") == "occurrence":
        return f"r{row['repeatableQuestId']}"
    return f"{PREFIXES[row.get('kind', 'quest')]}{row['id']}"


def format_title(row: Json) -> Text:
    text = Text()
    text.append(plain(row["title"], "bold" if row["state"] == "in_progress" else ""))
    if (priority := row.get("priority", 2)) != 2:
        text.append(f" P{priority}", "bold red" if priority < 2 else "dim")
    for tag in row.get("tags", ()):
        text.append(" ").append(plain(f"+{tag}", "cyan"))
    if "assignee" in row:
        text.append(" ").append(plain(f"@{row['assignee']}", "magenta"))
    if "project" in row:
        text.append(" ").append(plain(f"[{row['project']}]", "blue"))
    return text


def format_facts(row: Json, *, without: str = "") -> Text:
    """`without` names a time that the layout shows already."""
    shown = {key: value for key, value in row.items() if key != without}
    return _join_facts(*_state(shown), *_waits(shown), *_times(shown), *_extras(shown))


def format_plans(row: Json) -> Text:
    """The facts that are still ahead of a record."""
    return _join_facts(*_waits(row), *_times(row))


def format_day(when: date, *, near: bool = True) -> str:
    return clock.day_name(when, clock.local(clock.now()).date(), near=near)


def format_moment(iso: str, *, near: bool = True) -> str:
    at = datetime.fromisoformat(iso)
    return f"{format_day(at.date(), near=near)} {format_time_of_day(at)}".strip()


def format_time_of_day(at: datetime) -> str:
    """Nothing, for the first and last moments of a day, which stand for all of it."""
    return "" if at.time() in (time.min, _LAST_SECOND) else f"{at:%H:%M}"


def format_slot_end(row: Json) -> str:
    """What follows a slot's start: its end, or else its length."""
    if "scheduledEndAt" not in row:
        return f" for {format_length(row['estimateSeconds'])}" if "estimateSeconds" in row else ""
    start, end = row["scheduledStartAt"], row["scheduledEndAt"]
    if start[:10] != end[:10]:
        return f" to {format_moment(end)}"
    return "" if row.get("allDay") else f"–{datetime.fromisoformat(end):%H:%M}"


def _join_facts(*styled: tuple[str, str]) -> Text:
    return Text(", ").join(plain(*fact) for fact in styled)


def _state(row: Json) -> Iterator[tuple[str, str]]:
    if "change" in row:
        yield f"{row['change']} {format_moment(row['changedAt'])}", ""
    elif "deletedAt" in row or "deleted" in row:
        yield "hidden", "dim"
    elif "resolvedAt" in row:
        yield f"{row['state']} {format_moment(row['resolvedAt'])}", "dim"
    elif row["state"] in ("done", "abandoned", "archived", "settled", "dismissed"):
        yield row["state"], "dim"
    elif row["state"] == "in_progress":
        yield "in progress", "green"
        yield from ((fact, "dim") for fact in describe_claim(row))


def describe_claim(row: Json) -> tuple[str, ...]:
    if row["state"] != "in_progress" or "startedAt" not in row:
        return ()
    claimed: str = row.get("claimedAt") or row["startedAt"]
    times = map(datetime.fromisoformat, (claimed, row.get("lastSeenAt") or claimed))
    return describe_claim_ages(*(clock.now() - at for at in times))


def _waits(row: Json) -> Iterator[tuple[str, str]]:
    if blockers := row.get("blockedBy"):
        named = [f"{one['id']}{' (abandoned)' * (one['state'] == 'abandoned')}" for one in blockers]
        yield f"blocked by {' '.join(named)}{' …' * ('blockedByTotal' in row)}", "yellow"
    if "notBeforeAt" in row:
        yield f"waits until {format_moment(row['notBeforeAt'])}", "dim"


def _times(row: Json) -> Iterator[tuple[str, str]]:
    if "scheduledStartAt" in row:
        yield format_moment(row["scheduledStartAt"]) + format_slot_end(row), ""
    if "dueAt" in row:
        due = format_moment(row["dueAt"])
        soon = due.startswith(("today", "tomorrow"))
        yield (f"was due {due}", "red") if "overdue" in row else (f"due {due}", "yellow" * soon)
    if "nextAt" in row:
        yield f"next {format_moment(row['nextAt'])}", ""


def _extras(row: Json) -> Iterator[tuple[str, str]]:
    if "missedOccurrences" in row:
        yield f"{row['missedOccurrences']:,} missed", "dim"
    if "backlog" in row:
        yield f"{row['backlog']:,} more due", "red"
    if progress := row.get("progress"):
        yield f"{progress.get('done', 0)} of {format_count(progress['total'], 'quest')} done", ""
    if "missingWords" in row:
        yield f"without {' '.join(row['missingWords'])}", "yellow"
    if "lastNote" in row:
        yield f"last note: {clip(row['lastNote'], 100)}", "dim"
    if text := row.get("snippet") or row.get("outcome"):
        yield clip(text, 100), "dim"
