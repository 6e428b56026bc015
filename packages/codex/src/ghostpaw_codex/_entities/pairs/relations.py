"""How two beliefs can relate, and a belief as another's neighbour."""

from typing import Literal, NamedTuple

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


class NearRow(NamedTuple):
    """A row of `codex_near_pairs`."""

    belief_a: int
    belief_b: int
    distance: int
