"""The tables as they are today, and the migrations that lead there."""

from ghostpaw_codex._schema import version_1
from ghostpaw_codex._schema.version_1 import SEARCH, VECTORS

__all__ = ["INDEXES", "MIGRATIONS", "SEARCH", "VECTORS"]

INDEXES = (SEARCH,)
MIGRATIONS = (version_1.MIGRATION,)
