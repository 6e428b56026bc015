"""The tables as they are today, and the migrations that lead there."""

from ghostpaw_questlog._schema import version_1, version_2, version_3
from ghostpaw_questlog._schema.version_1 import (
    QUEST_INDEX,
    QUESTLINE_INDEX,
    REPEATABLE_INDEX,
    RUMOR_INDEX,
)

__all__ = [
    "INDEXES",
    "MIGRATIONS",
    "QUESTLINE_INDEX",
    "QUEST_INDEX",
    "REPEATABLE_INDEX",
    "RUMOR_INDEX",
]

INDEXES = (RUMOR_INDEX, QUESTLINE_INDEX, REPEATABLE_INDEX, QUEST_INDEX)
MIGRATIONS = (version_1.MIGRATION, version_2.MIGRATION, version_3.MIGRATION)
