"""The tables that hold the user's data, as exports and merges see them."""

from ghostpaw_core.merge.tables import Table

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
_REWARD_PROSE = ("name", "description")

TABLES = (
    Table(
        "rumor",
        "questlog_rumors",
        _CREATED_AT_AND_TITLE,
        touched=_UPDATED_AT,
        highest=_UPDATED_AT,
        together=(("settled_at", "dismissed_at"),),
        prose=("title", "details"),
    ),
    Table(
        "questline",
        "questlog_questlines",
        _CREATED_AT_AND_TITLE,
        touched=_UPDATED_AT,
        highest=_UPDATED_AT,
        together=(("starts_at", "starts_zone"), ("due_at", "due_zone")),
        prose=("title", "description"),
    ),
    Table(
        "repeatable_quest",
        "questlog_repeatables",
        _CREATED_AT_AND_TITLE,
        derived=("terms", "tag_names"),
        touched=_UPDATED_AT,
        highest=_UPDATED_AT,
        together=(
            ("rrule", "anchor_at", "timezone", "all_day"),
            ("scheduled_start_offset_seconds", "scheduled_end_offset_seconds"),
        ),
        prose=("title", "objective"),
        defaults_from={"objective": "title"},
        quiet=("spawned_until",),
    ),
    Table(
        "quest",
        "questlog_quests",
        _CREATED_AT_AND_TITLE,
        derived=("terms", "tag_names", "note_text"),
        touched=_UPDATED_AT,
        highest=(*_UPDATED_AT, "claim_renewed_at", "missed_occurrences"),
        lowest=("created_at",),
        together=(
            _STATE,
            _SLOT,
            ("due_at", "due_zone"),
            ("not_before_at", "not_before_zone"),
            ("spawned_from_repeatable_id", "spawned_for_at"),
        ),
        prose=("title", "objective"),
        defaults_from={"objective": "title"},
        needs={"spawned_for_at": "spawned_from_repeatable_id"},
        recurs=("spawned_from_repeatable_id", "spawned_for_at"),
    ),
    Table("skip", "questlog_skips"),
    Table("unlock", "questlog_unlocks"),
    Table(
        "note",
        "questlog_notes",
        ("quest_id", "created_at", "text"),
        owner="quest_id",
        identity_columns=("quest_id", "created_at", "text"),
    ),
    # The row that an upgrade makes from a quest's sum is known by its quest, on every copy.
    Table(
        "effort",
        "questlog_efforts",
        ("quest_id", "created_at", "seconds"),
        owner="quest_id",
        identity_columns=("quest_id",),
        highest=("seconds",),
    ),
    Table(
        "lost_claim",
        "questlog_lost_claims",
        ("quest_id", "claimed_at", "lost_at"),
        owner="quest_id",
        identity_columns=("quest_id", "lost_at"),
        # Each copy tells its own workers, and any call may change this, so it isn't synced.
        derived=("told_at",),
        lowest=("lost_at",),
        quiet=("lost_to",),
    ),
    Table(
        "reward",
        "questlog_rewards",
        ("quest_id", "created_at"),
        owner="quest_id",
        identity_columns=("quest_id", "created_at"),
        touched=("claimed_at", "deleted_at"),
        together=(("claimed_at", "deleted_at"),),
        prose=_REWARD_PROSE,
    ),
    Table(
        "repeatable_reward",
        "questlog_repeatable_rewards",
        ("repeatable_id", "name"),
        owner="repeatable_id",
        identity_columns=("repeatable_id", "name"),
    ),
    Table("quest_tag", "questlog_quest_tags", key=("quest_id", "tag")),
    Table("repeatable_tag", "questlog_repeatable_tags", key=("repeatable_id", "tag")),
)
