"""The tables as they are today, and the migrations that lead there."""

from ghostpaw_codex._schema import version_1, version_2, version_3
from ghostpaw_codex._schema.version_1 import SEARCH, VECTORS
from ghostpaw_codex._schema.version_2 import CUE_SEARCH, CUE_VECTORS

__all__ = ["CUE_SEARCH", "CUE_VECTORS", "INDEXES", "MIGRATIONS", "SEARCH", "VECTORS"]

INDEXES = (SEARCH, CUE_SEARCH)
MIGRATIONS = (version_1.MIGRATION, version_2.MIGRATION, version_3.MIGRATION)
