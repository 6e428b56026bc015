"""The beliefs that a session starts with, by whose word they are."""

import sqlite3
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._beliefs.records import (
    ACTIVE,
    CATEGORIES,
    STRONGEST_FIRST,
    Belief,
    Category,
    page_of_beliefs,
)
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page

# An import names its place as "CLAUDE.md > Testing".
_IMPORTED = """(source != 'explicit' AND provenance IS NOT NULL AND (provenance GLOB '*.* > *'
    OR provenance GLOB 'the input*'
    OR id IN (SELECT belief_id FROM codex_ties WHERE line IS NOT NULL)))"""
_FILE_ORDER = """(SELECT min(line) FROM codex_ties WHERE belief_id = codex_beliefs.id), id"""
RULES: tuple[Category, ...] = ("preference", "procedure")


class Essentials(NamedTuple):
    """Without the pinned ones. `imported` has rules before the rest, each in their file's order."""

    own: dict[Category, Page[Belief]]
    imported: Page[Belief]


def get_essentials(db: sqlite3.Connection, limit: int, now: datetime) -> Essentials:
    """Up to `limit` of each kind. The user's word comes before the agent's, then the strongest."""
    held = f"{ACTIVE} AND id NOT IN (SELECT id FROM {ACTIVE} AND pinned_at IS NOT NULL)"

    def select(condition: str, order: str, **params: object) -> Page[Belief]:
        params["scope"] = scopes.for_reading(db, None)
        return page_of_beliefs(db, f"{held} AND {condition}", params, order, limit, 0, now)

    own, order = (
        f"category = :category AND NOT {_IMPORTED}",
        f"source != 'explicit', {STRONGEST_FIRST}",
    )
    return Essentials(
        {category: select(own, order, category=category) for category in CATEGORIES},
        select(_IMPORTED, f"category NOT IN {RULES}, {_FILE_ORDER}"),
    )
