"""Everything that changes a souls file. Each call is atomic, and none enforces the gate."""

from ghostpaw_souls._changes.attunement import stamp_attuned
from ghostpaw_souls._changes.citing import cite_shard, uncite_shard
from ghostpaw_souls._changes.erasure import delete_shard, delete_shards
from ghostpaw_souls._changes.judging import clear_stance, join_shards, part_shards, set_stance
from ghostpaw_souls._changes.levelling import level_up
from ghostpaw_souls._changes.lifecycle import awaken_soul, create_soul, retire_soul, update_soul
from ghostpaw_souls._changes.maintenance import fade_exhausted_shards, run_maintenance
from ghostpaw_souls._changes.observing import drop_shard, drop_shards, reveal_shards
from ghostpaw_souls._changes.rollback import restore_version, revert_level_up
from ghostpaw_souls._changes.sharing import move_shards, share_shards, unshare_shards
from ghostpaw_souls._changes.trait_edits import (
    add_trait,
    reactivate_trait,
    revert_trait,
    revise_trait,
)
from ghostpaw_souls._entities.souls.choices import use_soul

__all__ = [
    "add_trait",
    "awaken_soul",
    "cite_shard",
    "clear_stance",
    "create_soul",
    "delete_shard",
    "delete_shards",
    "drop_shard",
    "drop_shards",
    "fade_exhausted_shards",
    "join_shards",
    "level_up",
    "move_shards",
    "part_shards",
    "reactivate_trait",
    "restore_version",
    "retire_soul",
    "reveal_shards",
    "revert_level_up",
    "revert_trait",
    "revise_trait",
    "run_maintenance",
    "set_stance",
    "share_shards",
    "stamp_attuned",
    "uncite_shard",
    "unshare_shards",
    "update_soul",
    "use_soul",
]
