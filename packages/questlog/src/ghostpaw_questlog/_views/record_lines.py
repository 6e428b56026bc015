"""A record as one line of text, for the brief and the hooks."""

from datetime import datetime, time

from ghostpaw_core import clock
from ghostpaw_core.text import clip
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_questlog._entities.claims.claim import describe_claim_ages
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog._entities.shared.checks import DEFAULT_PRIORITY

NAME_CHARS = 40

_TITLE_CHARS = 160
# These titles share their line with a note or an outcome.
_CLAIMED_TITLE_CHARS = 100
_RESOLVED_TITLE_CHARS = 80
_NOTE_CHARS = 200
_BLOCKERS_SHOWN = 5
_LAST_SECOND = time(23, 59, 59)


def format_record_line(now: datetime, record: Quest | Occurrence | Rumor) -> str:
    """As in "quest 12: Renew the certificate (priority 0, was due 2027-03-14)"."""
    if isinstance(record, Rumor):
        title = _shorten(record.title, _TITLE_CHARS)
        return _join_line(f"rumor {record.id}", title, _privacy_facts(record))
    if isinstance(record, Occurrence):
        name = f"repeatable {record.repeatable_quest_id} at {clock.iso(record.occurrence_at)}"
        return _join_line(name, _shorten(record.title, _TITLE_CHARS), _work_facts(record))
    return _format_quest_line(now, record)


def format_outcome_line(quest: Quest) -> str:
    title = _shorten(quest.title, _RESOLVED_TITLE_CHARS)
    resolved_at = _format_moment(quest.resolved_at or quest.updated_at)
    outcome = _shorten(quest.outcome or "", _NOTE_CHARS)
    return f"quest {quest.id}: {title} ({quest.state} {resolved_at}): {outcome}"


def _format_quest_line(now: datetime, quest: Quest) -> str:
    name = f"quest {quest.id}"
    facts = _work_facts(quest)
    if quest.blockers:
        blocker_ids = " ".join(f"#{blocker.id}" for blocker in quest.blockers[:_BLOCKERS_SHOWN])
        facts.append(f"blocked by {blocker_ids}")
    if quest.deferred and quest.not_before_at:
        facts.append(f"not before {_format_moment(quest.not_before_at)}")
    claim = quest.claim
    if claim is None:
        return _join_line(name, _shorten(quest.title, _TITLE_CHARS), facts)

    facts.extend(describe_claim_ages(now - claim.claimed_at, now - claim.last_seen_at))
    line = _join_line(name, _shorten(quest.title, _CLAIMED_TITLE_CHARS), facts)
    if claim.last_note:
        line += f". Last note: {_shorten(claim.last_note, _NOTE_CHARS)}"
    return line


def _join_line(name: str, title: str, facts: list[str]) -> str:
    if not facts:
        return f"{name}: {title}"
    return f"{name}: {title} ({', '.join(facts)})"


def _privacy_facts(record: Quest | Occurrence | Rumor) -> list[str]:
    if record.private:
        return ["private"]
    return []


def _work_facts(work: Quest | Occurrence) -> list[str]:
    facts = _privacy_facts(work)
    if work.assignee:
        facts.append(clip(work.assignee, NAME_CHARS))
    if work.priority != DEFAULT_PRIORITY:
        facts.append(f"priority {work.priority}")
    if work.scheduled_start_at:
        facts.append(f"scheduled {_format_moment(work.scheduled_start_at)}")
    if work.effective_due_at:
        label = "was due" if work.overdue else "due"
        facts.append(f"{label} {_format_moment(work.effective_due_at)}")
    if work.missed_occurrences:
        facts.append(f"{work.missed_occurrences} missed before it")
    return facts


def _shorten(text: str, max_chars: int) -> str:
    """Masks secrets before cutting: the brief masks too, but can't recognise half a secret."""
    if len(text) <= max_chars:
        return text
    return clip(mask_secrets(text), max_chars)


def _format_moment(moment: datetime) -> str:
    local = clock.to_local(moment)
    stands_for_day = local.time() == time.min or local.time() >= _LAST_SECOND
    if stands_for_day:
        return f"{local:%Y-%m-%d}"
    return f"{local:%Y-%m-%d %H:%M}"
