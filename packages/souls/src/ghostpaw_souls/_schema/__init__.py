"""The tables as they are today, and the migrations that lead there."""

from ghostpaw_souls._schema import version_1, version_2, version_3
from ghostpaw_souls._schema.version_1 import SHARD_TEXT, SHARD_VECTORS, SOUL_TEXT, TRAIT_TEXT

__all__ = ["INDEXES", "MIGRATIONS", "SHARD_TEXT", "SHARD_VECTORS", "SOUL_TEXT", "TRAIT_TEXT"]

INDEXES = (SOUL_TEXT, TRAIT_TEXT, SHARD_TEXT)
MIGRATIONS = (version_1.MIGRATION, version_2.MIGRATION, version_3.MIGRATION)
