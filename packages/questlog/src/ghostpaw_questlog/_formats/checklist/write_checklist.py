"""The log as a Markdown checklist, by questline."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time

from ghostpaw_core import clock
from ghostpaw_core.transfer.markdown import escape_markdown
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.shared.checks import (
    DEFAULT_PRIORITY,
)
from ghostpaw_questlog._formats.checklist import BOXES
from ghostpaw_questlog._formats.export_contents import ExportContents


def write(db: sqlite3.Connection, scope: str | None, now: datetime) -> Iterator[str]:
    contents = ExportContents(db, scope, now)
    by_line: dict[int | None, list[str]] = defaultdict(list)
    for quest in contents.quests:
        line_id = quest.questline_id if quest.questline_id in contents.questlines else None
        by_line[line_id] += _item(quest, contents)
    yield "# Questlog\n"
    yield from _section("", by_line[None])
    for line in contents.questlines.values():
        yield f"\n## {_text(line.title)}\n"
        yield from _section(
            "", [f"{escape_markdown(line.description)}\n"] if line.description else []
        )
        yield from _section("", by_line[line.id])
    rules = [f"- {_text(one.row['title'])}: `{one.row['rrule']}`\n" for one in contents.series]
    yield from _section("\n## Recurring\n", rules)
    yield from _section("\n## Rumors\n", [f"- {_text(one.title)}\n" for one in contents.rumors])


def _section(heading: str, lines: list[str]) -> list[str]:
    return [heading, "\n", *lines] if lines else []


def _item(quest: Quest, contents: ExportContents) -> Iterator[str]:
    times = {
        "due": quest.effective_due_at,
        "scheduled": quest.scheduled_start_at,
        "wait": quest.not_before_at,
    }
    marks = [f"({label} {_when(at, label == 'due')})" for label, at in times.items() if at]
    marks += [f"(priority {quest.priority})"] * (quest.priority != DEFAULT_PRIORITY)
    # Spacing doesn't matter in a tag.
    marks += [f"#{escape_markdown(tag).replace(' ', '')}" for tag in quest.tags]
    yield f"- [{BOXES[quest.state]}] {' '.join([_text(quest.title), *marks])}\n"
    details = [
        ("Objective", quest.objective if quest.objective != quest.title else None),
        ("Outcome", quest.outcome),
        *(("Note", note.text) for note in contents.notes[quest.id]),
    ]
    yield from (f"  - {label}: {escape_markdown(text)}\n" for label, text in details if text)


def _text(text: str) -> str:
    """A hash towards the end would be read as a tag, or as the close of a heading."""
    return re.sub(r"(?<= )#(?=[^`]*$)", r"\\#", escape_markdown(text))


def _when(at: datetime, is_due: bool) -> str:
    local = clock.local(at)
    whole_day = at == clock.end_of(local.date()) if is_due else local.time() == time.min
    return f"{local:%Y-%m-%d}" if whole_day else f"{local:%Y-%m-%d %H:%M}"
