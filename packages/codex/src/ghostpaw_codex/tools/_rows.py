"""The fields that several tools take, and the compact shapes in which they show beliefs."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Annotated

from ghostpaw_codex._beliefs.records import Belief, Neighbour
from ghostpaw_core import clock
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import clip
from ghostpaw_core.text.differences import Change
from ghostpaw_core.tools import Sentence, Title, ref
from ghostpaw_core.tools.envelope import Json

Cues = Annotated[list[Title], 'A few phrases for when it matters, as "adding a dependency"']
Files = Annotated[list[Title], "Project paths that it is about"]
Certainty = Annotated[float, "0.1 to 0.99. Default: by source"]
Provenance = Annotated[Sentence, "Where it came from: a file, message or command"]

RIVALS_SHOWN = 5
# Where a belief is only mentioned. `inspect_codex_item` has all of it.
MENTION_CHARS = 300
_PROVENANCE_CHARS = 4_000
_CONTEXT_CHARS = 60
_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


def belief_ref(belief_id: int) -> Json:
    return ref("belief", belief_id)


def compact(belief: Belief) -> Json:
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


def when_and_where(db: sqlite3.Connection, scope: str | None) -> Callable[[Belief], Json]:
    """For rows: the local day of each belief, and its project unless that is the one read."""
    reader, label = scopes.for_reading(db, scope), cache(partial(scopes.label, db))
    return lambda belief: {
        "date": clock.local(belief.created_at).date(),
        "project": None if belief.scope == reader else label(belief.scope),
    }


def full(belief: Belief) -> Json:
    """The subject of a write."""
    return compact(belief) | {
        "evidence": belief.evidence,
        "provenance": belief.provenance and clip(belief.provenance, _PROVENANCE_CHARS),
        "deferredUntil": belief.deferred_until,
    }


def mention(belief: Belief | Neighbour) -> Json:
    return {"id": belief.id, "claim": clip(belief.claim, MENTION_CHARS)}


def marked(diff: Sequence[Change]) -> str | None:
    """A word diff as text: `The limit is [-100-] {+500+}`."""
    stretches = (_MARKS[op].format(_shortened(text) if op == "same" else text) for op, text in diff)
    return clip(" ".join(stretches), MENTION_CHARS) or None


def differing(diff: Sequence[Change]) -> str | None:
    """Only the words that differ."""
    return marked([change for change in diff if change.op != "same"])


def _shortened(text: str) -> str:
    half = _CONTEXT_CHARS // 2
    return text if len(text) <= _CONTEXT_CHARS else f"{text[:half]}…{text[-half:]}"
