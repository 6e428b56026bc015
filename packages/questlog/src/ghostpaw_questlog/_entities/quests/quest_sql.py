"""The SQL for what is derived on reading. `q` is a quest, `l` its questline, `:now` the time."""

from ghostpaw_questlog._entities.shared import days

QUESTS_IN_LINES = """questlog_quests q
    LEFT JOIN questlog_questlines l ON l.id = q.questline_id AND l.deleted_at IS NULL"""

# What SQLite takes for a LIMIT that lets every row through.
NO_LIMIT = -1

OPEN = "q.state = 'open'"
ACTIVE = "q.state IN ('open', 'in_progress')"
# These need `days.add_sql_functions`.
OWN_DUE = days.end_sql("q.due_at")
LINE_DUE = days.end_sql("l.due_at")
NOT_BEFORE = days.start_sql("q.not_before_at")
SLOT_START = days.slot_sql("q.scheduled_start_at")
SLOT_END = days.slot_sql("q.scheduled_end_at")
OCCURRENCE = """iif(q.spawned_for_at IS NULL, NULL, (
    SELECT iif(r.all_day, questlog_rezoned(q.spawned_for_at, r.timezone), q.spawned_for_at)
    FROM questlog_repeatables r WHERE r.id = q.spawned_from_repeatable_id))"""

DUE = f"coalesce({OWN_DUE}, {LINE_DUE})"
OVERDUE = f"({ACTIVE} AND {DUE} < :now)"
DEFERRED = f"{NOT_BEFORE} > :now"
UNDEFERRED = f"(q.not_before_at IS NULL OR {NOT_BEFORE} <= :now)"

# An abandoned prerequisite keeps blocking; a hidden one doesn't.
BLOCKERS = """questlog_unlocks u CROSS JOIN questlog_quests p ON p.id = u.from_quest_id
    WHERE u.to_quest_id = q.id AND p.state != 'done' AND p.deleted_at IS NULL"""
BLOCKED = f"EXISTS (SELECT 1 FROM {BLOCKERS})"
BLOCKED_IDS = """(SELECT DISTINCT u.to_quest_id AS id
    FROM questlog_unlocks u CROSS JOIN questlog_quests p ON p.id = u.from_quest_id
    WHERE p.state != 'done' AND p.deleted_at IS NULL)"""
AVAILABLE = f"({ACTIVE} AND {UNDEFERRED} AND NOT {BLOCKED})"

# A schedule without an end lasts as long as its estimate.
SCHEDULE_END = (
    f"coalesce({SLOT_END}, q.scheduled_start_at + coalesce(q.estimate_seconds, 0) * 1000)"
)

# Unlike `sum`, `total` can't overflow.
EFFORT = "(SELECT CAST(total(seconds) AS INTEGER) FROM questlog_efforts WHERE quest_id = q.id)"

MOST_PRESSING_FIRST = f"coalesce({DUE} >= :now, 1), q.priority, {DUE} NULLS LAST"

QUEST_MARKER = f"""CASE
    WHEN q.deleted_at IS NOT NULL OR q.state = 'abandoned' THEN NULL
    WHEN q.state = 'done' THEN (
        SELECT 'progress.complete' FROM questlog_rewards r
        WHERE r.quest_id = q.id AND r.claimed_at IS NULL AND r.deleted_at IS NULL)
    WHEN q.state = 'in_progress' OR {BLOCKED} THEN 'progress.incomplete'
    WHEN {DEFERRED} THEN 'attention.available.future'
    ELSE 'attention.available' END"""
