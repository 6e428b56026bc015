"""The SQL for what is derived on reading. `q` is a quest, `l` its questline, `:now` the time."""

from ghostpaw_questlog._records import days

# Processes' clocks may differ by this much. A stamp further ahead was made by a wrong clock.
CLOCK_SKEW_MS = 300_000

QUESTS_IN_LINES = """questlog_quests q
    LEFT JOIN questlog_questlines l ON l.id = q.questline_id AND l.deleted_at IS NULL"""

OPEN = "q.state = 'open'"
ACTIVE = "q.state IN ('open', 'in_progress')"
# These need `days.add_functions`.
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

CLAIMED_AT = "coalesce(q.claimed_at, q.started_at)"
_BY_HOLDER = f"""quest_id = q.id AND created_at <= :now + {CLOCK_SKEW_MS}
    AND (author IS NULL OR q.assignee IS NULL OR author = q.assignee)"""
# The holder's last sign of life: the claim, a start again, or a note or effort of theirs.
LAST_SEEN = f"""max(
    iif({CLAIMED_AT} <= :now + {CLOCK_SKEW_MS}, {CLAIMED_AT}, min(q.created_at, :now)),
    iif(q.claim_renewed_at <= :now + {CLOCK_SKEW_MS}, q.claim_renewed_at, 0),
    (SELECT coalesce(max(created_at), 0) FROM questlog_notes WHERE {_BY_HOLDER}),
    (SELECT coalesce(max(created_at), 0) FROM questlog_efforts WHERE {_BY_HOLDER}))"""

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
