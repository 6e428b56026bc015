"""Everything that changes a souls file. Each call is atomic, and none enforces the gate."""

from ghostpaw_souls._evidence.citing import set_stance, uncite_shard
from ghostpaw_souls._evidence.observing import (
    delete_shard,
    delete_shards,
    drop_shard,
    drop_shards,
    fade_exhausted_shards,
    reveal_shards,
    run_maintenance,
)
from ghostpaw_souls._identity.choices import use_soul
from ghostpaw_souls._identity.levels import level_up
from ghostpaw_souls._identity.lifecycle import (
    awaken_soul,
    create_soul,
    retire_soul,
    stamp_attuned,
    update_soul,
)
from ghostpaw_souls._identity.rollback import restore_version, revert_level_up
from ghostpaw_souls._identity.traits import (
    add_trait,
    cite_shard,
    reactivate_trait,
    revert_trait,
    revise_trait,
)

__all__ = [
    "add_trait",
    "awaken_soul",
    "cite_shard",
    "create_soul",
    "delete_shard",
    "delete_shards",
    "drop_shard",
    "drop_shards",
    "fade_exhausted_shards",
    "level_up",
    "reactivate_trait",
    "restore_version",
    "retire_soul",
    "reveal_shards",
    "revert_level_up",
    "revert_trait",
    "revise_trait",
    "run_maintenance",
    "set_stance",
    "stamp_attuned",
    "uncite_shard",
    "update_soul",
    "use_soul",
]
