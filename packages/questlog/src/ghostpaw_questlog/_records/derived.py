"""The SQL for what is derived on reading. `q` is a quest, `l` its questline, `:now` the time."""

QUESTS_IN_LINES = """questlog_quests q
    LEFT JOIN questlog_questlines l ON l.id = q.questline_id AND l.deleted_at IS NULL"""

OPEN = "q.state = 'open'"
ACTIVE = "q.state IN ('open', 'in_progress')"
DUE = "coalesce(q.due_at, l.due_at)"
OVERDUE = f"({ACTIVE} AND {DUE} < :now)"
DEFERRED = "q.not_before_at > :now"
UNDEFERRED = "(q.not_before_at IS NULL OR q.not_before_at <= :now)"

# An abandoned prerequisite keeps blocking; a hidden one doesn't.
BLOCKERS = """questlog_unlocks u CROSS JOIN questlog_quests p ON p.id = u.from_quest_id
    WHERE u.to_quest_id = q.id AND p.state != 'done' AND p.deleted_at IS NULL"""
BLOCKED = f"EXISTS (SELECT 1 FROM {BLOCKERS})"
BLOCKED_IDS = """(SELECT DISTINCT u.to_quest_id AS id
    FROM questlog_unlocks u CROSS JOIN questlog_quests p ON p.id = u.from_quest_id
    WHERE p.state != 'done' AND p.deleted_at IS NULL)"""
AVAILABLE = f"({ACTIVE} AND {UNDEFERRED} AND NOT {BLOCKED})"

# A schedule without an end lasts as long as its estimate.
SCHEDULE_END = """coalesce(
    q.scheduled_end_at, q.scheduled_start_at + coalesce(q.estimate_seconds, 0) * 1000)"""

PRESSURE = f"coalesce({DUE} >= :now, 1), q.priority, {DUE} NULLS LAST"

QUEST_MARKER = f"""CASE
    WHEN q.deleted_at IS NOT NULL OR q.state = 'abandoned' THEN NULL
    WHEN q.state = 'done' THEN (
        SELECT 'progress.complete' FROM questlog_rewards r
        WHERE r.quest_id = q.id AND r.claimed_at IS NULL AND r.deleted_at IS NULL)
    WHEN q.state = 'in_progress' OR {BLOCKED} THEN 'progress.incomplete'
    WHEN {DEFERRED} THEN 'attention.available.future'
    ELSE 'attention.available' END"""

# For these, `q` is a row of the table in question.
RUMOR_STATE = """CASE WHEN q.settled_at IS NOT NULL THEN 'settled'
    WHEN q.dismissed_at IS NOT NULL THEN 'dismissed' ELSE 'open' END"""
RUMOR_MARKER = """CASE WHEN coalesce(q.settled_at, q.dismissed_at, q.deleted_at) IS NULL
    THEN 'attention.available' END"""
ARCHIVE_STATE = "CASE WHEN q.archived_at IS NULL THEN 'active' ELSE 'archived' END"
