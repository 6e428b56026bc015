"""The pages' mark and the list of missed slots follow one rule."""

from datetime import timedelta

from ghostpaw_questlog import read, write
from ghostpaw_questlog._views.missed_slots import is_slot_missed
from tests.questlog.support import NOW


def test_a_quest_is_marked_exactly_while_it_is_listed(db):
    hour = timedelta(hours=1)
    for slot in (
        {"scheduled_start_at": NOW},
        {"scheduled_start_at": NOW, "estimate_seconds": 3600},
        {"scheduled_start_at": NOW, "scheduled_end_at": NOW + 2 * hour, "estimate_seconds": 60},
        {"scheduled_start_at": NOW.date()},
    ):
        write.create_quest(db, "Dentist", now=NOW, **slot)
    counts = []
    for hours in (0, 1, 2, 3, 24):
        now = NOW + hours * hour
        quests = [read.get_quest_detail(db, key, now=now) for key in range(1, 5)]
        marked = {quest.id for quest in quests if is_slot_missed(quest, now)}
        assert marked == {quest.id for quest in read.list_missed_scheduled_quests(db, now=now)}
        counts.append(len(marked))
    assert counts == [0, 1, 2, 3, 4]
