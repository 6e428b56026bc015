"""Who is working on what."""

import sqlite3
from typing import Unpack

from ghostpaw_core import storage
from ghostpaw_core.records.frozen import record
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._entities.claims.presence import Holder, get_holder
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_lists import list_in_progress_quests
from ghostpaw_questlog._entities.shared.building import extend_record
from ghostpaw_questlog._entities.shared.selection import Filters


@record
class HeldQuest(Quest):
    """A quest in progress. Its `claim` says since when, and has the last sign of life."""

    holder: Holder


def list_held_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[HeldQuest]:
    """The quests in progress with their holders, the longest held first."""
    with storage.snapshot(db):
        quests = list_in_progress_quests(db, **filters)
        return quests.map(
            lambda quest: extend_record(HeldQuest, quest, holder=get_holder(db, quest.id))
        )
