"""The compact shapes in which the tools show beliefs."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import cache, partial

from ghostpaw_codex._entities.beliefs.belief import Belief, plain_values_of
from ghostpaw_codex._entities.pairs.relations import Neighbour
from ghostpaw_core import clock
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import camel_case, clip
from ghostpaw_core.text.differences import Change
from ghostpaw_core.tools import ref
from ghostpaw_core.tools.envelope import Json

RIVALS_SHOWN = 5
# Where a belief is only mentioned. `inspect_codex_item` has all of it.
MENTION_CHARS = 300
_PROVENANCE_CHARS = 4_000
_CONTEXT_CHARS = 60
_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


def belief_ref(belief_id: int) -> Json:
    return ref("belief", belief_id)


def list_row(belief: Belief) -> Json:
    """A list's row."""
    return belief_ref(belief.id) | {
        "claim": belief.claim,
        "source": belief.source,
        "category": belief.category,
        "certainty": round(belief.certainty, 3),
        "strength": belief.strength,
        "pinned": belief.pinned or None,
        "scope": belief.scope,
        "status": None if belief.is_active else belief.status,
        "supersededBy": belief.superseded_by,
    }


def date_and_project_fields(db: sqlite3.Connection, scope: str | None) -> Callable[[Belief], Json]:
    """For rows: the local day of each belief, and its project unless that is the one read."""
    reader, label = scopes.for_reading(db, scope), cache(partial(scopes.label, db))
    return lambda belief: {
        "date": clock.local(belief.created_at).date(),
        "project": None if belief.scope == reader else label(belief.scope),
    }


def full_row(belief: Belief) -> Json:
    """The subject of a write."""
    plain_values = {camel_case(name): value for name, value in plain_values_of(belief).items()}
    return list_row(belief) | {
        **plain_values,
        "evidence": belief.evidence,
        "provenance": belief.provenance and clip(belief.provenance, _PROVENANCE_CHARS),
        "deferredUntil": belief.deferred_until,
    }


def mention_row(belief: Belief | Neighbour) -> Json:
    return {"id": belief.id, "claim": clip(belief.claim, MENTION_CHARS)}


def format_diff(diff: Sequence[Change]) -> str | None:
    """A word diff as text: `The limit is [-100-] {+500+}`."""
    stretches = (_MARKS[op].format(_shortened(text) if op == "same" else text) for op, text in diff)
    return clip(" ".join(stretches), MENTION_CHARS) or None


def format_differences(diff: Sequence[Change]) -> str | None:
    """Only the words that differ."""
    return format_diff([change for change in diff if change.op != "same"])


def _shortened(text: str) -> str:
    half = _CONTEXT_CHARS // 2
    return text if len(text) <= _CONTEXT_CHARS else f"{text[:half]}…{text[-half:]}"
