"""The beliefs that a page shows beside a claim."""

from collections.abc import Sequence

from ghostpaw_codex import read
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.web import Visit

NEAR_SHOWN = 6


def list_near_beliefs(visit: Visit, claim: str, scope: str | None) -> Sequence[Belief] | None:
    """None for a claim that can't be compared. Saving it says what is wrong."""
    try:
        return read.list_claim_proximity(
            visit.db, claim, scope=scope, limit=NEAR_SHOWN, now=visit.now
        )
    except InvalidInputError:
        return None
