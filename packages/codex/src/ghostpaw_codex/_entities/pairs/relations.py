"""How two beliefs can relate, and a belief as another's neighbour."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, NamedTuple, TypeVar

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.metrics import Source

Relation = Literal["duplicate", "possible_conflict", "related"]


class Neighbour(NamedTuple):
    """An active belief near another one. `similarity` is the cosine of the two claims."""

    id: int
    claim: str
    scope: str | None
    source: Source
    relation: Relation
    similarity: float
    pinned: bool = False
    private: bool = False
    from_branch: str | None = None
    created_at: datetime = datetime.fromtimestamp(0, UTC)


Dated = TypeVar("Dated", bound=Belief | Neighbour)


def sort_by_age(beliefs: Iterable[Dated]) -> list[Dated]:
    """The oldest first. After a sync, the lower id may be the newer belief's."""
    return sorted(beliefs, key=lambda belief: (belief.created_at, belief.id))


class NearRow(NamedTuple):
    """A row of `codex_near_pairs`."""

    belief_a: int
    belief_b: int
    distance: int
