"""The beliefs that a session starts with, by whose word they are."""

import sqlite3
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, Belief, Category, claim_key
from ghostpaw_codex._entities.beliefs.queries import ACTIVE_SQL, STRONGEST_FIRST, page_of_beliefs
from ghostpaw_codex._entities.ties.live_lines import read_visible_lines
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import in_json_list, json_list

# An import names its place as "CLAUDE.md > Testing".
_IS_IMPORTED_SQL = """(source != 'explicit' AND provenance IS NOT NULL AND (
    provenance GLOB '*.* > *' OR provenance GLOB 'the input*'
    OR id IN (SELECT belief_id FROM codex_ties WHERE line IS NOT NULL)))"""
_FILE_ORDER_SQL = "(SELECT min(line) FROM codex_ties WHERE belief_id = codex_beliefs.id), id"
RULE_CATEGORIES: tuple[Category, ...] = ("preference", "procedure")


class BriefBeliefs(NamedTuple):
    """Each claim is in one place. `imported` has rules first, each in their file's order."""

    pinned: Page[Belief]
    own: dict[Category, Page[Belief]]
    imported: Page[Belief]


def select_brief_beliefs(
    db: sqlite3.Connection, limit: int, now: datetime, left_out: Collection[int] = ()
) -> BriefBeliefs:
    """Up to `limit` of each kind. The user's word comes before the agent's, then the strongest.

    An imported line that has left its file is left out, and an edited one reads as it does now.
    """
    left_out = [*left_out, *read_visible_lines(db).ids_in("left")]
    unpinned = f"{ACTIVE_SQL} AND id NOT IN (SELECT id FROM {ACTIVE_SQL} AND pinned_at IS NOT NULL)"
    common_params = {"scope": scopes.resolve_for_reading(db, None), "left_out": json_list(left_out)}
    claim_keys: set[str] = set()

    def select_page(
        source: str, order: str, size: int | None = limit, **params: object
    ) -> Page[Belief]:
        if left_out:
            source += f" AND id NOT {in_json_list(':left_out')}"
        page = page_of_beliefs(db, source, common_params | params, order, size, 0, now)
        return _drop_repeated_claims(page.map(_with_current_claim), claim_keys)

    is_own = f"{unpinned} AND category = :category AND NOT {_IS_IMPORTED_SQL}"
    users_first = f"source != 'explicit', {STRONGEST_FIRST}"
    rules_first = f"category NOT IN {RULE_CATEGORIES}, {_FILE_ORDER_SQL}"
    pinned = select_page(f"{ACTIVE_SQL} AND pinned_at IS NOT NULL", "pinned_at, id", size=None)
    own = {category: select_page(is_own, users_first, category=category) for category in CATEGORIES}
    imported = select_page(f"{unpinned} AND {_IS_IMPORTED_SQL}", rules_first)
    return BriefBeliefs(pinned, own, imported)


def _with_current_claim(belief: Belief) -> Belief:
    if not belief.reads_now:
        return belief
    return replace(belief, claim=belief.reads_now, reads_now=None)


def _drop_repeated_claims(page: Page[Belief], claim_keys: set[str]) -> Page[Belief]:
    """Keep the beliefs whose claim isn't among `claim_keys`, and add theirs to those."""
    beliefs = []
    for belief in page:
        key = claim_key(belief.current_claim)
        if key not in claim_keys:
            claim_keys.add(key)
            beliefs.append(belief)
    return Page(beliefs, page.total - (len(page) - len(beliefs)))
