"""The change that would settle a duplicate or a conflict, where one can be proposed."""

from typing import Literal, NamedTuple

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.pairs.relations import Neighbour, Relation, sort_by_age

_GUESSES = ("distilled", "inferred")


class Settlement(NamedTuple):
    """Merge `ended_id` into `kept_id`, or forget it in that one's favour."""

    action: Literal["merge", "forget"]
    ended_id: int
    kept_id: int


def propose_settlement(
    relation: Relation, first: Belief | Neighbour, second: Belief | Neighbour
) -> Settlement | None:
    """What would settle the pair, if the agent or the user agrees. This changes nothing.

    Duplicates merge into the older one. In a conflict the newer one is kept, unless it is a guess
    and the older isn't. A global belief is never ended for a project's, as all other projects
    would lose it. Related beliefs, and a global guess against a project's word, get no proposal.
    Nor does a private pinned belief against a shared one, which may be a teammate's, nor a
    conflict with a belief from another branch: each may be true where it was found.
    """
    older, newer = sort_by_age([first, second])
    if relation == "duplicate":
        if may_replace(older, newer):
            return Settlement("merge", ended_id=newer.id, kept_id=older.id)
        return Settlement("merge", ended_id=older.id, kept_id=newer.id)
    if relation == "related":
        return None
    if is_own_pin_against_shared(older, newer) or older.from_branch or newer.from_branch:
        return None
    if _may_overrule(newer, older):
        return Settlement("forget", ended_id=older.id, kept_id=newer.id)
    if _may_overrule(older, newer):
        return Settlement("forget", ended_id=newer.id, kept_id=older.id)
    return None


def is_own_pin_against_shared(first: Belief | Neighbour, second: Belief | Neighbour) -> bool:
    return first.private != second.private and (_is_own_pin(first) or _is_own_pin(second))


def _is_own_pin(belief: Belief | Neighbour) -> bool:
    return belief.pinned and belief.private


def _may_overrule(kept: Belief | Neighbour, ended: Belief | Neighbour) -> bool:
    if kept.source in _GUESSES and ended.source not in _GUESSES:
        return False
    return may_replace(kept, ended)


def may_replace(kept: Belief | Neighbour, ended: Belief | Neighbour) -> bool:
    """Whether every project that sees `ended` sees `kept` too, and so loses nothing."""
    return kept.scope in (None, ended.scope)
