"""The tables that hold the user's data, as exports and merges see them."""

from ghostpaw_core.merge.tables import TableSpec

_UPDATED = ("updated_at",)

TABLES = (
    TableSpec(
        "soul",
        "souls_souls",
        # Unlike the name, the slug stays when a soul is renamed.
        ("slug", "created_at"),
        derived=("terms", "name_key"),
        change_times=_UPDATED,
        highest=_UPDATED,
        field_groups=(("head_id", "name", "description", "essence", "level"),),
        unreported_fields=("last_attuned_at",),
    ),
    # The soul's latest version decides what its traits are, so their own clashes don't matter.
    TableSpec(
        "trait",
        "souls_traits",
        ("soul_id", "created_at"),
        owner="soul_id",
        identity_columns=("soul_id", "created_at"),
        change_times=_UPDATED,
        highest=_UPDATED,
        field_groups=(("principle", "provenance"), ("status", "merged_into")),
        unreported_fields=("principle", "status", "generation"),
    ),
    TableSpec(
        "shard",
        "souls_shards",
        ("content", "source", "created_at"),
        identity_columns=("created_at", "content"),
        lowest=("sealed",),
        field_groups=(("trait_id", "stance"),),
        cleared_with={"stance": "trait_id"},
        unreported_fields=("faded_at",),
    ),
    TableSpec(
        "shard_soul",
        "souls_shard_souls",
        key=("shard_id", "soul_id"),
        highest=("weighed",),
        append_only=True,
    ),
    TableSpec("shard_tag", "souls_shard_tags", append_only=True),
    TableSpec("citation", "souls_citations"),
    TableSpec(
        "level",
        "souls_levels",
        ("soul_id", "level", "created_at"),
        owner="soul_id",
        identity_columns=("soul_id", "created_at"),
    ),
    TableSpec("level_trait", "souls_level_traits", append_only=True),
    TableSpec(
        "version",
        "souls_versions",
        ("soul_id", "number", "created_at"),
        owner="soul_id",
        identity_columns=("soul_id", "created_at"),
        local=("number",),
        highest=("forced",),
        lowest=("created_at",),
    ),
    TableSpec("version_trait", "souls_version_traits", append_only=True),
    TableSpec("choice", "souls_choices", ("scope", "created_at")),
)
