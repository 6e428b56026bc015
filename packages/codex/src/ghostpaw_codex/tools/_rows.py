"""The fields that several tools take, and the compact shapes in which they show beliefs."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated

from ghostpaw_codex._beliefs.records import Belief, Relation
from ghostpaw_codex._changes.capture import Written
from ghostpaw_codex._compare import proximity
from ghostpaw_codex._compare.proximity import NearBelief
from ghostpaw_core.differences import Change
from ghostpaw_core.text import clip, counted
from ghostpaw_core.tools import Envelope, Sentence, ref, success, suggest, warning
from ghostpaw_core.tools.envelope import Json

Certainty = Annotated[float, "0.1 to 0.99. Default: by source"]
Provenance = Annotated[Sentence, "Where it came from: a file, message or command"]

NEAR_SHOWN = 5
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
        "scope": belief.scope,
        "status": None if belief.is_active else belief.status,
        "supersededBy": belief.superseded_by,
    }


def full(belief: Belief) -> Json:
    """The subject of a write."""
    return compact(belief) | {
        "evidence": belief.evidence,
        "provenance": belief.provenance and clip(belief.provenance, _PROVENANCE_CHARS),
        "deferredUntil": belief.deferred_until,
    }


def mention(belief: Belief) -> Json:
    return {"id": belief.id, "claim": clip(belief.claim, MENTION_CHARS)}


def marked(diff: Sequence[Change]) -> str | None:
    """A word diff as text: `The limit is [-100-] {+500+}`."""
    stretches = (_MARKS[op].format(_shortened(text) if op == "same" else text) for op, text in diff)
    return clip(" ".join(stretches), MENTION_CHARS) or None


def differing(diff: Sequence[Change]) -> str | None:
    """Only the words that differ."""
    return marked([change for change in diff if change.op != "same"])


def near_row(subject: Belief, near: NearBelief) -> Json:
    return mention(near) | {
        "relation": near.relation,
        "differs": differing(near.diff),
        "suggestedInput": settling(near.relation, subject, near) if subject.is_active else None,
    }


def settling(relation: Relation, first: Belief, second: Belief) -> Json:
    """The input of `revise_belief` that merges two duplicates, or lets the newer belief win.

    A global belief is never ended for a project's, as all other projects would lose it.
    """
    pair = sorted((first, second), key=lambda belief: belief.id)
    if relation == "duplicate":
        kept = min(pair, key=lambda belief: belief.scope is not None)
        return {"action": "merge", "beliefIds": [one.id for one in pair], "successorId": kept.id}
    ended, kept = sorted(pair, key=lambda belief: belief.scope is None)
    return {"action": "forget", "beliefId": ended.id, "successorId": kept.id}


def settling_steps(relation: Relation, first: Belief, second: Belief) -> list[Json]:
    if relation == "related":
        return []
    settle = settling(relation, first, second)
    true_one = f"If {settle['successorId']} is the true one."
    when = "If they say the same." if relation == "duplicate" else true_one
    pair = {"beliefA": first.id, "beliefB": second.id}
    return [
        suggest("revise_belief", when, settle),
        suggest("dismiss_proximity", "If both hold.", pair),
    ]


def proximity_warnings(relations: Iterable[Relation]) -> list[Json]:
    found = list(relations)
    nouns = {"possible_conflict": "possible conflict", "duplicate": "duplicate"}
    return [
        warning(relation, f"{counted(count, noun)} among the beliefs held; nothing was dropped.")
        for relation, noun in nouns.items()
        if (count := sum(each == relation for each in found))
    ]


def written_reply(
    db: sqlite3.Connection, summary: str, written: Written, now: datetime, ended: Iterable[int] = ()
) -> Envelope:
    """The reply to a write that put a claim into recall."""
    belief = written.belief
    near = proximity.described(db, belief.claim, written.near[:NEAR_SHOWN], now)
    return success(
        summary,
        {"belief": full(belief), "proximity": [near_row(belief, each) for each in near]},
        entities=map(belief_ref, dict.fromkeys([belief.id, *ended])),
        warnings=proximity_warnings(each.relation for each in written.near),
        next=settling_steps(near[0].relation, belief, near[0]) if near else (),
    )


def _shortened(text: str) -> str:
    half = _CONTEXT_CHARS // 2
    return text if len(text) <= _CONTEXT_CHARS else f"{text[:half]}…{text[-half:]}"
