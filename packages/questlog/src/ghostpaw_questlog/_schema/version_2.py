"""Format version 2: claims, effort as rows, reminders, and days that hold in any zone.

A server of the first release may still have the file open. The triggers complete what it writes.
"""

import sqlite3
from datetime import UTC, time

from ghostpaw_core import clock, storage

_MOST_EAST_MS = 13 * 3_600_000

# Each `*_zone` is the UTC offset, in seconds, at which the time of that name was set. By it, a time
# that begins or ends a day is known as that day in any other zone.
_DAYS = """
ALTER TABLE questlog_quests ADD COLUMN not_before_zone INTEGER;
ALTER TABLE questlog_quests ADD COLUMN due_zone INTEGER;
ALTER TABLE questlog_quests ADD COLUMN scheduled_start_zone INTEGER;
ALTER TABLE questlog_quests ADD COLUMN scheduled_end_zone INTEGER;
ALTER TABLE questlog_questlines ADD COLUMN starts_zone INTEGER;
ALTER TABLE questlog_questlines ADD COLUMN due_zone INTEGER;

DROP INDEX questlog_quests_state;
CREATE INDEX questlog_quests_state ON questlog_quests
    (state, deleted_at, priority, due_at, not_before_at, questline_id, scheduled_start_at,
     scheduled_end_at, estimate_seconds, spawned_for_at, scope, assignee, all_day,
     not_before_zone, due_zone, scheduled_start_zone, scheduled_end_zone);
"""

# A merge looks up the tags of one record.
_TAGS = """
CREATE INDEX questlog_quest_tags_owner ON questlog_quest_tags (quest_id);
CREATE INDEX questlog_repeatable_tags_owner ON questlog_repeatable_tags (repeatable_id);
"""

# Words such as `900`, for so many seconds before, and `@1798761600000`, for a moment.
_REMINDERS = """
ALTER TABLE questlog_quests ADD COLUMN reminders TEXT;
ALTER TABLE questlog_repeatables ADD COLUMN reminders TEXT;
"""

# A claim is an assignee, a worktree and a process. Without `claimed_at`, it began at `started_at`.
_CLAIMS = """
ALTER TABLE questlog_quests ADD COLUMN claimed_at INTEGER;
ALTER TABLE questlog_quests ADD COLUMN claim_renewed_at INTEGER;
ALTER TABLE questlog_quests ADD COLUMN claim_worktree TEXT;
ALTER TABLE questlog_quests ADD COLUMN claim_process TEXT;

CREATE INDEX questlog_quests_held ON questlog_quests
    (state, deleted_at, claimed_at, started_at, claim_worktree, claim_process, scope)
    WHERE state = 'in_progress';

CREATE TRIGGER questlog_quests_claim_ends AFTER UPDATE OF state, assignee ON questlog_quests
WHEN old.state = 'in_progress' AND (new.state != old.state OR new.assignee IS NOT old.assignee)
    AND new.claimed_at IS old.claimed_at AND new.claim_worktree IS old.claim_worktree
    AND new.claim_process IS old.claim_process
BEGIN
    UPDATE questlog_quests
    SET claimed_at = CASE WHEN new.state = 'in_progress' THEN new.updated_at END,
        claim_renewed_at = NULL, claim_worktree = NULL, claim_process = NULL
    WHERE id = new.id;
END;

CREATE TABLE questlog_lost_claims (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    quest_id INTEGER NOT NULL REFERENCES questlog_quests (id),
    assignee TEXT,
    claimed_at INTEGER NOT NULL,
    claim_worktree TEXT,
    claim_process TEXT,
    cause TEXT NOT NULL CHECK (cause IN ('taken_over', 'released', 'sync')),
    lost_to TEXT,
    lost_at INTEGER NOT NULL,
    told_at INTEGER
);
CREATE INDEX questlog_lost_claims_quest ON questlog_lost_claims (quest_id);
CREATE INDEX questlog_lost_claims_untold ON questlog_lost_claims (lost_at) WHERE told_at IS NULL;
"""

# A quest's `effort_seconds` repeats the sum of these rows.
_EFFORT = """
CREATE TABLE questlog_efforts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    quest_id INTEGER NOT NULL REFERENCES questlog_quests (id),
    author TEXT,
    created_at INTEGER NOT NULL,
    seconds INTEGER NOT NULL CHECK (seconds > 0)
);
CREATE INDEX questlog_efforts_quest ON questlog_efforts (quest_id);

INSERT INTO questlog_efforts (quest_id, created_at, seconds)
    SELECT id, created_at, effort_seconds FROM questlog_quests WHERE effort_seconds > 0 ORDER BY id;

CREATE TRIGGER questlog_quests_effort_grows AFTER UPDATE OF effort_seconds ON questlog_quests
BEGIN
    INSERT INTO questlog_efforts (quest_id, created_at, seconds)
    SELECT new.id, new.updated_at, new.effort_seconds - logged
    FROM (SELECT coalesce(sum(seconds), 0) AS logged FROM questlog_efforts WHERE quest_id = new.id)
    WHERE new.effort_seconds > logged;
END;
"""


def _store_offsets(db: sqlite3.Connection) -> None:
    """Store the zone of each day whose zone can't be guessed from its instant.

    The end of a day shows by its last millisecond, and so does its zone, except near the date line.
    A start is a day's if it is a midnight for the user, or in a zone that such ends show.
    """
    ends = """SELECT due_at + 1 AS at FROM questlog_quests
        UNION SELECT scheduled_end_at + 1 FROM questlog_quests
        UNION SELECT due_at + 1 FROM questlog_questlines"""
    midnights = {
        at % clock.DAY_MS
        for at in storage.fetch_column(db, f"SELECT at FROM ({ends}) WHERE at % 900000 = 0")
    }
    # A time that `is_guessed` was read as a day even without an offset.
    for table, name, ms_to_midnight, is_guessed in (
        ("quests", "not_before", 0, False),
        ("quests", "due", 1, True),
        ("quests", "scheduled_start", 0, True),
        ("quests", "scheduled_end", 1, True),
        ("questlines", "starts", 0, False),
        ("questlines", "due", 1, True),
    ):
        sql = f"""SELECT id, {name}_at + {ms_to_midnight} AS at FROM questlog_{table}
            WHERE at % 900000 = 0"""
        for record_id, at in storage.fetch_rows(db, sql):
            guess = (_MOST_EAST_MS - (at + _MOST_EAST_MS) % clock.DAY_MS) // 1000
            local = clock.to_local(clock.from_ms(at))
            if local.time() == time.min:
                offset = int((local.replace(tzinfo=UTC) - local).total_seconds())
            elif at % clock.DAY_MS in midnights:
                offset = guess
            else:
                continue
            if not (is_guessed and offset == guess):
                storage.update(db, f"questlog_{table}", record_id, **{f"{name}_zone": offset})


MIGRATION = (_DAYS, _store_offsets, _TAGS, _REMINDERS, _CLAIMS, _EFFORT)
