"""Every question to a questlog. None of them changes a record, or waits for the write lock.

A list takes `limit`, `offset`, `scope`, `include_deleted` and `now`. A list of work also takes
`questline_id`, `assignee` and `tag_names`, of which a row must have all.
"""

from ghostpaw_questlog._entities.questlines.questline_reads import (
    get_questline_detail,
    list_questlines,
)
from ghostpaw_questlog._entities.quests.quest_lists import (
    list_active_quests,
    list_blocked_quests,
    list_deferred_quests,
    list_dependent_quests,
    list_hidden_quests,
    list_in_progress_quests,
    list_missed_scheduled_quests,
    list_open_quests,
    list_resolved_quests,
)
from ghostpaw_questlog._entities.quests.quest_reads import get_quest_detail
from ghostpaw_questlog._entities.quests.similar import list_similar_quests
from ghostpaw_questlog._entities.quests.urgency import list_available_quests
from ghostpaw_questlog._entities.repeatables.repeatable_reads import (
    get_repeatable_quest_detail,
    list_repeatable_quests,
)
from ghostpaw_questlog._entities.rumors.rumor_reads import (
    get_rumor_detail,
    get_rumor_outputs,
    list_rumors,
)
from ghostpaw_questlog._views.agenda import (
    list_agenda,
    list_due_repeatable_quest_anchors,
    list_due_soon_quests,
    list_overdue_quests,
    list_scheduled_for_day,
    list_scheduled_now,
)
from ghostpaw_questlog._views.latest_changes import list_changes
from ghostpaw_questlog._views.overview import get_overview
from ghostpaw_questlog._views.search import search_questlog

__all__ = [
    "get_overview",
    "get_quest_detail",
    "get_questline_detail",
    "get_repeatable_quest_detail",
    "get_rumor_detail",
    "get_rumor_outputs",
    "list_active_quests",
    "list_agenda",
    "list_available_quests",
    "list_blocked_quests",
    "list_changes",
    "list_deferred_quests",
    "list_dependent_quests",
    "list_due_repeatable_quest_anchors",
    "list_due_soon_quests",
    "list_hidden_quests",
    "list_in_progress_quests",
    "list_missed_scheduled_quests",
    "list_open_quests",
    "list_overdue_quests",
    "list_questlines",
    "list_repeatable_quests",
    "list_resolved_quests",
    "list_rumors",
    "list_scheduled_for_day",
    "list_scheduled_now",
    "list_similar_quests",
    "search_questlog",
]
