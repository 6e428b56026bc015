"""What revise_belief does and says where the caller works on a branch."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_belief
from ghostpaw_codex._entities.branches import find_working_branch, is_unmerged
from ghostpaw_core.tools import warning
from ghostpaw_core.tools.envelope import Json


def would_pass_for_users_word(
    db: sqlite3.Connection, belief_id: int, claim: str | None, now: datetime
) -> bool:
    """Whether a correction on a branch would inherit `explicit`, and so hold on every branch.

    A preference is the user's, whatever the code does.
    """
    belief = get_belief(db, belief_id, now)
    if not claim or belief.source != "explicit" or belief.category == "preference":
        return False
    return claim.split() != belief.claim.split() and bool(find_working_branch(db, belief.scope))


def assumed_source_warning(belief: Belief) -> Json:
    message = (
        f"Without a source, belief {belief.id} counts as observed on this branch. "
        "If the user said it, confirm it with source explicit."
    )
    return warning("source_assumed", message)


def forgetting_warnings(
    db: sqlite3.Connection, belief: Belief, displaced_ids: Sequence[int]
) -> list[Json]:
    """For a belief that was just forgotten without a successor."""
    if displaced_ids:
        ids = ", ".join(map(str, displaced_ids))
        message = f"What it replaced on an unmerged branch is active again: {ids}."
        return [warning("predecessor_restored", message)]
    if find_working_branch(db, belief.scope) and not is_unmerged(db, belief.id):
        message = "It is gone on every branch. If it is false only here, restore and correct it."
        return [warning("forgotten_everywhere", message)]
    return []
