"""One of the tools' rows as a line in a terminal: marker, id, title, and what matters now."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time

from rich.text import Text

from ghostpaw_core import clock
from ghostpaw_core.cli.terminal import plain_text
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import markers
from ghostpaw_questlog._cli.arguments import PREFIXES
from ghostpaw_questlog._entities.claims.claim import describe_claim_ages
from ghostpaw_questlog._entities.shared.checks import DEFAULT_PRIORITY
from ghostpaw_questlog._entities.shared.spoken_times import format_length

# A piece of text, and its style.
_Fact = tuple[str, str]

_MARKER_STYLES = {"yellow": "bold yellow", "blue": "bold bright_blue", "grey": "bright_black"}
_LAST_SECOND = time(23, 59, 59)
_EXCERPT_CHARS = 100


def format_name(row: Json) -> Text:
    """The marker, if there is one, the id and the title."""
    parts = (format_marker(row), Text(format_id(row), "bold"), format_title(row))
    return Text(" ").join(part for part in parts if part.plain.strip())


def format_marker(row: Json) -> Text:
    marker = markers.MARKERS.get(row.get("markerId", ""))
    if marker:
        return Text(marker.symbol, _MARKER_STYLES[marker.color])
    if row["state"] == "done":
        return Text(markers.DONE_SYMBOL, "green")
    return Text(" ", "green")


def format_id(row: Json) -> str:
    if row.get("kind") == "occurrence":
        return f"r{row['repeatableQuestId']}"
    return f"{PREFIXES[row.get('kind', 'quest')]}{row['id']}"


def format_title(row: Json) -> Text:
    text = Text()
    title_style = "bold" if row["state"] == "in_progress" else ""
    text.append(plain_text(row["title"], title_style))
    priority = row.get("priority", DEFAULT_PRIORITY)
    if priority < DEFAULT_PRIORITY:
        text.append(f" P{priority}", "bold red")
    elif priority > DEFAULT_PRIORITY:
        text.append(f" P{priority}", "dim")
    for tag in row.get("tags", ()):
        text.append(" ").append(plain_text(f"+{tag}", "cyan"))
    if "assignee" in row:
        text.append(" ").append(plain_text(f"@{row['assignee']}", "magenta"))
    if "private" in row:
        text.append(" (private)", "dim")
    if "project" in row:
        text.append(" ").append(plain_text(f"[{row['project']}]", "blue"))
    return text


def format_facts(row: Json, *, without: str = "") -> Text:
    """`without` names a time that the layout shows already."""
    row = {key: value for key, value in row.items() if key != without}
    return _join_facts(
        *_state_facts(row), *_obstacle_facts(row), *_time_facts(row), *_other_facts(row)
    )


def format_plans(row: Json) -> Text:
    """The facts that are still ahead of a record."""
    return _join_facts(*_obstacle_facts(row), *_time_facts(row))


def format_day(when: date, *, near: bool = True) -> str:
    return clock.day_name(when, clock.to_local(clock.now()).date(), near=near)


def format_moment(iso: str) -> str:
    moment = datetime.fromisoformat(iso)
    return f"{format_day(moment.date())} {format_time_of_day(moment)}".strip()


def format_moments(isos: Iterable[str]) -> str:
    return ", ".join(map(format_moment, isos))


def format_time_of_day(moment: datetime) -> str:
    """Nothing, for the first and last moments of a day, which stand for all of it."""
    if moment.time() in (time.min, _LAST_SECOND):
        return ""
    return f"{moment:%H:%M}"


def format_slot(row: Json) -> str:
    """A slot's start, followed by its end or else its length."""
    start_text = format_moment(row["scheduledStartAt"])
    if "scheduledEndAt" not in row:
        if "estimateSeconds" in row:
            return f"{start_text} for {format_length(row['estimateSeconds'])}"
        return start_text
    start = datetime.fromisoformat(row["scheduledStartAt"])
    end = datetime.fromisoformat(row["scheduledEndAt"])
    if start.date() != end.date():
        return f"{start_text} to {format_moment(row['scheduledEndAt'])}"
    if row.get("allDay"):
        return start_text
    return f"{start_text}–{end:%H:%M}"


def _join_facts(*facts: _Fact) -> Text:
    return Text(", ").join(plain_text(*fact) for fact in facts)


def _state_facts(row: Json) -> Iterator[_Fact]:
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
    claimed_at: str = row.get("claimedAt") or row["startedAt"]
    last_seen_at: str = row.get("lastSeenAt") or claimed_at
    now = clock.now()
    return describe_claim_ages(
        now - datetime.fromisoformat(claimed_at), now - datetime.fromisoformat(last_seen_at)
    )


def _obstacle_facts(row: Json) -> Iterator[_Fact]:
    if row.get("blockedBy"):
        text = "blocked by"
        for blocker in row["blockedBy"]:
            text += f" {blocker['id']}"
            if blocker["state"] == "abandoned":
                text += " (abandoned)"
        if "blockedByTotal" in row:
            text += " …"
        yield text, "yellow"
    if "notBeforeAt" in row:
        yield f"waits until {format_moment(row['notBeforeAt'])}", "dim"


def _time_facts(row: Json) -> Iterator[_Fact]:
    if "scheduledStartAt" in row:
        yield format_slot(row), ""
    if "dueAt" in row:
        due = format_moment(row["dueAt"])
        if "overdue" in row:
            yield f"was due {due}", "red"
        elif due.startswith(("today", "tomorrow")):
            yield f"due {due}", "yellow"
        else:
            yield f"due {due}", ""
    if "nextAt" in row:
        yield f"next {format_moment(row['nextAt'])}", ""


def _other_facts(row: Json) -> Iterator[_Fact]:
    if "missedOccurrences" in row:
        yield f"{row['missedOccurrences']:,} missed", "dim"
    if "backlog" in row:
        yield f"{row['backlog']:,} more due", "red"
    progress = row.get("progress")
    if progress:
        yield f"{progress.get('done', 0)} of {format_count(progress['total'], 'quest')} done", ""
    if "missingWords" in row:
        yield f"without {' '.join(row['missingWords'])}", "yellow"
    if "lastNote" in row:
        yield f"last note: {clip(row['lastNote'], _EXCERPT_CHARS)}", "dim"
    text = row.get("snippet") or row.get("outcome")
    if text:
        yield clip(text, _EXCERPT_CHARS), "dim"
