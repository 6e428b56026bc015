"""A belief as one line of a brief or a hook."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.relative_time import find_relative_time
from ghostpaw_codex._schema.claim_context import shorten_context
from ghostpaw_core import clock
from ghostpaw_core.brief import MAX_LINE_CHARS
from ghostpaw_core.storage import fetch_value
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.text.secrets import mask_secrets

# About what is shown of a claim, after its notes.
CLAIM_CHARS = 380
_AUTHOR_CHARS = 40
_BRANCH_CHARS = 60
_RIVALS_NAMED = 3


def format_belief_line(
    db: sqlite3.Connection,
    belief: Belief,
    changed: Collection[int],
    authors: Mapping[int, str],
    rivals: Sequence[int] = (),
) -> str:
    """A line such as "[12, inferred, fading] The claim", with secrets masked."""
    claim = shorten_context(mask_secrets(belief.current_claim), belief.provenance, CLAIM_CHARS)
    line = f"{format_belief_notes(db, belief, changed, authors, rivals)} {one_line(claim)}"
    if not belief.would_replace:
        return line
    held = [f"[{old.id}] {one_line(mask_secrets(old.claim))}" for old in belief.would_replace]
    ending = f" | here still {' and '.join(held)}"
    return clip(line, max(MAX_LINE_CHARS // 2, MAX_LINE_CHARS - len(ending))) + ending


def format_belief_notes(
    db: sqlite3.Connection,
    belief: Belief,
    changed: Collection[int],
    authors: Mapping[int, str],
    rivals: Sequence[int] = (),
    *,
    is_dated: bool = False,
) -> str:
    """The id and the doubts. They come before the claim, because a line's end may be cut."""
    notes = [str(belief.id)]
    if belief.from_branch:
        notes.append(f"from branch {clip(one_line(belief.from_branch), _BRANCH_CHARS)}")
    if belief.source in ("distilled", "inferred"):
        notes.append(belief.source)
    if belief.strength != "strong":
        notes.append(belief.strength)
    if belief.id in changed:
        notes.append("source changed")
    if belief.id in authors:
        notes.append(f"by {clip(one_line(authors[belief.id]), _AUTHOR_CHARS)}")
    if find_relative_time(belief.claim):
        notes.append(f"said {clock.to_local(_first_stated_at(db, belief)):%Y-%m-%d}")
    elif is_dated:
        notes.append(f"{clock.to_local(_first_stated_at(db, belief)):%Y-%m-%d}")
    if rivals:
        rival_ids = " and ".join(str(rival) for rival in rivals[:_RIVALS_NAMED])
        notes.append(f"conflicts with {rival_ids}")
    return f"[{', '.join(notes)}]"


def _first_stated_at(db: sqlite3.Connection, belief: Belief) -> datetime:
    """When the earliest version with the same claim was made: the day "tomorrow" counts from."""
    sql = """WITH RECURSIVE same (id, claim_key, created_at) AS (
            SELECT id, claim_key, created_at FROM codex_beliefs WHERE id = ?
            UNION SELECT b.id, b.claim_key, b.created_at FROM same JOIN codex_beliefs b
                ON b.claim_key = same.claim_key AND b.superseded_by = same.id
        ) SELECT min(created_at) FROM same"""
    earliest_ms: int | None = fetch_value(db, sql, (belief.id,))
    if earliest_ms is None:
        return belief.created_at
    return clock.from_ms(earliest_ms)
