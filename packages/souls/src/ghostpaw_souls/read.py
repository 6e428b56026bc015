"""Everything that reads a souls file. Wherever a soul's id is taken, so is its name."""

from ghostpaw_souls._entities.levels.level import get_level_history
from ghostpaw_souls._entities.levels.plans import validate_level_up_plan
from ghostpaw_souls._entities.shards.counts import (
    count_sealed_shards,
    pending_shard_count,
    shard_counts_by_source,
    shard_counts_by_tag,
    shard_counts_per_soul,
)
from ghostpaw_souls._entities.shards.shard import get_shard, list_shards, search_shards
from ghostpaw_souls._entities.souls.choices import get_soul_in_use
from ghostpaw_souls._entities.souls.soul_record import (
    get_soul,
    get_soul_by_name,
    get_trait_limit,
    list_dormant_souls,
    list_souls,
)
from ghostpaw_souls._entities.themes.readiness import crystallization_readiness
from ghostpaw_souls._entities.traits.trait import count_active_traits, get_trait, list_traits
from ghostpaw_souls._entities.versions.rendering import diff_versions, fit_soul, render_soul
from ghostpaw_souls._entities.versions.version import list_versions
from ghostpaw_souls._views.profile import get_soul_profile
from ghostpaw_souls._views.report import format_evidence
from ghostpaw_souls._views.search import search_souls

__all__ = [
    "count_active_traits",
    "count_sealed_shards",
    "crystallization_readiness",
    "diff_versions",
    "fit_soul",
    "format_evidence",
    "get_level_history",
    "get_shard",
    "get_soul",
    "get_soul_by_name",
    "get_soul_in_use",
    "get_soul_profile",
    "get_trait",
    "get_trait_limit",
    "list_dormant_souls",
    "list_shards",
    "list_souls",
    "list_traits",
    "list_versions",
    "pending_shard_count",
    "render_soul",
    "search_shards",
    "search_souls",
    "shard_counts_by_source",
    "shard_counts_by_tag",
    "shard_counts_per_soul",
    "validate_level_up_plan",
]
