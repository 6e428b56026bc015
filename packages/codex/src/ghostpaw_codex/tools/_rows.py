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
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools import ref
from ghostpaw_core.tools.envelope import Json

RIVALS_SHOWN = 5
# Where a belief is only mentioned. `inspect_codex_item` has all of it.
MENTION_CHARS = 300
_PROVENANCE_CHARS = 4_000
_CONTEXT_CHARS = 60


def belief_ref(belief_id: int) -> Json:
    return ref("belief", belief_id)


def list_row(belief: Belief) -> Json:
    """A list's row."""
    return belief_ref(belief.id) | {
        "claim": belief.current_claim,
        "source": belief.source,
        "category": belief.category,
        "certainty": round(belief.certainty, 3),
        "strength": belief.strength,
        "pinned": belief.pinned or None,
        "private": belief.private or None,
        "scope": belief.scope,
        "status": None if belief.is_active else belief.status,
        "leftItsFile": belief.has_left_file or None,
        "supersededBy": belief.superseded_by,
        **branch_fields(belief),
    }


def branch_fields(belief: Belief) -> Json:
    """What a branch whose work isn't here has to do with the belief."""
    held = [
        {"id": held.id, "claim": clip(mask_secrets(held.claim), MENTION_CHARS)}
        for held in belief.would_replace[:RIVALS_SHOWN]
    ]
    return {
        "fromBranch": belief.from_branch,
        "stillHoldsHere": held or None,
        "onlyReplacedOnBranch": belief.replaced_on_branch,
    }


def date_and_project_fields(db: sqlite3.Connection, scope: str | None) -> Callable[[Belief], Json]:
    """For rows: the local day of each belief, and its project unless that is the one read."""
    reading_scope = scopes.resolve_for_reading(db, scope)
    project_label = cache(partial(scopes.display_name, db))

    def fields_of(belief: Belief) -> Json:
        project = None if belief.scope == reading_scope else project_label(belief.scope)
        return {"date": clock.to_local(belief.created_at).date(), "project": project}

    return fields_of


def full_row(belief: Belief) -> Json:
    """The row of the belief that a call wrote or inspected."""
    plain_values = {camel_case(name): value for name, value in plain_values_of(belief).items()}
    return list_row(belief) | {
        **plain_values,
        "importedAs": belief.reads_now and belief.claim,
        "evidence": belief.evidence,
        "provenance": belief.provenance and clip(belief.provenance, _PROVENANCE_CHARS),
        "deferredUntil": belief.deferred_until,
    }


def mention_row(belief: Belief | Neighbour) -> Json:
    claim = belief.claim
    if isinstance(belief, Belief):
        claim = belief.current_claim
    return {"id": belief.id, "claim": clip(claim, MENTION_CHARS), "fromBranch": belief.from_branch}


def format_diff(diff: Sequence[Change]) -> str | None:
    """A word diff as text: `The limit is [-100-] {+500+}`."""
    stretches = []
    for operation, text in diff:
        if operation == "removed":
            stretches.append(f"[-{text}-]")
        elif operation == "added":
            stretches.append("{+" + text + "+}")
        else:
            stretches.append(_elide_middle(text))
    return clip(" ".join(stretches), MENTION_CHARS) or None


def format_differences(diff: Sequence[Change]) -> str | None:
    """Only the words that differ."""
    return format_diff([change for change in diff if change.op != "same"])


def _elide_middle(text: str) -> str:
    if len(text) <= _CONTEXT_CHARS:
        return text
    half = _CONTEXT_CHARS // 2
    return f"{text[:half]}…{text[-half:]}"
