"""The tables that hold the user's data, as exports and merges see them."""

from ghostpaw_core.merge.tables import Table

_UPDATED = ("updated_at",)

TABLES = (
    Table(
        "soul",
        "souls_souls",
        # Unlike the name, the slug stays when a soul is renamed.
        ("slug", "created_at"),
        derived=("terms", "name_key"),
        touched=_UPDATED,
        highest=_UPDATED,
        together=(("head_id", "name", "description", "essence", "level"),),
        quiet=("last_attuned_at",),
        is_whole=True,
    ),
    # The soul's latest version decides what its traits are, so their own clashes don't matter.
    Table(
        "trait",
        "souls_traits",
        ("soul_id", "created_at"),
        owner="soul_id",
        identity_columns=("soul_id", "created_at"),
        touched=_UPDATED,
        highest=_UPDATED,
        together=(("principle", "provenance"), ("status", "merged_into")),
        quiet=("principle", "status", "generation"),
    ),
    Table(
        "shard",
        "souls_shards",
        ("content", "source", "created_at"),
        identity_columns=("created_at", "content"),
        lowest=("sealed",),
        together=(("trait_id", "stance"),),
        needs={"stance": "trait_id"},
        quiet=("faded_at",),
    ),
    Table(
        "shard_soul",
        "souls_shard_souls",
        key=("shard_id", "soul_id"),
        highest=("weighed",),
        append_only=True,
    ),
    Table("shard_tag", "souls_shard_tags", append_only=True),
    Table("citation", "souls_citations"),
    Table(
        "level",
        "souls_levels",
        ("soul_id", "level", "created_at"),
        owner="soul_id",
        identity_columns=("soul_id", "created_at"),
    ),
    Table("level_trait", "souls_level_traits", append_only=True),
    Table(
        "version",
        "souls_versions",
        ("soul_id", "number", "created_at"),
        owner="soul_id",
        identity_columns=("soul_id", "created_at"),
        local=("number",),
        highest=("forced",),
        lowest=("created_at",),
    ),
    Table("version_trait", "souls_version_traits", append_only=True),
    Table("choice", "souls_choices", ("scope", "created_at")),
)
