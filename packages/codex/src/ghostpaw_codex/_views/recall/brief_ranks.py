"""Which lines of the brief get room first."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._views.recall.for_brief import RULE_CATEGORIES
from ghostpaw_codex._views.recall.open_pairs import OpenPair
from ghostpaw_codex._views.recall.pair_lines import PairLine
from ghostpaw_core.records.paging import Page

# Lines of a lower rank get room first. The first few lines of a section rank a step ahead of the
# rest, so that one long section can't crowd out the others.
_FIRST_FEW = 3
PINNED_RANK = 0
_FIRST_USER_RANK = 1
_USER_RANK = 2
_FIRST_AGENT_RANK = 3
_AGENT_RANK = 4
_IMPORTED_RULE_RANK = 5
_IMPORTED_REST_RANK = 6
_OUTDATED_RANK = 7


def rank_beliefs(
    pinned: Page[Belief],
    own_pages: Iterable[Page[Belief]],
    imported: Page[Belief],
    changed: Collection[int],
) -> dict[int, int]:
    ranks = {belief.id: PINNED_RANK for belief in pinned}
    for page in own_pages:
        for index, belief in enumerate(page):
            ranks[belief.id] = _rank_own_belief(belief, index, changed)
    for belief in imported:
        ranks[belief.id] = rank_imported_belief(belief, changed)
    return ranks


def _rank_own_belief(belief: Belief, index: int, changed: Collection[int]) -> int:
    if belief.source == "explicit":
        return _FIRST_USER_RANK if index < _FIRST_FEW else _USER_RANK
    if belief.id in changed:
        return _IMPORTED_REST_RANK
    return _FIRST_AGENT_RANK if index < _FIRST_FEW else _AGENT_RANK


def rank_imported_belief(belief: Belief, changed: Collection[int]) -> int:
    if belief.id in changed:
        return _OUTDATED_RANK
    if belief.category in RULE_CATEGORIES:
        return _IMPORTED_RULE_RANK
    return _IMPORTED_REST_RANK


def rank_pairs(
    newest_conflicts: Sequence[OpenPair],
    pairs_by_id: Mapping[int, Sequence[OpenPair]],
    belief_ranks: Mapping[int, int],
    lines: Mapping[OpenPair, PairLine],
) -> dict[OpenPair, int]:
    """A pair gets room as early as either of its beliefs would."""
    ranks = {}
    for index, pair in enumerate(newest_conflicts):
        ranks[pair] = _FIRST_USER_RANK if index < _FIRST_FEW else _AGENT_RANK
    for belief_id, pairs in pairs_by_id.items():
        for pair in pairs:
            if pair not in lines:
                continue
            rank = belief_ranks[belief_id]
            if not lines[pair].is_whole:
                # The belief has a line of its own too, which mustn't fit without this one.
                rank = max(PINNED_RANK, rank - 1)
            ranks[pair] = min(rank, ranks.get(pair, rank))
    return ranks
