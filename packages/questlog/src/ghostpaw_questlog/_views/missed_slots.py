"""Whether an appointment was missed."""

from datetime import datetime, timedelta

from ghostpaw_questlog._entities.quests.quest import Quest, Work


def is_slot_missed(work: Work, now: datetime) -> bool:
    """The rule of `list_missed_scheduled_quests`, for a quest or an occurrence that is loaded."""
    if work.scheduled_start_at is None:
        return False
    if isinstance(work, Quest) and (work.state != "open" or work.deleted_at):
        return False
    if work.scheduled_end_at:
        return work.scheduled_end_at < now
    return now - work.scheduled_start_at > timedelta(seconds=work.estimate_seconds or 0)
