"""Format version 1. It is released, so it never changes.

Long text comes last in a row, so that scans don't have to step over it.
"""

from ghostpaw_core.storage import FullText

RUMOR_INDEX = FullText("questlog_rumors", ("title", "details"))
QUESTLINE_INDEX = FullText("questlog_questlines", ("title", "description"))
REPEATABLE_INDEX = FullText("questlog_repeatables", ("title", "objective", "tag_names"))
QUEST_INDEX = FullText(
    "questlog_quests", ("title", "objective", "outcome", "tag_names", "note_text")
)
_INDEXES = (RUMOR_INDEX, QUESTLINE_INDEX, REPEATABLE_INDEX, QUEST_INDEX)

# `tag_names` and `note_text` repeat a record's tags and notes, one a line, so that one search can
# match words from its title, its tags and its notes together.
MIGRATION = """
CREATE TABLE questlog_rumors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    settled_at INTEGER,
    dismissed_at INTEGER,
    deleted_at INTEGER,
    title TEXT NOT NULL CHECK (trim(title) != ''),
    details TEXT,
    terms TEXT NOT NULL DEFAULT '',
    CHECK (settled_at IS NULL OR dismissed_at IS NULL)
);

CREATE TABLE questlog_questlines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT,
    source_rumor_id INTEGER REFERENCES questlog_rumors (id),
    external_id TEXT,
    starts_at INTEGER,
    due_at INTEGER CHECK (due_at >= starts_at),
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    archived_at INTEGER,
    deleted_at INTEGER,
    title TEXT NOT NULL CHECK (trim(title) != ''),
    description TEXT,
    terms TEXT NOT NULL DEFAULT ''
);
CREATE INDEX questlog_questlines_rumor ON questlog_questlines (source_rumor_id)
    WHERE source_rumor_id IS NOT NULL;

CREATE TABLE questlog_repeatables (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT,
    questline_id INTEGER REFERENCES questlog_questlines (id),
    external_id TEXT,
    rrule TEXT NOT NULL,
    anchor_at INTEGER NOT NULL,
    timezone TEXT,
    catch_up TEXT NOT NULL DEFAULT 'latest' CHECK (catch_up IN ('latest', 'all', 'none')),
    after_completion INTEGER NOT NULL DEFAULT 0 CHECK (after_completion IN (0, 1)),
    -- Occurrences up to here have been spawned or given up.
    spawned_until INTEGER,
    not_before_offset_seconds INTEGER,
    due_offset_seconds INTEGER,
    scheduled_start_offset_seconds INTEGER,
    scheduled_end_offset_seconds INTEGER,
    all_day INTEGER NOT NULL DEFAULT 0 CHECK (all_day IN (0, 1)),
    estimate_seconds INTEGER CHECK (estimate_seconds >= 0),
    priority INTEGER NOT NULL DEFAULT 2 CHECK (priority BETWEEN 0 AND 4),
    assignee TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    archived_at INTEGER,
    deleted_at INTEGER,
    title TEXT NOT NULL CHECK (trim(title) != ''),
    tag_names TEXT NOT NULL DEFAULT '',
    objective TEXT NOT NULL CHECK (trim(objective) != ''),
    terms TEXT NOT NULL DEFAULT '',
    CHECK (scheduled_end_offset_seconds IS NULL OR scheduled_start_offset_seconds IS NOT NULL),
    CHECK (scheduled_end_offset_seconds >= scheduled_start_offset_seconds)
);

CREATE TABLE questlog_skips (
    repeatable_id INTEGER NOT NULL REFERENCES questlog_repeatables (id),
    occurrence_at INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (repeatable_id, occurrence_at)
) WITHOUT ROWID;

CREATE TABLE questlog_quests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state TEXT NOT NULL DEFAULT 'open'
        CHECK (state = 'open' OR state = 'in_progress' OR state = 'done' OR state = 'abandoned'),
    deleted_at INTEGER,
    scope TEXT,
    questline_id INTEGER REFERENCES questlog_questlines (id),
    priority INTEGER NOT NULL DEFAULT 2 CHECK (priority BETWEEN 0 AND 4),
    assignee TEXT,
    not_before_at INTEGER,
    due_at INTEGER CHECK (due_at >= not_before_at),
    scheduled_start_at INTEGER,
    scheduled_end_at INTEGER CHECK (scheduled_end_at >= scheduled_start_at),
    all_day INTEGER NOT NULL DEFAULT 0 CHECK (all_day IN (0, 1)),
    estimate_seconds INTEGER CHECK (estimate_seconds >= 0),
    effort_seconds INTEGER NOT NULL DEFAULT 0 CHECK (effort_seconds >= 0),
    source_rumor_id INTEGER REFERENCES questlog_rumors (id),
    spawned_by_quest_id INTEGER REFERENCES questlog_quests (id),
    spawned_from_repeatable_id INTEGER REFERENCES questlog_repeatables (id),
    spawned_for_at INTEGER,
    missed_occurrences INTEGER NOT NULL DEFAULT 0,
    external_id TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    started_at INTEGER,
    resolved_at INTEGER CHECK (resolved_at >= started_at),
    title TEXT NOT NULL CHECK (trim(title) != ''),
    tag_names TEXT NOT NULL DEFAULT '',
    objective TEXT NOT NULL CHECK (trim(objective) != ''),
    outcome TEXT,
    note_text TEXT NOT NULL DEFAULT '',
    terms TEXT NOT NULL DEFAULT '',
    CHECK ((state IN ('done', 'abandoned')) = (resolved_at IS NOT NULL)),
    CHECK ((resolved_at IS NULL) = (outcome IS NULL)),
    CHECK (resolved_at IS NOT NULL OR (state = 'open') = (started_at IS NULL)),
    CHECK (scheduled_end_at IS NULL OR scheduled_start_at IS NOT NULL),
    CHECK ((spawned_from_repeatable_id IS NULL) = (spawned_for_at IS NULL))
);
CREATE INDEX questlog_quests_state ON questlog_quests
    (state, deleted_at, priority, due_at, not_before_at, questline_id, scheduled_start_at,
     scheduled_end_at, estimate_seconds, spawned_for_at, scope, assignee);
CREATE INDEX questlog_quests_due ON questlog_quests (due_at)
    WHERE resolved_at IS NULL AND due_at IS NOT NULL;
CREATE INDEX questlog_quests_scheduled ON questlog_quests
    (scheduled_start_at, scheduled_end_at, estimate_seconds)
    WHERE resolved_at IS NULL AND scheduled_start_at IS NOT NULL;
CREATE INDEX questlog_quests_occurring ON questlog_quests (spawned_for_at)
    WHERE resolved_at IS NULL AND spawned_for_at IS NOT NULL;
CREATE INDEX questlog_quests_updated ON questlog_quests (updated_at);
CREATE INDEX questlog_quests_resolved ON questlog_quests (resolved_at)
    WHERE resolved_at IS NOT NULL;
CREATE INDEX questlog_quests_questline ON questlog_quests
    (questline_id, deleted_at, state, due_at, not_before_at) WHERE questline_id IS NOT NULL;
CREATE INDEX questlog_quests_rumor ON questlog_quests (source_rumor_id)
    WHERE source_rumor_id IS NOT NULL;
CREATE INDEX questlog_quests_parent ON questlog_quests (spawned_by_quest_id)
    WHERE spawned_by_quest_id IS NOT NULL;
CREATE INDEX questlog_quests_external ON questlog_quests (external_id)
    WHERE external_id IS NOT NULL;
CREATE UNIQUE INDEX questlog_quests_occurrence ON questlog_quests
    (spawned_from_repeatable_id, spawned_for_at) WHERE spawned_from_repeatable_id IS NOT NULL;

CREATE TABLE questlog_unlocks (
    to_quest_id INTEGER NOT NULL REFERENCES questlog_quests (id),
    from_quest_id INTEGER NOT NULL REFERENCES questlog_quests (id),
    created_at INTEGER NOT NULL,
    PRIMARY KEY (to_quest_id, from_quest_id),
    CHECK (from_quest_id != to_quest_id)
) WITHOUT ROWID;
CREATE INDEX questlog_unlocks_from ON questlog_unlocks (from_quest_id);

CREATE TABLE questlog_notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    quest_id INTEGER NOT NULL REFERENCES questlog_quests (id),
    author TEXT,
    created_at INTEGER NOT NULL,
    text TEXT NOT NULL CHECK (trim(text) != '')
);
CREATE INDEX questlog_notes_quest ON questlog_notes (quest_id);

CREATE TABLE questlog_rewards (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    quest_id INTEGER NOT NULL REFERENCES questlog_quests (id),
    created_at INTEGER NOT NULL,
    claimed_at INTEGER,
    deleted_at INTEGER,
    kind TEXT NOT NULL CHECK (trim(kind) != ''),
    name TEXT NOT NULL CHECK (trim(name) != ''),
    quantity REAL CHECK (quantity >= 0),
    description TEXT
);
CREATE INDEX questlog_rewards_quest ON questlog_rewards (quest_id);

CREATE TABLE questlog_repeatable_rewards (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repeatable_id INTEGER NOT NULL REFERENCES questlog_repeatables (id),
    kind TEXT NOT NULL CHECK (trim(kind) != ''),
    name TEXT NOT NULL CHECK (trim(name) != ''),
    quantity REAL CHECK (quantity >= 0),
    description TEXT
);
CREATE INDEX questlog_repeatable_rewards_owner ON questlog_repeatable_rewards (repeatable_id);

CREATE TABLE questlog_quest_tags (
    tag TEXT NOT NULL,
    quest_id INTEGER NOT NULL REFERENCES questlog_quests (id),
    name TEXT NOT NULL,
    PRIMARY KEY (tag, quest_id)
) WITHOUT ROWID;

CREATE TABLE questlog_repeatable_tags (
    tag TEXT NOT NULL,
    repeatable_id INTEGER NOT NULL REFERENCES questlog_repeatables (id),
    name TEXT NOT NULL,
    PRIMARY KEY (tag, repeatable_id)
) WITHOUT ROWID;
""" + "".join(index.ddl for index in _INDEXES)
