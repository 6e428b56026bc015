"""The tables that hold the user's data, as exports and merges see them."""

from ghostpaw_core import limits
from ghostpaw_core.merge.tables import TableSpec

_UPDATED = ("updated_at",)
# A subagent's description may hold pages of examples.
DESCRIPTION_CHARS = 20_000
# Slugs, sources and tags are normalised after their check, which can make one character eighteen.
_LABEL_CHARS = 18 * limits.TITLE
# What changed, and then the caller's own words.
_REASON_CHARS = limits.TITLE + limits.SENTENCE
# It may fill nearly all of the largest file that is imported.
_FRONT_MATTER_CHARS = 4 * limits.LONG_TEXT
_IDENTITY_LENGTHS = {"name": limits.TITLE, "description": DESCRIPTION_CHARS}
_TRAIT_LENGTHS = {"principle": limits.SENTENCE, "provenance": limits.SENTENCE}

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
        max_lengths=_IDENTITY_LENGTHS | {"slug": _LABEL_CHARS, "front_matter": _FRONT_MATTER_CHARS},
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
        max_lengths=_TRAIT_LENGTHS,
        code_columns=("status",),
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
        max_lengths={"content": limits.SENTENCE, "source": _LABEL_CHARS},
        code_columns=("stance",),
    ),
    TableSpec(
        "shard_soul",
        "souls_shard_souls",
        key=("shard_id", "soul_id"),
        highest=("weighed",),
        append_only=True,
    ),
    TableSpec("shard_tag", "souls_shard_tags", append_only=True, max_lengths={"tag": _LABEL_CHARS}),
    TableSpec("citation", "souls_citations"),
    TableSpec("verdict", "souls_verdicts", is_pair=True),
    TableSpec(
        "level",
        "souls_levels",
        ("soul_id", "level", "created_at"),
        owner="soul_id",
        identity_columns=("soul_id", "created_at"),
    ),
    TableSpec("level_trait", "souls_level_traits", append_only=True, code_columns=("fate",)),
    TableSpec(
        "version",
        "souls_versions",
        ("soul_id", "number", "created_at"),
        owner="soul_id",
        identity_columns=("soul_id", "created_at"),
        local=("number",),
        highest=("forced",),
        lowest=("created_at",),
        max_lengths=_IDENTITY_LENGTHS | {"reason": _REASON_CHARS},
    ),
    TableSpec(
        "version_trait",
        "souls_version_traits",
        append_only=True,
        max_lengths=_TRAIT_LENGTHS,
        code_columns=("status",),
    ),
    TableSpec("choice", "souls_choices", ("scope", "created_at")),
)
