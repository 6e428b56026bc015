"""The log as a Markdown checklist, by questline."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time

from ghostpaw_core import clock
from ghostpaw_core.transfer.markdown import escape_markdown
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.shared.checks import DEFAULT_PRIORITY
from ghostpaw_questlog._formats.checklist import BOXES
from ghostpaw_questlog._formats.export_contents import ExportContents

# A hash after a space, outside code, would be read as a tag or as the close of a heading.
_HASH_TO_ESCAPE = re.compile(r"(?<= )#(?=[^`]*$)")


def write(db: sqlite3.Connection, scope: str | None, now: datetime) -> Iterator[str]:
    contents = ExportContents(db, scope, now)
    lines_by_questline: dict[int, list[str]] = defaultdict(list)
    loose_lines: list[str] = []
    for quest in contents.quests:
        if quest.questline_id is not None and quest.questline_id in contents.questlines:
            lines_by_questline[quest.questline_id] += _quest_lines(quest, contents)
        else:
            loose_lines += _quest_lines(quest, contents)

    yield "# Questlog\n"
    yield from _section(loose_lines)
    for questline in contents.questlines.values():
        yield f"\n## {_escape_title(questline.title)}\n"
        if questline.description:
            yield f"\n{escape_markdown(questline.description)}\n"
        yield from _section(lines_by_questline[questline.id])
    rules = [
        f"- {_escape_title(series.row['title'])}: `{series.row['rrule']}`\n"
        for series in contents.series
    ]
    yield from _section(rules, heading="Recurring")
    rumors = [f"- {_escape_title(rumor.title)}\n" for rumor in contents.rumors]
    yield from _section(rumors, heading="Rumors")


def _section(lines: list[str], heading: str = "") -> Iterator[str]:
    if not lines:
        return
    if heading:
        yield f"\n## {heading}\n"
    yield "\n"
    yield from lines


def _quest_lines(quest: Quest, contents: ExportContents) -> Iterator[str]:
    text = " ".join([_escape_title(quest.title), *_format_marks(quest)])
    yield f"- [{BOXES[quest.state]}] {text}\n"
    details = []
    if quest.objective != quest.title:
        details.append(("Objective", quest.objective))
    if quest.outcome:
        details.append(("Outcome", quest.outcome))
    for note in contents.notes[quest.id]:
        details.append(("Note", note.text))
    for label, detail in details:
        if detail:
            yield f"  - {label}: {escape_markdown(detail)}\n"


def _format_marks(quest: Quest) -> Iterator[str]:
    if quest.effective_due_at:
        yield f"(due {_format_due(quest.effective_due_at)})"
    if quest.scheduled_start_at:
        yield f"(scheduled {_format_start(quest.scheduled_start_at)})"
    if quest.not_before_at:
        yield f"(wait {_format_start(quest.not_before_at)})"
    if quest.priority != DEFAULT_PRIORITY:
        yield f"(priority {quest.priority})"
    for tag in quest.tags:
        # Spacing doesn't matter in a tag.
        yield "#" + escape_markdown(tag).replace(" ", "")


def _escape_title(title: str) -> str:
    return _HASH_TO_ESCAPE.sub(r"\\#", escape_markdown(title))


def _format_due(due: datetime) -> str:
    local = clock.to_local(due)
    if due == clock.end_of(local.date()):
        return f"{local:%Y-%m-%d}"
    return f"{local:%Y-%m-%d %H:%M}"


def _format_start(start: datetime) -> str:
    local = clock.to_local(start)
    if local.time() == time.min:
        return f"{local:%Y-%m-%d}"
    return f"{local:%Y-%m-%d %H:%M}"
