"""Priorities and statuses, as both Backlog.md and Task Master have them."""

from ghostpaw_core.text import clip
from ghostpaw_questlog._formats.draft import SOMEDAY, RecordDraft

_PRIORITIES = {"critical": 0, "high": 1, "medium": 2, "low": 3}


def set_priority(quest: RecordDraft, name: str) -> None:
    word = name.lower() or "medium"
    quest.columns["priority"] = _PRIORITIES.get(word, _PRIORITIES["medium"])
    if word not in _PRIORITIES:
        quest.tags.append(name)
        quest.cannot_map(f"The priority {clip(name, 60)!r}: the quest has that as a tag.")


def set_aside(quest: RecordDraft, status: str) -> None:
    """For a status in which a task isn't to be picked up. Only a deferral says that here."""
    quest.columns["not_before_at"] = SOMEDAY
    quest.tags.append(status)
    quest.cannot_map(
        f"The status {clip(status, 60)!r}: the quest has that as a tag, and is deferred until 2999."
    )
