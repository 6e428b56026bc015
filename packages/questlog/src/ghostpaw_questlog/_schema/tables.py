"""The tables that hold the user's data, as exports and merges see them."""

from ghostpaw_core import limits
from ghostpaw_core.merge.tables import TableSpec

_CREATED_AT_AND_TITLE = ("created_at", "title")
_UPDATED_AT = ("updated_at",)
# These merge as one field, so that no merge can mix two claims or two endings.
_STATE = (
    *("state", "assignee", "started_at", "resolved_at", "outcome"),
    *("claimed_at", "claim_worktree", "claim_process"),
)
_SLOT = (
    *("scheduled_start_at", "scheduled_end_at", "all_day"),
    *("scheduled_start_zone", "scheduled_end_zone"),
)
# Where a file gives no such time, each copy that imports it puts in its own.
_CREATED_AT = ("created_at",)
_REWARD_PROSE = ("name", "description")

# The limits on arriving texts. A column without one has `limits.LONG_TEXT`.
_TITLE_LENGTH = {"title": limits.TITLE}
_REWARD_LENGTHS = {"kind": limits.TITLE, "name": limits.TITLE}
_IMPORTED_LENGTHS = {**_TITLE_LENGTH, "external_id": limits.SENTENCE}
_WORK_LENGTHS = {**_IMPORTED_LENGTHS, "assignee": limits.TITLE, "reminders": limits.SENTENCE}
_HOLDER_LENGTHS = dict.fromkeys(("assignee", "claim_worktree", "claim_process"), limits.TITLE)
# A note may be a whole outcome after a few words, such as "Reopened. Was done: ".
_NOTE_LENGTH = limits.LONG_TEXT + 100

TABLES = (
    TableSpec(
        "rumor",
        "questlog_rumors",
        _CREATED_AT_AND_TITLE,
        change_times=_UPDATED_AT,
        highest=_UPDATED_AT,
        field_groups=(("settled_at", "dismissed_at"),),
        keep_lost_text=("title", "details"),
        hidden_column="deleted_at",
        max_lengths=_TITLE_LENGTH,
    ),
    TableSpec(
        "questline",
        "questlog_questlines",
        _CREATED_AT_AND_TITLE,
        change_times=_UPDATED_AT,
        highest=_UPDATED_AT,
        field_groups=(("starts_at", "starts_zone"), ("due_at", "due_zone")),
        keep_lost_text=("title", "description"),
        hidden_column="deleted_at",
        max_lengths=_IMPORTED_LENGTHS,
        unreported_fields=_CREATED_AT,
    ),
    TableSpec(
        "repeatable_quest",
        "questlog_repeatables",
        _CREATED_AT_AND_TITLE,
        derived=("terms", "tag_names"),
        change_times=_UPDATED_AT,
        highest=_UPDATED_AT,
        field_groups=(
            ("rrule", "anchor_at", "timezone", "all_day"),
            ("scheduled_start_offset_seconds", "scheduled_end_offset_seconds"),
        ),
        keep_lost_text=("title", "objective"),
        defaults_from={"objective": "title"},
        hidden_column="deleted_at",
        max_lengths={**_WORK_LENGTHS, "rrule": limits.SENTENCE, "timezone": limits.TITLE},
        code_columns=("catch_up",),
        unreported_fields=(*_CREATED_AT, "spawned_until"),
    ),
    TableSpec(
        "quest",
        "questlog_quests",
        _CREATED_AT_AND_TITLE,
        derived=("terms", "tag_names", "note_text"),
        change_times=_UPDATED_AT,
        highest=(*_UPDATED_AT, "claim_renewed_at", "missed_occurrences"),
        lowest=("created_at",),
        field_groups=(
            _STATE,
            _SLOT,
            ("due_at", "due_zone"),
            ("not_before_at", "not_before_zone"),
            ("spawned_from_repeatable_id", "spawned_for_at"),
        ),
        keep_lost_text=("title", "objective"),
        defaults_from={"objective": "title"},
        cleared_with={"spawned_for_at": "spawned_from_repeatable_id"},
        occurrence_key=("spawned_from_repeatable_id", "spawned_for_at"),
        hidden_column="deleted_at",
        max_lengths=_WORK_LENGTHS | _HOLDER_LENGTHS | {"branch": limits.TITLE},
        unreported_fields=("branch",),
        code_columns=("state",),
    ),
    TableSpec("skip", "questlog_skips"),
    TableSpec("unlock", "questlog_unlocks"),
    TableSpec(
        "note",
        "questlog_notes",
        ("quest_id", "created_at", "text"),
        owner="quest_id",
        identity_columns=("quest_id", "created_at", "text"),
        max_lengths={"author": limits.TITLE, "text": _NOTE_LENGTH},
        unreported_fields=_CREATED_AT,
    ),
    # The row that an upgrade makes from a quest's sum is known by its quest, on every copy.
    TableSpec(
        "effort",
        "questlog_efforts",
        ("quest_id", "created_at", "seconds"),
        owner="quest_id",
        identity_columns=("quest_id",),
        highest=("seconds",),
        max_lengths={"author": limits.TITLE},
    ),
    TableSpec(
        "lost_claim",
        "questlog_lost_claims",
        ("quest_id", "claimed_at", "lost_at"),
        owner="quest_id",
        identity_columns=("quest_id", "lost_at"),
        # Each copy tells its own workers, and any call may change this, so it isn't synced.
        derived=("told_at",),
        lowest=("lost_at",),
        unreported_fields=("lost_to",),
        max_lengths={**_HOLDER_LENGTHS, "lost_to": limits.TITLE},
        code_columns=("cause",),
    ),
    TableSpec(
        "reward",
        "questlog_rewards",
        ("quest_id", "created_at"),
        owner="quest_id",
        identity_columns=("quest_id", "created_at"),
        change_times=("claimed_at", "deleted_at"),
        field_groups=(("claimed_at", "deleted_at"),),
        keep_lost_text=_REWARD_PROSE,
        max_lengths=_REWARD_LENGTHS,
    ),
    TableSpec(
        "repeatable_reward",
        "questlog_repeatable_rewards",
        ("repeatable_id", "name"),
        owner="repeatable_id",
        identity_columns=("repeatable_id", "name"),
        max_lengths=_REWARD_LENGTHS,
    ),
    TableSpec(
        "quest_tag",
        "questlog_quest_tags",
        key=("quest_id", "tag"),
        max_lengths={"name": limits.TITLE},
    ),
    TableSpec(
        "repeatable_tag",
        "questlog_repeatable_tags",
        key=("repeatable_id", "tag"),
        max_lengths={"name": limits.TITLE},
    ),
)
