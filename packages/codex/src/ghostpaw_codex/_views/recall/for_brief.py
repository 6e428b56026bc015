"""The beliefs that a session starts with, by whose word they are."""

import sqlite3
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, Belief, Category
from ghostpaw_codex._entities.beliefs.queries import ACTIVE_SQL, STRONGEST_FIRST, page_of_beliefs
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page

# An import names its place as "CLAUDE.md > Testing".
_IS_IMPORTED_SQL = """(source != 'explicit' AND provenance IS NOT NULL AND (
    provenance GLOB '*.* > *' OR provenance GLOB 'the input*'
    OR id IN (SELECT belief_id FROM codex_ties WHERE line IS NOT NULL)))"""
_FILE_ORDER_SQL = "(SELECT min(line) FROM codex_ties WHERE belief_id = codex_beliefs.id), id"
RULE_CATEGORIES: tuple[Category, ...] = ("preference", "procedure")


class BriefBeliefs(NamedTuple):
    """Without the pinned ones. `imported` has rules before the rest, each in their file's order."""

    own: dict[Category, Page[Belief]]
    imported: Page[Belief]


def select_brief_beliefs(db: sqlite3.Connection, limit: int, now: datetime) -> BriefBeliefs:
    """Up to `limit` of each kind. The user's word comes before the agent's, then the strongest."""
    unpinned = f"{ACTIVE_SQL} AND id NOT IN (SELECT id FROM {ACTIVE_SQL} AND pinned_at IS NOT NULL)"

    def select_page(condition: str, order: str, **params: object) -> Page[Belief]:
        params["scope"] = scopes.resolve_for_reading(db, None)
        return page_of_beliefs(db, f"{unpinned} AND {condition}", params, order, limit, 0, now)

    is_own = f"category = :category AND NOT {_IS_IMPORTED_SQL}"
    users_first = f"source != 'explicit', {STRONGEST_FIRST}"
    rules_first = f"category NOT IN {RULE_CATEGORIES}, {_FILE_ORDER_SQL}"
    own = {category: select_page(is_own, users_first, category=category) for category in CATEGORIES}
    return BriefBeliefs(own, imported=select_page(_IS_IMPORTED_SQL, rules_first))
